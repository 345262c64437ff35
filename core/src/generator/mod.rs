//! The generators: state machines over a clock, shared words and a durable mark.

pub mod log_ahead;
pub mod mark;
mod mending;
pub mod rising;
pub mod settings;
pub mod shared;
pub mod snowflake;
pub mod ticket;
mod wait;

pub use wait::Call;
