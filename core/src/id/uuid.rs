//! UUIDs of any version, as RFC 9562 defines them: their text, and the time in those that have one.

use super::encoding::{DecodeError, HEXADECIMAL, read_trimmed};

pub(super) const DIGITS: usize = 32;
const URN: &str = "urn:uuid:";
/// Microseconds from 1582-10-15 to 1970. Versions 1 and 6 count 100 ns units from the earlier date.
const GREGORIAN_US: i64 = 12_219_292_800_000_000;

/// Accepts what PostgreSQL's `uuid` does, including braces and a hyphen after any group of four
/// digits. It also accepts a URN, and surrounding spaces.
#[inline]
pub fn parse(text: &str) -> Result<u128, DecodeError> {
    read_trimmed(text, |text| read(text, "32 hexadecimal digits"))
}

/// The usual text: in lower case, with four hyphens.
pub fn format(uuid: u128) -> String {
    let digits = format!("{uuid:032x}");
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}

/// Returns the UUID's version, or `None` if it is not of the RFC's variant and so has none.
#[inline]
pub fn version(uuid: u128) -> Option<u8> {
    (uuid >> 62 & 0b11 == 0b10).then_some((uuid >> 76) as u8 & 0xf)
}

/// Returns the time in a UUID of version 1, 6 or 7, in Unix microseconds.
#[inline]
pub fn time_us(uuid: u128) -> Option<i64> {
    let high = (uuid >> 64) as u64;
    let (first, second, third) = (high >> 32, high >> 16 & 0xffff, high & 0xfff);
    let tenths = match version(uuid)? {
        1 => third << 48 | second << 32 | first,
        6 => first << 28 | second << 12 | third,
        7 => return Some((high >> 16).cast_signed() * 1000),
        _ => return None,
    };
    Some((tenths / 10).cast_signed() - GREGORIAN_US)
}

#[inline]
pub(super) fn read(text: &str, expected: &'static str) -> Result<u128, DecodeError> {
    read_usual(text.as_bytes()).map_or_else(|| read_any(text, expected), Ok)
}

#[inline]
fn read_usual(text: &[u8]) -> Option<u128> {
    let text: &[u8; 36] = text.try_into().ok()?;
    if ![8, 13, 18, 23].iter().all(|&place| text[place] == b'-') {
        return None;
    }
    let group = |start: usize, end: usize| HEXADECIMAL.value(&text[start..end]);
    Some(
        group(0, 8)? << 96
            | group(9, 13)? << 80
            | group(14, 18)? << 64
            | group(19, 23)? << 48
            | group(24, 36)?,
    )
}

fn read_any(text: &str, expected: &'static str) -> Result<u128, DecodeError> {
    let (start, body) = match text.split_at_checked(URN.len()) {
        Some((prefix, body)) if prefix.eq_ignore_ascii_case(URN) => (URN.len(), body),
        _ => match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(body) => (1, body),
            None => (0, text),
        },
    };
    let mut run = 0;
    let digits = (start..).zip(body.chars()).filter(|&(index, character)| {
        let separates =
            character == '-' && run > 0 && run % 4 == 0 && index + 1 < start + body.len();
        run = if separates { 0 } else { run + 1 };
        !separates
    });
    match HEXADECIMAL.read(digits)? {
        (DIGITS, Some(uuid)) => Ok(uuid),
        (found, _) => Err(DecodeError::Length { found, expected }),
    }
}
