//! Converting between a partition key's bounds and times, and guessing whether a bound was computed
//! in another layout.

use std::fmt;
use std::ops::Range;

use sequencer_core::id::layout::{Layout, presets};
use sequencer_core::id::time::{DAY_MS, YEAR_MS};
use sequencer_core::id::timed::{self, Format};
use sequencer_core::id::timeline::TimeOrdered;
use sequencer_core::id::ulid::{self, Ulid};
use sequencer_core::id::uuid_v7::UuidV7;

use super::calendar;
use crate::kind::Kind;

/// One end of a partition's range. Bounds sort as they do in PostgreSQL, and display as SQL.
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

    /// Returns the bound just below the IDs of the tick that contains a time. After a layout expires,
    /// returns the bound just above all the IDs that it generates, none of which is negative.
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

    /// Returns the time at a bound, or the nearer end of `lifetime_ms` if the bound has no time.
    pub fn time_ms(self, bound: Bound) -> i64 {
        let lifetime_ms = self.lifetime_ms();
        let time_ms = match (self, bound) {
            (_, Bound::MinValue | Bound::Bigint(..0)) => Some(lifetime_ms.start),
            (Self::Snowflake(layout), Bound::Bigint(id)) => layout.decode(id).map(|it| it.time_ms),
            // A bound need not have a UUID's version bits, so read it as a ULID.
            (_, Bound::Uuid(id)) => Ulid.time_ms(id),
            _ => None,
        };
        time_ms.unwrap_or(lifetime_ms.end)
    }

    /// Whether a partition starts low enough to hold values with no real time: adopted serial values,
    /// which look like the first day's IDs, and negative values, which are a 64-bit layout's latest.
    pub(super) fn may_hold_ids_without_time(self, bounds: &Range<Bound>) -> bool {
        bounds.start < self.bound_at(self.lifetime_ms().start + DAY_MS)
    }

    /// Whether a partition ends at `MAXVALUE`, with over a year of the key's lifetime left in it.
    pub(super) fn is_open_ended(self, bounds: &Range<Bound>) -> bool {
        bounds.end == Bound::MaxValue
            && self.lifetime_ms().end - self.time_ms(bounds.start) > YEAR_MS
    }

    /// If a partition's name or bounds suggest that it was made for another layout, returns the
    /// start time that they suggest. Its rows may then be newer than this layout makes them look.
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
        // A name may give the partition's end rather than its start, and in any time zone.
        let by_name =
            calendar::labelled_ms(name).filter(|&it| it > self.time_ms(bounds.end) + DAY_MS);
        let by_gap =
            || self.start_in_later_epoch(bounds, self.widest_gap_ms(bounds.end, all), now_ms);
        by_name.or_else(|| Some(in_other_layout(start, &layout, now_ms)?.1)).or_else(by_gap)
    }

    /// Returns a partition's start in a preset that differs only by a later epoch, if switching from
    /// that preset would explain the gap after it. Such a switch makes old partitions look older.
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

    /// Returns the longest gap in time between two consecutive partitions, from `after` on.
    fn widest_gap_ms(self, after: Bound, all: &[Range<Bound>]) -> i64 {
        let mut later = Vec::from_iter(all.iter().filter(|it| it.end >= after));
        later.sort_by_key(|it| it.start);
        let gaps_ms =
            later.windows(2).map(|it| self.time_ms(it[1].start) - self.time_ms(it[0].end));
        gaps_ms.max().unwrap_or(0)
    }

    /// Whether any ID lies within the bounds. For example, no version 7 UUID lies between a
    /// millisecond's first ULID and its first version 7 UUID.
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
/// In every time zone, an hour starts on a quarter hour of UTC.
const QUARTER_HOUR_MS: i64 = 15 * MINUTE_MS;
/// How far from the present a bound's time in another layout may be, for us to suspect that layout.
const NEARBY_MS: u64 = 10 * YEAR_MS.unsigned_abs();

/// Returns the preset that a bound seems to have been computed in, and its time in that preset.
///
/// A bound is stored as a bare number, so this is a guess. People split partitions at round times,
/// and a number is rarely the first ID of a round time in a layout by mere chance.
pub fn in_other_layout(bound: i64, own: &Layout, now_ms: i64) -> Option<(&'static str, i64)> {
    // Tools that treat the key as a plain integer count their periods from the layout's epoch.
    let is_round = |time_ms: i64| {
        time_ms % MINUTE_MS == 0
            || (time_ms - own.epoch_ms()) % MINUTE_MS == 0 && time_ms.abs_diff(now_ms) <= NEARBY_MS
    };
    if starting_time_ms(own, bound).is_some_and(is_round) {
        return None;
    }
    // The default layout is tried first, since a forgotten argument is the likeliest cause.
    presets().find_map(|(name, other)| {
        let time_ms = starting_time_ms(&other, bound).filter(|it| it % QUARTER_HOUR_MS == 0)?;
        // Old serial values decode to the first day of every layout, so ignore that day.
        let is_likely =
            time_ms - other.epoch_ms() >= DAY_MS && time_ms.abs_diff(now_ms) <= NEARBY_MS;
        (is_likely && !other.agrees_on_time(own)).then_some((name, time_ms))
    })
}

/// Returns the ID's time if it is the first ID of its tick.
fn starting_time_ms(layout: &Layout, id: i64) -> Option<i64> {
    let time_ms = layout.decode(id)?.time_ms;
    (layout.min_id(time_ms) == id).then_some(time_ms)
}
