//! Detecting that this server is a copy of another, reporting it, and taking over the claim.

use std::cell::Cell;
use std::iter;

use pgrx::PgLogLevel;
use sequencer_core::node;
use sequencer_core::node::claim::{self, Claim, ClaimStatus, ClaimStore};
use sequencer_core::node::mark::MarkStore;
use sequencer_core::node::settings::{NodeId, OnCopy};

use super::store::{self, Store};
use super::{id, segment, settings};
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{BackendLocal, server};

/// Something that is unsafe on a copy, with the wording for its errors and warnings.
pub struct Activity {
    infinitive: &'static str,
    participle: &'static str,
    pub remedy: &'static str,
    has_warned: BackendLocal<Cell<bool>>,
}

pub static GENERATING: Activity = Activity {
    infinitive: "generate a Snowflake ID",
    participle: "generating Snowflake IDs",
    remedy: "Have a superuser give this server its own sequencer.node_id. If the original has stopped for good, call sequencer_claim() instead.",
    has_warned: BackendLocal(Cell::new(false)),
};
pub static LEASING: Activity = Activity {
    infinitive: "grant a lease",
    participle: "granting leases",
    remedy: "Have a superuser give this server its own sequencer.lease_nodes, and then its own sequencer.node_id. If the original has stopped for good, call sequencer_claim() instead.",
    has_warned: BackendLocal(Cell::new(false)),
};

pub static DRAWING_TICKETS: Activity = Activity {
    infinitive: "draw from a ticket",
    participle: "drawing from tickets",
    remedy: "Move each ticket to a stripe of its own, and then have a superuser give this server its own sequencer.node_id. If the original has stopped for good, call sequencer_claim() instead.",
    has_warned: BackendLocal(Cell::new(false)),
};

static HAS_LOGGED: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(false));

/// Updates the session's node ID now if the server has a newer one. Otherwise the generator would
/// notice only when it next reads or raises the mark.
pub fn refresh_node_id(extension: Extension) {
    let Ok(claim) = Store(extension).read_claim();
    id::refresh_node_id(claim.filter(|it| it.server == store::fingerprint()).map(|it| it.node_id));
}

/// Returns the node ID that this session's next ID would have, and another server's claim to that
/// node ID if there is one.
pub fn node_id_and_foreign_claim(extension: Extension) -> Result<(NodeId, Option<Claim>), Error> {
    let mut store = Store(extension);
    refresh_node_id(extension);
    if id::get()?.is_unset() && store.mark().had_node_id && !id::load_if_unset() {
        return Err(id::explain_loss());
    }
    let node_id = id::get()?;
    match claim::status(&mut store, node_id) {
        Ok(ClaimStatus::Copy(claim)) => Ok((node_id, Some(claim))),
        Ok(_) => Ok((node_id, None)),
    }
}

/// Returns this session's node ID. If that is set only for the session or its role, also returns
/// the node ID that this server last claimed.
pub fn own_node_ids(extension: Extension) -> Result<impl Iterator<Item = u32>, Error> {
    let (node_id, _) = node_id_and_foreign_claim(extension)?;
    let Ok(claim) = Store(extension).read_claim();
    let claim = claim.filter(|it| !node_id.is_the_servers() && it.server == store::fingerprint());
    Ok(iter::once(node_id.number()).chain(claim.map(|it| it.node_id)))
}

/// Does for a lease or a ticket what the generator does for an ID: applies `sequencer.on_copy`, and
/// writes the claim that will reveal a later copy. Returns an error if the node ID is unknown.
pub fn check_and_claim(extension: Extension, activity: &Activity) -> Result<(), Error> {
    if let Some((_, error)) = settings::lost() {
        error.raise();
    }
    let mut store = Store(extension);
    let Ok(()) = store.lock();
    let found = node_id_and_foreign_claim(extension);
    if let Ok((node_id, _)) = found
        && let Ok(ClaimStatus::Open | ClaimStatus::Renumbered(_)) =
            claim::status(&mut store, node_id)
    {
        let Ok(()) = node::claim_for(&mut store, node_id.number());
        let Ok(()) = store.flush();
    }
    store.unlock();
    match (found?.1, settings::on_copy()) {
        (Some(claim), OnCopy::Error) => explain_refusal(activity, claim).raise(),
        (Some(claim), OnCopy::Warn) => report(activity, claim, true),
        _ => {}
    }
    Ok(())
}

pub fn describe(Claim { node_id, server }: Claim) -> String {
    format!(
        "This database last generated IDs as node {node_id} on server {server}, and this is server {}. It uses the other half of the node's Snowflake IDs, but so does any other copy of that server, and the two can repeat each other's. Tickets are not kept apart at all.",
        store::fingerprint()
    )
}

pub fn explain_refusal(activity: &Activity, claim: Claim) -> Error {
    let message = format!("cannot {} on a copy of node {}", activity.infinitive, claim.node_id);
    Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, message)
        .detail(describe(claim))
        .hint(activity.remedy)
}

/// Reports that this server is a copy: in the log once per session, if the caller says that it
/// `is_first_in_run`, and in a warning once per session and activity. A server with no node ID set is most
/// likely the only one, and has just been moved, so its sessions get no warning.
pub fn report(activity: &Activity, claim: Claim, is_first_in_run: bool) {
    let send = |code, message: String, level| {
        Error::new(code, message).detail(describe(claim)).hint(activity.remedy).report(level);
    };
    let Claim { node_id, .. } = claim;
    if is_first_in_run && !HAS_LOGGED.replace(true) {
        let database = server::database_name();
        let message =
            format!("sequencer found that database \"{database}\" is a copy of node {node_id}");
        send(Code::ERRCODE_SUCCESSFUL_COMPLETION, message, PgLogLevel::LOG);
    }
    if !id::is_unset() && !activity.has_warned.replace(true) {
        let message = format!("{} on a copy of node {node_id}", activity.participle);
        send(Code::ERRCODE_WARNING, message, PgLogLevel::WARNING);
    }
}

pub(super) fn take_over(extension: Extension) {
    let mut store = Store::open_for_admin(extension, "claim the node ID");
    let (node_id, original) =
        node_id_and_foreign_claim(extension).unwrap_or_else(|error| error.raise());
    if !node_id.is_the_servers() {
        let message = "cannot claim a node ID that is set for a session or role";
        Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, message)
            .detail("A claim is for the node ID in the configuration, or for the database's.")
            .hint("Call sequencer_claim() from a session that has no sequencer.node_id of its own.")
            .raise();
    }
    let Ok(()) = node::take_over(&mut store, node_id.number());
    // That may have changed the half.
    segment::get().snowflake.drop_cached_marks();
    if let Some(Claim { node_id, server }) = original {
        let database = server::database_name();
        let message = format!(
            "sequencer took over node {node_id} of database \"{database}\" from server {server}"
        );
        Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, message).report(PgLogLevel::LOG);
    }
}
