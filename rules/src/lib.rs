//! The logic that only the extension uses. Like `sequencer-core`, it knows nothing of PostgreSQL's
//! internals and reads no clock, so plain `cargo test` covers it.

#![forbid(unsafe_code)]

pub mod adopt;
pub mod advisor;
pub mod audit;
mod kind;
pub mod partition;
pub mod time_filter;
pub mod time_limit;

pub use kind::Kind;
