//! MongoDB's ObjectIds: 32 bits of Unix seconds, 40 random bits and a counter of 24, in hexadecimal.

use super::encoding::{DecodeError, HEXADECIMAL, read_trimmed};

/// The 96 bits of an ObjectId.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(pub(super) u128);

impl ObjectId {
    /// Reads 24 digits in either case, with or without spaces around them.
    #[inline]
    pub fn parse(text: &str) -> Result<Self, DecodeError> {
        read_trimmed(text, |text| HEXADECIMAL.read_exactly(text, 24, "24 hexadecimal digits"))
            .map(Self)
    }

    /// The start of the ID's second, in Unix milliseconds. The seconds are unsigned, and last until
    /// 2106.
    #[inline]
    pub fn time_ms(self) -> i64 {
        (self.0 >> 64) as i64 * 1000
    }

    /// The 40 bits that identify the process that made the ID.
    pub fn process(self) -> u64 {
        self.0 as u64 >> 24
    }

    /// That process's count of IDs, from a random start.
    pub fn counter(self) -> u32 {
        self.0 as u32 & 0xff_ffff
    }
}
