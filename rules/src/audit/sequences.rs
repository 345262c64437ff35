//! The audit's rules for sequences that are running out, or that the caller may not read.

use super::{Finding, Severity};

const WARNING_SHARE: f64 = 0.75;
const ERROR_SHARE: f64 = 0.9;
const NAMES_SHOWN: usize = 5;

/// A sequence's definition, and its current position.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cycle: bool,
    pub last_value: i64,
    /// Whether the sequence fills a unique column, in which a repeated value is an error.
    pub fills_key: bool,
    /// Whether that column is known to hold positive values.
    pub has_positive: bool,
}

impl Progress {
    /// Returns the next value that old rows already use, if any. A key that has run out is often
    /// restarted at its lowest negative value, and then counts up towards the old rows' values.
    fn next_taken(&self) -> Option<i64> {
        let is_restarted = self.fills_key && self.increment > 0 && self.last_value < 0;
        is_restarted
            .then_some(self.start)
            .filter(|&start| start > 0)
            .or((is_restarted && self.has_positive).then_some(1))
    }
}

/// The narrowest integer column that a sequence fills.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub name: &'a str,
    /// The width of the column's type, from 1 to 64, including the sign bit.
    pub bits: u32,
}

pub fn check(name: &str, progress: Progress, column: Option<Column>) -> Option<Finding> {
    let Progress { start, increment, min, max, cycle, last_value, fills_key, .. } = progress;
    let column_max = column.map_or(i64::MAX, |column| i64::MAX >> (64 - column.bits));
    // A range is counted from zero, unless the sequence starts or is bounded elsewhere.
    let taken = progress.next_taken();
    let (origin, own_end, end) = if let Some(taken) = taken {
        (min.max(!column_max), max, taken - 1)
    } else if increment > 0 {
        (min.max(start.min(0)), max, max.min(column_max))
    } else {
        (max.min(start.max(0)), min, min.max(!column_max))
    };
    let left = |from: i64| (end as f64 - from as f64) * increment.signum() as f64;
    let used = if left(origin) > 0.0 { 1.0 - left(last_value) / left(origin) } else { 1.0 };
    if used < WARNING_SHARE || cycle && end == own_end && !fills_key {
        return None;
    }

    let (range, hint) = match column.map(|column| column.name) {
        _ if taken.is_some() => (
            "the values below its column's old rows".to_owned(),
            "Widen the column with snowflake_widen(), and restart the sequence above the highest value.".to_owned(),
        ),
        Some(column) if end != own_end => (
            format!("the range of column {column}"),
            format!("Widen {column} to bigint, which snowflake_widen() can plan."),
        ),
        Some(column) if end == column_max || end == !column_max => (
            "its range".to_owned(),
            format!("Widen {column} and the sequence to bigint, which snowflake_widen() can plan."),
        ),
        _ => (
            "its range".to_owned(),
            "Extend it with ALTER SEQUENCE ... AS bigint and a further limit.".to_owned(),
        ),
    };
    let severity = if used < ERROR_SHARE { Severity::Warning } else { Severity::Error };
    let finding = format!(
        "The sequence has used {:.0}% of {range}: it is at {last_value} of {end}.",
        (used * 100.0).floor()
    );
    Some(severity.finding(name, finding, hint))
}

/// Reports the sequences that could not be read, so that silence is not taken to mean they are fine.
pub fn report_unread(mut names: Vec<&str>) -> Option<Finding> {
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
