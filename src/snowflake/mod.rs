//! Snowflake IDs.

mod api;
pub mod generator;
pub mod layout;
pub mod refusal;

pub use api::SNOWFLAKE;
