//! What is refused.

use sequencer_rules::adopt::survey::{CitusColumn, CitusKind, Column, Key};
use sequencer_rules::adopt::{Plan, Survey};

use crate::{narrow, options, serial, view};

fn reasons(survey: &Survey, is_online: bool) -> Vec<String> {
    Plan::new(survey, &options(is_online)).err().unwrap_or_default().reasons
}

#[test]
fn only_a_generated_integer_column_below_the_cutover_is_taken() {
    let key = serial().keys.remove(0);
    for (key, want) in [
        (Key { is_inherited: true, ..key.clone() }, Some("is inherited")),
        (Key { is_adopted: true, ..key.clone() }, Some("already")),
        (Key { is_integer: false, ..key.clone() }, Some("not a serial")),
        (Key { is_generated: false, ..key.clone() }, Some("not a serial")),
        (Key { highest: Some(77), ..key.clone() }, Some("is 77, but new IDs would start at 77")),
        (Key { highest: Some(76), ..key }, None),
    ] {
        let found = reasons(&Survey { keys: vec![key], ..serial() }, false).concat();
        assert!(want.map_or(found.is_empty(), |words| found.contains(words)), "{want:?}: {found}");
    }
}

#[test]
fn all_blockers_are_named_at_once_but_not_those_of_a_column_that_is_wide_already() {
    let mut survey = serial();
    survey.columns[0].blockers.blockers = vec!["it is a key".into()];
    survey.columns[0].blockers.online_blockers = vec!["it is far away".into()];
    survey.columns.push(Column {
        is_narrow: false,
        name: "wide".into(),
        ..survey.columns[0].clone()
    });
    survey.dependents = vec![view("a", &["b"]), view("b", &["a"])];
    survey.sequences[0].blockers = vec!["it belongs to role r".into()];
    let mut want = vec![
        "Column s.t.id cannot be widened: it is a key.",
        "The a cannot be rebuilt: it depends on itself, by way of others.",
        "Sequence s.t_id_seq cannot be dropped: it belongs to role r.",
    ];
    assert_eq!(reasons(&survey, false), want);
    want.insert(1, "Column s.t.id cannot be widened online: it is far away.");
    assert_eq!(reasons(&survey, true), want);
}

#[test]
fn what_citus_would_not_alter_is_refused() {
    use CitusKind::*;
    for (case, table, is_narrow, kind, is_refused) in [
        ("a default for a distribution column", "s.t", false, Distribution, [true; 2]),
        ("dropping an identity", "s.t", false, Identity, [true; 2]),
        ("a default for a bigserial", "s.t", false, Serial, [false; 2]),
        ("widening a serial", "s.t", true, Serial, [true; 2]),
        ("widening a child's distribution column", "s.child", true, Distribution, [true; 2]),
        ("widening a child's other column", "s.child", true, Plain, [false, true]),
        ("a child that is wide already", "s.child", false, Distribution, [false; 2]),
        ("an unrelated table", "s.other", true, Distribution, [false; 2]),
    ] {
        let survey = Survey {
            columns: ["s.t", "s.child"].map(|it| Column { is_narrow, ..narrow(it, "id") }).into(),
            citus_columns: vec![CitusColumn { table: table.into(), column: "id".into(), kind }],
            ..serial()
        };
        let refusals =
            [false, true].map(|is_online| reasons(&survey, is_online).concat().contains("Citus"));
        assert_eq!(refusals, is_refused, "{case}");
    }
}
