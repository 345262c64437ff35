//! KSUIDs: 32 bits of seconds since 2014-05-13 16:53:20 and 128 random bits, in 27 digits of base 62.

use super::encoding::{BASE62, DecodeError, read_trimmed};

/// The number of characters in a KSUID's text.
pub const TEXT_LENGTH: usize = 27;
const EPOCH_S: i64 = 1_400_000_000;

/// A KSUID. Values sort in the same order as their text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ksuid {
    seconds: u32,
    /// The random bits.
    pub payload: u128,
}

impl Ksuid {
    /// Returns a KSUID for the second that holds the Unix millisecond `time_ms`, or `None` if that
    /// is before the KSUID epoch or after 2150-06-19.
    #[inline]
    pub fn at(time_ms: i64, payload: u128) -> Option<Self> {
        Some(Self { seconds: (time_ms.div_euclid(1000) - EPOCH_S).try_into().ok()?, payload })
    }

    /// The start of the ID's second, in Unix milliseconds.
    #[inline]
    pub fn time_ms(self) -> i64 {
        (EPOCH_S + i64::from(self.seconds)) * 1000
    }

    /// The text, in ASCII.
    #[inline]
    pub fn format(self) -> [u8; TEXT_LENGTH] {
        // Long division by the largest power of 62 that fits a limb, so no step needs over 64 bits.
        const DIGITS: usize = 5;
        const DIVISOR: u64 = 62_u64.pow(DIGITS as u32);
        let limb = |shift: u32| (self.payload >> shift) as u32;
        let mut limbs = [self.seconds, limb(96), limb(64), limb(32), limb(0)];
        let mut text = [0; TEXT_LENGTH];
        for digits in text.rchunks_mut(DIGITS) {
            let mut rest = 0;
            for limb in &mut limbs {
                let dividend = rest << 32 | u64::from(*limb);
                (*limb, rest) = ((dividend / DIVISOR) as u32, dividend % DIVISOR);
            }
            for digit in digits.iter_mut().rev() {
                (*digit, rest) = (BASE62.digits[(rest % 62) as usize], rest / 62);
            }
        }
        text
    }

    /// Reads the text, with or without spaces around it.
    #[inline]
    pub fn parse(text: &str) -> Result<Self, DecodeError> {
        read_trimmed(text, Self::read)
    }

    #[inline]
    fn read(text: &str) -> Result<Self, DecodeError> {
        const DIGITS: usize = TEXT_LENGTH / 3;
        const FACTOR: u128 = 62_u128.pow(DIGITS as u32);
        let fault = || BASE62.fault(text, "27 characters");
        let digits: &[u8; TEXT_LENGTH] = text.as_bytes().try_into().map_err(|_| fault())?;
        let third =
            |place: usize| BASE62.value(&digits[place * DIGITS..][..DIGITS]).ok_or_else(fault);

        let (payload, high) = (third(0)? * FACTOR + third(1)?).carrying_mul(FACTOR, third(2)?);
        let seconds = high.try_into().map_err(|_| DecodeError::Overflow { bits: 160 })?;
        Ok(Self { seconds, payload })
    }
}
