//! The type `snowflake_layout`.

mod api;
pub mod epoch;
