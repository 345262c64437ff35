//! Snowflake layouts: which bits of a 64-bit ID hold its time, node, slot and sequence.

mod fields;
mod half;
mod text;

pub use fields::*;
#[doc(hidden)]
pub use half::Half;
pub use text::{PRESETS, ParseError, generator_call, presets};
