//! From a limit on a local or truncated time back to a limit on the time that it came from.
//!
//! Zones skip and repeat hours, so the times that meet such a limit need not form a range. Each
//! step here gives a limit that they all meet, and that few others do.

use std::ops::RangeInclusive;

use sequencer_core::id::time::{DAY_MS, YEAR_MS};
use sequencer_core::id::timeline::Edge;

pub const DAY_US: i64 = DAY_MS * 1000;
/// No zone is further from UTC than this. One in POSIX's notation can come close.
pub const FARTHEST_OFFSET_US: i64 = 8 * DAY_US;
/// From about the year 1010 to the year 200,000, no step overflows or meets a year before Christ.
const SAFE_US: RangeInclusive<i64> = -960 * YEAR_MS * 1000..=198_030 * YEAR_MS * 1000;

pub trait Zone {
    /// The least and the most that local time is ahead of UTC at these instants.
    fn offsets_us(&self, during_us: RangeInclusive<i64>) -> RangeInclusive<i64>;

    /// The same for the instants that could be read as `at_us`, and the one that is.
    fn offsets_near(&self, at_us: i64) -> RangeInclusive<i64> {
        let within = |reach_us| self.offsets_us(at_us - reach_us..=at_us + reach_us);
        let wide = within(2 * FARTHEST_OFFSET_US);
        within(DAY_US + 2 * wide.start().abs().max(wide.end().abs()))
    }
}

/// An hour, a month or another unit of `date_trunc`.
pub trait Unit {
    fn longest_us(&self) -> i64;

    /// The start of the unit that holds a local time.
    fn truncate(&self, at_us: i64) -> i64;
}

/// `<=` or `>=` a time in Unix microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub is_upper: bool,
    pub at_us: i64,
}

impl Limit {
    /// A limit that lets in all that the edge does, unless only no limit would be safe.
    pub fn new(Edge { is_upper, is_inclusive }: Edge, at_us: i128) -> Option<Self> {
        let step_us = i128::from(!is_inclusive);
        let (first_us, last_us) = (i128::from(*SAFE_US.start()), i128::from(*SAFE_US.end()));
        let at_us =
            if is_upper { (at_us - step_us).max(first_us) } else { (at_us + step_us).min(last_us) };
        let at_us = i64::try_from(at_us).ok().filter(|at_us| SAFE_US.contains(at_us))?;
        Some(Self { is_upper, at_us })
    }

    /// From a limit on a local time to one on its instant.
    pub fn on_instant(self, zone: &impl Zone) -> Self {
        let (least_us, most_us) = zone.offsets_near(self.at_us).into_inner();
        self.at(self.at_us - if self.is_upper { least_us } else { most_us })
    }

    /// From a limit on an instant to one on the local time that was read as it.
    pub fn on_local_time(self, zone: &impl Zone) -> Self {
        let (least_us, most_us) = zone.offsets_near(self.at_us).into_inner();
        self.at(self.at_us + if self.is_upper { most_us } else { least_us })
    }

    /// From a limit on the start of a unit to one on the local times in it.
    pub fn on_whole_local_time(self, unit: &impl Unit) -> Self {
        let next = |at_us| unit.truncate(unit.truncate(at_us) + unit.longest_us());
        self.at(if self.is_upper { next(self.at_us) - 1 } else { next(self.at_us - 1) })
    }

    /// The same for instants. Truncating to less than a day keeps the instant's offset, while a
    /// day or more starts at a local midnight that has its own.
    pub fn on_whole_instant(self, unit: &impl Unit, zone: &impl Zone) -> Self {
        if unit.longest_us() >= DAY_US {
            self.on_local_time(zone).on_whole_local_time(unit).on_instant(zone)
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
