//! What a partition key holds, and how its bounds and times correspond.

use std::fmt;
use std::ops::Range;

use sequencer_core::id::layout::{Layout, presets};
use sequencer_core::id::time::{DAY_MS, YEAR_MS};
use sequencer_core::id::timed::{self, Format};
use sequencer_core::id::timeline::Timeline;
use sequencer_core::id::ulid::{self, Ulid};
use sequencer_core::id::uuid_v7::UuidV7;

use super::calendar;
use crate::kind::Kind;

/// One end of a partition, in PostgreSQL's order. It displays as SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    MinValue,
    Bigint(i64),
    /// A `uuid` or a `ulid`.
    Uuid(u128),
    MaxValue,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MinValue => f.write_str("MINVALUE"),
            Self::Bigint(id) => write!(f, "'{id}'"),
            Self::Uuid(id) => write!(f, "'{id:032x}'"),
            Self::MaxValue => f.write_str("MAXVALUE"),
        }
    }
}

impl Kind {
    /// Reads `FOR VALUES FROM (…) TO (…)` as PostgreSQL prints it.
    pub fn parse_bounds(self, clause: &str) -> Option<Range<Bound>> {
        let parse = |text: &str| match (text.trim_matches('\''), self) {
            ("MINVALUE", _) => Some(Bound::MinValue),
            ("MAXVALUE", _) => Some(Bound::MaxValue),
            (id, Self::Snowflake(_)) => id.parse().ok().map(Bound::Bigint),
            (id, Self::Ulid | Self::UuidV7) => ulid::parse(id).ok().map(Bound::Uuid),
        };
        let both = clause.strip_prefix("FOR VALUES FROM (")?.strip_suffix(')')?;
        let (from, to) = both.split_once(") TO (")?;
        Some(parse(from)?..parse(to)?)
    }

    /// The bound just below the IDs of the tick that holds a time. After a layout's end, that is
    /// the bound just above all that it generates, none of which is negative.
    pub fn bound_at(self, time_ms: i64) -> Bound {
        match self {
            Self::Snowflake(layout) if time_ms >= layout.expiry_ms() => {
                layout.max_id(time_ms).checked_add(1).map_or(Bound::MaxValue, Bound::Bigint)
            }
            Self::Snowflake(layout) => Bound::Bigint(layout.min_id(time_ms)),
            Self::Ulid => Bound::Uuid(Ulid.min(time_ms)),
            Self::UuidV7 => Bound::Uuid(UuidV7.min(time_ms)),
        }
    }

    /// The time at a bound, or else the nearer end of the key's lifetime.
    pub fn time_ms(self, bound: Bound) -> i64 {
        let lifetime_ms = self.lifetime_ms();
        let time_ms = match (self, bound) {
            (_, Bound::MinValue | Bound::Bigint(..0)) => Some(lifetime_ms.start),
            (Self::Snowflake(layout), Bound::Bigint(id)) => layout.decode(id).map(|it| it.time_ms),
            // A bound need not have a version.
            (_, Bound::Uuid(id)) => Ulid.time_ms(id),
            _ => None,
        };
        time_ms.unwrap_or(lifetime_ms.end)
    }

    /// Whether a partition reaches down to values that tell no time: adopted serial values, which
    /// pass for the first day's IDs, and negative ones, which in 64 bits are the very latest.
    pub(super) fn may_hold_ids_without_time(self, bounds: &Range<Bound>) -> bool {
        bounds.start < self.bound_at(self.lifetime_ms().start + DAY_MS)
    }

    /// Whether a partition ends at `MAXVALUE`, with over a year of the key's lifetime left in it.
    pub(super) fn is_open_ended(self, bounds: &Range<Bound>) -> bool {
        bounds.end == Bound::MaxValue
            && self.lifetime_ms().end - self.time_ms(bounds.start) > YEAR_MS
    }

    /// When a partition seems to start, if that is not when this key has it start. It was then made
    /// for another layout, as its name or its bounds show, and its rows may be younger than they look.
    pub fn start_in_other_layout(
        self,
        name: &str,
        bounds: &Range<Bound>,
        all: &[Range<Bound>],
        now_ms: i64,
    ) -> Option<i64> {
        let (Self::Snowflake(layout), Bound::Bigint(start)) = (self, bounds.start) else {
            return None;
        };
        // A name can give the end instead, and in any time zone.
        let by_name =
            calendar::labelled_ms(name).filter(|&it| it > self.time_ms(bounds.end) + DAY_MS);
        let by_gap =
            || self.start_in_later_epoch(bounds, self.widest_gap_ms(bounds.end, all), now_ms);
        by_name.or_else(|| Some(in_other_layout(start, &layout, now_ms)?.1)).or_else(by_gap)
    }

    /// When a partition starts in a preset that differs only by a later epoch, if a change from that
    /// preset would explain the gap after it. Such a change moves all old partitions back in time.
    pub(super) fn start_in_later_epoch(
        self,
        bounds: &Range<Bound>,
        gap_ms: i64,
        now_ms: i64,
    ) -> Option<i64> {
        let (Self::Snowflake(layout), Bound::Bigint(start)) = (self, bounds.start) else {
            return None;
        };
        presets().find_map(|(_, other)| {
            let (time_ms, shift_ms) =
                (other.decode(start)?.time_ms, other.epoch_ms() - layout.epoch_ms());
            let is_likely = time_ms - self.time_ms(bounds.start) == shift_ms
                && (YEAR_MS / 2..2 * gap_ms).contains(&shift_ms);
            (is_likely && time_ms <= now_ms + YEAR_MS).then_some(time_ms)
        })
    }

    /// The longest time without a partition that lies between two partitions, from `after` on.
    fn widest_gap_ms(self, after: Bound, all: &[Range<Bound>]) -> i64 {
        let mut later = Vec::from_iter(all.iter().filter(|it| it.end >= after));
        later.sort_by_key(|it| it.start);
        let gaps_ms =
            later.windows(2).map(|it| self.time_ms(it[1].start) - self.time_ms(it[0].end));
        gaps_ms.max().unwrap_or(0)
    }

    /// Whether any ID lies within bounds. No version 7 UUID does from a millisecond's first ULID
    /// to its first version 7 UUID.
    pub(super) fn has_ids_within(self, bounds: &Range<Bound>) -> bool {
        bounds.start.max(self.bound_at(self.time_ms(bounds.start))) < bounds.end
    }

    /// The times for which there are IDs.
    pub fn lifetime_ms(self) -> Range<i64> {
        match self {
            Self::Snowflake(layout) => layout.epoch_ms()..layout.expiry_ms(),
            Self::Ulid | Self::UuidV7 => 0..timed::MAX_MS + 1,
        }
    }
}

const MINUTE_MS: i64 = 60_000;
/// The hours of every time zone start on one.
const QUARTER_HOUR_MS: i64 = 15 * MINUTE_MS;
/// How far from the present another layout may put a bound, and still be suspected.
const NEARBY_MS: u64 = 10 * YEAR_MS.unsigned_abs();

/// The preset that a bound seems to have been worked out in, and its time there.
///
/// A bound is stored as a bare number, so this is a guess. People cut partitions at round times, and
/// a number is the first ID of a round time in a layout by design far more often than by chance.
pub fn in_other_layout(bound: i64, own: &Layout, now_ms: i64) -> Option<(&'static str, i64)> {
    // Tools that take the key for a plain integer count their periods from the epoch.
    let is_round = |time_ms: i64| {
        time_ms % MINUTE_MS == 0
            || (time_ms - own.epoch_ms()) % MINUTE_MS == 0 && time_ms.abs_diff(now_ms) <= NEARBY_MS
    };
    if starting_time_ms(own, bound).is_some_and(is_round) {
        return None;
    }
    // The default comes first, and a forgotten argument is the likeliest cause.
    presets().find_map(|(name, other)| {
        let time_ms = starting_time_ms(&other, bound).filter(|it| it % QUARTER_HOUR_MS == 0)?;
        // Serial values lie in every layout's first day.
        let is_likely =
            time_ms - other.epoch_ms() >= DAY_MS && time_ms.abs_diff(now_ms) <= NEARBY_MS;
        (is_likely && !other.agrees_on_time(own)).then_some((name, time_ms))
    })
}

/// The time whose first ID this is, if any.
fn starting_time_ms(layout: &Layout, id: i64) -> Option<i64> {
    let time_ms = layout.decode(id)?.time_ms;
    (layout.min_id(time_ms) == id).then_some(time_ms)
}
