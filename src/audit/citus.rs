//! The node IDs of a Citus cluster. Only its nodes can say what their files and names give them.

use sequencer_core::audit::{Finding, citus};

use crate::node;
use crate::pg::extension::Extension;
use crate::pg::spi;

pub fn check(extension: Extension) -> Vec<Finding> {
    if !node::citus::is_installed() {
        return Vec::new();
    }
    let question = format!("SELECT node_id FROM {}sequencer_status", extension.qualifier());
    citus::check(&spi::query(include_str!("citus.sql"), &[&question]))
}
