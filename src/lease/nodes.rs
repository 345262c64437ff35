//! The node IDs that are set aside for services: the setting `sequencer.lease_nodes`.

use std::ffi::{CStr, CString};

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_sys::GucSource;
use sequencer_core::id::excerpt;
use sequencer_core::id::time::Iso;
use sequencer_core::lease::nodes::Nodes;

use super::book;
use crate::node::copies;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::setting::{self, CriticalSetting, fresh};
use crate::pg::{BackendLocal, clock, server, text};

pub const NAME: &str = "sequencer.lease_nodes";

/// The setting has no check hook, so a mistyped range is an error and does not become the default.
static LEASE_NODES: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static SETTING: BackendLocal<CriticalSetting> =
    BackendLocal(CriticalSetting::new(c"sequencer.lease_nodes"));

pub(super) fn define() {
    SETTING.define(|name| {
        GucRegistry::define_string_guc(
            name,
            c"Sets the node IDs that are leased to services.",
            c"A range such as 16-31, which no server may use. Unset means no leases.",
            &LEASE_NODES,
            GucContext::Suset,
            setting::flags(),
        );
    });
}

/// Returns the range, or `None` if the setting is unset or empty. Fails if the range is invalid,
/// includes this server's own node ID, or may be shared with another database.
pub fn get(extension: Extension) -> Result<Option<Nodes>, Error> {
    SETTING.check()?;
    let Some((text, source)) = newest() else { return Ok(None) };
    let text = text.to_string_lossy();
    if text.trim().is_empty() {
        return Ok(None);
    }
    let nodes: Nodes = text.parse().map_err(|cause| {
        let message = format!("invalid value for parameter \"{NAME}\": \"{}\"", excerpt(&text));
        Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message)
            .detail(cause)
            .hint("A superuser can correct it.")
    })?;
    if let Some(node_id) = copies::own_node_ids(extension)?.find(|&node_id| nodes.contains(node_id))
    {
        return Err(explain_overlap(nodes, node_id));
    }
    check_unshared(nodes, source)?;
    Ok(Some(nodes))
}

/// Fails if another database may have the same nodes. Each database counts its own leases, so the
/// two would grant the same workers.
fn check_unshared(nodes: Nodes, source: GucSource::Type) -> Result<(), Error> {
    let refuse = |message: String, hint: String| {
        Err(Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, message)
            .detail("Two databases that lease the same nodes would grant the same workers.")
            .hint(hint))
    };
    if source < GucSource::PGC_S_DATABASE || source == GucSource::PGC_S_USER {
        let database = text::quote_identifier(&server::database_name());
        return refuse(
            format!("{NAME} is set for all databases"),
            format!("Have a superuser run ALTER DATABASE {database} SET {NAME} = '{nodes}'."),
        );
    }
    let shares = |text: &CStr| parse(text).is_some_and(|other| other.overlaps(nodes));
    match fresh::find_other_database(SETTING.name, shares) {
        Some(other) => refuse(
            format!("{NAME} overlaps that of database \"{other}\""),
            "Have a superuser give each database its own nodes.".to_owned(),
        ),
        None => Ok(()),
    }
}

fn parse(text: &CStr) -> Option<Nodes> {
    text.to_str().ok()?.parse().ok()
}

/// Fails if `node_id` is in the leased range while services may still hold leases.
pub fn check_not_leased(extension: Extension, node_id: u32) -> Result<(), Error> {
    let nodes = newest().and_then(|(text, _)| parse(&text));
    let book = nodes.filter(|nodes| nodes.contains(node_id)).and_then(|_| book::read(extension));
    let Some(until_ms) = book.and_then(|book| book.leased_until_ms(clock::now_ms())) else {
        return Ok(());
    };
    let message = format!("cannot generate a Snowflake ID as node {node_id}, which is in {NAME}");
    Err(Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, message)
        .detail(format!("Services may hold leases until {}.", Iso(until_ms)))
        .hint("Have a superuser set a sequencer.node_id outside the range."))
}

/// Returns the value that a new session would have, and its source, unless this session has set its
/// own. Each change of the range starts a gap in which no lease is granted, so a pool whose
/// sessions disagreed would start a new gap with every call.
fn newest() -> Option<(CString, GucSource::Type)> {
    let (name, source) = (SETTING.name, SETTING.source());
    let own = || Some((LEASE_NODES.get()?, source));
    if source >= GucSource::PGC_S_CLIENT {
        return own();
    }
    match fresh::in_catalog(name) {
        Some(value) => Some((value.text, value.source)),
        None if source >= GucSource::PGC_S_GLOBAL => {
            fresh::in_files(name).map(|it| (it.text, it.source))
        }
        None => own(),
    }
}

fn explain_overlap(nodes: Nodes, node_id: u32) -> Error {
    Error::new(
        Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM,
        format!("{NAME} holds this server's own node ID"),
    )
    .detail(format!("The range is {nodes}, and this server generates IDs as node {node_id}. Those can equal leased IDs."))
    .hint("Have a superuser set aside node IDs that no server uses.")
}

pub(super) fn explain_unset() -> Error {
    Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, format!("{NAME} is not set"))
        .detail("Leases need node IDs that no server uses.")
        .hint("A superuser can set it to a range such as '16-31' with ALTER DATABASE. No two databases may lease the same nodes.")
}
