//! What ULIDs and version 7 UUIDs share: 48 bits of Unix milliseconds, then random bits.
//!
//! A value is a `u128`, whose order is that of its big-endian bytes.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use super::timeline::{IdsWithoutTime, TimeOrdered};

/// The last time that 48 bits hold, in the year 10889.
pub const MAX_MS: i64 = (1 << 48) - 1;
/// How many bits follow the time.
pub(super) const TIME_SHIFT: u32 = 80;

/// How the bits after the time are used.
pub trait Format: Debug {
    /// How many of the bits after the time are random. The rest are fixed.
    fn random_bits(&self) -> u32;

    /// Returns the ID for an [`ordinal`](Self::ordinal). A greater ordinal gives a greater ID.
    fn value(&self, ordinal: u128) -> u128;

    /// Whether a value has the format's fixed bits.
    fn has_fixed_bits(&self, value: u128) -> bool;

    /// Packs a time and the low bits of `random` into one number without the fixed bits, so that an
    /// overflow of the random part carries into the time. A time that does not fit is clamped.
    #[inline]
    fn ordinal(&self, time_ms: i64, random: u128) -> u128 {
        let bits = self.random_bits();
        (time_ms.clamp(0, MAX_MS) as u128) << bits | random & ((1 << bits) - 1)
    }

    /// Returns the ID with this time and these random bits, or `None` if the time does not fit.
    fn at(&self, time_ms: i64, random: u128) -> Option<u128> {
        (0..=MAX_MS).contains(&time_ms).then(|| self.value(self.ordinal(time_ms, random)))
    }

    /// The first value of a millisecond, clamped to the format's range.
    fn min(&self, time_ms: i64) -> u128 {
        self.value(self.ordinal(time_ms, if time_ms > MAX_MS { u128::MAX } else { 0 }))
    }

    /// The last value of a millisecond, clamped to the format's range.
    fn max(&self, time_ms: i64) -> u128 {
        self.value(self.ordinal(time_ms, if time_ms < 0 { 0 } else { u128::MAX }))
    }
}

impl<F: Format + ?Sized> TimeOrdered for F {
    type Id = u128;

    #[inline]
    fn time_ms(&self, value: u128) -> Option<i64> {
        self.has_fixed_bits(value).then_some((value >> TIME_SHIFT) as i64)
    }

    fn ids_within(&self, times_ms: RangeInclusive<i64>) -> Option<RangeInclusive<u128>> {
        let (first, last) = ((*times_ms.start()).max(0), (*times_ms.end()).min(MAX_MS));
        (first <= last).then(|| self.min(first)..=self.max(last))
    }

    fn ids_without_time(&self) -> IdsWithoutTime {
        let has_any = self.random_bits() < TIME_SHIFT;
        IdsWithoutTime { below: has_any, among: has_any, above: has_any }
    }
}
