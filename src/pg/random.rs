//! This backend's source of random bits.

use std::cell::RefCell;

use rand::rngs::{StdRng, SysRng};
use rand::{RngExt, SeedableRng};

use super::BackendLocal;
use super::error::{Code, Error};

/// Seeded on first use. The postmaster never uses it, so no two backends inherit one seed.
static RANDOM: BackendLocal<RefCell<Option<StdRng>>> = BackendLocal(RefCell::new(None));

#[inline(always)]
pub fn with<T>(action: impl FnOnce(&mut StdRng) -> T) -> T {
    action(RANDOM.borrow_mut().get_or_insert_with(seed))
}

pub fn bits() -> u128 {
    with(RngExt::random)
}

#[cold]
fn seed() -> StdRng {
    StdRng::try_from_rng(&mut SysRng).unwrap_or_else(|cause| {
        let message = "could not get random bytes from the operating system";
        Error::new(Code::ERRCODE_SYSTEM_ERROR, message).detail(cause).raise()
    })
}
