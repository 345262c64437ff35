//! The date, time zone and `date_trunc` arithmetic that a rewritten filter calls to turn its bound
//! into a `timestamptz`. None of it raises an error.

use std::ffi::{CStr, c_char, c_int};
use std::ops::{Bound, RangeInclusive};

use pgrx::pg_sys;
use sequencer_core::id::timeline::Edge;
use sequencer_rules::time_filter::{self, DAY_US, FARTHEST_OFFSET_US, Limit};

use crate::pg::datum::{Date, TimeRange, Timestamp};
use crate::pg::{text, version};

/// Returns the `timestamptz` that compares with finite times as `date` does.
pub fn instant_of_date(date: Date) -> Timestamp {
    // SAFETY: given an overflow flag to set, the function returns an infinity instead of an error.
    Timestamp(unsafe { pg_sys::date2timestamptz_opt_overflow(date.0, &mut 0) })
}

/// Like [`instant_of_date`], for a `timestamp`.
pub fn instant_of_local_time(local: Timestamp) -> Timestamp {
    // SAFETY: as above.
    Timestamp(unsafe { pg_sys::timestamp2timestamptz_opt_overflow(local.0, &mut 0) })
}

/// Returns the `timestamp` that compares with finite timestamps as `date` does.
pub fn local_time_of_date(date: Date) -> Timestamp {
    // SAFETY: as above.
    Timestamp(unsafe { pg_sys::date2timestamp_opt_overflow(date.0, &mut 0) })
}

/// Returns the last or first time in a range, or `None` if it is empty. Exact for finite times only.
pub fn end_of_range(TimeRange(ends): TimeRange, is_upper: bool) -> Option<Timestamp> {
    Some(match ends?[usize::from(is_upper)] {
        Bound::Unbounded => Timestamp::end(is_upper),
        Bound::Included(at) => at,
        Bound::Excluded(at) => at.next(!is_upper),
    })
}

/// Undoes one conversion of a limit. If that fails, returns an infinity, which lets every time in.
pub fn undo(at: Timestamp, edge: Edge, step: impl FnOnce(Limit) -> Option<Limit>) -> Timestamp {
    let limit = Limit::new(edge, at.us()).and_then(step);
    limit.map_or(Timestamp::end(edge.is_upper), |limit| Timestamp::from_us(limit.at_us))
}

const SECOND_US: i64 = 1_000_000;

/// A time zone's rules, which PostgreSQL keeps until the backend exits.
#[derive(Clone, Copy)]
pub struct Rules(*const pg_sys::pg_tz);

pub enum Zone {
    Rules(Rules),
    Fixed {
        offset_us: i64,
    },
    /// An abbreviation whose meaning has changed over the years.
    Unknown,
}

impl Zone {
    /// The name that stands for the session's zone. Using the empty string would hide the error
    /// that a user's empty zone name raises.
    pub const OF_SESSION: &str = "(session)";

    /// Returns the zone that `AT TIME ZONE` would use for a name, or `None` if it would refuse the name.
    pub fn named(name: &str) -> Option<Self> {
        if name == Self::OF_SESSION {
            // SAFETY: only this thread writes the variable.
            return Some(Self::Rules(Rules(unsafe { pg_sys::session_timezone })));
        }
        let name = text::encode(name);
        // SAFETY: both look-ups take C strings.
        unsafe {
            Some(match version::zone_abbreviation(lowered(&name)) {
                (pg_sys::TZ | pg_sys::DTZ, offset_s) => {
                    Self::Fixed { offset_us: i64::from(offset_s) * SECOND_US }
                }
                (pg_sys::DYNTZ, _) => Self::Unknown,
                _ => Self::Rules(Rules(pg_sys::pg_tzset(name.as_ptr()).as_ref()?)),
            })
        }
    }
}

impl time_filter::Zone for Zone {
    fn offsets_us(&self, during_us: RangeInclusive<i64>) -> RangeInclusive<i64> {
        let any = -FARTHEST_OFFSET_US..=FARTHEST_OFFSET_US;
        let rules = match *self {
            Self::Rules(Rules(rules)) => rules,
            Self::Fixed { offset_us } => return offset_us..=offset_us,
            Self::Unknown => return any,
        };
        let [mut at_s, end_s] =
            [during_us.start(), during_us.end()].map(|it| it.div_euclid(SECOND_US));
        let (mut least_s, mut most_s) = (i64::MAX, i64::MIN);
        while at_s <= end_s {
            let (mut offset_s, mut change_s) = (0, 0);
            // SAFETY: the rules are PostgreSQL's, and the other pointers are valid.
            let changes = unsafe {
                pg_sys::pg_next_dst_boundary(
                    &at_s,
                    &mut offset_s,
                    &mut 0,
                    &mut change_s,
                    &mut 0,
                    &mut 0,
                    rules,
                )
            };
            (least_s, most_s) = (least_s.min(offset_s), most_s.max(offset_s));
            match changes {
                0 => break,
                1 if change_s > at_s => at_s = change_s,
                _ => return any,
            }
        }
        least_s * SECOND_US..=most_s * SECOND_US
    }
}

pub struct Unit<'a> {
    name: &'a str,
    longest_us: i64,
}

impl<'a> Unit<'a> {
    /// Returns the unit with this name, or `None` if `date_trunc` would refuse the name.
    pub fn named(name: &'a str) -> Option<Self> {
        let mut unit = 0;
        // SAFETY: `DecodeUnits` takes a C string, and a place for its answer.
        let kind = unsafe { pg_sys::DecodeUnits(0, lowered(&text::encode(name)), &mut unit) };
        if kind != pg_sys::UNITS as c_int {
            return None;
        }
        let longest_us = match unit as u32 {
            pg_sys::DTK_MICROSEC => 1,
            pg_sys::DTK_MILLISEC => 1000,
            pg_sys::DTK_SECOND => SECOND_US,
            pg_sys::DTK_MINUTE => 60 * SECOND_US,
            pg_sys::DTK_HOUR => 3600 * SECOND_US,
            pg_sys::DTK_DAY => DAY_US,
            pg_sys::DTK_WEEK => 7 * DAY_US,
            pg_sys::DTK_MONTH => 31 * DAY_US,
            pg_sys::DTK_QUARTER => 92 * DAY_US,
            pg_sys::DTK_YEAR => 366 * DAY_US,
            pg_sys::DTK_DECADE => 3660 * DAY_US,
            pg_sys::DTK_CENTURY => 36_600 * DAY_US,
            pg_sys::DTK_MILLENNIUM => 366_000 * DAY_US,
            _ => return None,
        };
        Some(Self { name, longest_us })
    }
}

impl time_filter::Unit for Unit<'_> {
    fn longest_us(&self) -> i64 {
        self.longest_us
    }

    fn truncate(&self, at_us: i64) -> i64 {
        let arguments = [text::to_datum(self.name), Timestamp::from_us(at_us).0.into()];
        // SAFETY: `timestamp_trunc` takes a `text` and a `timestamp`, and returns a `timestamp`.
        let truncate =
            unsafe { pgrx::direct_function_call(pg_sys::timestamp_trunc, &arguments.map(Some)) };
        Timestamp(truncate.expect("it is never null")).us() as i64
    }
}

/// Returns a copy in lower case, in the current memory context.
fn lowered(name: &CStr) -> *mut c_char {
    // SAFETY: the length is that of the string.
    unsafe {
        pg_sys::downcase_truncate_identifier(name.as_ptr(), name.count_bytes() as c_int, false)
    }
}
