//! The logic of the PostgreSQL extension sequencer, with no dependency on PostgreSQL.
//!
//! A service uses [`lease`] to make Snowflake IDs that share a column with the database's own, and
//! [`id`] to read and write IDs. The hidden modules are for the extension, and change with it.
//!
//! Nothing here reads a clock, a disk or a source of randomness: the caller passes them in.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod atomic;
#[doc(hidden)]
pub mod horizon;
pub mod id;
pub mod lease;
#[doc(hidden)]
pub mod node;
#[doc(hidden)]
pub mod page;
#[doc(hidden)]
pub mod snowflake;
#[doc(hidden)]
pub mod ticket;
#[doc(hidden)]
pub mod ulid;
