//! Functions that the install and upgrade scripts create, call once and drop.

use pgrx::pg_extern;
use sequencer_core::node::settings::NodeId;

use crate::lease::book;
use crate::node::{id, replication, segment, store};
use crate::pg::caller::Caller;
use crate::ticket;

#[pg_extern(sql = false)]
fn sequencer_finish_install(caller: Caller<'_>) {
    super::refuse_captured_calls(caller.extension());
    store::stamp_if_unused(caller.extension());
    book::stamp_if_unused(caller.extension());
}

#[pg_extern(sql = false)]
fn sequencer_begin_update(caller: Caller<'_>) {
    // This fails if an older library is still generating IDs on the server.
    segment::get();
    // Refuse the update if a ticket is outside its stripe, since drawing from it would then fail.
    if let Some((_, error)) = ticket::outside_their_stripes().pop() {
        error.raise();
    }
    // The same goes for an unset node ID under two-way replication.
    if id::get().is_ok_and(NodeId::is_unset) && replication::is_two_way() && !id::load_if_unset() {
        replication::explain().raise();
    }
    store::stamp_if_unused(caller.extension());
    book::stamp_if_unused(caller.extension());
}
