//! One row of the audit.

/// The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    pub fn finding(self, object: &str, finding: impl ToString, hint: impl ToString) -> Finding {
        Finding {
            severity: self,
            object: object.to_owned(),
            finding: finding.to_string(),
            hint: hint.to_string(),
        }
    }
}
