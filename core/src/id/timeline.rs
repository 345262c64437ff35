//! The mapping between times and IDs that lets an index on the IDs serve a filter on their time.

use std::ops::RangeInclusive;

/// IDs whose times rise with their values.
pub trait TimeOrdered {
    type Id: Copy;

    /// Returns the time in an ID, or `None` for an ID without a time.
    fn time_ms(&self, id: Self::Id) -> Option<i64>;

    /// Returns the first and last ID with a time in `times_ms`, if there are any. If a tick is
    /// longer than a millisecond, the start is rounded up to a tick and the end is rounded down.
    fn ids_within(&self, times_ms: RangeInclusive<i64>) -> Option<RangeInclusive<Self::Id>>;

    fn ids_without_time(&self) -> IdsWithoutTime;

    /// Returns the last ID that meets an upper limit on its time, or the first that meets a lower
    /// limit. Returns `None` if no ID does.
    fn bound(&self, edge: Edge, at_us: i128) -> Option<Self::Id> {
        let ids = self.ids_within(edge.times_ms(at_us))?;
        Some(if edge.is_upper { *ids.end() } else { *ids.start() })
    }
}

/// Whether the type has IDs without a time below, among or above the IDs that have one. A filter on
/// a range of IDs must not let them through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdsWithoutTime {
    pub below: bool,
    pub among: bool,
    pub above: bool,
}

impl IdsWithoutTime {
    pub fn lie_beyond(self, is_upper: bool) -> bool {
        if is_upper { self.above } else { self.below }
    }
}

/// One side of a range of times: `<`, `<=`, `>=` or `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub is_upper: bool,
    pub is_inclusive: bool,
}

impl Edge {
    pub const fn inclusive(is_upper: bool) -> Self {
        Self { is_upper, is_inclusive: true }
    }

    pub const fn exclusive(is_upper: bool) -> Self {
        Self { is_upper, is_inclusive: false }
    }

    /// Returns the whole milliseconds on this side of `at_us`. That is an `i128` because a
    /// `timestamptz` in Unix microseconds can overflow an `i64`.
    fn times_ms(self, at_us: i128) -> RangeInclusive<i64> {
        // The dividing line is just before the time for `<` and `>=`, and just after it otherwise.
        let last_below_us = at_us.saturating_sub((self.is_upper != self.is_inclusive).into());
        let last_below_ms =
            last_below_us.div_euclid(1000).clamp(i64::MIN.into(), (i64::MAX - 1).into()) as i64;
        if self.is_upper { i64::MIN..=last_below_ms } else { last_below_ms + 1..=i64::MAX }
    }
}
