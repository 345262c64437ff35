//! Checking and converting a user's text for a parser. The text arrives as bytes, since the
//! database's encoding need not be UTF-8.

use std::borrow::Cow;

use sequencer_core::id::excerpt;

use super::error::{Code, Error};
use super::text;

/// The longest input accepted. No valid input is anywhere near this long.
pub const MAX_BYTES: usize = 1024;

/// Runs `parser` on a user's text. `what` names the expected input in errors, as in "type ulid".
#[inline]
pub fn parse<T, E: ToString>(
    what: &str,
    bytes: &[u8],
    parser: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, Error> {
    let input = read(what, bytes)?;
    parser(&input).map_err(|cause| {
        let message = format!("invalid input syntax for {what}: \"{}\"", excerpt(&input));
        Error::new(Code::ERRCODE_INVALID_TEXT_REPRESENTATION, message).detail(cause)
    })
}

/// Checks the length of a user's text, and returns it in UTF-8. `what` names the input in errors.
#[inline]
pub fn read<'a>(what: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    check_length(what, bytes)?;
    Ok(if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) })
    } else {
        Cow::Owned(text::with_utf8(bytes, str::to_owned))
    })
}

#[inline]
pub fn check_length(what: &str, bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() <= MAX_BYTES {
        return Ok(());
    }
    let start = excerpt(&text::verbatim(&bytes[..MAX_BYTES]));
    Err(Error::new(
        Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        format!("input for {what} is too long: \"{start}\""),
    )
    .detail(format!("The length is {} bytes; the limit is {MAX_BYTES}.", bytes.len())))
}
