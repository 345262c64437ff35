//! Reading IDs in another format than they were made in.

use proptest::prelude::*;
use sequencer_core::id::layout::{Layout, presets};
use sequencer_core::id::time::DAY_MS;
use sequencer_rules::Kind::{Snowflake, Ulid, UuidV7};
use sequencer_rules::audit::check_bound;

use crate::strategies::seeded;
use crate::strategies::{any_id, any_layout};

/// 2026-01-01.
const NOW_MS: i64 = 1_767_225_600_000;

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

/// Layouts from so few that two of them often agree, or differ in just one way.
fn similar_layout() -> impl Strategy<Value = Layout> {
    (40..42, 4..6, 11..13, 2023..2025, prop_oneof![Just(1), Just(10)]).prop_map(
        |(time, node, sequence, year, tick)| {
            layout(&format!(
                "time:{time} node:{node} sequence:{sequence} epoch:{year}-01-01 tick:{tick}ms"
            ))
        },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_layout_misreads_another_exactly_if_some_id_gets_another_time(
        made in similar_layout(), read in similar_layout(), id in any_id(),
    ) {
        let is_misread = |id| {
            made.decode(id).zip(read.decode(id)).is_some_and(|(a, b)| a.time_ms != b.time_ms)
        };
        let has_witness = (0..63).map(|bit| 1 << bit).chain([0, id]).any(is_misread);
        prop_assert_eq!(Snowflake(read).misreads(Snowflake(made)).is_some(), has_witness);
    }

    #[test]
    fn a_layouts_name_reads_back(any in any_layout()) {
        prop_assert_eq!(layout(&any.name()), any);
    }

    #[test]
    fn no_round_bound_in_the_columns_own_layout_is_doubted(own in any_layout(), quarters in 0..400_000_i64) {
        let time_ms = (own.epoch_ms() / 900_000 + 1 + quarters) * 900_000;
        let bound = own.make(time_ms, 0, 0, 0).unwrap_or(0);
        prop_assert_eq!(check_bound("p", bound, &own, time_ms), None);
    }

    #[test]
    fn nor_is_a_bound_that_is_just_a_number(own in any_layout(), digit in 1..=8_i64, power in 0..18_u32) {
        for bound in [digit * 10_i64.pow(power), 1 << (3 * power)] {
            prop_assert_eq!(check_bound("p", bound, &own, NOW_MS), None);
        }
    }
}

#[test]
fn a_ulids_decoder_reads_a_uuid_but_not_the_reverse() {
    assert_eq!(Ulid.misreads(UuidV7), None);
    assert!(UuidV7.misreads(Ulid).is_some());
}

#[test]
fn a_bound_in_the_default_layout_is_doubted_unless_it_is_round_in_the_columns_too() {
    let bound = Layout::default().min_id(NOW_MS + 31 * DAY_MS);
    let doubting = presets().filter(|(_, own)| check_bound("p", bound, own, NOW_MS).is_some());
    assert_eq!(
        Vec::from_iter(doubting.map(|(name, _)| name)),
        ["javascript", "twitter", "instagram"]
    );
}

#[test]
fn no_bound_of_a_minute_or_of_a_whole_day_since_the_epoch_is_doubted() {
    for (name, own) in presets() {
        let today_ms = NOW_MS - (NOW_MS - own.epoch_ms()) % DAY_MS;
        for time_ms in (0..100).flat_map(|n| [NOW_MS + n * 60_000, today_ms + n * DAY_MS]) {
            assert_eq!(check_bound("p", own.min_id(time_ms), &own, NOW_MS), None, "{name}");
        }
    }
}
