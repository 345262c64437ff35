//! What any extension needs from PostgreSQL. Nothing here depends on one of sequencer's features.
//!
//! All of this code runs on a backend's only thread, inside a function that pgrx guards. An error
//! raised by PostgreSQL unwinds as a panic does, and the transaction's abort then releases any
//! locks, buffers and relations. So the code here releases them only when there is no error.

// The allocator calls into the server, and the test executable is not a server.
#[cfg(not(test))]
mod allocator;
pub mod cache;
pub mod caller;
pub mod catalog;
pub mod clock;
pub mod datum;
pub mod error;
pub mod extension;
pub mod function;
pub mod input;
pub mod lock;
pub mod random;
pub mod row;
pub mod sequence;
pub mod server;
pub mod setting;
pub mod shmem;
pub mod spi;
pub mod subtransaction;
pub mod text;
pub mod transaction;
pub mod user;
pub mod version;

use std::ops::Deref;

/// Lets a `static` hold a `Cell` or `RefCell`. In a shared library, `thread_local!` would cost a
/// function call on every access.
pub struct BackendLocal<T>(pub T);

// SAFETY: a backend has one thread, and this library starts no other.
unsafe impl<T> Sync for BackendLocal<T> {}

impl<T> Deref for BackendLocal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
