//! The atomics of shared state, which the model checker replaces with its own.

#[cfg(not(feature = "loom"))]
pub use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

#[cfg(feature = "loom")]
pub use loom::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

/// For code that needs one order of all its loads and stores, which `SeqCst` gives.
#[cfg(not(feature = "loom"))]
pub(super) mod in_one_order {
    pub use std::sync::atomic::{AtomicI64, AtomicU64};
}

/// loom takes `SeqCst` for acquire and release, and lets a load be stale unless it also writes.
#[cfg(feature = "loom")]
pub(super) mod in_one_order {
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
