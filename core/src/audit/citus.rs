//! Nodes of a Citus cluster that share a node ID, or have none.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::finding::{Finding, Severity};

/// What a node said when it was asked for its node ID.
#[derive(Debug, Deserialize)]
pub struct Answer {
    /// Its host and port.
    pub node: String,
    pub success: bool,
    /// The node ID, nothing if that is invalid or lost, or else the error.
    pub result: String,
}

pub fn check(answers: &[Answer]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for Answer { node, success, result } in answers {
        match (success, &**result) {
            (true, "") => findings.push(Severity::Error.finding(
                node,
                "Snowflake generation fails on this Citus node: its node ID is invalid or lost.",
                "Run the audit on that node.",
            )),
            (true, node_id) => holders.entry(node_id).or_default().push(&**node),
            (false, error) => findings.push(Severity::Warning.finding(
                node,
                format!("The node ID of this Citus node was not checked: {error}"),
                "Run the audit again when this role can log in to that node.",
            )),
        }
    }
    holders.retain(|_, nodes| nodes.len() > 1);
    findings.extend(holders.into_iter().map(|(node_id, nodes)| {
        Severity::Error.finding(
            "sequencer.node_id",
            format!("These Citus nodes share node ID {node_id}, so their IDs can repeat: {}.", nodes.join(", ")),
            "Have a superuser run ALTER DATABASE with SET sequencer.node_id = 'citus' on the coordinator.",
        )
    }));
    findings
}
