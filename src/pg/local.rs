//! Static variables of one backend.

use std::ops::Deref;

/// Lets a `static` hold a `Cell` or `RefCell`. Unlike `thread_local!` in a shared library, it
/// costs no call to reach.
pub struct BackendLocal<T>(pub T);

// SAFETY: a backend has one thread, and this library starts no other.
unsafe impl<T> Sync for BackendLocal<T> {}

impl<T> Deref for BackendLocal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
