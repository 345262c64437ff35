//! A layout from a user's text.

use pgrx::PgLogLevel;
use sequencer_core::id::layout::{Layout, ParseError};

use super::datum::SnowflakeLayout;
use crate::pg::error::{Code, Error};
use crate::pg::input;

/// An ambiguous epoch is refused, unless the text `may_be_stored` in a default, an index or a
/// function. Those must go on working, so it then gets a warning.
pub fn parse(bytes: &[u8], may_be_stored: bool) -> Result<SnowflakeLayout, Error> {
    let mut hint = None;
    let parse = |text: &str| {
        let parsed = if may_be_stored {
            Layout::parse_leniently(text)
        } else {
            text.parse().map(|it| (it, None))
        };
        parsed.inspect_err(|cause: &ParseError| hint = Some(cause.hint()))
    };
    let (layout, doubt) = input::parse("type snowflake_layout", bytes, parse)
        .map_err(|error| Error { hint, ..error })?;
    if let Some(doubt) = doubt {
        Error::new(Code::ERRCODE_WARNING, "the layout's epoch may not be the one that was meant")
            .detail(&doubt)
            .hint(doubt.hint())
            .report(PgLogLevel::WARNING);
    }
    Ok(SnowflakeLayout(layout))
}
