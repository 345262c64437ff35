//! A layout from a user's text.

use sequencer_core::id::layout::{Layout, ParseError};

use super::datum::SnowflakeLayout;
use crate::pg::error::Error;
use crate::pg::input;

pub fn parse(bytes: &[u8]) -> Result<SnowflakeLayout, Error> {
    let mut hint = None;
    let parse = |text: &str| {
        text.parse::<Layout>().inspect_err(|cause: &ParseError| hint = Some(cause.hint()))
    };
    input::parse("type snowflake_layout", bytes, parse)
        .map(SnowflakeLayout)
        .map_err(|error| Error { hint, ..error })
}
