//! The atomic types for shared state. With the feature `loom`, they are that model checker's.

#[cfg(not(feature = "loom"))]
pub use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

#[cfg(feature = "loom")]
pub use loom::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

/// For code that needs a single total order of all its loads and stores, which `SeqCst` gives.
#[cfg(not(feature = "loom"))]
pub(super) mod seq_cst {
    pub use std::sync::atomic::{AtomicI64, AtomicU64};
}

/// loom treats `SeqCst` as only acquire and release, so a plain load may be stale. These wrappers
/// turn each load and store into a read-modify-write, which always sees the newest value.
#[cfg(feature = "loom")]
pub(super) mod seq_cst {
    use loom::sync::atomic::{self, Ordering};

    pub type AtomicI64 = Fresh<atomic::AtomicI64>;
    pub type AtomicU64 = Fresh<atomic::AtomicU64>;

    #[derive(Default)]
    pub struct Fresh<A>(A);

    impl<A> std::ops::Deref for Fresh<A> {
        type Target = A;

        fn deref(&self) -> &A {
            &self.0
        }
    }

    macro_rules! fresh {
        ($($atomic:ident: $value:ty),+) => {$(
            impl $atomic {
                pub fn load(&self, order: Ordering) -> $value {
                    self.fetch_add(0, order)
                }

                pub fn store(&self, value: $value, order: Ordering) {
                    self.swap(value, order);
                }
            }
        )+};
    }

    fresh!(AtomicI64: i64, AtomicU64: u64);
}
