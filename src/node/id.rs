//! The node ID: the setting `sequencer.node_id`.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_sys::GucSource;
use sequencer_core::generator::settings::NodeId;
use sequencer_core::id::excerpt;

use super::staleness;
use crate::pg::clock;
use crate::pg::error::{Code, Error};
use crate::pg::local::BackendLocal;
use crate::pg::setting::fresh;
use crate::pg::setting::placeholder::{self, Vital};

/// A string with no check hook, because PostgreSQL answers a value in postgresql.conf that fails
/// its check by using the default. A mistyped node ID would then mean node 0.
static NODE_ID: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static IS_UNSET: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(true));
/// The second in which the catalogs were last searched for one.
static SOUGHT_S: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));
static ASSIGNED_US: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));

pub(super) static VITAL: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.node_id"));

pub(super) fn define() {
    unsafe extern "C-unwind" fn on_assign(value: *const c_char, _extra: *mut c_void) {
        IS_UNSET.set(value.is_null());
        ASSIGNED_US.set(clock::now_us());
        staleness::set();
    }

    // SAFETY: the hook cannot fail.
    VITAL.define(|name| unsafe {
        GucRegistry::define_string_guc_with_hooks(
            name,
            c"Sets the node ID in Snowflake IDs.",
            c"Servers whose IDs meet need different ones. Unset means node 0.",
            &NODE_ID,
            GucContext::Suset,
            placeholder::flags(),
            None,
            Some(on_assign),
            None,
        );
    });
}

/// Gives a session that has no node ID the one that the catalogs have for it, once a second.
#[inline]
pub fn watch() {
    if IS_UNSET.get() {
        let second = clock::now_ms() / 1000;
        if SOUGHT_S.replace(second) != second
            && let Some(value) = fresh::in_catalog(VITAL.name)
        {
            value.take(VITAL.name);
        }
    }
}

/// The same at once, and from the files too, since it is known that there has been one. Says
/// whether the session has one now.
pub fn catch_up() -> bool {
    let name = VITAL.name;
    if let Some(value) = fresh::in_catalog(name).or_else(|| fresh::in_files(name)) {
        value.take(name);
    }
    !IS_UNSET.get()
}

pub fn get() -> Result<NodeId, Error> {
    VITAL.check()?;
    let is_from_session = VITAL.source() >= GucSource::PGC_S_CLIENT;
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
pub fn changed_us() -> i64 {
    ASSIGNED_US.get().min(clock::now_us())
}
