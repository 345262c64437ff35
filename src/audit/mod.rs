//! Looking through the current database's catalogs for IDs at risk.

mod expressions;
mod keys;
mod node;
mod sequences;

use sequencer_core::audit::Finding;

use crate::pg::caller::Extension;

/// All findings, the gravest first.
pub fn audit(extension: Extension) -> Vec<Finding> {
    let mut findings = node::check(extension);
    findings.extend(sequences::check(extension));
    findings.extend(expressions::check());
    findings.extend(keys::check());
    findings.sort();
    findings.dedup();
    findings
}
