//! Generators of increasing ULIDs and version 7 UUIDs. They never wait for the clock or fail on it.
//!
//! The random bits make these IDs unique. The first 12 bits after the time hold the fraction of the
//! millisecond (RFC 9562, method 3), so the IDs of all backends follow the clock to 244 ns with no
//! shared state. The state here keeps a backend's IDs rising within such a step, and when the clock goes back.

use std::sync::atomic::Ordering::SeqCst;

use portable_atomic::AtomicU128;
use rand::Rng;

use crate::id::timed::Format;
use crate::id::ulid::Ulid;

const FRACTION_BITS: u32 = 12;
const NS_PER_MS: u64 = 1_000_000;
/// The smallest step between IDs of one fraction. A random 32-bit number is added to it.
const MIN_STEP: u128 = 1 << 32;

/// A reading of the clock.
#[derive(Clone, Copy, Debug)]
pub struct Instant {
    /// Unix milliseconds.
    pub ms: i64,
    /// Nanoseconds into that millisecond.
    pub ns: u32,
}

/// Returns the [`Format::ordinal`] that follows `last`. For the first ID, `last` is 0.
#[inline]
fn successor(
    format: &(impl Format + ?Sized),
    last: u128,
    now: Instant,
    max_drift_ms: i64,
    random: &mut impl Rng,
) -> u128 {
    let random_bits = format.random_bits() - FRACTION_BITS;
    let fraction = (u64::from(now.ns) << FRACTION_BITS) / NS_PER_MS;
    let start = format.ordinal(now.ms, u128::from(fraction) << random_bits);
    let last_ms = (last >> format.random_bits()) as i64;
    if last >= start && last != 0 && last_ms - now.ms <= max_drift_ms {
        last.wrapping_add(MIN_STEP + u128::from(random.next_u32()))
    } else {
        // A UUID needs only one word of random bits.
        let high = if random_bits > u64::BITS { random.next_u32() } else { 0 };
        start
            | (u128::from(high) << u64::BITS | u128::from(random.next_u64()))
                & ((1 << random_bits) - 1)
    }
}

/// Generates increasing values of one format, within one backend.
#[derive(Clone, Copy, Debug)]
pub struct Monotonic {
    last: u128,
}

impl Monotonic {
    pub const NEW: Self = Self { last: 0 };

    #[inline]
    pub fn next(
        &mut self,
        format: &(impl Format + ?Sized),
        now: Instant,
        max_drift_ms: i64,
        random: &mut impl Rng,
    ) -> u128 {
        self.last = successor(format, self.last, now, max_drift_ms, random);
        format.value(self.last)
    }
}

/// Generates ULIDs that increase across all backends that share it. Its initial state is all zero.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub struct SharedMonotonic {
    last: AtomicU128,
}

impl SharedMonotonic {
    /// Whether processes can share this generator. Without 128-bit atomics, only threads can.
    pub fn works_across_processes() -> bool {
        AtomicU128::is_lock_free()
    }

    #[inline]
    pub fn next(
        &self,
        mut clock: impl FnMut() -> Instant,
        max_drift_ms: i64,
        random: &mut impl Rng,
    ) -> u128 {
        let mut last = self.last.load(SeqCst);
        loop {
            // Read the clock after `last`, so that a stale reading is never mistaken for a rollback.
            let next = successor(&Ulid, last, clock(), max_drift_ms, random);
            match self.last.compare_exchange(last, next, SeqCst, SeqCst) {
                Ok(_) => return next,
                Err(newer) => last = newer,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::id::timeline::TimeOrdered;
    use crate::id::uuid_v7::UuidV7;

    const NOW: Instant = Instant { ms: 1000, ns: 0 };

    #[test]
    fn overflow_of_the_random_part_carries_into_the_time() {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        for format in [&Ulid as &dyn Format, &UuidV7] {
            let mut monotonic = Monotonic { last: format.ordinal(1000, u128::MAX) };
            let carried = monotonic.next(format, NOW, 5000, random);
            assert_eq!(format.time_ms(carried), Some(1001), "{format:?}");
            assert!(monotonic.next(format, NOW, 5000, random) > carried, "{format:?}");
        }

        let shared = SharedMonotonic { last: Ulid.max(1000).into() };
        let carried = shared.next(|| NOW, 5000, random);
        assert_eq!(Ulid.time_ms(carried), Some(1001));
        assert!(shared.next(|| NOW, 5000, random) > carried);
    }
}
