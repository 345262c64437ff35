//! The node ID: the setting `sequencer.node_id`.

use std::cell::Cell;
use std::env;
use std::ffi::{CStr, CString, c_char, c_void};

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_sys::GucSource;
use sequencer_core::generator::settings::NodeId;
use sequencer_core::generator::source::{Numbering, NumberingError, Surroundings};
use sequencer_core::id::excerpt;

use super::{citus, staleness};
use crate::pg::error::{Code, Error};
use crate::pg::invalidation::Change;
use crate::pg::local::BackendLocal;
use crate::pg::setting::fresh;
use crate::pg::setting::placeholder::{self, Vital};
use crate::pg::{clock, server};

/// A string with no check hook, because PostgreSQL answers a value in postgresql.conf that fails
/// its check by using the default. A mistyped node ID would then mean node 0.
static NODE_ID: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static IS_UNSET: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(true));
/// The second in which the catalogs were last searched for one.
static SOUGHT_S: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));
static CHANGED_US: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));

pub(super) static VITAL: BackendLocal<Vital> = BackendLocal(Vital::new(c"sequencer.node_id"));

pub(super) fn define() {
    unsafe extern "C-unwind" fn on_assign(value: *const c_char, _extra: *mut c_void) {
        IS_UNSET.set(value.is_null());
        note_change();
    }

    // SAFETY: the hook cannot fail.
    VITAL.define(|name| unsafe {
        GucRegistry::define_string_guc_with_hooks(
            name,
            c"Sets the node ID in Snowflake IDs.",
            c"A number, or where each server finds its own: hostname, env:NAME or citus, with an optional + N. Unset means node 0.",
            &NODE_ID,
            GucContext::Suset,
            placeholder::flags(),
            None,
            Some(on_assign),
            None,
        );
    });
}

fn note_change() {
    CHANGED_US.set(clock::now_us());
    staleness::set();
}

pub(super) fn notice(change: Change) {
    if citus::may_change_group(change) {
        note_change();
    }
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

/// Gives a session whose node ID is `known` any newer one that the server has, and says whether
/// there was one. The database's claim has `claimed`.
pub fn follow_server(known: NodeId, claimed: u32) -> bool {
    let (name, source) = (VITAL.name, VITAL.source());
    let newer = match fresh::in_catalog(name) {
        Some(value) if value.source >= source => Some(value),
        _ if claimed == known.number() => None,
        // The setting that the session began with was reset. What lay under it is not known here,
        // but a new session has claimed it.
        _ if source >= GucSource::PGC_S_GLOBAL => {
            CString::new(claimed.to_string()).ok().map(|text| fresh::Value::new(text, source))
        }
        // Without the claim to show it, a number in the files may never have been loaded.
        _ => fresh::in_files(name).filter(|value| evaluate(&value.text) == Ok(claimed)),
    };
    if let Some(value) = newer.filter(|value| NODE_ID.get().as_ref() != Some(&value.text)) {
        value.take(name);
    }
    // The host may have been renamed, too.
    let is_outdated = get().ok() != Some(known);
    if is_outdated {
        note_change();
    }
    is_outdated
}

pub(super) fn is_unset() -> bool {
    IS_UNSET.get()
}

pub fn get() -> Result<NodeId, Error> {
    VITAL.check()?;
    let Some(text) = NODE_ID.get() else { return Ok(NodeId::Unset) };
    let number = evaluate(&text).map_err(|cause| {
        let text = excerpt(&text.to_string_lossy());
        let message = format!("invalid value for parameter \"sequencer.node_id\": \"{text}\"");
        Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message).detail(&cause).hint(cause.hint())
    })?;
    Ok(match VITAL.source() {
        GucSource::PGC_S_CLIENT.. => NodeId::Session(number),
        GucSource::PGC_S_USER | GucSource::PGC_S_DATABASE_USER => NodeId::Role(number),
        _ => NodeId::Configured(number),
    })
}

/// What the setting names, or `None` if it cannot be read.
pub fn source() -> Option<String> {
    VITAL.check().ok()?;
    let Some(text) = NODE_ID.get() else { return Some("unset".to_owned()) };
    Some(text.to_str().ok()?.parse::<Numbering>().ok()?.source.to_string())
}

/// The error for an unset node ID in a database that had one.
pub fn explain_loss() -> Error {
    Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, "sequencer.node_id is not set")
        .detail("This database has issued IDs under a node ID. Node 0 may belong to another server.")
        .hint("A superuser can set sequencer.node_id, in the configuration or with ALTER DATABASE; the database's owner cannot. Set it to 0 if this is node 0.")
}

/// When the node ID last changed, or now if the clock has gone back since.
pub fn changed_us() -> i64 {
    CHANGED_US.get().min(clock::now_us())
}

fn evaluate(setting: &CStr) -> Result<u32, NumberingError> {
    setting.to_string_lossy().parse::<Numbering>()?.node_id(&ThisServer)
}

struct ThisServer;

impl Surroundings for ThisServer {
    fn host_name(&self) -> String {
        String::from_utf8_lossy(&server::host_name()).into_owned()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Some(env::var_os(name)?.to_string_lossy().into_owned())
    }

    fn citus_group(&self) -> Option<u32> {
        citus::group()
    }
}
