//! Sequences that are running out.

use serde::Deserialize;

use super::{Finding, Severity};
use crate::node::mark::MarkSequence;
use crate::pg::caller::Extension;
use crate::pg::sequence::Sequence;
use crate::pg::{clock, spi};

const WARNING_SHARE: f64 = 0.75;
const ERROR_SHARE: f64 = 0.9;
const NAMES_SHOWN: usize = 5;

#[derive(Deserialize)]
struct Row {
    oid: u32,
    name: String,
    column: Option<String>,
    column_bits: u32,
    /// Null if it has just been dropped.
    is_readable: Option<bool>,
}

pub fn check(extension: Extension) -> Vec<Finding> {
    let mark = MarkSequence(extension).oid().to_u32().to_string();
    let rows: Vec<Row> = spi::scan(include_str!("sequences.sql"), &[&mark]);
    let with = |is_readable| rows.iter().filter(move |row| row.is_readable == Some(is_readable));
    let unread = report_unread(with(false).map(|row| &*row.name).collect());
    with(true).filter_map(check_one).chain(unread).collect()
}

/// Silence would pass for a clean bill of health.
fn report_unread(mut names: Vec<&str>) -> Option<Finding> {
    let count = Some(names.len()).filter(|&count| count > 0)?;
    names.sort_unstable();
    names.truncate(NAMES_SHOWN);
    let more = if count > NAMES_SHOWN { " and others" } else { "" };
    Some(Severity::Warning.finding(
        "sequences",
        format!(
            "This role may not read {count} of them, so these were not checked: {}{more}.",
            names.join(", ")
        ),
        "Their owners can grant it SELECT on them. A member of pg_read_all_data can read them all.",
    ))
}

fn check_one(row: &Row) -> Option<Finding> {
    clock::check_for_cancel();
    let sequence = Sequence::open_briefly(row.oid.into())?;
    let (parameters, last_value) = (sequence.parameters(), sequence.position().last_value);
    let column_max = i64::MAX >> (64 - row.column_bits);
    // A range is counted from zero, unless the sequence starts or is bounded elsewhere.
    let (origin, own_end, end) = if parameters.increment > 0 {
        (
            parameters.min.max(parameters.start.min(0)),
            parameters.max,
            parameters.max.min(column_max),
        )
    } else {
        (
            parameters.max.min(parameters.start.max(0)),
            parameters.min,
            parameters.min.max(!column_max),
        )
    };
    let left = |from: i64| (end as f64 - from as f64) * parameters.increment.signum() as f64;
    let used = if left(origin) > 0.0 { 1.0 - left(last_value) / left(origin) } else { 1.0 };
    if used < WARNING_SHARE || parameters.cycle && end == own_end {
        return None;
    }

    let adopt = "move the column to Snowflake IDs with snowflake_adopt()";
    let (range, hint) = match &row.column {
        Some(column) if end != own_end => (
            format!("the range of column {column}"),
            format!("Widen {column} to bigint, or {adopt}."),
        ),
        Some(column) if end == column_max => (
            "its range".to_owned(),
            format!("Widen {column} and the sequence to bigint, or {adopt}."),
        ),
        _ => (
            "its range".to_owned(),
            format!("Extend it with ALTER SEQUENCE ... AS bigint and a further limit, or {adopt}."),
        ),
    };
    let severity = if used < ERROR_SHARE { Severity::Warning } else { Severity::Error };
    let finding = format!(
        "The sequence has used {:.0}% of {range}: it is at {last_value} of {end}.",
        (used * 100.0).floor()
    );
    Some(severity.finding(&row.name, finding, hint))
}
