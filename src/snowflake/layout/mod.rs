//! The type `snowflake_layout`.

mod api;
mod datum;
pub mod epoch;

pub use datum::{SnowflakeLayout, constant};
