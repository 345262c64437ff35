//! The type `snowflake_layout`.

mod api;
mod datum;
pub mod input;

pub use datum::{SnowflakeLayout, StoredLayout, constant};
