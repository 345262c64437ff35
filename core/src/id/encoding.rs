//! Numbers as text. In most alphabets the text has a fixed width, and sorts bytewise in numeric order.

/// The digits of a base.
#[derive(Debug, PartialEq, Eq)]
pub struct Alphabet {
    /// The digits, from the lowest value to the highest.
    pub digits: &'static [u8],
    /// Each byte's value as a digit, or [`NOT_A_DIGIT`].
    values: [u8; 256],
}

const NOT_A_DIGIT: u8 = u8::MAX;

pub(super) const BASE62: Alphabet =
    Alphabet::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
pub(super) const CROCKFORD: Alphabet =
    Alphabet::new(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ").in_either_case();
pub(super) const HEXADECIMAL: Alphabet = Alphabet::new(b"0123456789ABCDEF").in_either_case();
const BASE64URL: Alphabet =
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

/// Why text is not a valid ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum DecodeError {
    /// A character is not a valid digit. Positions count from 1.
    #[error("Character \"{}\" at position {position} is not allowed.", .found.escape_debug())]
    Character { found: char, position: usize },
    /// There are too few digits, or too many.
    #[error("The length is {found}; expected {expected}.")]
    Length { found: usize, expected: &'static str },
    /// The number is too large.
    #[error("The value overflows {bits} bits.")]
    Overflow { bits: u32 },
}

impl DecodeError {
    /// Shifts the error's position, for text that came after this many other characters.
    pub(super) fn after(self, characters: usize) -> Self {
        match self {
            Self::Character { found, position } => {
                Self::Character { found, position: position + characters }
            }
            other => other,
        }
    }
}

/// Calls `read` on the trimmed text. The position in an error still counts the leading spaces.
#[inline(always)]
pub(super) fn read_trimmed<T>(
    text: &str,
    read: impl FnOnce(&str) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    let spaces = || text.chars().take_while(|it| it.is_whitespace()).count();
    read(text.trim()).map_err(|error| error.after(spaces()))
}

impl Alphabet {
    pub(super) const fn new(digits: &'static [u8]) -> Self {
        let mut values = [NOT_A_DIGIT; 256];
        let mut value = 0;
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Self { digits, values }
    }

    pub(super) const fn in_either_case(mut self) -> Self {
        let mut letter = b'A';
        while letter <= b'Z' {
            self.values[letter.to_ascii_lowercase() as usize] = self.values[letter as usize];
            letter += 1;
        }
        self
    }

    /// Fills `text` with the digits of `value`, padded with zeros.
    #[inline]
    pub(super) fn write(&self, mut value: u128, text: &mut [u8]) {
        let base = self.digits.len() as u128;
        for digit in text.iter_mut().rev() {
            *digit = self.digits[(value % base) as usize];
            value /= base;
        }
    }

    #[inline]
    pub(super) fn encode(&self, value: u128, width: usize) -> String {
        let mut text = vec![0; width];
        self.write(value, &mut text);
        String::from_utf8(text).expect("digits are ASCII")
    }

    /// Returns the low 128 bits of the number in `text`, or `None` if a byte is not a digit. This
    /// is faster than [`read`](Self::read).
    #[inline(always)]
    pub(super) fn value(&self, text: &[u8]) -> Option<u128> {
        let (mut number, mut all) = (0_u128, 0);
        for &byte in text {
            let digit = self.values[usize::from(byte)];
            number = number.wrapping_mul(self.digits.len() as u128).wrapping_add(digit.into());
            all |= digit;
        }
        (all != NOT_A_DIGIT).then_some(number)
    }

    /// Like [`value`](Self::value), but requires `width` digits. `expected` describes that in the
    /// error.
    #[inline(always)]
    pub(super) fn read_exactly(
        &self,
        text: &str,
        width: usize,
        expected: &'static str,
    ) -> Result<u128, DecodeError> {
        let digits = Some(text.as_bytes()).filter(|digits| digits.len() == width);
        digits.and_then(|digits| self.value(digits)).ok_or_else(|| self.fault(text, expected))
    }

    /// Returns the error for rejected text: its first invalid character, or else its length.
    #[cold]
    pub(super) fn fault(&self, text: &str, expected: &'static str) -> DecodeError {
        let length = DecodeError::Length { found: text.len(), expected };
        self.read(text.chars().enumerate()).err().unwrap_or(length)
    }

    /// Reads characters, each paired with its index in the user's text. Returns the number of
    /// digits and their value, which is `None` if it overflows.
    #[inline]
    pub(super) fn read(
        &self,
        characters: impl Iterator<Item = (usize, char)>,
    ) -> Result<(usize, Option<u128>), DecodeError> {
        let base = self.digits.len() as u128;
        let (mut length, mut number) = (0, Some(0_u128));
        for (index, found) in characters {
            let digit = self.values.get(found as usize).filter(|&&value| value != NOT_A_DIGIT);
            let digit = *digit.ok_or(DecodeError::Character { found, position: index + 1 })?;
            number = number.and_then(|number| number.checked_mul(base)?.checked_add(digit.into()));
            length += 1;
        }
        Ok((length, number))
    }
}

/// A way to write the 64 bits of an ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// 11 digits and letters, in which case matters.
    Base62,
    /// 13 characters of Crockford's base 32.
    Crockford,
    /// Up to 11 characters of URL-safe base 64, as in Instagram's short codes. It does not sort by ID.
    Base64Url,
}

impl Encoding {
    /// Returns the encoding that has this name in SQL, ignoring case.
    pub fn named(name: &str) -> Option<Self> {
        let names = [
            ("base62", Self::Base62),
            ("crockford", Self::Crockford),
            ("base64url", Self::Base64Url),
        ];
        let known = names.into_iter().find(|(known, _)| name.trim().eq_ignore_ascii_case(known));
        known.map(|(_, encoding)| encoding)
    }

    /// The encoding's digits.
    pub const fn alphabet(self) -> &'static Alphabet {
        match self {
            Self::Base62 => &BASE62,
            Self::Crockford => &CROCKFORD,
            Self::Base64Url => &BASE64URL,
        }
    }

    /// Returns the ID as text. The encodings that sort by ID pad it with zeros.
    pub fn encode(self, id: i64) -> String {
        let bits = id.cast_unsigned().into();
        match self {
            Self::Base62 => BASE62.encode(bits, 11),
            Self::Crockford => CROCKFORD.encode(bits, 13),
            Self::Base64Url => BASE64URL.encode(bits, (bits | 1).ilog(64) as usize + 1),
        }
    }

    /// Reads an ID, padded or not. Crockford's hyphens and look-alike letters are understood.
    pub fn decode(self, text: &str) -> Result<i64, DecodeError> {
        read_trimmed(text, |text| self.read(text))
    }

    fn read(self, text: &str) -> Result<i64, DecodeError> {
        let characters = text.chars().enumerate();
        let ((length, number), width, expected) = match self {
            Self::Base62 => (BASE62.read(characters)?, 11, "1 to 11 characters"),
            Self::Base64Url => (BASE64URL.read(characters)?, 11, "1 to 11 characters"),
            Self::Crockford => {
                let digits = characters.filter_map(|(index, character)| match character {
                    '-' => None,
                    'I' | 'i' | 'L' | 'l' => Some((index, '1')),
                    'O' | 'o' => Some((index, '0')),
                    _ => Some((index, character)),
                });
                (CROCKFORD.read(digits)?, 13, "1 to 13 characters, not counting hyphens")
            }
        };
        if !(1..=width).contains(&length) {
            return Err(DecodeError::Length { found: length, expected });
        }
        let bits = number.and_then(|number| u64::try_from(number).ok());
        bits.map(u64::cast_signed).ok_or(DecodeError::Overflow { bits: 64 })
    }
}
