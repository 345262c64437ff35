//! NanoIDs: characters drawn uniformly at random from an alphabet. They hold no time or other data.

use std::ops::RangeInclusive;
use std::str::FromStr;

use rand::Rng;

const MAX_CHARACTERS: usize = 256;

/// From 2 to 256 different characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet(Vec<char>);

/// Why text is not a valid alphabet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AlphabetError {
    /// The alphabet has too few characters, or too many.
    #[error("The length is {0}; expected 2 to {MAX_CHARACTERS} characters.")]
    Length(usize),
    /// A character is repeated, so it would be drawn more often than the rest.
    #[error("Character \"{}\" is given twice.", .0.escape_debug())]
    Repeated(char),
}

impl FromStr for Alphabet {
    type Err = AlphabetError;

    fn from_str(text: &str) -> Result<Self, AlphabetError> {
        let (mut characters, ranges) = split_ranges(text);
        characters.sort_unstable();
        if let Some(pair) = characters.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(AlphabetError::Repeated(pair[0]));
        }
        characters.extend(ranges.into_iter().flatten());
        characters.sort_unstable();
        characters.dedup();
        match characters.len() {
            2..=MAX_CHARACTERS => Ok(Self(characters)),
            length => Err(AlphabetError::Length(length)),
        }
    }
}

/// Splits an alphabet into its single characters and its ranges of digits or letters.
///
/// A plain list of characters can have a hyphen between two letters by chance. So ranges count only
/// if one of them is a usual range, such as `a-z`, or if the text has nothing but ranges.
fn split_ranges(text: &str) -> (Vec<char>, Vec<RangeInclusive<char>>) {
    const CLASSES: [RangeInclusive<char>; 3] = ['0'..='9', 'a'..='z', 'A'..='Z'];
    const HEXADECIMAL: [RangeInclusive<char>; 2] = ['a'..='f', 'A'..='F'];

    let all: Vec<_> = text.chars().collect();
    let (mut singles, mut ranges, mut rest) = (Vec::new(), Vec::new(), &all[..]);
    while let [first, others @ ..] = rest {
        rest = match others {
            ['-', last, after @ ..]
                if first < last
                    && CLASSES.iter().any(|it| it.contains(first) && it.contains(last)) =>
            {
                ranges.push(*first..=*last);
                after
            }
            _ => {
                singles.push(*first);
                others
            }
        };
    }
    let is_usual = |range: &RangeInclusive<char>| {
        range.start().is_ascii_digit() || CLASSES.contains(range) || HEXADECIMAL.contains(range)
    };
    if singles.is_empty() || ranges.iter().any(is_usual) {
        (singles, ranges)
    } else {
        (all, Vec::new())
    }
}

impl Alphabet {
    /// Appends `size` characters. Each comes from a random byte, masked to as many bits as the
    /// alphabet needs. A value that is still too large is discarded, so that no character is favoured.
    #[inline]
    pub fn draw(&self, size: usize, random: &mut impl Rng, text: &mut String) {
        let (mask, mut left) = (self.0.len().next_power_of_two() - 1, size);
        while left > 0 {
            let bytes = random.next_u64().to_le_bytes().into_iter();
            for &character in
                bytes.filter_map(|byte| self.0.get(usize::from(byte) & mask)).take(left)
            {
                text.push(character);
                left -= 1;
            }
        }
    }
}
