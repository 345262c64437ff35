//! Snowflake layouts: which bits of a 64-bit ID hold its time, node, slot and sequence.

mod fields;
mod text;

pub use fields::{SignedRange, *};
pub use text::{PRESETS, ParseError, generator_call, presets};
