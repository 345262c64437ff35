//! This backend's ULIDs and version 7 UUIDs, and the randomness in them.

use std::cell::RefCell;

use rand::rngs::{StdRng, SysRng};
use rand::{RngExt, SeedableRng};
use sequencer_core::generator::rising::{Rising, SharedRising};
use sequencer_core::id::timed::Format;

use crate::node::{segment, settings};
use crate::pg::clock;
use crate::pg::error::{Code, Error};
use crate::pg::local::BackendLocal;

struct State {
    random: StdRng,
    /// One for each [`Format`].
    rising: [Rising; 2],
}

impl State {
    #[inline(always)]
    fn next(&mut self, format: Format) -> u128 {
        self.rising[format as usize].next(
            format,
            clock::now_ms(),
            settings::max_drift_ms(),
            &mut self.random,
        )
    }
}

/// Seeded on first use. The postmaster never uses it, so no two backends inherit one seed.
static STATE: BackendLocal<RefCell<Option<State>>> = BackendLocal(RefCell::new(None));

#[inline]
fn with_state<T>(action: impl FnOnce(&mut State) -> T) -> T {
    action(STATE.borrow_mut().get_or_insert_with(seed))
}

#[cold]
fn seed() -> State {
    let random = StdRng::try_from_rng(&mut SysRng).unwrap_or_else(|cause| {
        Error::new(
            Code::ERRCODE_SYSTEM_ERROR,
            "could not get random bytes from the operating system",
        )
        .detail(cause)
        .raise()
    });
    State { random, rising: Default::default() }
}

pub fn random_bits() -> u128 {
    with_state(|state| state.random.random())
}

/// A value above this backend's last.
pub fn next(format: Format) -> u128 {
    with_state(|state| state.next(format))
}

/// The same, if nothing that can fail is left to do.
#[inline]
pub fn next_if_seeded(format: Format) -> Option<u128> {
    Some(STATE.try_borrow_mut().ok()?.as_mut()?.next(format))
}

/// A ULID above the node's last.
#[inline]
pub fn next_ordered() -> u128 {
    if !SharedRising::works_across_processes() {
        Error::new(
            Code::ERRCODE_FEATURE_NOT_SUPPORTED,
            "ordered ULIDs need a processor with 128-bit atomic operations",
        )
        .raise();
    }
    let ulids = &segment::get().ordered_ulids;
    with_state(|state| ulids.next(clock::now_ms, settings::max_drift_ms(), &mut state.random))
}
