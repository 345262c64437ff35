//! Nodes of a Citus cluster that share a node ID.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::finding::{Finding, Severity};

/// What a node said when it was asked for its node ID.
#[derive(Debug, Deserialize)]
pub struct Answer {
    /// Its host and port.
    pub node: String,
    pub success: bool,
    /// The node ID, nothing if it has none, or else the error.
    pub result: String,
}

pub fn check(answers: &[Answer]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for Answer { node, success, result } in answers {
        if *success {
            let node_id = if result.is_empty() { "0" } else { result };
            holders.entry(node_id).or_default().push(&**node);
        } else {
            findings.push(Severity::Warning.finding(
                node,
                format!("The node ID of this Citus node was not checked: {result}"),
                "Run the audit again when this role can connect to that node.",
            ));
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
