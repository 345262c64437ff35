//! The functions that `sql/` declares, one file for each family.
//!
//! A `text` argument arrives as bytes, since the database's encoding need not be UTF-8. A function
//! `f` is exported as `f_wrapper`, and once released it stays exported.

mod advisor;
mod layout;
mod mark;
mod showing;
mod snowflake;
mod ticket;
mod time_filters;
mod timed;
mod ulid;

use sequencer_core::id::excerpt;

use crate::server::error::{Code, Error};
use crate::server::text;

/// Parses a user's text as a `what`.
#[inline]
fn parse<T, E: ToString>(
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
