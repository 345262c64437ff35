//! The settings that say what to do about the clock, and whether any setting was lost.

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use sequencer_core::generator::settings::{ClockSettings, DEFAULT_MAX_DRIFT_MS, Policy};

use super::id;
use crate::pg::error::Error;
use crate::pg::local::BackendLocal;
use crate::pg::setting::placeholder::{self, Vital};

#[derive(Clone, Copy, PostgresGucEnum)]
enum ClockPolicy {
    #[name = c"wait"]
    Wait,
    #[name = c"error"]
    Error,
    #[name = c"logical"]
    Logical,
}

static CLOCK_POLICY: GucSetting<ClockPolicy> = GucSetting::<ClockPolicy>::new(ClockPolicy::Wait);
static MAX_CLOCK_DRIFT_MS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_DRIFT_MS);

static VITAL_POLICY: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.clock_policy"));
static VITAL_DRIFT: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.max_clock_drift"));

pub(super) fn define() {
    VITAL_POLICY.define(|name| {
        GucRegistry::define_enum_guc(
            name,
            c"Sets what Snowflake generation does when the clock has gone back.",
            c"It waits for the clock, fails, or carries on from the highest time seen.",
            &CLOCK_POLICY,
            GucContext::Suset,
            placeholder::flags(),
        );
    });
    VITAL_DRIFT.define(|name| {
        GucRegistry::define_int_guc(
            name,
            c"Sets how far back the clock may go.",
            c"Beyond this, Snowflake generation fails, and ULIDs and UUIDs follow the clock back.",
            &MAX_CLOCK_DRIFT_MS,
            0,
            i32::MAX,
            GucContext::Suset,
            placeholder::flags() | GucFlags::UNIT_MS,
        );
    });
}

/// Any setting that Snowflake generation depends on, and that was lost as the library loaded.
#[inline]
pub fn lost() -> Option<(&'static str, Error)> {
    [&id::VITAL, &VITAL_POLICY, &VITAL_DRIFT].into_iter().find_map(|setting| {
        let error = setting.check().err()?;
        Some((setting.name.to_str().expect("the names are ASCII"), error))
    })
}

#[inline]
pub fn max_drift_ms() -> i64 {
    // SAFETY: only this thread writes the setting. `get` would check that on every call.
    i64::from(unsafe { *MAX_CLOCK_DRIFT_MS.as_ptr() })
}

#[inline]
pub fn clock() -> ClockSettings {
    let policy = match CLOCK_POLICY.get() {
        ClockPolicy::Wait => Policy::Wait,
        ClockPolicy::Error => Policy::Error,
        ClockPolicy::Logical => Policy::Logical,
    };
    ClockSettings { policy, max_drift_ms: max_drift_ms() }
}
