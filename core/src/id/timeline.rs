//! What every kind of ID that holds a time provides, so that its index can serve a time filter.

use std::ops::RangeInclusive;

/// IDs whose times rise with their values.
pub trait Timeline {
    type Id: Copy;

    /// The time in an ID, or `None` for a stray.
    fn time_ms(&self, id: Self::Id) -> Option<i64>;

    /// The first and last ID with a time in `times_ms`, if there are any. For a format with longer
    /// ticks, that means rounding the start up and the end down.
    fn ids_within(&self, times_ms: RangeInclusive<i64>) -> Option<RangeInclusive<Self::Id>>;

    fn ids_without_time(&self) -> IdsWithoutTime;

    /// The last ID below an upper edge, or the first above a lower one, if there is any.
    fn bound(&self, edge: Edge, at_us: i128) -> Option<Self::Id> {
        let ids = self.ids_within(edge.times_ms(at_us))?;
        Some(if edge.is_upper { *ids.end() } else { *ids.start() })
    }
}

/// Where the IDs' type has values that are not on a timeline, and that a range must not let in.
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

    /// The whole milliseconds on this side of a time in Unix microseconds, of which a
    /// `timestamptz` has more than an `i64` does.
    fn times_ms(self, at_us: i128) -> RangeInclusive<i64> {
        // The two sides meet just before the time for `<` and `>=`, and just after it otherwise.
        let last_below_us = at_us.saturating_sub((self.is_upper != self.is_inclusive).into());
        let last_below_ms =
            last_below_us.div_euclid(1000).clamp(i64::MIN.into(), (i64::MAX - 1).into()) as i64;
        if self.is_upper { i64::MIN..=last_below_ms } else { last_below_ms + 1..=i64::MAX }
    }
}
