//! The SQL function `sequencer_claim()`, and the function behind the view `sequencer_node`.

use pgrx::pg_extern;

use super::store;
use super::{copies, id, replication};
use crate::pg::caller::Caller;
use crate::pg::row::{Row, row};

#[pg_extern(sql = false)]
fn sequencer_claim(caller: Caller<'_>) {
    copies::take_over(caller.updated_extension());
}

#[pg_extern(sql = false)]
fn sequencer_node(caller: Caller<'_>) -> Row {
    let found = copies::node_id_and_foreign_claim(caller.extension()).ok();
    let found = found.filter(|(node_id, _)| !(node_id.is_unset() && replication::is_two_way()));
    row![
        found.map(|(node_id, _)| node_id.number() as i32),
        id::source(),
        store::fingerprint().to_string(),
        found.is_some_and(|(_, original)| original.is_some()),
    ]
}
