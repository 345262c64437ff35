//! Advice and stress runs, from their JSON to their rows.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sequencer_core::id::time::YEAR_MS;
use sequencer_rules::advisor::advice::{Advice, Requirements};
use sequencer_rules::advisor::stress::{Outcome, Plan, Scenario, Verdict};
use sequencer_rules::advisor::{InputError, Scheme};
use serde_json::{Value, json};

/// 2026-06-01.
const NOW_MS: i64 = 1_780_272_000_000;

fn advise(requirements: &Value) -> Vec<Advice> {
    Requirements::from_json(&requirements.to_string()).unwrap().advise(NOW_MS, "")
}

fn stress(plan: &Value, scenario: Scenario) -> Outcome {
    Plan::from_json(&plan.to_string()).unwrap().run(scenario, NOW_MS, &|| {})
}

#[test]
fn schemes_that_fit_rank_first_in_order_of_preference() {
    for (requirements, want) in [
        (json!({}), "sequence snowflake ulid uuidv7"),
        (json!({"order": "none"}), "sequence ticket snowflake ulid uuidv7 uuidv4"),
        (json!({"nodes": 40}), "snowflake ulid uuidv7"),
        (json!({"nodes": 4, "max_bits": 53}), "snowflake"),
        (json!({"order": "strict"}), "sequence snowflake ulid"),
        (json!({"order": "strict", "nodes": 2}), ""),
        (json!({"nodes": 3, "trusted_clocks": false, "order": "none", "max_bits": 64}), "ticket"),
        (json!({"services": 40, "order": "none"}), "ticket snowflake ulid uuidv7 uuidv4"),
        (json!({"services": 1, "order": "strict"}), ""),
        (json!({"services": 4096}), "ulid uuidv7"),
        (json!({"services": 1, "clock_skew_ms": 5001}), "ulid uuidv7"),
        (json!({"public": true, "order": "none"}), "uuidv4"),
        (json!({"public": true}), ""),
        (json!({"nodes": 1000, "ids_per_second": 1e9, "max_bits": 53}), ""),
    ] {
        let advice = advise(&requirements);
        let fitting: Vec<_> =
            advice.iter().take_while(|row| row.fits).map(|row| row.scheme.name()).collect();
        assert_eq!(fitting.join(" "), want, "{requirements}");
        for row in &advice[fitting.len()..] {
            assert!(!row.fits && row.reasons[0].starts_with("Fails "), "{row:?}");
        }
    }
}

#[test]
fn reasons_carry_computed_figures() {
    for (requirements, scheme, want) in [
        (
            json!({"nodes": 1024, "ids_per_second": 65_536_000, "max_bits": 53}),
            Scheme::Snowflake,
            "Fails max_bits by 5 bits",
        ),
        (json!({"nodes": 3, "clock_skew_ms": 250}), Scheme::Ulid, "up to 251 ms out of order"),
        (json!({"ids_per_second": 1_000_000, "years": 100}), Scheme::UuidV4, "are 9.4e-7"),
        (json!({"sharding": "modulo"}), Scheme::Snowflake, "evenly over up to 256"),
        (json!({"sharding": "range"}), Scheme::UuidV7, "Route by uuid_shard"),
        (json!({"public": true}), Scheme::Sequence, "show id_mask"),
        (json!({"public": true}), Scheme::Ulid, "show uuid_mask"),
        (
            json!({"services": 40}),
            Scheme::Snowflake,
            "'16-31' in one database, and snowflake_lease has 256",
        ),
        (
            json!({"services": 200}),
            Scheme::Snowflake,
            "'7-31' in one database, and snowflake_lease has 400",
        ),
    ] {
        let row = advise(&requirements).into_iter().find(|row| row.scheme == scheme).unwrap();
        assert!(
            row.reasons.iter().any(|reason| reason.contains(want)),
            "{want} is not in {row:#?}"
        );
    }
}

#[test]
fn bad_json_is_refused_by_key() {
    for (text, want) in [
        (r#"{"node": 3}"#, "node"),
        (r#"{"nodes": "3"}"#, "nodes"),
        (r#"{"nodes": 0}"#, "nodes"),
        (r#"{"nodes": 1.5}"#, "nodes"),
        (r#"{"years": null}"#, "years"),
        (r#"{"max_bits": 32}"#, "max_bits"),
        (r#"{"order": "random"}"#, "order"),
        (r#"{"public": 1}"#, "public"),
    ] {
        let error = Requirements::from_json(text).unwrap_err();
        assert!(matches!(&error, InputError::Key { key, .. } if key == want), "{text}: {error}");
    }
    assert_eq!(Requirements::from_json("[1]").unwrap_err(), InputError::NotAnObject);
    assert!(
        matches!(Plan::from_json(r#"{"layout": "x"}"#), Err(InputError::Key { key, .. }) if key == "layout")
    );
    assert!(matches!(
        Plan::from_json(r#"{"ids_per_second": 10000001}"#),
        Err(InputError::TooLarge { .. })
    ));
}

#[test]
fn the_default_plan_fails_only_where_two_nodes_have_one_node_id() {
    for scenario in Scenario::ALL {
        let outcome = stress(&json!({}), scenario);
        let want =
            if scenario == Scenario::DuplicateNodeId { Verdict::Fail } else { Verdict::Pass };
        assert_eq!(
            (outcome.verdict, outcome.ids, outcome.refused),
            (want, 200_000, 0),
            "{outcome:?}"
        );
        assert_eq!(outcome.duplicates > 0, want == Verdict::Fail, "{outcome:?}");
    }
}

#[test]
fn a_stress_run_shows_each_weakness() {
    use Scenario::*;
    use Verdict::*;
    type Shows = fn(&Outcome) -> bool;
    let cases: [(Value, Scenario, Verdict, Shows); _] = [
        (json!({}), Steady, Pass, |it| it.longest_wait_ms == 0.0 && it.worst_disorder_ms == 0.0),
        (json!({"clock_skew_ms": 250}), ClockSkew, Pass, |it| {
            (249.0..=251.0).contains(&it.worst_disorder_ms)
        }),
        (json!({}), ClockRollback, Pass, |it| (99.0..=101.0).contains(&it.longest_wait_ms)),
        (json!({"clock_policy": "logical"}), ClockRollback, Pass, |it| it.longest_wait_ms < 3.0),
        (json!({"clock_policy": "error"}), RollbackDuringExhaustion, Warn, |it| {
            it.refused > 0 && it.duplicates == 0
        }),
        (json!({"layout": "time:41 node:5 sequence:4"}), Steady, Warn, |it| {
            it.longest_wait_ms > 1000.0
        }),
        (json!({"layout": "mastodon"}), Steady, Fail, |it| it.refused > 0),
        (json!({"sharding": "modulo", "ids_per_second": 1000}), HotShards, Pass, |it| {
            it.hottest_shard_share < 0.08
        }),
        (
            json!({"sharding": "modulo", "ids_per_second": 100, "layout": "time:41 node:5 sequence:4"}),
            HotShards,
            Fail,
            |it| it.hottest_shard_share > 0.9,
        ),
        (json!({"sharding": "range", "scheme": "ulid"}), HotShards, Fail, |it| {
            it.hottest_shard_share == 1.0
        }),
        (json!({"sharding": "range", "scheme": "uuidv4"}), HotShards, Pass, |it| {
            it.hottest_shard_share < 0.07
        }),
        (json!({"scheme": "sequence", "nodes": 1}), CrashRestart, Fail, |it| it.duplicates > 0),
        (json!({"scheme": "ticket"}), CrashRestart, Pass, |it| it.worst_disorder_ms > 100.0),
        (json!({"scheme": "uuidv7"}), DuplicateNodeId, Pass, |it| it.ids == 200_000),
        (json!({"on_copy": "error", "nodes": 2}), ClonedServer, Warn, |it| {
            (it.ids, it.duplicates, it.refused) == (100_000, 0, 100_000)
        }),
        (json!({"on_copy": "error"}), DuplicateNodeId, Fail, |it| it.refused == 0),
        (json!({"layout": "time:41 node:5 sequence:6", "nodes": 2}), ClonedServer, Warn, |it| {
            it.duplicates == 0
        }),
        (
            json!({"layout": "time:41 node:5 sequence:6", "nodes": 2, "on_copy": "ignore"}),
            ClonedServer,
            Fail,
            |it| it.duplicates > 0,
        ),
        (json!({"on_copy": "error", "scheme": "ticket"}), ClonedServer, Fail, |it| {
            it.duplicates > 0
        }),
        (json!({"services": 40}), CrashRestart, Pass, |it| it.ids == 200_000),
        (json!({"services": 40}), ClockSkew, Pass, |it| it.worst_disorder_ms >= 99.0),
        (json!({"services": 40, "clock_skew_ms": 100_000}), ClockSkew, Warn, |it| it.refused > 0),
        (json!({"services": 7, "layout": "javascript"}), Steady, Fail, |it| {
            it.note.contains("give 6 leases")
        }),
        (json!({"services": 1, "nodes": 32}), Steady, Fail, |it| it.note.contains("give 0 leases")),
        (json!({"services": 2000, "scheme": "ticket"}), CrashRestart, Pass, |it| it.ids == 200_000),
        (json!({"scheme": "ulid"}), ClonedServer, Pass, |it| it.ids == 200_000),
    ];
    for (plan, scenario, verdict, shows) in cases {
        let outcome = stress(&plan, scenario);
        assert!(outcome.verdict == verdict && shows(&outcome), "{plan}: {outcome:?}");
    }
}

#[test]
fn duplicates_are_counted_exactly_when_they_take_several_passes() {
    let plan =
        json!({"scheme": "sequence", "nodes": 2, "backends": 1, "ids_per_second": 3_600_000});
    assert_eq!(stress(&plan, Scenario::Steady).duplicates, 3_600_000);
}

#[test]
fn a_seed_gives_one_result() {
    let run = |seed| {
        stress(
            &json!({"scheme": "ulid", "ids_per_second": 5000, "seed": seed}),
            Scenario::HotShards,
        )
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_layout_that_fits_meets_the_needs(
        (nodes, rate) in (any::<u64>(), 24..64_u32, any::<u64>(), 20..64_u32).prop_map(|(a, i, b, j)| (u64::max(a >> i, 1), u64::max(b >> j, 1))),
        years in 1..600_i64,
        max_bits in prop_oneof![Just(53), Just(64), Just(128)],
        order in "none|time|strict",
        services in prop_oneof![Just(0), 0..5000_u64],
    ) {
        let advice = advise(&json!({"nodes": nodes, "ids_per_second": rate, "years": years, "max_bits": max_bits, "order": order, "services": services}));
        let row = advice.iter().find(|row| row.scheme == Scheme::Snowflake).unwrap();
        if row.fits {
            let layout = row.layout.unwrap();
            prop_assert!(layout.bits() <= max_bits && layout.node().max() + 1 >= nodes);
            prop_assert!(layout.ids_per_second().cast_unsigned() / 2 >= rate.div_ceil(nodes));
            prop_assert!(layout.epoch_ms() < NOW_MS && layout.expiry_ms() >= NOW_MS + years * YEAR_MS);
            prop_assert!((layout.node().max() + 1 - nodes) << layout.slot().bits >= 4 * services);
            prop_assert_eq!(order == "strict", row.column_sql.as_ref().unwrap().contains("_ordered("));
        } else {
            prop_assert!(row.reasons[0].starts_with("Fails ") && !row.reasons[0].contains(" by 0"), "{:?}", row);
        }
    }
}
