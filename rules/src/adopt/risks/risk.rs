//! One way in which a plan could break the application, and whether the caller has accepted it.

use crate::adopt::subject::Phase;

/// The names that `accept` takes.
pub const NAMES: [&str; 12] = [
    "change_feed",
    "column_order",
    "framework",
    "narrow_column",
    "narrow_use",
    "node_id",
    "other_writers",
    "partition",
    "privilege",
    "refresh",
    "sequence_use",
    "serial_times",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Risk {
    /// One of [`NAMES`].
    pub name: &'static str,
    pub phase: Phase,
    /// A column or a table is spelled as `also` and `skip` take it.
    pub object: String,
    pub blocks: bool,
    pub detail: String,
    pub hint: String,
}

impl Risk {
    pub fn new(
        name: &'static str,
        phase: Phase,
        object: &str,
        detail: impl ToString,
        hint: impl ToString,
    ) -> Self {
        debug_assert!(NAMES.contains(&name));
        Self {
            name,
            phase,
            object: object.to_owned(),
            blocks: true,
            detail: detail.to_string(),
            hint: hint.to_string(),
        }
    }

    pub fn blocking_if(self, blocks: bool) -> Self {
        Self { blocks, ..self }
    }

    pub fn stops(&self, phase: Phase, accepted: &[String]) -> bool {
        self.blocks
            && (phase == Phase::Both || phase == self.phase)
            && !accepted.iter().any(|it| it == self.name)
    }
}
