//! TypeIDs, as version 0.3 of their specification defines them: a prefix that names a type, an
//! underscore, and a UUID in 26 digits of base 32. With no prefix there is no underscore.

use std::fmt;

use super::encoding::{Alphabet, DecodeError};
use super::timed::TIME_SHIFT;
use super::{ulid, uuid};

/// Crockford's digits, in lower case only.
pub const ALPHABET: Alphabet = Alphabet::new(b"0123456789abcdefghjkmnpqrstvwxyz");
const MAX_PREFIX: usize = 63;
const MAX_LENGTH: usize = MAX_PREFIX + 1 + ulid::TEXT_LENGTH;

/// A valid TypeID. It displays as its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId<'a> {
    prefix: &'a str,
    /// A new TypeID has a version 7 UUID, but any 128 bits are valid.
    pub uuid: u128,
}

impl<'a> TypeId<'a> {
    /// The prefix must be empty, or up to 63 lower-case letters and underscores, with a letter at
    /// each end.
    #[inline]
    pub fn new(prefix: &'a str, uuid: u128) -> Result<Self, DecodeError> {
        let is_inside = |index| index != 0 && index != prefix.len() - 1;
        let is_allowed = |(index, byte): (usize, u8)| {
            byte.is_ascii_lowercase() || byte == b'_' && is_inside(index)
        };
        if let Some(index) = prefix.bytes().enumerate().position(|it| !is_allowed(it)) {
            let found = prefix[index..].chars().next().unwrap_or_default();
            return Err(DecodeError::Character { found, position: index + 1 });
        }
        if prefix.len() > MAX_PREFIX {
            return Err(DecodeError::Length {
                found: prefix.len(),
                expected: "a prefix of at most 63 characters",
            });
        }
        Ok(Self { prefix, uuid })
    }

    /// Reads the text strictly by the specification, which allows no spaces or capitals.
    #[inline]
    pub fn parse(text: &'a str) -> Result<Self, DecodeError> {
        let (prefix, suffix) = match text.bytes().rposition(|byte| byte == b'_') {
            Some(0) => return Err(DecodeError::Character { found: '_', position: 1 }),
            Some(index) => (&text[..index], &text[index + 1..]),
            None if text.len() > ulid::TEXT_LENGTH => return Err(lacks_underscore(text)),
            None => ("", text),
        };
        let checked = Self::new(prefix, 0)?;
        let uuid = ulid::read_digits(&ALPHABET, suffix, "26 characters after any prefix");
        Ok(Self { uuid: uuid.map_err(|error| error.after(text.len() - suffix.len()))?, ..checked })
    }

    /// The name of the ID's type, which may be empty.
    pub fn prefix(self) -> &'a str {
        self.prefix
    }

    /// Returns the time in the first 48 bits, in Unix microseconds, or `None` if the UUID's version
    /// keeps something else there. That includes versions 1 and 6: their own timestamps are not
    /// decoded, because a ULID's bits can look like those versions.
    #[inline]
    pub fn time_us(self) -> Option<i64> {
        let has_time = !matches!(uuid::version(self.uuid), Some(1..=6 | 8));
        has_time.then_some((self.uuid >> TIME_SHIFT) as i64 * 1000)
    }

    /// Calls `action` with the text, in ASCII, without allocating.
    #[inline]
    pub fn with_text<T>(self, action: impl FnOnce(&[u8]) -> T) -> T {
        let (mut text, length) = ([b'_'; MAX_LENGTH], self.prefix.len());
        let start = length + usize::from(length > 0);
        text[..length].copy_from_slice(self.prefix.as_bytes());
        ALPHABET.write(self.uuid, &mut text[start..][..ulid::TEXT_LENGTH]);
        action(&text[..start + ulid::TEXT_LENGTH])
    }
}

impl fmt::Display for TypeId<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| formatter.write_str(&String::from_utf8_lossy(text)))
    }
}

/// Returns the error for overlong text with no underscore. It blames the first character that is
/// not a letter or digit, which probably stands in the underscore's place, or else the length.
#[cold]
fn lacks_underscore(text: &str) -> DecodeError {
    match (1..).zip(text.chars()).find(|(_, it)| !it.is_ascii_alphanumeric()) {
        Some((position, found)) => DecodeError::Character { found, position },
        None => DecodeError::Length {
            found: text.len(),
            expected: "26 characters, after any prefix and an underscore",
        },
    }
}
