//! The setting `sequencer.node_id`: defining it, evaluating it, and updating it in open sessions.

use std::cell::Cell;
use std::env;
use std::ffi::{CStr, CString, c_char, c_void};

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_sys::GucSource;
use sequencer_core::id::excerpt;
use sequencer_core::node::settings::{NodeId, NodeIdError, NodeIdSetting, ServerEnvironment};

use super::{citus, staleness};
use crate::pg::cache::Change;
use crate::pg::error::{Code, Error};
use crate::pg::setting::{self, CriticalSetting, fresh};
use crate::pg::{BackendLocal, clock, server};

/// A string with no check hook, because PostgreSQL falls back to the default when a value in
/// postgresql.conf fails its check. A mistyped node ID would then mean node 0.
static NODE_ID: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static CHANGED_US: BackendLocal<Cell<i64>> = BackendLocal(Cell::new(0));

pub(super) static SETTING: BackendLocal<CriticalSetting> =
    BackendLocal(CriticalSetting::new(c"sequencer.node_id"));

pub(super) fn define() {
    unsafe extern "C-unwind" fn on_assign(_value: *const c_char, _extra: *mut c_void) {
        note_change();
    }

    // SAFETY: the hook cannot fail.
    SETTING.define(|name| unsafe {
        GucRegistry::define_string_guc_with_hooks(
            name,
            c"Sets the node ID in Snowflake IDs.",
            c"A number, or where each server finds its own: hostname, env:NAME or citus, with an optional + N. Unset means node 0, or citus on a Citus node.",
            &NODE_ID,
            GucContext::Suset,
            setting::flags(),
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

pub(super) fn on_invalidation(change: Change) {
    if citus::may_change_group(change) {
        note_change();
    }
}

/// For a session with no node ID in a database that is known to have had one: adopts the value in
/// the catalogs, or else in the configuration files. Returns whether the session now has a node ID.
pub fn load_if_unset() -> bool {
    let name = SETTING.name;
    if let Some(value) = fresh::in_catalog(name).or_else(|| fresh::in_files(name)) {
        value.take(name);
    }
    !is_unset()
}

/// Gives the session the value that a new session would get. `claimed` is a node ID that this
/// server is known to have used.
pub(super) fn refresh_node_id(claimed: Option<u32>) {
    let (name, source) = (SETTING.name, SETTING.source());
    let newer = match (fresh::in_catalog(name), claimed) {
        (Some(value), _) if value.source >= source => Some(value),
        _ if source > GucSource::PGC_S_DATABASE => None,
        // The session's value has since been removed with RESET, or a reload is on its way. Accept
        // the new value only if it matches the claim. Nothing else shows that the files were loaded
        // as they stand, and that no command-line option overrides them.
        (weaker, Some(claimed)) => weaker
            .or_else(|| fresh::in_files(name))
            .filter(|value| evaluate(&value.text) == Ok(claimed)),
        (_, None) => None,
    };
    if let Some(mut value) = newer.filter(|value| NODE_ID.get().as_ref() != Some(&value.text)) {
        if source >= GucSource::PGC_S_GLOBAL {
            // Even after the RESET, PostgreSQL lets no lower-priority source replace the value.
            value.source = value.source.max(source);
        }
        value.take(name);
    }
}

/// Calls [`refresh_node_id`], and returns whether the node ID now differs from `known`. Renaming the
/// host can change it too.
pub fn refresh_and_differs_from(known: NodeId, claimed: Option<u32>) -> bool {
    refresh_node_id(claimed);
    let has_moved = get().ok() != Some(known);
    if has_moved {
        note_change();
    }
    has_moved
}

pub(super) fn is_unset() -> bool {
    NODE_ID.get().is_none()
}

pub fn get() -> Result<NodeId, Error> {
    SETTING.check()?;
    let text = match NODE_ID.get() {
        Some(text) => text,
        None if citus::is_installed() => c"citus".into(),
        None => return Ok(NodeId::Unset),
    };
    let number = evaluate(&text).map_err(|cause| {
        let text = excerpt(&text.to_string_lossy());
        let message = format!("invalid value for parameter \"sequencer.node_id\": \"{text}\"");
        Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message).detail(&cause).hint(cause.hint())
    })?;
    Ok(match SETTING.source() {
        _ if is_unset() => NodeId::CitusGroup(number),
        GucSource::PGC_S_CLIENT.. => NodeId::Session(number),
        GucSource::PGC_S_USER | GucSource::PGC_S_DATABASE_USER => NodeId::Role(number),
        _ => NodeId::Configured(number),
    })
}

/// Returns where the setting takes the node ID from, or `None` if the setting is lost or invalid.
pub fn source() -> Option<String> {
    SETTING.check().ok()?;
    let Some(text) = NODE_ID.get() else {
        return Some(if citus::is_installed() { "citus" } else { "unset" }.to_owned());
    };
    Some(text.to_str().ok()?.parse::<NodeIdSetting>().ok()?.source.to_string())
}

/// The error for an unset node ID in a database that had one.
pub fn explain_loss() -> Error {
    Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, "sequencer.node_id is not set")
        .detail("This database has issued IDs under a node ID. Node 0 may belong to another server.")
        .hint("A superuser can set sequencer.node_id, in the configuration or with ALTER DATABASE; the database's owner cannot. Set it to 0 if this is node 0.")
}

/// Returns when the node ID last changed, or the current time if the clock is now behind that.
pub fn changed_us() -> i64 {
    CHANGED_US.get().min(clock::now_us())
}

fn evaluate(setting: &CStr) -> Result<u32, NodeIdError> {
    setting.to_string_lossy().parse::<NodeIdSetting>()?.node_id(&ThisServer)
}

struct ThisServer;

impl ServerEnvironment for ThisServer {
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
