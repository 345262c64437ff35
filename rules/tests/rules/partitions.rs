//! Plans for partitions, as examples and as properties.

use std::ops::Range;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sequencer_core::id::layout::PRESETS;
use sequencer_core::id::time::DAY_MS;
use sequencer_core::id::timed::Format;
use sequencer_core::id::ulid::Ulid;
use sequencer_core::id::uuid_v7::UuidV7;
use sequencer_rules::Kind;
use sequencer_rules::partition::{
    Bound, Interval, MAX_MISSED, Plan, Policy, Reason, covers_present,
};

const NOW: &str = "2031-03-31T12:34Z";

fn ms(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

fn months(months: i32) -> Interval {
    Interval { months, ..Interval::default() }
}

fn days(days: i32) -> Interval {
    Interval { days, ..Interval::default() }
}

fn minutes(minutes: i64) -> Interval {
    Interval { micros: minutes * 60_000_000, ..Interval::default() }
}

fn snowflake(layout: &str) -> Kind {
    Kind::Snowflake(layout.parse().unwrap())
}

fn dates(key: Kind, from: &str, to: &str) -> Range<Bound> {
    key.bound_at(ms(&format!("{from}T00:00Z")))..key.bound_at(ms(&format!("{to}T00:00Z")))
}

fn plan(key: Kind, existing: &[Range<Bound>], every: Interval, keep: Option<Interval>) -> Plan {
    Plan::new(key, existing, Policy::new(every, 1, keep).unwrap(), ms(NOW)).unwrap()
}

fn labels(plan: &Plan) -> Vec<&str> {
    plan.create.iter().map(|new| &*new.label).collect()
}

#[test]
fn periods_start_where_a_calendar_would_have_them() {
    for (case, every, want) in [
        ("months", months(1), ["2031_03", "2031_04"]),
        ("quarters", months(3), ["2031_01", "2031_04"]),
        ("years", months(12), ["2031_01", "2032_01"]),
        ("weeks, from Monday", days(7), ["2031_03_31", "2031_04_07"]),
        ("days, given as hours", minutes(24 * 60), ["2031_03_31", "2031_04_01"]),
        ("half days", minutes(12 * 60), ["2031_03_31_1200", "2031_04_01_0000"]),
    ] {
        assert_eq!(labels(&plan(Kind::Ulid, &[], every, None)), want, "{case}");
    }
}

#[test]
fn only_the_gap_that_reaches_the_present_is_made_up_for() {
    let key = snowflake("default");
    let (old, serials) =
        (dates(key, "2030-11-01", "2031-01-15"), Bound::Bigint(0)..Bound::Bigint(9));
    let march = dates(key, "2031-03-10", "2031-04-01");
    for (case, existing, keep, want) in [
        ("missed runs", vec![old.clone()], None, "2031_01_15 2031_02 2031_03 2031_04"),
        ("one that would expire", vec![old.clone()], Some(days(31)), "2031_02 2031_03 2031_04"),
        ("an older gap", vec![old.clone(), march], None, "2031_04"),
        ("only serial values", vec![serials], None, "2031_03 2031_04"),
    ] {
        assert_eq!(labels(&plan(key, &existing, months(1), keep)).join(" "), want, "{case}");
    }
    assert_eq!(plan(key, &[old], minutes(1), None).create.len() as i64, MAX_MISSED + 2);
}

#[test]
fn a_partition_expires_once_all_of_it_is_older_than_keep() {
    let key = snowflake("javascript");
    // A month before 31 March is 28 February.
    let existing = [
        dates(key, "2031-02-28", "2031-03-01"),
        dates(key, "2031-02-01", "2031-02-28"),
        dates(key, "2031-03-01", "2031-04-01"),
    ];
    let forever = Interval { months: i32::MAX, days: i32::MAX, micros: i64::MAX };
    for (keep, want) in [
        (months(1), &[1][..]),
        (minutes(30 * 24 * 60 + 12 * 60 + 34), &[1, 0]),
        (minutes(30 * 24 * 60 + 12 * 60 + 35), &[1]),
        (days(i32::MAX), &[]),
        (forever, &[]),
    ] {
        assert_eq!(plan(key, &existing, months(1), Some(keep)).remove, want, "{keep:?}");
    }
}

#[test]
fn partitions_that_may_hold_serial_or_negative_values_are_spared() {
    let key = snowflake("discord");
    let Range { start: Bound::Bigint(second_day), end } = dates(key, "2015-01-02", "2015-02-01")
    else {
        panic!("the bounds are not numbers");
    };
    for (start, is_spared) in [
        (Bound::MinValue, true),
        (Bound::Bigint(-1), true),
        (Bound::Bigint(second_day - 1), true),
        (Bound::Bigint(second_day), false),
    ] {
        let existing = [start..end, dates(key, "2031-03-01", "2031-04-01")];
        let plan = plan(key, &existing, months(1), Some(days(0)));
        assert_eq!(
            (plan.keep == [(0, Reason::SerialValues)], plan.remove == [0]),
            (is_spared, !is_spared),
            "{start}"
        );
    }
}

#[test]
fn partitions_start_and_end_with_the_layout() {
    // 2^21 seconds are 24 days.
    for (case, layout, want) in [
        ("narrow", "time:21 sequence:9 epoch:2031-03-07", Some(Bound::Bigint(1 << 30))),
        ("63 bits", "time:21 node:22 sequence:20 epoch:2031-03-07", Some(Bound::MaxValue)),
        ("64 bits", "time:22 node:22 sequence:20 epoch:2031-03-07", Some(Bound::MaxValue)),
        ("over", "time:21 sequence:9 epoch:2030-01-01", None),
        ("not begun", "time:21 sequence:9 epoch:2032-01-01", None),
    ] {
        let plan = plan(snowflake(&format!("{layout} tick:1s")), &[], months(1), None);
        let bounds = Vec::from_iter(plan.create.into_iter().map(|new| new.bounds));
        assert_eq!(bounds, Vec::from_iter(want.map(|end| Bound::Bigint(0)..end)), "{case}");
    }

    let over = snowflake("time:21 node:22 sequence:20 epoch:2030-01-01 tick:1s");
    let last = dates(over, "2030-01-10", "2030-02-01");
    assert_eq!(plan(over, &[last], months(1), Some(days(0))), Plan::default());
}

#[test]
fn no_partition_is_made_between_a_ulid_and_a_uuid_of_one_time() {
    let march = dates(Kind::Ulid, "2031-03-01", "2031-04-01");
    assert_eq!(labels(&plan(Kind::UuidV7, &[march], months(1), None)), ["2031_04"]);
}

/// The lowest or highest ID of a time, by the format's own arithmetic.
fn id_at(key: Kind, time_ms: i64, is_highest: bool) -> Bound {
    let random = if is_highest { u128::MAX } else { 0 };
    match key {
        Kind::Snowflake(layout) if is_highest => Bound::Bigint(layout.max_id(time_ms)),
        Kind::Snowflake(layout) => Bound::Bigint(layout.min_id(time_ms)),
        Kind::Ulid => Bound::Uuid(Ulid.at(time_ms, random).unwrap()),
        Kind::UuidV7 => Bound::Uuid(UuidV7.at(time_ms, random).unwrap()),
    }
}

fn any_key() -> impl Strategy<Value = Kind> {
    let preset = prop::sample::select(&PRESETS).prop_map(|(name, _)| snowflake(name));
    prop_oneof![2 => preset, 1 => Just(Kind::Ulid), 1 => Just(Kind::UuidV7)]
}

/// An interval, and the least time that it can stand for.
fn any_interval() -> impl Strategy<Value = (Interval, i64)> {
    prop_oneof![
        (1..14).prop_map(|count| (months(count), i64::from(count) * 28 * DAY_MS)),
        (1..15).prop_map(|count| (days(count), i64::from(count) * DAY_MS)),
        (1..3000_i64).prop_map(|count| (minutes(count), count * 60_000)),
    ]
}

/// Where partitions meet: the thousandths of a period from now, whether at the highest ID of that
/// time, and whether a partition starts there.
fn any_cuts() -> impl Strategy<Value = Vec<(i64, bool, bool)>> {
    prop::collection::vec((-6000..6000_i64, any::<bool>(), any::<bool>()), 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_plan_covers_the_coming_ids_removes_no_live_one_and_leaves_nothing_to_do(
        key in any_key(),
        (every, every_ms) in any_interval(),
        keep in prop::option::of(any_interval()),
        ahead in 0..5,
        now_ms in ms("2032-01-01T00:00Z")..ms("2038-01-01T00:00Z"),
        cuts in any_cuts(),
        is_open_ended: bool,
    ) {
        let at = |thousandths: i64| now_ms + every_ms * thousandths / 1000;
        let mut ends = Vec::from_iter(cuts.iter().map(|&(place, is_high, starts)| (id_at(key, at(place), is_high), starts)));
        ends.extend(is_open_ended.then_some((Bound::MaxValue, false)));
        ends.sort();
        ends.dedup_by_key(|(bound, _)| *bound);
        let existing = Vec::from_iter(ends.windows(2).rev().filter(|pair| pair[0].1).map(|pair| pair[0].0..pair[1].0));

        prop_assume!(keep.is_none_or(|(_, keep_ms)| keep_ms >= every_ms.min(3_600_000)));
        let policy = Policy::new(every, ahead, keep.map(|(keep, _)| keep)).unwrap();
        let plan = Plan::new(key, &existing, policy, now_ms).unwrap();
        prop_assert!(plan.remove.is_empty() || existing.iter().any(|it| it.contains(&id_at(key, now_ms, false))));

        let mut all = existing.clone();
        all.extend(plan.create.iter().map(|new| new.bounds.clone()));
        all.sort_by_key(|bounds| bounds.start);
        prop_assert!(all.iter().all(|bounds| !bounds.is_empty()));
        prop_assert!(all.windows(2).all(|pair| pair[0].end <= pair[1].start), "overlap in {all:?}");

        for &place in &plan.remove {
            let oldest_live = id_at(key, now_ms - keep.unwrap().1, false);
            prop_assert!(existing[place].end <= oldest_live);
            all.retain(|bounds| *bounds != existing[place]);
        }

        let horizon = 1000 * i64::from(ahead);
        let places = cuts.iter().map(|cut| cut.0).chain((0..=horizon).step_by(250));
        for place in places.filter(|place| (0..=horizon).contains(place)) {
            for id in [false, true].map(|is_high| id_at(key, at(place), is_high)) {
                prop_assert!(all.iter().any(|bounds| bounds.contains(&id)), "{id} has no partition");
            }
        }
        // What waited for the present's partition goes in the next call.
        let next = Plan::new(key, &all, policy, now_ms).unwrap();
        let waited = plan.keep.iter().filter(|it| it.1 == Reason::NoPresent).count();
        prop_assert!(next.create.is_empty());
        prop_assert_eq!(next.remove.len(), if covers_present(key, &all, now_ms) { waited } else { 0 });
    }

    #[test]
    fn no_arguments_or_bounds_cause_a_panic(
        key in any_key(),
        parts in any::<[(i32, i32, i64); 2]>(),
        shifts in any::<[u8; 7]>(),
        now_ms: i64,
        id: i64,
    ) {
        let shrink = |value: i64, which: usize| value.checked_shr(u32::from(shifts[which]) % 96).unwrap_or(0);
        let [every, keep] = [0, 1].map(|n| Interval {
            months: shrink(parts[n].0.into(), 3 * n) as i32,
            days: shrink(parts[n].1.into(), 3 * n + 1) as i32,
            micros: shrink(parts[n].2, 3 * n + 2).saturating_mul(60_000_000),
        });
        let end = match key {
            Kind::Snowflake(_) => Bound::Bigint(id),
            _ => Bound::Uuid(u128::from(id.cast_unsigned()) << 64),
        };
        if let Ok(policy) = Policy::new(every, 3, Some(keep))
            && let Ok(plan) = Plan::new(key, &[Bound::MinValue..end], policy, shrink(now_ms, 6))
        {
            prop_assert!(plan.remove.is_empty() && plan.create.iter().all(|new| new.bounds.start >= end));
        }
    }

    #[test]
    fn bounds_are_read_as_they_are_written(id: i64, uuid: u128) {
        for (key, bounds) in [
            (snowflake("default"), Bound::MinValue..Bound::Bigint(id)),
            (Kind::UuidV7, Bound::Uuid(uuid)..Bound::MaxValue),
        ] {
            let clause = format!("FOR VALUES FROM ({}) TO ({})", bounds.start, bounds.end);
            prop_assert_eq!(key.parse_bounds(&clause), Some(bounds));
        }
    }
}
