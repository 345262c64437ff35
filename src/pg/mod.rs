//! What any extension needs from PostgreSQL. Nothing here knows of a feature.
//!
//! All of it runs on a backend's only thread, inside a function that pgrx guards. An error raised
//! by PostgreSQL unwinds as a panic does, and the transaction's abort then releases any locks,
//! buffers and relations, so the code here releases those on its normal path only.

// The program that runs the tests is not a server.
#[cfg(not(test))]
mod allocator;
pub mod array;
pub mod builder;
pub mod cache;
pub mod calendar;
pub mod caller;
pub mod catalog;
pub mod clock;
pub mod datum;
pub mod error;
pub mod extension;
pub mod fast_path;
pub mod folding;
pub mod function;
pub mod heap;
pub mod input;
pub mod invalidation;
pub mod level;
pub mod lineage;
pub mod local;
pub mod lock;
pub mod operator;
pub mod planning;
pub mod portal;
pub mod procedure;
pub mod random;
pub mod relation;
pub mod row;
pub mod sealed;
pub mod sequence;
pub mod server;
pub mod setting;
pub mod shmem;
pub mod snapshot;
pub mod spi;
pub mod subtransaction;
pub mod support;
pub mod text;
pub mod transaction;
pub mod tree;
pub mod user;
pub mod version;
