//! Seeded random layouts and IDs for property tests. The tests of `sequencer-rules` use them too.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sequencer_core::id::layout::{Layout, Tick};
use sequencer_core::id::time::Iso;

pub fn seeded() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn any_layout() -> impl Strategy<Value = Layout> {
    let fields = (0..=21_u8, 0..=10_u8, 1..=20_u8).prop_flat_map(|(node, slot, sequence)| {
        let low =
            vec![format!("node:{node}"), format!("slot:{slot}"), format!("sequence:{sequence}")];
        let most = 64 - node - slot - sequence;
        (prop_oneof![Just(most), 1..=most], Just(low).prop_shuffle())
    });
    (fields, 0..4_000_000_000_i64, 0..4_usize).prop_map(|((time, low), epoch_s, tick)| {
        format!(
            "time:{time} {} epoch:{} tick:{}",
            low.join(" "),
            Iso(epoch_s * 1000),
            Tick::ALL[tick]
        )
        .parse()
        .unwrap()
    })
}

/// Values of every magnitude and both signs.
pub fn any_id() -> impl Strategy<Value = i64> {
    (any::<i64>(), prop_oneof![Just(0), 0..64]).prop_map(|(id, shift)| id >> shift)
}
