//! Adoption's plans, from surveys that are written out here.

use sequencer_core::id::layout::Layout;
use sequencer_core::migrate::{
    CitusColumn, CitusKind, Column, Obstacle, OldSequence, Step, Survey, Target,
};

const SET_DEFAULT: &str = "ALTER TABLE s.t ALTER COLUMN id SET DEFAULT x.snowflake_nextval(\
    'time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 tick:1ms'::x.snowflake_layout)";

fn narrow(table: &str, column: &str) -> Column {
    Column { table: table.into(), column: column.into(), is_narrow: true, ..Column::default() }
}

/// A `serial` key that nothing refers to.
fn serial() -> Survey {
    Survey {
        table: "s.t".into(),
        column: "id".into(),
        target: Target { is_integer: true, ..Target::default() },
        is_adopted: false,
        columns: vec![narrow("s.t", "id")],
        sequences: vec![OldSequence { name: "s.t_id_seq".into(), blockers: Vec::new() }],
        citus_columns: Vec::new(),
    }
}

fn steps(survey: &Survey) -> Vec<Step> {
    assert_eq!(survey.check(), Ok(()));
    survey.steps("x.", &Layout::default(), 77)
}

#[track_caller]
fn assert_plan(survey: &Survey, want: &[(&str, bool)]) {
    let steps = steps(survey);
    let plan: Vec<_> = steps.iter().map(|step| (&*step.statement, step.rewrites)).collect();
    assert_eq!(plan, want);
}

#[test]
fn each_table_with_narrow_columns_of_its_own_is_locked_and_rewritten_once() {
    let mut survey = serial();
    survey.columns.extend([
        narrow("s.t", "parent"),
        narrow("s.pairs", "a"),
        narrow("s.pairs", "b"),
        Column { is_inherited: true, ..narrow("s.partition", "id") },
        Column { is_narrow: false, ..narrow("s.wide", "t_id") },
    ]);
    assert_plan(
        &survey,
        &[
            ("LOCK TABLE s.t, s.pairs IN ACCESS EXCLUSIVE MODE", false),
            ("ALTER TABLE s.t ALTER COLUMN id TYPE bigint, ALTER COLUMN parent TYPE bigint", true),
            ("ALTER TABLE s.pairs ALTER COLUMN a TYPE bigint, ALTER COLUMN b TYPE bigint", true),
            (SET_DEFAULT, false),
            ("DROP SEQUENCE s.t_id_seq", false),
        ],
    );
}

#[test]
fn a_bigint_identity_is_dropped_before_the_default_is_set_and_nothing_is_rewritten() {
    let mut survey = Survey { sequences: Vec::new(), ..serial() };
    survey.target.is_identity = true;
    survey.columns[0].is_narrow = false;
    assert_plan(
        &survey,
        &[
            ("LOCK TABLE s.t IN ACCESS EXCLUSIVE MODE", false),
            ("ALTER TABLE s.t ALTER COLUMN id DROP IDENTITY", false),
            (SET_DEFAULT, false),
        ],
    );
}

#[test]
fn the_defaults_note_gives_the_cutover_and_what_cannot_be_checked() {
    let mut survey = serial();
    assert!(steps(&survey)[2].note.ends_with("take them all for ancient."));

    survey.target.is_partition_key = true;
    survey.columns[0].expressions.push("constraint c".into());
    let inherited = Column { is_inherited: true, ..survey.columns[0].clone() };
    survey.columns.push(Column { table: "s.partition".into(), ..inherited });
    let note = &steps(&survey)[2].note;
    assert!(note.starts_with("The cutover ID is 77:"), "{note}");
    let end = "ancient. The table needs a partition for the new IDs. \
               Make sure that constraint c accepts large bigint values.";
    assert!(note.ends_with(end), "{note}");
}

#[test]
fn only_a_generated_integer_column_of_the_tables_own_is_taken() {
    let integer = serial().target;
    let unfed = Survey { sequences: Vec::new(), ..serial() };
    let with = |target, survey: &Survey| Survey { target, ..survey.clone() };
    for (survey, want) in [
        (with(Target { is_inherited: true, ..integer }, &serial()), Err(Obstacle::Inherited)),
        (Survey { is_adopted: true, ..serial() }, Err(Obstacle::Adopted)),
        (with(Target::default(), &serial()), Err(Obstacle::NotSerial)),
        (with(integer, &unfed), Err(Obstacle::NotSerial)),
        (with(Target { has_other_generator: true, ..integer }, &unfed), Ok(())),
    ] {
        assert_eq!(survey.check(), want, "{survey:?}");
    }
}

#[test]
fn all_blockers_are_named_at_once_but_not_those_of_a_column_that_is_wide_already() {
    let mut survey = serial();
    survey.columns[0].blockers = vec!["it is used by view v".into()];
    survey.columns.push(Column { is_narrow: false, ..survey.columns[0].clone() });
    survey.sequences[0].blockers = vec!["it belongs to role r".into()];
    assert_eq!(
        survey.check().unwrap_err().to_string(),
        "Column s.t.id cannot be widened: it is used by view v.\n\
         Sequence s.t_id_seq cannot be dropped: it belongs to role r."
    );
}

#[test]
fn old_values_must_be_below_the_cutover() {
    let check = |highest| Survey::check_cutover(highest, 77);
    assert_eq!([check(None), check(Some(76))], [Ok(()), Ok(())]);
    assert_eq!(check(Some(77)), Err(Obstacle::Overlap { highest: 77, cutover: 77 }));
}

#[test]
fn what_citus_would_not_alter_is_refused() {
    use CitusKind::*;
    for (case, table, is_narrow, kind, is_refused) in [
        ("a default for a distribution column", "s.t", false, Distribution, true),
        ("dropping an identity", "s.t", false, Identity, true),
        ("a default for a bigserial", "s.t", false, Serial, false),
        ("widening a serial", "s.t", true, Serial, true),
        ("widening a child's distribution column", "s.child", true, Distribution, true),
        ("a child that is wide already", "s.child", false, Distribution, false),
        ("an unrelated table", "s.other", true, Distribution, false),
    ] {
        let survey = Survey {
            columns: ["s.t", "s.child"].map(|it| Column { is_narrow, ..narrow(it, "id") }).into(),
            citus_columns: vec![CitusColumn { table: table.into(), column: "id".into(), kind }],
            ..serial()
        };
        assert_eq!(matches!(survey.check(), Err(Obstacle::Distributed(_))), is_refused, "{case}");
    }
}
