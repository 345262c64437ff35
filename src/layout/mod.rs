//! The type `snowflake_layout`: its Rust forms, and parsing it from text.

mod api;

use pgrx::PgLogLevel;
use sequencer_core::id::layout::{Layout, ParseError};

use crate::pg::datum::{OwnType, allocate, argument, result};
use crate::pg::error::{Code, Error};
use crate::pg::input;
use crate::pg::row::Value;

pub const TYPE: OwnType = OwnType { output: "snowflake_layout_out_wrapper" };

/// A `snowflake_layout`.
#[derive(Clone, Copy)]
pub struct SnowflakeLayout(pub Layout);

pgrx::impl_sql_translatable!(SnowflakeLayout, "snowflake_layout");
argument!(SnowflakeLayout, |datum| {
    // SAFETY: the datum points at 16 bytes.
    Self(Layout::from_bytes(unsafe { &*datum.cast_mut_ptr() }))
});
result!(SnowflakeLayout, |SnowflakeLayout(layout)| allocate(layout.to_bytes()));

/// A `snowflake_layout` as its 16 stored bytes. The generator's fast path only compares them.
#[derive(Clone, Copy)]
pub struct StoredLayout(pub [u8; 16]);

pgrx::impl_sql_translatable!(StoredLayout, "snowflake_layout");
argument!(StoredLayout, |datum| {
    // SAFETY: the datum points at 16 bytes.
    Self(unsafe { *datum.cast_mut_ptr() })
});

impl From<SnowflakeLayout> for Value {
    fn from(SnowflakeLayout(layout): SnowflakeLayout) -> Self {
        Self::Own(TYPE, layout.to_bytes())
    }
}

/// Parses a layout. An ambiguous epoch is an error, unless the text `may_be_stored` in a default,
/// an index or a function. Such objects must keep working, so they get only a warning.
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
    let (layout, epoch_warning) = input::parse("type snowflake_layout", bytes, parse)
        .map_err(|error| Error { hint, ..error })?;
    if let Some(epoch_warning) = epoch_warning {
        Error::new(Code::ERRCODE_WARNING, "the layout's epoch may not be the one that was meant")
            .detail(&epoch_warning)
            .hint(epoch_warning.hint())
            .report(PgLogLevel::WARNING);
    }
    Ok(SnowflakeLayout(layout))
}
