//! Parsing users' text.

use sequencer_core::id::excerpt;

use super::error::{Code, Error};
use super::text;

/// Parses a user's text as a `what`.
#[inline]
pub fn parse<T, E: ToString>(
    what: &str,
    bytes: &[u8],
    parser: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, Error> {
    let input = text::input(what, bytes)?;
    parser(&input).map_err(|cause| {
        let message = format!("invalid input syntax for {what}: \"{}\"", excerpt(&input));
        Error::new(Code::ERRCODE_INVALID_TEXT_REPRESENTATION, message).detail(cause)
    })
}
