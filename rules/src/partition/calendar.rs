//! Intervals, the periods into which they divide time, and dates in partition names, all in UTC.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};
use sequencer_core::id::time::DAY_MS;

const MINUTE_US: i128 = 60_000_000;
const WEEK_MS: i64 = 7 * DAY_MS;
/// 1970 began on a Thursday.
const FIRST_MONDAY_MS: i64 = 4 * DAY_MS;

/// PostgreSQL's `interval`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Interval {
    pub(super) fn has_negative_part(self) -> bool {
        self.months < 0 || self.days < 0 || self.micros < 0
    }

    /// Returns `time_ms` minus this interval, or `None` if the calendar does not go back that far.
    pub(super) fn before(self, time_ms: i64) -> Option<i64> {
        let months = Span::new().try_months(self.months).ok()?;
        let days = SignedDuration::from_hours(24 * i64::from(self.days));
        let rest = days + SignedDuration::from_micros(self.micros);
        to_ms(to_civil(time_ms)?.checked_sub(months).ok()?.checked_sub(rest).ok()?)
    }
}

/// The length of a partition. Periods are numbered from the start of 1970, or for whole weeks from
/// its first Monday, so every call finds the same periods. Each starts on a tick of every layout.
#[derive(Clone, Copy, Debug)]
pub(super) enum Period {
    Months(i64),
    Fixed { length_ms: i64 },
}

impl Period {
    /// Returns `None` unless `every` is a positive whole number of either months or minutes.
    pub fn new(every: Interval) -> Option<Self> {
        let length_us =
            i128::from(every.days) * i128::from(DAY_MS) * 1000 + i128::from(every.micros);
        match (every.months, length_us) {
            (1.., 0) => Some(Self::Months(every.months.into())),
            (0, 1..) if length_us % MINUTE_US == 0 => {
                Some(Self::Fixed { length_ms: (length_us / 1000).try_into().ok()? })
            }
            _ => None,
        }
    }

    /// Returns the number of the period that contains a time.
    pub fn holding(self, time_ms: i64) -> Option<i64> {
        let time = to_civil(time_ms)?;
        Some(match self {
            Self::Months(months) => {
                ((i64::from(time.year()) - 1970) * 12 + i64::from(time.month()) - 1)
                    .div_euclid(months)
            }
            Self::Fixed { length_ms } => (time_ms - origin_ms(length_ms)).div_euclid(length_ms),
        })
    }

    /// Returns the time at which a period starts, or `None` if that is outside the calendar.
    pub fn start_ms(self, number: i64) -> Option<i64> {
        to_ms(match self {
            Self::Months(months) => {
                let months = Span::new().try_months(number.checked_mul(months)?).ok()?;
                Date::constant(1970, 1, 1).checked_add(months).ok()?.into()
            }
            Self::Fixed { length_ms } => {
                to_civil(number.checked_mul(length_ms)?.checked_add(origin_ms(length_ms))?)?
            }
        })
    }

    /// Formats a partition's start as the suffix of its name, to the month, day or minute as needed.
    pub fn label(self, start_ms: i64) -> Option<String> {
        let (start, is_midnight) = (to_civil(start_ms)?, start_ms % DAY_MS == 0);
        let format = match self {
            Self::Months(_) if is_midnight && start.day() == 1 => "%Y_%m",
            Self::Months(_) if is_midnight => "%Y_%m_%d",
            Self::Fixed { length_ms } if is_midnight && length_ms % DAY_MS == 0 => "%Y_%m_%d",
            _ => "%Y_%m_%d_%H%M",
        };
        Some(start.strftime(format).to_string())
    }
}

/// Returns the last date in a partition's name, as in `_2025_06_02`, `_y2025m06` or `_p20250602`.
pub(super) fn labelled_ms(name: &str) -> Option<i64> {
    let numbers =
        Vec::from_iter(name.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty()));
    (0..numbers.len()).rev().find_map(|first| {
        let digits = numbers[first..].concat();
        let (year, month) = (digits.get(..4)?.parse().ok()?, digits.get(4..6)?.parse().ok()?);
        let day = digits.get(6..8).map_or(Some(1), |it| it.parse().ok())?;
        let is_year = numbers[first].len() >= 4 && (1970..2200).contains(&year);
        to_ms(Date::new(year, month, day).ok().filter(|_| is_year)?.into())
    })
}

fn origin_ms(length_ms: i64) -> i64 {
    if length_ms % WEEK_MS == 0 { FIRST_MONDAY_MS } else { 0 }
}

fn to_civil(time_ms: i64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_millisecond(time_ms).ok()?))
}

/// Converts to Unix milliseconds, rounding down.
fn to_ms(time: DateTime) -> Option<i64> {
    Some(Offset::UTC.to_timestamp(time).ok()?.as_microsecond().div_euclid(1000))
}
