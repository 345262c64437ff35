//! Constants for times, and their display. Unless its name ends in `_us`, a time is an `i64` of
//! Unix milliseconds. `i64::MIN` and `i64::MAX` stand for the infinities.

use std::fmt;

use jiff::Timestamp;

/// The last millisecond that a `timestamptz` can hold, at the end of the year 294276.
pub const MAX_MS: i64 = 9_224_318_015_999_999;
/// A day with no leap second.
pub const DAY_MS: i64 = 86_400_000;
/// A year of the Gregorian calendar, on average.
pub const YEAR_MS: i64 = 31_556_952_000;

/// Displays a time in ISO 8601, as a date alone if it is midnight UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Iso(pub i64);

impl fmt::Display for Iso {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Timestamp::from_millisecond(self.0) {
            Ok(time) if self.0 % DAY_MS == 0 => write!(f, "{}", time.strftime("%Y-%m-%d")),
            Ok(time) => write!(f, "{time}"),
            Err(_) if self.0 < 0 => f.write_str("the distant past"),
            Err(_) => f.write_str("the distant future"),
        }
    }
}

impl Iso {
    /// Returns the time as a SQL literal. A date alone would be read in the session's time zone.
    pub fn to_sql(self) -> String {
        format!("'{self}{}'", if self.0 % DAY_MS == 0 { "T00:00:00Z" } else { "" })
    }
}
