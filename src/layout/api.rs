//! The I/O functions of `snowflake_layout`, and the functions that list and describe layouts.

use std::ffi::{CStr, CString};

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use sequencer_core::id::layout::{JS_SAFE_BITS, Layout, PRESETS};

use super::{SnowflakeLayout, parse};
use crate::pg::caller::Caller;
use crate::pg::datum::{Received, Timestamp};
use crate::pg::error::{Code, Error};
use crate::pg::row::{Row, row};

#[pg_extern(sql = false)]
fn snowflake_layout_in(text: &CStr, caller: Caller<'_>) -> Option<SnowflakeLayout> {
    parse(text.to_bytes(), caller.may_have_stored_input())
        .map_or_else(|error| caller.fail(error), Some)
}

#[pg_extern(sql = false)]
fn snowflake_layout_out(layout: SnowflakeLayout) -> CString {
    CString::new(layout.0.to_string()).expect("a layout has no NUL")
}

/// The binary form is the same as the text form, so a driver can send a string in either format.
#[pg_extern(sql = false)]
fn snowflake_layout_recv(message: Received<'_>) -> SnowflakeLayout {
    if !message.0.is_ascii() {
        Error::new(
            Code::ERRCODE_INVALID_BINARY_REPRESENTATION,
            "a snowflake_layout in binary form must be ASCII text",
        )
        .raise();
    }
    parse(message.0, false).unwrap_or_else(|error| error.raise())
}

#[pg_extern(sql = false)]
fn snowflake_layout_send(layout: SnowflakeLayout) -> Vec<u8> {
    layout.0.to_string().into_bytes()
}

#[pg_extern(sql = false)]
fn snowflake_layouts() -> SetOfIterator<'static, Row> {
    SetOfIterator::new(
        PRESETS
            .into_iter()
            .map(|(name, fields)| row![name, fields.parse::<Layout>().ok().map(SnowflakeLayout)]),
    )
}

#[pg_extern(sql = false)]
fn snowflake_capacity(layout: SnowflakeLayout) -> Row {
    let layout = layout.0;
    row![
        1_i64 << layout.node().bits,
        1_i64 << layout.slot().bits,
        layout.ids_per_second(),
        Timestamp::from_ms(layout.epoch_ms()),
        Timestamp::from_ms(layout.expiry_ms()),
        layout.bits() <= JS_SAFE_BITS,
    ]
}
