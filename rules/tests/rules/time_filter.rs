//! A limit that is taken back through a zone or a truncation loses no time, and lets in few others.

use std::ops::RangeInclusive;

use proptest::prelude::*;
use sequencer_core::id::timeline::Edge;
use sequencer_rules::time_filter::{DAY_US, Limit, Unit, Zone};

use crate::strategies::seeded;

const HOUR_US: i64 = DAY_US / 24;

/// A zone whose offset changes once, at time 0.
#[derive(Debug)]
struct Change([i64; 2]);

impl Change {
    fn offset_us(&self, at_us: i64) -> i64 {
        self.0[usize::from(at_us >= 0)]
    }
}

impl Zone for Change {
    fn offsets_us(&self, during_us: RangeInclusive<i64>) -> RangeInclusive<i64> {
        let [first, last] = [*during_us.start(), *during_us.end()].map(|it| self.offset_us(it));
        first.min(last)..=first.max(last)
    }
}

#[derive(Debug)]
struct Every(i64);

impl Unit for Every {
    fn longest_us(&self) -> i64 {
        self.0
    }

    fn truncate(&self, at_us: i64) -> i64 {
        at_us - at_us.rem_euclid(self.0)
    }
}

/// On or beside a half hour, within three weeks of the change.
fn any_time_us() -> impl Strategy<Value = i64> {
    (prop_oneof![-6..6_i64, -1000..1000_i64], -1..2_i64)
        .prop_map(|(halves, us)| halves * HOUR_US / 2 + us)
}

fn any_zone() -> impl Strategy<Value = Change> {
    prop::array::uniform2(prop_oneof![-3..3_i64, -334..334_i64])
        .prop_map(|it| Change(it.map(|halves| halves * HOUR_US / 2)))
}

fn meets(limit: Limit, at_us: i64) -> bool {
    if limit.is_upper { at_us <= limit.at_us } else { at_us >= limit.at_us }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_time_meets_the_limit_that_is_taken_back_from_what_it_became(
        (at_us, gap_us) in (any_time_us(), prop_oneof![Just(0), any_time_us().prop_map(i64::abs)]),
        (zone, is_upper, is_read_late) in (any_zone(), any::<bool>(), any::<bool>()),
        unit in prop::sample::select(&[1, HOUR_US, DAY_US, 7 * DAY_US]).prop_map(Every),
    ) {
        let on = |result_us| Limit { is_upper, at_us: if is_upper { result_us + gap_us } else { result_us - gap_us } };
        let local_us = at_us + zone.offset_us(at_us);
        prop_assert!(meets(on(local_us).on_instant(&zone), at_us));
        prop_assert!(meets(on(unit.truncate(at_us)).before_truncating_local(&unit), at_us));

        // A local time that is skipped or repeated may be read with either offset.
        let read = |local_us: i64| {
            let [early_us, late_us] = zone.0.map(|offset_us| local_us - offset_us);
            let is_late = if (early_us < 0) == (late_us >= 0) { is_read_late } else { late_us >= 0 };
            if is_late { late_us } else { early_us }
        };
        prop_assert!(meets(on(read(at_us)).on_local_time(&zone), at_us));
        let start_us = unit.truncate(local_us);
        let truncated_us = if unit.0 < DAY_US { start_us - zone.offset_us(at_us) } else { read(start_us) };
        prop_assert!(meets(on(truncated_us).before_truncating_instant(&unit, &zone), at_us));
    }
}

#[test]
fn away_from_a_change_a_day_is_taken_back_exactly() {
    let (zone, day) = (Change([HOUR_US, 2 * HOUR_US]), Every(DAY_US));
    let midnight_us = 3 * DAY_US - 2 * HOUR_US;
    let ends = [false, true].map(|is_upper| {
        Limit { is_upper, at_us: midnight_us }.before_truncating_instant(&day, &zone).at_us
    });
    assert_eq!(ends, [midnight_us, midnight_us + DAY_US - 1]);
}

#[test]
fn a_limit_near_an_end_of_time_only_ever_widens() {
    let (past, future) = (i128::from(i64::MIN), i128::from(i64::MAX));
    assert_eq!(Limit::new(Edge::exclusive(true), future), None);
    assert_eq!(Limit::new(Edge::exclusive(false), past), None);
    assert!(Limit::new(Edge::exclusive(true), past).is_some_and(|it| it.at_us > i64::MIN / 2));
    assert!(
        Limit::new(Edge::exclusive(false), future).is_some_and(|it| it.at_us < i64::MAX / 4 * 3)
    );
}
