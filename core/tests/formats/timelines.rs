//! The planner relies on this of every timeline: its bounds select exactly the IDs that a time
//! filter does.

use std::fmt::Debug;

use proptest::prelude::*;
use sequencer_core::id::layout::SignedRange;
use sequencer_core::id::timed::Format;
use sequencer_core::id::timeline::{Edge, TimeOrdered};
use sequencer_core::id::ulid::Ulid;
use sequencer_core::id::uuid_v7::UuidV7;

use crate::strategies::seeded;
use crate::strategies::{any_id, any_layout};

/// Offsets that are mostly on or beside a millisecond's first microsecond, where rounding matters.
fn any_offset_us() -> impl Strategy<Value = i128> {
    let beside_a_millisecond = (-2..3_i128, -1..2_i128).prop_map(|(ms, us)| ms * 1000 + us);
    prop_oneof![
        4 => beside_a_millisecond,
        2 => -2_000_000..2_000_000_i128,
        1 => prop::sample::select(&[i128::MIN, i64::MIN as i128, i64::MAX as i128, i128::MAX]),
    ]
}

/// Checks each of the four comparisons of an ID's time with a time that is near it.
fn check<T: TimeOrdered<Id: Ord + Debug>>(timeline: &T, id: T::Id, offset_us: i128) {
    let Some(time_ms) = timeline.time_ms(id) else {
        let ids_without_time = timeline.ids_without_time();
        let is_declared = match timeline.ids_within(i64::MIN..=i64::MAX) {
            Some(all) if id < *all.start() => ids_without_time.below,
            Some(all) if id > *all.end() => ids_without_time.above,
            Some(_) => ids_without_time.among,
            None => ids_without_time.below && ids_without_time.above,
        };
        return assert!(is_declared, "{id:?} has no time, in spite of {ids_without_time:?}");
    };
    let time_us = i128::from(time_ms) * 1000;
    let at_us = time_us.saturating_add(offset_us);
    for (is_upper, is_inclusive, want) in [
        (true, false, time_us < at_us),
        (true, true, time_us <= at_us),
        (false, true, time_us >= at_us),
        (false, false, time_us > at_us),
    ] {
        let edge = Edge { is_upper, is_inclusive };
        let bound = timeline.bound(edge, at_us);
        let passes = bound.is_some_and(|bound| if is_upper { id <= bound } else { id >= bound });
        assert_eq!(passes, want, "{id:?} against {bound:?}, for {edge:?} at {at_us}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn snowflake_ids(layout in any_layout(), id in any_id(), offset_us in any_offset_us()) {
        for is_negative in [false, true] {
            check(&SignedRange { layout, is_negative }, id, offset_us);
        }
        let halves = [false, true].map(|is_negative| SignedRange { layout, is_negative }.time_ms(id));
        prop_assert_eq!(halves[0].xor(halves[1]), layout.decode(id).map(|parts| parts.time_ms));
    }

    #[test]
    fn ulids_and_uuids(value: u128, shift in 0..128_u32, offset_us in any_offset_us()) {
        for value in [value, value >> shift, !(value >> shift)] {
            check(&Ulid, value, offset_us);
            check(&UuidV7, value, offset_us);
            check(&UuidV7, UuidV7.value(value >> 6), offset_us);
        }
    }
}
