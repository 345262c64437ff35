//! The audit's rules, at their thresholds.

use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::YEAR_MS;
use sequencer_rules::audit::Severity::{self, Error, Warning};
use sequencer_rules::audit::sequences::{self, Column, Progress};
use sequencer_rules::audit::{self, Finding};

const RISING: Progress = Progress {
    start: 1,
    increment: 1,
    min: 1,
    max: 1001,
    cycle: false,
    last_value: 1,
    fills_key: false,
    has_positive: false,
};
const FALLING: Progress = Progress { start: -1, increment: -1, min: -1001, max: -1, ..RISING };
const KEY: Progress = Progress { fills_key: true, ..RISING };
const WIDE: Progress = Progress { max: i64::MAX, ..RISING };
const SMALLINT: Option<Column> = Some(Column { name: "t.id", bits: 16 });

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

fn severity(finding: Option<Finding>) -> Option<Severity> {
    finding.map(|finding| finding.severity)
}

#[test]
fn a_sequence_is_reported_from_three_quarters_of_its_range_and_is_an_error_from_nine_tenths() {
    for (case, definition, last_value, column, want) in [
        ("just under three quarters", RISING, 750, None, None),
        ("three quarters", RISING, 751, None, Some(Warning)),
        ("just under nine tenths", RISING, 900, None, Some(Warning)),
        ("nine tenths", RISING, 901, None, Some(Error)),
        ("falling, early", FALLING, -750, None, None),
        ("falling, late", FALLING, -751, None, Some(Warning)),
        (
            "counted from 0, not from its minimum",
            Progress { min: i64::MIN, ..WIDE },
            1 << 62,
            None,
            None,
        ),
        (
            "counted from a negative start",
            Progress { min: -3003, start: -3003, ..RISING },
            0,
            None,
            Some(Warning),
        ),
        ("wider than its column", WIDE, 30_000, SMALLINT, Some(Error)),
        (
            "falling out of its column",
            Progress { min: i64::MIN, ..FALLING },
            -30_000,
            SMALLINT,
            Some(Error),
        ),
        (
            "starting beyond its column",
            Progress { min: 40_000, start: 40_000, ..WIDE },
            40_000,
            SMALLINT,
            Some(Error),
        ),
        ("cycling into its key's rows", Progress { cycle: true, ..KEY }, 1000, None, Some(Error)),
        (
            "counting up to the rows at its start",
            Progress { min: -1000, ..KEY },
            -50,
            None,
            Some(Error),
        ),
        ("far below those rows", Progress { min: -1000, ..KEY }, -900, None, None),
        (
            "started anew below known rows",
            Progress { min: -1000, start: -1000, has_positive: true, ..KEY },
            -50,
            None,
            Some(Error),
        ),
        ("using its whole range", Progress { min: -1000, start: -1000, ..KEY }, -50, None, None),
        ("meant to cycle", Progress { cycle: true, ..RISING }, 1000, None, None),
        (
            "cycling too late for its column",
            Progress { cycle: true, ..WIDE },
            30_000,
            SMALLINT,
            Some(Error),
        ),
    ] {
        let progress = Progress { last_value, ..definition };
        assert_eq!(severity(sequences::check("s", progress, column)), want, "{case}");
    }
}

#[test]
fn the_hint_names_what_has_to_be_widened() {
    for (max, column, want) in [
        (i64::MAX, SMALLINT, "Widen t.id to bigint,"),
        (32_767, SMALLINT, "Widen t.id and the sequence to bigint,"),
        (31_000, SMALLINT, "Extend it with ALTER SEQUENCE"),
        (31_000, None, "Extend it with ALTER SEQUENCE"),
    ] {
        let progress = Progress { max, last_value: 30_000, ..RISING };
        let hint = sequences::check("s", progress, column).unwrap().hint;
        assert!(hint.starts_with(want), "{hint}");
    }

    let falling =
        Progress { start: -1, increment: -1, min: -32_768, max: -1, last_value: -30_000, ..RISING };
    let hint = sequences::check("s", falling, SMALLINT).unwrap().hint;
    assert!(hint.starts_with("Widen t.id and the sequence"), "{hint}");
}

#[test]
fn unread_sequences_are_counted_and_the_first_five_are_named() {
    let finding = |names: &str| sequences::report_unread(names.split_whitespace().collect());
    assert_eq!(finding(""), None);
    assert!(finding("e d c b a").unwrap().finding.ends_with(": a, b, c, d, e."));
    assert_eq!(
        finding("f e d c b a").unwrap().finding,
        "This role may not read 6 of them, so these were not checked: a, b, c, d, e and others."
    );
}

#[test]
fn a_layout_is_reported_before_its_epoch_and_from_ten_years_before_it_expires() {
    let layout = layout("default");
    let (epoch_ms, expiry_ms) = (layout.epoch_ms(), layout.expiry_ms());
    for (now_ms, want) in [
        (epoch_ms - 1, Some(Error)),
        (epoch_ms, None),
        (expiry_ms - 10 * YEAR_MS, None),
        (expiry_ms - 10 * YEAR_MS + 1, Some(Warning)),
        (expiry_ms - 1, Some(Warning)),
        (expiry_ms, Some(Error)),
    ] {
        assert_eq!(severity(audit::check_lifetime("t.id", &layout, now_ms)), want, "{now_ms}");
    }
}

#[test]
fn a_layout_must_fit_its_column_and_hold_the_node_id() {
    for (case, preset, type_bits, want) in [
        ("float8 holds 53 bits", "javascript", 53, None),
        ("one bit short", "javascript", 52, Some(Error)),
        ("a 64th bit is never set", "discord", 63, None),
    ] {
        let finding = audit::check_width("t.id", &layout(preset), "type", type_bits);
        assert_eq!(severity(finding), want, "{case}");
    }
    let of_node = |node_id| severity(audit::check_node_id("t.id", &layout("default"), node_id));
    assert_eq!([of_node(31), of_node(32)], [None, Some(Error)]);
}

#[test]
fn a_decoder_must_have_the_layout_of_the_default() {
    let check = |text| audit::check_decoder("i", "snowflake_node", &layout(text), &layout("tsid"));
    assert_eq!(check("time:42 node:10 sequence:12 epoch:2020-01-01"), None);
    assert!(check("pgedge").unwrap().hint.ends_with(" to snowflake_node()."));
}

#[test]
fn citus_nodes_are_reported_if_they_share_a_node_id_have_none_or_do_not_answer() {
    let answers =
        [("a", true, "0"), ("b", true, "1"), ("c", true, "0"), ("d", false, "1"), ("e", true, "")];
    let answers = answers.map(|(node, success, result)| audit::Answer {
        node: node.into(),
        success,
        result: result.into(),
    });
    let findings: Vec<_> =
        audit::check_citus(&answers).into_iter().map(|it| (it.severity, it.finding)).collect();
    let shared = "These Citus nodes share node ID 0, so their IDs can repeat: a, c.";
    let unchecked = "The node ID of this Citus node was not checked: 1";
    let none = "Snowflake generation fails on this Citus node: its node ID is invalid or lost.";
    assert_eq!(
        findings,
        [(Warning, unchecked.into()), (Error, none.into()), (Error, shared.into())]
    );
}
