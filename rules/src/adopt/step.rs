//! A step of a plan, which the user sees as one row, and the lock that it takes.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// `None` if the step is only a note.
    pub statement: Option<String>,
    pub lock: Option<Lock>,
    pub rewrites: bool,
    pub note: String,
}

/// The strongest lock that a step takes or holds on a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    RowExclusive,
    ShareUpdateExclusive,
    AccessExclusive,
}

impl Lock {
    pub fn name(self) -> &'static str {
        match self {
            Self::RowExclusive => "ROW EXCLUSIVE",
            Self::ShareUpdateExclusive => "SHARE UPDATE EXCLUSIVE",
            Self::AccessExclusive => "ACCESS EXCLUSIVE",
        }
    }
}

impl Step {
    pub(super) fn new(statement: impl ToString, lock: Lock, note: impl ToString) -> Self {
        Self { lock: Some(lock), ..Self::unlocked(statement, note) }
    }

    pub(super) fn exclusive(statement: impl ToString, note: impl ToString) -> Self {
        Self::new(statement, Lock::AccessExclusive, note)
    }

    pub(super) fn unlocked(statement: impl ToString, note: impl ToString) -> Self {
        Self { statement: Some(statement.to_string()), ..Self::note(note) }
    }

    pub(super) fn note(note: impl ToString) -> Self {
        Self { note: note.to_string(), ..Self::default() }
    }
}

pub(super) fn statements(steps: Vec<Step>) -> impl Iterator<Item = String> {
    steps.into_iter().filter_map(|step| step.statement)
}
