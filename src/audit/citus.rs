//! The node IDs of a Citus cluster. Only its nodes can say what their files and names give them.

use pgrx::pg_sys::Oid;
use sequencer_core::audit::{Finding, citus};
use serde::Deserialize;

use crate::node;
use crate::pg::extension::Extension;
use crate::pg::spi;

pub fn check(extension: Extension) -> Vec<Finding> {
    if !node::citus::is_installed() {
        return Vec::new();
    }
    let question = format!("SELECT node_id FROM {}sequencer_node", extension.qualifier());
    citus::check(&spi::query(include_str!("citus.sql"), &[&question]))
}

/// On a worker, Citus sets each narrow sequence to its end, so that only the coordinator uses it.
pub fn closed_sequences() -> Vec<Oid> {
    #[derive(Deserialize)]
    struct Row {
        oid: u32,
    }

    if node::citus::group().is_none_or(|group| group == 0) {
        return Vec::new();
    }
    let sql = "SELECT seqrelid::bigint AS oid FROM pg_sequence JOIN pg_dist_object ON objid = seqrelid \
               WHERE classid = 'pg_class'::regclass AND seqtypid <> 'bigint'::regtype";
    spi::query::<Row>(sql, &[]).into_iter().map(|row| row.oid.into()).collect()
}
