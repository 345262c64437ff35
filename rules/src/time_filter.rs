//! Converting a limit on a local or truncated time into a limit on the time that it came from.
//!
//! Time zones skip and repeat hours, so the times that meet such a limit need not form a range.
//! Each conversion here returns a limit that all of those times meet, and that few others do.

use std::ops::RangeInclusive;

use sequencer_core::id::time::{DAY_MS, YEAR_MS};
use sequencer_core::id::timeline::Edge;

pub const DAY_US: i64 = DAY_MS * 1000;
/// No zone is further from UTC than this. A zone in POSIX notation can come close.
pub const FARTHEST_OFFSET_US: i64 = 8 * DAY_US;
/// From about the year 1010 to the year 200,000, no conversion overflows or reaches a BC year.
const SAFE_US: RangeInclusive<i64> = -960 * YEAR_MS * 1000..=198_030 * YEAR_MS * 1000;

pub trait Zone {
    /// Returns the smallest and the largest offset of local time ahead of UTC during these instants.
    fn offsets_us(&self, during_us: RangeInclusive<i64>) -> RangeInclusive<i64>;

    /// Returns a range of offsets that covers `at_us`, whether it is a local time or an instant.
    fn offsets_near(&self, at_us: i64) -> RangeInclusive<i64> {
        let within = |reach_us| self.offsets_us(at_us - reach_us..=at_us + reach_us);
        let wide = within(2 * FARTHEST_OFFSET_US);
        within(DAY_US + 2 * wide.start().abs().max(wide.end().abs()))
    }
}

/// An hour, a month or another unit of `date_trunc`.
pub trait Unit {
    fn longest_us(&self) -> i64;

    /// Returns the start of the unit that contains a local time.
    fn truncate(&self, at_us: i64) -> i64;
}

/// `<=` or `>=` a time in Unix microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub is_upper: bool,
    pub at_us: i64,
}

impl Limit {
    /// Returns an inclusive limit that accepts every time that the edge at `at_us` accepts, or
    /// `None` if no limit within `SAFE_US` does.
    pub fn new(Edge { is_upper, is_inclusive }: Edge, at_us: i128) -> Option<Self> {
        let step_us = i128::from(!is_inclusive);
        let (first_us, last_us) = (i128::from(*SAFE_US.start()), i128::from(*SAFE_US.end()));
        let at_us =
            if is_upper { (at_us - step_us).max(first_us) } else { (at_us + step_us).min(last_us) };
        let at_us = i64::try_from(at_us).ok().filter(|at_us| SAFE_US.contains(at_us))?;
        Some(Self { is_upper, at_us })
    }

    /// Converts a limit on a local time into a limit on its instant.
    pub fn on_instant(self, zone: &impl Zone) -> Self {
        let (least_us, most_us) = zone.offsets_near(self.at_us).into_inner();
        self.at(self.at_us - if self.is_upper { least_us } else { most_us })
    }

    /// Converts a limit on an instant into a limit on the local time that the instant came from.
    pub fn on_local_time(self, zone: &impl Zone) -> Self {
        let (least_us, most_us) = zone.offsets_near(self.at_us).into_inner();
        self.at(self.at_us + if self.is_upper { most_us } else { least_us })
    }

    /// Converts a limit on a truncated local time into a limit on the time before truncation.
    pub fn before_truncating_local(self, unit: &impl Unit) -> Self {
        let next = |at_us| unit.truncate(unit.truncate(at_us) + unit.longest_us());
        self.at(if self.is_upper { next(self.at_us) - 1 } else { next(self.at_us - 1) })
    }

    /// Like `before_truncating_local`, for instants. Truncating to less than a day keeps the instant's
    /// UTC offset, while a day or more starts at a local midnight, which has its own offset.
    pub fn before_truncating_instant(self, unit: &impl Unit, zone: &impl Zone) -> Self {
        if unit.longest_us() >= DAY_US {
            self.on_local_time(zone).before_truncating_local(unit).on_instant(zone)
        } else if self.is_upper {
            self.at(self.at_us + unit.longest_us() - 1)
        } else {
            self
        }
    }

    fn at(self, at_us: i64) -> Self {
        Self { at_us, ..self }
    }
}
