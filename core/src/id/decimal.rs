//! A Snowflake ID in decimal. Some systems write its 64 bits as signed, and others as unsigned.

use super::encoding::{Alphabet, DecodeError, read_trimmed};

const DECIMAL: Alphabet = Alphabet::new(b"0123456789");

/// Reads a number from -2^63 to 2^64 - 1, with or without spaces around it. A number of 2^63 or
/// more becomes the negative ID with the same bits.
#[inline]
pub fn parse(text: &str) -> Result<i64, DecodeError> {
    read_trimmed(text, |text| {
        text.parse::<u64>().map(u64::cast_signed).or_else(|_| text.parse()).map_err(|_| fault(text))
    })
}

#[cold]
fn fault(text: &str) -> DecodeError {
    let sign = usize::from(text.starts_with(['-', '+']));
    match DECIMAL.read(text.chars().enumerate().skip(sign)) {
        Ok((0, _)) => DecodeError::Length { found: 0, expected: "at least one digit" },
        Ok(_) => DecodeError::Overflow { bits: 64 },
        Err(error) => error,
    }
}
