//! The settings `sequencer.clock_policy`, `sequencer.max_clock_drift` and `sequencer.on_copy`, and
//! the check that neither they nor the node ID lost a value when the library loaded.

use std::ffi::{c_int, c_void};

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use sequencer_core::node::settings::{ClockSettings, DEFAULT_MAX_DRIFT_MS, OnCopy, Policy};

use super::{id, staleness};
use crate::pg::BackendLocal;
use crate::pg::error::Error;
use crate::pg::setting::{self, CriticalSetting};

#[derive(Clone, Copy, PostgresGucEnum)]
enum ClockPolicy {
    #[name = c"wait"]
    Wait,
    #[name = c"error"]
    Error,
    #[name = c"logical"]
    Logical,
}

#[derive(Clone, Copy, PostgresGucEnum)]
enum CopyPolicy {
    #[name = c"warn"]
    Warn,
    #[name = c"error"]
    Error,
    #[name = c"ignore"]
    Ignore,
}

static CLOCK_POLICY: GucSetting<ClockPolicy> = GucSetting::<ClockPolicy>::new(ClockPolicy::Wait);
static MAX_CLOCK_DRIFT_MS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_DRIFT_MS);
static ON_COPY: GucSetting<CopyPolicy> = GucSetting::<CopyPolicy>::new(CopyPolicy::Warn);

static POLICY_SETTING: BackendLocal<CriticalSetting> =
    BackendLocal(CriticalSetting::new(c"sequencer.clock_policy"));
static DRIFT_SETTING: BackendLocal<CriticalSetting> =
    BackendLocal(CriticalSetting::new(c"sequencer.max_clock_drift"));
static ON_COPY_SETTING: BackendLocal<CriticalSetting> =
    BackendLocal(CriticalSetting::new(c"sequencer.on_copy"));

pub(super) fn define() {
    unsafe extern "C-unwind" fn on_assign(_value: c_int, _extra: *mut c_void) {
        staleness::set();
    }

    POLICY_SETTING.define(|name| {
        GucRegistry::define_enum_guc(
            name,
            c"Sets what Snowflake generation does when the clock has gone back.",
            c"It waits for the clock, fails, or carries on from the highest time seen.",
            &CLOCK_POLICY,
            GucContext::Suset,
            setting::flags(),
        );
    });
    DRIFT_SETTING.define(|name| {
        GucRegistry::define_int_guc(
            name,
            c"Sets how far back the clock may go.",
            c"Beyond this, Snowflake generation fails, and ULIDs and UUIDs follow the clock back.",
            &MAX_CLOCK_DRIFT_MS,
            0,
            i32::MAX,
            GucContext::Suset,
            setting::flags() | GucFlags::UNIT_MS,
        );
    });
    // SAFETY: the hook cannot fail.
    ON_COPY_SETTING.define(|name| unsafe {
        GucRegistry::define_enum_guc_with_hooks(
            name,
            c"Sets what Snowflake generation does on a copy that has the original's node ID.",
            c"It warns, fails, or goes on in silence.",
            &ON_COPY,
            GucContext::Suset,
            setting::flags(),
            None,
            Some(on_assign),
            None,
        );
    });
}

/// Returns the name and error of the first setting that Snowflake generation depends on, and whose
/// value was lost when the library loaded. See [`CriticalSetting`].
#[inline]
pub fn lost() -> Option<(&'static str, Error)> {
    [&id::SETTING, &POLICY_SETTING, &DRIFT_SETTING, &ON_COPY_SETTING].into_iter().find_map(
        |setting| {
            let error = setting.check().err()?;
            Some((setting.name.to_str().expect("the names are ASCII"), error))
        },
    )
}

#[inline]
pub fn max_drift_ms() -> i64 {
    // SAFETY: only this thread writes the setting. `get` would check the thread on every call.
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

pub fn on_copy() -> OnCopy {
    match ON_COPY.get() {
        CopyPolicy::Warn => OnCopy::Warn,
        CopyPolicy::Error => OnCopy::Error,
        CopyPolicy::Ignore => OnCopy::Ignore,
    }
}
