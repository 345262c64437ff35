//! PostgreSQL's side of the work.
//!
//! All of it runs on a backend's only thread, inside a function that pgrx guards. An error raised
//! by PostgreSQL unwinds as a panic does, and the transaction's abort then releases any locks,
//! buffers and relations, so the code here releases those on its normal path only.

pub mod adopt;
// The program that runs the tests is not a server.
#[cfg(not(test))]
mod allocator;
pub mod audit;
pub mod caller;
mod catalog;
pub mod clock;
pub mod datum;
pub mod epoch;
pub mod error;
pub mod fast_path;
pub mod invalidation;
mod local;
pub mod mark;
pub mod mending;
mod nodes;
pub mod planner;
mod refusal;
mod sequence;
pub mod settings;
pub mod shared;
pub mod snowflake;
mod spi;
pub mod text;
pub mod ticket;
pub mod timed;
pub mod transaction;
mod version;
