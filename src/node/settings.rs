//! The `sequencer.*` settings.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use pgrx::pg_sys::GucSource;
use sequencer_core::generator::settings::{ClockSettings, DEFAULT_MAX_DRIFT_MS, NodeId, Policy};
use sequencer_core::id::excerpt;

use crate::pg::error::{Code, Error};
use crate::pg::local::BackendLocal;
use crate::pg::setting::fresh;
use crate::pg::setting::placeholder::{self, Vital};
use crate::pg::{clock, version};
use crate::snowflake::generator as snowflake;

#[derive(Clone, Copy, PostgresGucEnum)]
enum ClockPolicy {
    #[name = c"wait"]
    Wait,
    #[name = c"error"]
    Error,
    #[name = c"logical"]
    Logical,
}

/// A string with no check hook, because PostgreSQL answers a value in postgresql.conf that fails
/// its check by using the default. A mistyped node ID would then mean node 0.
static NODE_ID: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static CLOCK_POLICY: GucSetting<ClockPolicy> = GucSetting::<ClockPolicy>::new(ClockPolicy::Wait);
static MAX_CLOCK_DRIFT_MS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_DRIFT_MS);
static TIME_FILTERS: GucSetting<bool> = GucSetting::<bool>::new(true);

static NODE_ID_IS_UNSET: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(true));
/// The second in which the catalogs were last searched for one.
static NODE_ID_SOUGHT_S: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));
static NODE_ID_ASSIGNED_US: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));

static VITAL_NODE_ID: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.node_id"));
static VITAL_POLICY: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.clock_policy"));
static VITAL_DRIFT: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.max_clock_drift"));

pub fn define() {
    unsafe extern "C-unwind" fn on_node_id(value: *const c_char, _extra: *mut c_void) {
        NODE_ID_IS_UNSET.set(value.is_null());
        NODE_ID_ASSIGNED_US.set(clock::now_us());
        snowflake::invalidate();
    }

    // SAFETY: the hook cannot fail.
    VITAL_NODE_ID.define(|name| unsafe {
        GucRegistry::define_string_guc_with_hooks(
            name,
            c"Sets the node ID in Snowflake IDs.",
            c"Servers whose IDs meet need different ones. Unset means node 0.",
            &NODE_ID,
            GucContext::Suset,
            placeholder::flags(),
            None,
            Some(on_node_id),
            None,
        );
    });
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
    GucRegistry::define_bool_guc(
        c"sequencer.time_filters",
        c"Lets the planner turn a filter on an ID's time into a range of IDs.",
        c"The primary key can then serve the filter, and partitions can be pruned.",
        &TIME_FILTERS,
        GucContext::Userset,
        placeholder::flags(),
    );
    // SAFETY: it takes a C string.
    unsafe { version::reserve_setting_prefix(c"sequencer".as_ptr()) };
}

/// Any setting that Snowflake generation depends on, and that was lost as the library loaded.
#[inline]
pub fn lost() -> Option<(&'static str, Error)> {
    [&VITAL_NODE_ID, &VITAL_POLICY, &VITAL_DRIFT].into_iter().find_map(|setting| {
        let error = setting.check().err()?;
        Some((setting.name.to_str().expect("the names are ASCII"), error))
    })
}

/// Gives a session that has no node ID the one that the catalogs have for it, once a second.
#[inline]
pub fn watch_for_node_id() {
    if NODE_ID_IS_UNSET.get() {
        let second = clock::now_ms() / 1000;
        if NODE_ID_SOUGHT_S.replace(second) != second
            && let Some(value) = fresh::in_catalog(VITAL_NODE_ID.name)
        {
            value.take(VITAL_NODE_ID.name);
        }
    }
}

/// The same at once, and from the files too, since it is known that there has been one. Says
/// whether the session has one now.
pub fn catch_up_node_id() -> bool {
    let name = VITAL_NODE_ID.name;
    if let Some(value) = fresh::in_catalog(name).or_else(|| fresh::in_files(name)) {
        value.take(name);
    }
    !NODE_ID_IS_UNSET.get()
}

pub fn node_id() -> Result<NodeId, Error> {
    VITAL_NODE_ID.check()?;
    let is_from_session = VITAL_NODE_ID.source() >= GucSource::PGC_S_CLIENT;
    let Some(value) = NODE_ID.get() else { return Ok(NodeId::Unset) };
    let value = value.to_string_lossy();
    match value.trim().parse::<i32>().map(u32::try_from) {
        Ok(Ok(number)) if is_from_session => Ok(NodeId::Session(number)),
        Ok(Ok(number)) => Ok(NodeId::Configured(number)),
        _ => {
            let message = format!(
                "invalid value for parameter \"sequencer.node_id\": \"{}\"",
                excerpt(&value)
            );
            Err(Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message)
                .detail(format!("A node ID is a whole number between 0 and {}.", i32::MAX))
                .hint("A superuser can set sequencer.node_id to this server's number."))
        }
    }
}

/// When the node ID last changed, or now if the clock has gone back since.
pub fn node_id_changed_us() -> i64 {
    NODE_ID_ASSIGNED_US.get().min(clock::now_us())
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

pub fn time_filters() -> bool {
    TIME_FILTERS.get()
}
