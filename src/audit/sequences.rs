//! Sequences that are running out.

use sequencer_core::audit::sequences::{self, Column, Progress};
use sequencer_core::audit::{Finding, Severity};
use serde::Deserialize;

use super::citus;
use crate::pg::sequence::{Parameters, Sequence};
use crate::pg::{clock, spi};
use crate::ticket;

#[derive(Deserialize)]
struct Row {
    oid: u32,
    name: String,
    column: Option<String>,
    column_bits: u32,
    fills_key: bool,
    has_positive: bool,
    /// Null if it has just been dropped.
    is_readable: Option<bool>,
}

pub fn check() -> Vec<Finding> {
    let exempt = citus::closed_sequences();
    let exempt: Vec<_> = exempt.iter().map(|it| it.to_u32().to_string()).collect();
    let rows: Vec<Row> =
        spi::scan(include_str!("sequences.sql"), &[&format!("{{{}}}", exempt.join(","))]);
    let with = |is_readable| rows.iter().filter(move |row| row.is_readable == Some(is_readable));
    let unread = sequences::report_unread(with(false).map(|row| &*row.name).collect());
    let outside = ticket::outside_their_stripes().into_iter().map(|(name, error)| {
        let finding = format!(
            "The ticket is outside its stripe, so calls fail. {}",
            error.detail.unwrap_or_default()
        );
        Severity::Error.finding(&name, finding, error.hint.unwrap_or_default())
    });
    with(true).filter_map(check_one).chain(unread).chain(outside).collect()
}

fn check_one(row: &Row) -> Option<Finding> {
    clock::check_for_cancel();
    let sequence = Sequence::open_briefly(row.oid.into())?;
    let Parameters { start, increment, min, max, cycle, .. } = sequence.parameters();
    let last_value = sequence.tuple().position.last_value;
    let column = row.column.as_deref().map(|name| Column { name, bits: row.column_bits });
    let Row { fills_key, has_positive, .. } = *row;
    let progress =
        Progress { start, increment, min, max, cycle, last_value, fills_key, has_positive };
    sequences::check(&row.name, progress, column)
}
