//! What became of a partition.

use pgrx::PgLogLevel;

use crate::pg::error::Error;

/// A row of the result.
pub struct Outcome {
    pub action: &'static str,
    pub partition: String,
    pub note: String,
}

impl Outcome {
    pub fn kept(partition: &str, note: impl ToString) -> Self {
        Self { action: "kept", partition: partition.to_owned(), note: note.to_string() }
    }

    /// It also sends a warning, since a scheduler throws rows away but the server keeps its log.
    pub fn failed(verb: &str, partition: String, cause: Error) -> Self {
        let note = match &cause.detail {
            Some(detail) => format!("Could not {verb} it: {}. {detail}", cause.message),
            None => format!("Could not {verb} it: {}.", cause.message),
        };
        // PostgreSQL's hint is left out, as it is about a statement that the user did not write.
        let message = format!("could not {verb} partition {partition}: {}", cause.message);
        Error { detail: cause.detail, ..Error::new(cause.code, message) }
            .report(PgLogLevel::WARNING);
        Self { action: "failed", partition, note }
    }
}
