//! The `sequencer.*` settings.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use pgrx::pg_sys::GucSource;
use sequencer_core::generator::settings::{ClockSettings, DEFAULT_MAX_DRIFT_MS, NodeId, Policy};
use sequencer_core::id::excerpt;

use super::error::{Code, Error};
use super::local::BackendLocal;
use super::{clock, snowflake, version};

#[derive(Clone, Copy, PostgresGucEnum)]
enum ClockPolicy {
    #[name = c"wait"]
    Wait,
    #[name = c"error"]
    Error,
    #[name = c"logical"]
    Logical,
}

const NODE_ID_NAME: &CStr = c"sequencer.node_id";

/// A string with no check hook, because PostgreSQL answers a value in postgresql.conf that fails
/// its check by using the default. A mistyped node ID would then mean node 0.
static NODE_ID: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static CLOCK_POLICY: GucSetting<ClockPolicy> = GucSetting::<ClockPolicy>::new(ClockPolicy::Wait);
static MAX_CLOCK_DRIFT_MS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_DRIFT_MS);
static TIME_FILTERS: GucSetting<bool> = GucSetting::<bool>::new(true);

static NODE_ID_ASSIGNED_US: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));
/// Whether connection options took the configured node ID's place and were then thrown out.
static NODE_ID_WAS_DISPLACED: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(false));

pub fn define() {
    define_node_id();
    GucRegistry::define_enum_guc(
        c"sequencer.clock_policy",
        c"Sets what Snowflake generation does when the clock has gone back.",
        c"It waits for the clock, fails, or carries on from the highest time seen.",
        &CLOCK_POLICY,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_int_guc(
        c"sequencer.max_clock_drift",
        c"Sets how far back the clock may go.",
        c"Beyond this, Snowflake generation fails, and ULIDs and UUIDs follow the clock back.",
        &MAX_CLOCK_DRIFT_MS,
        0,
        i32::MAX,
        GucContext::Suset,
        GucFlags::UNIT_MS,
    );
    GucRegistry::define_bool_guc(
        c"sequencer.time_filters",
        c"Lets the planner turn a filter on an ID's time into a range of IDs.",
        c"The primary key can then serve the filter, and partitions can be pruned.",
        &TIME_FILTERS,
        GucContext::Userset,
        GucFlags::default(),
    );
    // SAFETY: it takes a C string.
    unsafe { version::reserve_setting_prefix(c"sequencer".as_ptr()) };
}

fn define_node_id() {
    unsafe extern "C-unwind" fn on_assign(_value: *const c_char, _extra: *mut c_void) {
        NODE_ID_ASSIGNED_US.set(clock::now_us());
        snowflake::invalidate();
    }

    // Until now the setting was a placeholder, which any role's connection options can overwrite.
    // Defining it drops such a value if the role may not set it, but does not bring back the
    // configured one.
    let is_from_client =
        || node_id_sources().is_some_and(|(_, at_start)| at_start == GucSource::PGC_S_CLIENT);
    let was_from_client = is_from_client();
    // SAFETY: the hook cannot fail.
    unsafe {
        GucRegistry::define_string_guc_with_hooks(
            NODE_ID_NAME,
            c"Sets the node ID in Snowflake IDs.",
            c"Servers whose IDs meet need different ones. Unset means node 0.",
            &NODE_ID,
            GucContext::Suset,
            GucFlags::default(),
            None,
            Some(on_assign),
            None,
        );
    }
    NODE_ID_WAS_DISPLACED.set(was_from_client && !is_from_client());
}

/// Where the node ID's present value came from, and where the session's first one did.
fn node_id_sources() -> Option<(GucSource::Type, GucSource::Type)> {
    // SAFETY: the record is null or valid, and is not kept.
    unsafe { version::find_setting(NODE_ID_NAME).as_ref() }
        .map(|record| (record.source, record.reset_source))
}

pub fn node_id() -> Result<NodeId, Error> {
    let is_from_session =
        node_id_sources().is_some_and(|(source, _)| source >= GucSource::PGC_S_CLIENT);
    if NODE_ID_WAS_DISPLACED.get() && !is_from_session {
        return Err(Error::new(
            Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM,
            "cannot tell this server's node ID",
        )
        .detail(
            "The connection's options replaced \"sequencer.node_id\", which this role may not set.",
        )
        .hint("Reconnect without that option."));
    }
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
                .hint("Set sequencer.node_id to this server's number."))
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
