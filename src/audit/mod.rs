//! Looking through the current database's catalogs for IDs at risk.

mod expressions;
mod keys;
mod node;
mod sequences;

use crate::pg::caller::Extension;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub severity: Severity,
    pub object: String,
    pub finding: String,
    pub hint: String,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }

    fn finding(self, object: &str, finding: impl ToString, hint: impl ToString) -> Finding {
        Finding {
            severity: self,
            object: object.to_owned(),
            finding: finding.to_string(),
            hint: hint.to_string(),
        }
    }
}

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
