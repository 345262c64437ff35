//! What the user asks for.

use super::calendar::{Interval, Period};

/// A transaction holds several locks for each partition that it creates, and the server has room
/// for some thousands.
pub const MAX_AHEAD: i32 = 500;

const MINUTE_US: i64 = 60_000_000;
const HOUR_US: i64 = 60 * MINUTE_US;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub(super) period: Period,
    pub(super) ahead: i64,
    pub(super) keep: Option<Interval>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PolicyError {
    #[error("every must be a positive whole number of either months or minutes")]
    Every,
    #[error("ahead must be between 0 and {MAX_AHEAD}, not {0}")]
    Ahead(i32),
    #[error("keep must not be negative")]
    Keep,
    #[error("keep must be a whole number of minutes, and at least an hour or one partition")]
    KeepInSeconds,
    #[error("partitions cannot reach beyond the year 9999")]
    BeyondCalendar,
}

impl Policy {
    /// Partitions of length `every`, for the present and `ahead` more, that stay for `keep` after
    /// their end or else for ever.
    pub fn new(every: Interval, ahead: i32, keep: Option<Interval>) -> Result<Self, PolicyError> {
        let period = Period::new(every).ok_or(PolicyError::Every)?;
        if !(0..=MAX_AHEAD).contains(&ahead) {
            return Err(PolicyError::Ahead(ahead));
        }
        if keep.is_some_and(Interval::has_negative_part) {
            return Err(PolicyError::Keep);
        }
        // `'30'` and `'180'` are read as seconds, but are most likely meant as days.
        let least_us = match (every.months, every.days) {
            (0, 0) => every.micros.min(HOUR_US),
            _ => HOUR_US,
        };
        let is_bare = |us| us % MINUTE_US != 0 || (1..least_us).contains(&us);
        if keep.is_some_and(|it| (it.months, it.days) == (0, 0) && is_bare(it.micros)) {
            return Err(PolicyError::KeepInSeconds);
        }
        Ok(Self { period, ahead: ahead.into(), keep })
    }

    /// Whether partitions ever expire.
    pub fn removes(&self) -> bool {
        self.keep.is_some()
    }

    /// The minutes in `keep`, if they were probably meant as months: PostgreSQL reads `'6M'` as
    /// minutes. That is so if they stand beside days or months, as in `'1y 6m'`, or alone are shorter
    /// than a partition that they would remove. From 360 on, a number is more likely to be minutes.
    pub(super) fn mistaken_minutes(&self, partition_ms: i64) -> Option<i64> {
        let Interval { months, days, micros } = self.keep?;
        let is_mistaken = match (months, days) {
            (0, 0) => micros < 6 * HOUR_US && micros / 1000 < partition_ms,
            _ => micros < HOUR_US && micros % MINUTE_US == 0,
        };
        (micros > 0 && is_mistaken).then_some(micros / MINUTE_US)
    }
}
