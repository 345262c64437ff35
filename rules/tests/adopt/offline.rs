//! The plan that takes one transaction.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sequencer_rules::adopt::survey::Column;
use sequencer_rules::adopt::{Plan, Survey};

use crate::{SET_DEFAULT, narrow, options, referenced, serial, statements, view};

#[track_caller]
fn assert_plan(survey: &Survey, want: &[(&str, bool)]) {
    let steps = Plan::new(survey, &options(false)).unwrap().inside_transaction();
    let plan: Vec<_> =
        steps.iter().map(|it| (it.statement.as_deref().unwrap(), it.rewrites)).collect();
    assert_eq!(plan, want);
}

#[test]
fn each_table_is_rewritten_once_and_each_foreign_key_checked_once() {
    let mut survey = referenced();
    survey.columns.extend([
        narrow("s.t", "parent"),
        Column { ancestors: vec!["s.t".into()], is_partition: true, ..narrow("s.partition", "id") },
        Column { is_narrow: false, ..narrow("s.wide", "t_id") },
    ]);
    assert_plan(
        &survey,
        &[
            ("LOCK TABLE s.t, s.child IN ACCESS EXCLUSIVE MODE", false),
            ("ALTER TABLE s.child DROP CONSTRAINT fk", false),
            ("ALTER TABLE s.t ALTER COLUMN id TYPE bigint, ALTER COLUMN parent TYPE bigint", true),
            ("ALTER TABLE s.child ALTER COLUMN t_id TYPE bigint", true),
            ("ALTER TABLE s.child ADD CONSTRAINT fk FOREIGN KEY (t_id) REFERENCES s.t(id)", false),
            ("ANALYZE s.child, s.t", false),
            (SET_DEFAULT, false),
            ("DROP SEQUENCE s.t_id_seq", false),
        ],
    );
}

#[test]
fn a_bigint_identity_is_dropped_before_the_default_is_set_and_nothing_is_rewritten() {
    let mut survey = serial();
    survey.sequences[0].is_identity = true;
    survey.columns[0] = Column { is_identity: true, is_narrow: false, ..narrow("s.t", "id") };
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
fn the_digest_follows_the_statements_and_not_the_moment_or_the_session() {
    let digest = |survey: &Survey, options| Plan::new(survey, &options).unwrap().digest();
    let with_view = Survey { dependents: vec![view("s.v", &[])], ..serial() };
    let mut later = options(false);
    (later.cutover, later.search_path) = (78, "other".into());
    assert_eq!(digest(&with_view, later), digest(&with_view, options(false)));
    assert_ne!(digest(&serial(), options(false)), digest(&with_view, options(false)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_view_is_dropped_before_and_created_after_all_that_it_needs(
        edges in prop::collection::vec((0..8_usize, 0..8_usize), 0..20),
        order in Just(Vec::from_iter(0..8_usize)).prop_shuffle(),
    ) {
        let edges: Vec<_> = edges.into_iter().filter(|(view, need)| need < view).collect();
        let names: Vec<_> = (0..8).map(|number| format!("s.v{number}")).collect();
        let needs = |view| Vec::from_iter(edges.iter().filter(|it| it.0 == view).map(|it| &*names[it.1]));
        let dependents = order.iter().map(|&number| view(&names[number], &needs(number))).collect();
        let plan = statements(&Survey { dependents, ..serial() }, false);
        let place = |verb, view: usize| plan.iter().position(|it| *it == format!("{verb} VIEW {}", names[view])).unwrap();
        for (view, need) in edges {
            prop_assert!(place("DROP", view) < place("DROP", need));
            prop_assert!(place("CREATE", view) > place("CREATE", need));
        }
    }
}
