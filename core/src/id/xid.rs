//! Xids: the bits of an [`ObjectId`] in 20 digits of base 32, in lower case.

use super::encoding::{Alphabet, DecodeError, read_trimmed};
use super::object_id::ObjectId;

const BASE32_HEX: Alphabet = Alphabet::new(b"0123456789abcdefghijklmnopqrstuv");
const TEXT_LENGTH: usize = 20;
/// The last digit holds one bit of the ID, followed by this many zero bits.
const SPARE_BITS: u32 = 4;

/// Reads the text, with or without spaces around it. In an xid, [`process`](ObjectId::process) is
/// 24 bits for the machine and then 16 for the process ID.
#[inline]
pub fn parse(text: &str) -> Result<ObjectId, DecodeError> {
    read_trimmed(text, read)
}

#[inline]
fn read(text: &str) -> Result<ObjectId, DecodeError> {
    let bits = BASE32_HEX.read_exactly(text, TEXT_LENGTH, "20 characters")?;
    if bits.trailing_zeros() < SPARE_BITS {
        let found = text.as_bytes()[TEXT_LENGTH - 1].into();
        return Err(DecodeError::Character { found, position: TEXT_LENGTH });
    }
    Ok(ObjectId(bits >> SPARE_BITS))
}
