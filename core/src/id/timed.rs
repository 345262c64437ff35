//! What ULIDs and version 7 UUIDs share: 48 bits of Unix milliseconds, then random bits.
//!
//! A value is a `u128`, whose order is that of its big-endian bytes.

use std::ops::RangeInclusive;

/// The last time that 48 bits hold, in the year 10889.
pub const MAX_MS: i64 = (1 << 48) - 1;
const TIME_SHIFT: u32 = 80;

/// RFC 9562 splits a UUID's random bits in two: 12 after the version and 62 after the variant.
const RAND_A: u128 = 0xfff << 64;
const RAND_B: u128 = (1 << 62) - 1;
const VERSION_AND_VARIANT: u128 = 0xf << 76 | 0b11 << 62;
const VERSION_7: u128 = 7 << 76 | 0b10 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ulid,
    UuidV7,
}

impl Format {
    #[inline]
    pub const fn random_bits(self) -> u32 {
        match self {
            Self::Ulid => 80,
            Self::UuidV7 => 74,
        }
    }

    /// A time and the low bits of `random` as one number, in which the random part carries
    /// into the time. A time that does not fit is clamped.
    #[inline]
    pub fn ordinal(self, time_ms: i64, random: u128) -> u128 {
        let bits = self.random_bits();
        (time_ms.clamp(0, MAX_MS) as u128) << bits | random & ((1 << bits) - 1)
    }

    /// The value that an [`ordinal`](Self::ordinal) stands for. A greater one gives a greater value.
    #[inline]
    pub fn value(self, ordinal: u128) -> u128 {
        match self {
            Self::Ulid => ordinal,
            Self::UuidV7 => {
                let time = ordinal >> self.random_bits() << TIME_SHIFT;
                time | VERSION_7 | (ordinal << 2) & RAND_A | ordinal & RAND_B
            }
        }
    }

    /// The value of a time with the given random bits, or `None` if the time does not fit.
    pub fn at(self, time_ms: i64, random: u128) -> Option<u128> {
        (0..=MAX_MS).contains(&time_ms).then(|| self.value(self.ordinal(time_ms, random)))
    }

    /// The first value of a millisecond, clamped to the format's range.
    pub fn min(self, time_ms: i64) -> u128 {
        self.value(self.ordinal(time_ms, if time_ms > MAX_MS { u128::MAX } else { 0 }))
    }

    /// The last value of a millisecond, clamped to the format's range.
    pub fn max(self, time_ms: i64) -> u128 {
        self.value(self.ordinal(time_ms, if time_ms < 0 { 0 } else { u128::MAX }))
    }

    /// The time in a value, or `None` for a UUID of another version or variant.
    #[inline]
    pub fn time_ms(self, value: u128) -> Option<i64> {
        let has_time = self == Self::Ulid || value & VERSION_AND_VARIANT == VERSION_7;
        has_time.then_some((value >> TIME_SHIFT) as i64)
    }

    /// The first and last value with a time in `times_ms`, if there are any.
    pub fn values_within(self, times_ms: RangeInclusive<i64>) -> Option<RangeInclusive<u128>> {
        let (first, last) = ((*times_ms.start()).max(0), (*times_ms.end()).min(MAX_MS));
        (first <= last).then(|| self.min(first)..=self.max(last))
    }
}
