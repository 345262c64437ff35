//! ULIDs, and their text: 26 characters of Crockford's base 32, or on input any spelling of a UUID.

use super::encoding::{Alphabet, CROCKFORD, DecodeError, read_trimmed};
use super::timed::{Format, TIME_SHIFT};
use super::uuid;

/// The number of characters in a ULID's text.
pub const TEXT_LENGTH: usize = 26;

/// The format, in which all 80 bits after the time are random.
#[derive(Clone, Copy, Debug)]
pub struct Ulid;

impl Format for Ulid {
    #[inline]
    fn random_bits(&self) -> u32 {
        TIME_SHIFT
    }

    #[inline]
    fn value(&self, ordinal: u128) -> u128 {
        ordinal
    }

    #[inline]
    fn has_fixed_bits(&self, _value: u128) -> bool {
        true
    }
}

/// The text, in ASCII capitals.
#[inline]
pub fn format(ulid: u128) -> [u8; TEXT_LENGTH] {
    let mut text = [0; TEXT_LENGTH];
    CROCKFORD.write(ulid, &mut text);
    text
}

/// Reads a ULID in either case or a UUID, with or without spaces around it.
#[inline]
pub fn parse(text: &str) -> Result<u128, DecodeError> {
    read_trimmed(text, read)
}

#[inline]
fn read(text: &str) -> Result<u128, DecodeError> {
    const EXPECTED: &str = "26 characters, or a UUID";
    match if text.is_ascii() { text.len() } else { text.chars().count() } {
        TEXT_LENGTH => read_digits(&CROCKFORD, text, EXPECTED),
        uuid::DIGITS.. => uuid::read(text, "26 characters, or a UUID's 32 digits"),
        found => Err(DecodeError::Length { found, expected: EXPECTED }),
    }
}

/// Reads 26 digits of base 32. They have room for 130 bits, so the first must be at most 7.
#[inline(always)]
pub(super) fn read_digits(
    alphabet: &Alphabet,
    text: &str,
    expected: &'static str,
) -> Result<u128, DecodeError> {
    let value = alphabet.read_exactly(text, TEXT_LENGTH, expected)?;
    if text.as_bytes()[0] > b'7' { Err(DecodeError::Overflow { bits: 128 }) } else { Ok(value) }
}
