//! Maintaining range partitions on an ID: which to create and remove, given a table's bounds.
//!
//! Times are converted to bounds, which are then compared as PostgreSQL compares them. So a
//! partition that was made by hand need not start on a period, or even on a tick.

mod calendar;
mod key;

use std::ops::Range;

pub use calendar::Interval;
use calendar::Period;

use crate::kind::Kind;
pub use key::{Bound, in_other_layout};

/// The most past periods that get a partition after scheduled calls were missed.
pub const MAX_MISSED: i64 = 100;

/// Each list is in key order. An existing partition is identified by its index in `existing`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub create: Vec<NewPartition>,
    pub remove: Vec<usize>,
    /// The partitions that are kept although the caller would expect otherwise.
    pub keep: Vec<(usize, Reason)>,
}

/// Why a partition stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It is old enough to remove, but may hold values that have no real time.
    SerialValues,
    /// It seems old enough, but no partition covers the present, so the clock or layout may be wrong.
    NoPresent,
    /// It ends at `MAXVALUE`, and so takes the place of the partitions that were asked for.
    OpenEnded,
    /// It is old enough only if `keep` really means this many minutes, and not months.
    KeepInMinutes(i64),
}

/// Whether a partition covers the present. A partition that ends at `MAXVALUE` would hold any time,
/// however wrong, so it counts only if the layout itself is about to end there.
pub fn covers_present(key: Kind, existing: &[Range<Bound>], now_ms: i64) -> bool {
    let now = key.bound_at(now_ms);
    existing.iter().any(|bounds| bounds.contains(&now) && !key.is_open_ended(bounds))
}

#[derive(Debug, PartialEq, Eq)]
pub struct NewPartition {
    pub bounds: Range<Bound>,
    /// The suffix of the partition's name.
    pub label: String,
}

impl Plan {
    /// `existing` has the bounds of all of a table's partitions but the default, in any order.
    pub fn new(
        key: Kind,
        existing: &[Range<Bound>],
        policy: Policy,
        now_ms: i64,
    ) -> Result<Self, PolicyError> {
        let mut places = Vec::from_iter(0..existing.len());
        places.sort_by_key(|&place| existing[place].start);
        let sorted = Vec::from_iter(places.iter().map(|&place| existing[place].clone()));

        let cutoff_ms = policy.keep.and_then(|keep| keep.before(now_ms));
        let cutoff = cutoff_ms.map_or(Bound::MinValue, |time_ms| key.bound_at(time_ms));
        let is_expired =
            |bounds: &Range<Bound>| bounds.end <= cutoff && bounds.end != Bound::MaxValue;
        let create =
            missing(key, &sorted, policy, now_ms, cutoff_ms).ok_or(PolicyError::BeyondCalendar)?;
        let mut plan = Self { create, ..Self::default() };
        let has_present = covers_present(key, existing, now_ms);
        let period = policy.period;
        let last_ms = period.holding(now_ms).and_then(|it| period.start_ms(it + policy.ahead + 1));
        let wanted_until = key.bound_at(last_ms.ok_or(PolicyError::BeyondCalendar)?);
        for (place, bounds) in places.into_iter().zip(&sorted) {
            if key.is_open_ended(bounds)
                && bounds.start < wanted_until
                && wanted_until != Bound::MaxValue
            {
                plan.keep.push((place, Reason::OpenEnded));
            } else if !is_expired(bounds) {
                continue;
            } else if key.may_hold_ids_without_time(bounds) {
                plan.keep.push((place, Reason::SerialValues));
            } else if let Some(minutes) =
                policy.mistaken_minutes(key.time_ms(bounds.end) - key.time_ms(bounds.start))
            {
                plan.keep.push((place, Reason::KeepInMinutes(minutes)));
            } else if has_present {
                plan.remove.push(place);
            } else {
                plan.keep.push((place, Reason::NoPresent));
            }
        }
        Ok(plan)
    }
}

/// Returns the partitions to create, from the latest partition that has begun to the last period
/// ahead. An earlier gap is left alone, since somebody has removed what was there.
fn missing(
    key: Kind,
    sorted: &[Range<Bound>],
    Policy { period, ahead, .. }: Policy,
    now_ms: i64,
    cutoff_ms: Option<i64>,
) -> Option<Vec<NewPartition>> {
    let present = period.holding(now_ms)?;
    let latest = sorted.iter().rfind(|bounds| bounds.start <= key.bound_at(now_ms));
    // The end of a partition of serial values, or of another layout, does not show when partitions
    // were last created.
    let covered_until_ms = latest
        .filter(|bounds| !key.may_hold_ids_without_time(bounds))
        .filter(|bounds| {
            key.start_in_later_epoch(bounds, now_ms - key.time_ms(bounds.end), now_ms).is_none()
        })
        .map_or(now_ms, |bounds| key.time_ms(bounds.end).min(now_ms));
    let needed_from_ms = covered_until_ms.max(cutoff_ms.unwrap_or(i64::MIN));
    let first = period.holding(needed_from_ms)?.max(present - MAX_MISSED);
    let end_of_latest = latest.map_or(Bound::MinValue, |bounds| bounds.end);

    let start = key.bound_at(period.start_ms(first)?).max(end_of_latest);
    let end = key.bound_at(period.start_ms(present + ahead + 1)?);
    fill(key, sorted, period, start..end).collect()
}

/// Returns the partitions that are missing from the period that holds `since_ms` to the present one.
pub fn missing_since(
    key: Kind,
    existing: &[Range<Bound>],
    every: Interval,
    since_ms: i64,
    now_ms: i64,
) -> Result<Vec<NewPartition>, PolicyError> {
    let period = Period::new(every).ok_or(PolicyError::Every)?;
    if since_ms > now_ms {
        return Err(PolicyError::Since);
    }
    let mut sorted = existing.to_vec();
    sorted.sort_by_key(|bounds| bounds.start);
    let bound =
        |time_ms, later| Some(key.bound_at(period.start_ms(period.holding(time_ms)? + later)?));
    let partitions = || -> Option<Vec<_>> {
        let within = bound(since_ms.max(key.lifetime_ms().start), 0)?..bound(now_ms, 1)?;
        fill(key, &sorted, period, within).take(MAX_AHEAD as usize + 1).collect()
    };
    let partitions = partitions().ok_or(PolicyError::BeyondCalendar)?;
    if partitions.len() > MAX_AHEAD as usize {
        return Err(PolicyError::TooMany);
    }
    Ok(partitions)
}

/// Cuts the parts of `within` that no partition covers into periods. An item is `None` if its period
/// is beyond the calendar.
fn fill(
    key: Kind,
    sorted: &[Range<Bound>],
    period: Period,
    within: Range<Bound>,
) -> impl Iterator<Item = Option<NewPartition>> {
    let first_period_of = move |gap: &Range<Bound>| {
        let start_ms = key.time_ms(gap.start);
        let end = key.bound_at(period.start_ms(period.holding(start_ms)? + 1)?);
        Some(NewPartition { bounds: gap.start..end.min(gap.end), label: period.label(start_ms)? })
    };
    gaps(within, sorted).into_iter().flat_map(move |mut gap| {
        std::iter::from_fn(move || {
            if !key.has_ids_within(&gap) {
                return None;
            }
            let new = first_period_of(&gap);
            gap.start = new.as_ref().map_or(gap.end, |it| it.bounds.end);
            Some(new)
        })
    })
}

/// Returns the parts of `within` before, between and after the partitions. Some may be empty.
fn gaps(within: Range<Bound>, sorted: &[Range<Bound>]) -> Vec<Range<Bound>> {
    let later = &sorted[sorted.partition_point(|bounds| bounds.end <= within.start)..];
    let (mut gaps, mut start) = (Vec::new(), within.start);
    for taken in later.iter().take_while(|bounds| bounds.start < within.end) {
        gaps.push(start..taken.start);
        start = taken.end;
    }
    gaps.push(start..within.end);
    gaps
}

/// A transaction holds several locks for each partition that it creates, and the server's lock
/// table has room for some thousands.
pub const MAX_AHEAD: i32 = 500;

const MINUTE_US: i64 = 60_000_000;
const HOUR_US: i64 = 60 * MINUTE_US;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    period: Period,
    ahead: i64,
    keep: Option<Interval>,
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
    #[error("since must not be in the future")]
    Since,
    #[error("cannot create more than {MAX_AHEAD} partitions in one call")]
    TooMany,
    #[error("partitions cannot reach beyond the year 9999")]
    BeyondCalendar,
}

impl Policy {
    /// Asks for partitions of length `every`, for the present period and `ahead` more. Each is kept
    /// for `keep` after its end, or for ever if `keep` is `None`.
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

    /// Returns the minutes in `keep` if they were probably meant as months: PostgreSQL reads `'6M'`
    /// as minutes. We suspect that if they come with days or months, as in `'1y 6m'`, or if alone
    /// they are shorter than the partition to be removed. From 360 on, minutes are the likelier
    /// meaning.
    fn mistaken_minutes(&self, partition_ms: i64) -> Option<i64> {
        let Interval { months, days, micros } = self.keep?;
        let is_mistaken = match (months, days) {
            (0, 0) => micros < 6 * HOUR_US && micros / 1000 < partition_ms,
            _ => micros < HOUR_US && micros % MINUTE_US == 0,
        };
        (micros > 0 && is_mistaken).then_some(micros / MINUTE_US)
    }
}
