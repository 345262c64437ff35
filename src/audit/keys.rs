//! Keys of the wrong width or the wrong kind.

use sequencer_core::audit::{Finding, Severity};
use serde::Deserialize;

use crate::pg::spi;

#[derive(Deserialize)]
struct NarrowForeignKey {
    column: String,
    column_type: String,
    foreign_key: String,
    key: String,
    key_type: String,
}

#[derive(Deserialize)]
struct RandomKey {
    column: String,
    rows: i64,
}

pub fn check() -> Vec<Finding> {
    let narrow = |NarrowForeignKey { column, column_type, foreign_key, key, key_type }| {
        Severity::Warning.finding(
            &column,
            format!("Foreign key {foreign_key} is {column_type}, which is narrower than the {key_type} of {key}."),
            format!("Change the column's type to {key_type}."),
        )
    };
    let random = |RandomKey { column, rows }| {
        Severity::Info.finding(
            &column,
            format!("About {rows} rows are keyed by random UUIDs, so inserts land all over the index."),
            "Unless the key must hide its time, make uuidv7_generate() the default. Existing values can stay.",
        )
    };
    let narrow = spi::scan(include_str!("narrow_foreign_keys.sql"), &[]).into_iter().map(narrow);
    narrow.chain(spi::query(include_str!("random_keys.sql"), &[]).into_iter().map(random)).collect()
}
