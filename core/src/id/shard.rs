//! Spreads IDs evenly, over shards or by bit reversal. Users store the results, so the algorithms
//! must never change.

use std::num::NonZeroU64;

/// The shard of a 64-bit ID, below `shards`.
pub fn of_id(id: i64, shards: NonZeroU64) -> u64 {
    jump(mix(id.cast_unsigned()), shards)
}

/// The shard of a UUID or ULID, below `shards`.
pub fn of_uuid(id: u128, shards: NonZeroU64) -> u64 {
    jump(fold(id), shards)
}

/// Reverses the low 63 bits and keeps the sign.
pub fn bit_reverse(id: i64) -> i64 {
    id & i64::MIN | (id << 1).reverse_bits()
}

/// A 64-bit hash of all 128 bits.
#[doc(hidden)]
pub fn fold(id: u128) -> u64 {
    mix((id >> 64) as u64 ^ mix(id as u64))
}

/// The finalizer of SplitMix64: each bit of the result depends on every bit of `x`.
fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Jump consistent hash (Lamping and Veach, 2014): with one shard more, a key either stays
/// where it is or moves to the new one.
fn jump(mut key: u64, shards: NonZeroU64) -> u64 {
    let mut shard = 0;
    loop {
        key = key.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
        let stretch = (1_u64 << 31) as f64 / ((key >> 33) + 1) as f64;
        let next = ((shard + 1) as f64 * stretch) as u64;
        if next >= shards.get() {
            return shard;
        }
        shard = next;
    }
}
