//! The plan that goes through shadows.

use sequencer_rules::adopt::scaffold::{REMINDER, shadow};
use sequencer_rules::adopt::survey::{Scaffolding, ScaffoldingKind, Unfinished};
use sequencer_rules::adopt::{Lock, Plan, Survey};

use crate::{SET_DEFAULT, narrow, options, referenced, statements};

/// The first words of each statement.
fn outline(survey: &Survey) -> Vec<String> {
    let start = |it: String| it.split([' ', '(']).take(2).collect::<Vec<_>>().join(" ");
    statements(survey, true)
        .into_iter()
        .map(|it| start(it.replace("$step$", "").replace('\n', "")))
        .collect()
}

/// The names in `text` that start so.
fn names<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    text.split([' ', '.', '(', ',', ';']).filter(move |word| word.starts_with(start))
}

#[test]
fn only_the_first_steps_and_the_swap_block_writes() {
    let steps = Plan::new(&referenced(), &options(true)).unwrap().script();
    let locks: Vec<_> = steps.iter().filter_map(|step| step.lock).collect();
    let [row, share, access] =
        [Lock::RowExclusive, Lock::ShareUpdateExclusive, Lock::AccessExclusive];
    assert_eq!(locks, [access, access, row, share, row, share, share, share, share, access, share]);
}

#[test]
fn the_swap_starts_with_its_check_and_changes_the_default_last() {
    let all = statements(&referenced(), true);
    let lines: Vec<_> = all[all.len() - 2].lines().map(str::trim).collect();
    assert!(lines[2].starts_with("PERFORM x.snowflake_adopt_begin(keys => ARRAY['s.t.id']"));
    let end = [&format!("{SET_DEFAULT};"), "DROP SEQUENCE s.t_id_seq;"];
    assert_eq!(lines[lines.len() - 5..][..2], end);
    assert!(lines.iter().any(|line| line.ends_with("REFERENCES s.t(id) NOT VALID;")));
}

#[test]
fn what_stands_is_not_planned_again_and_an_invalid_index_is_built_again() {
    use ScaffoldingKind::*;
    let mut survey = referenced();
    let fresh = statements(&survey, true);
    let piece = |table: &str, kind, name: &str, is_valid| {
        let columns = if kind == Index { vec![shadow(&narrow("s.t", "id"))] } else { Vec::new() };
        Scaffolding { table: table.into(), kind, name: name.into(), is_valid, columns }
    };
    for (table, column, step) in [("s.child", "t_id", &fresh[0]), ("s.t", "id", &fresh[1])] {
        survey.scaffolding.push(piece(table, Column, &shadow(&narrow(table, column)), true));
        survey
            .scaffolding
            .extend(names(step, "sequencer_sync").map(|it| piece(table, Trigger, it, true)));
        let checks = names(step, "sequencer_equal").chain(names(step, "sequencer_filled"));
        survey.scaffolding.extend(checks.map(|it| piece(table, Constraint, it, table == "s.t")));
    }
    let index = names(&fresh[6], "sequencer_t_pkey").next().unwrap();
    survey.scaffolding.push(piece("s.t", Index, index, false));
    let before_swap = [
        "CALL x.snowflake_adopt_fill",
        "SELECT x.snowflake_adopt_validate",
        "DROP INDEX",
        "CREATE UNIQUE",
    ];
    assert_eq!(outline(&survey)[..4], before_swap);
    assert_eq!(Plan::new(&survey, &options(true)).unwrap().pending().len(), 4);

    survey.scaffolding.iter_mut().for_each(|piece| piece.is_valid = true);
    assert_eq!(Plan::new(&survey, &options(true)).unwrap().pending(), [""; 0]);
    assert_eq!(statements(&survey, true), fresh[7..]);
}

#[test]
fn a_shadows_name_is_short_and_plain_and_tells_columns_apart() {
    let long = "x".repeat(62);
    let columns = ["id", "ID", "i d", "é", "", "a\"b", &format!("{long}1"), &format!("{long}2")];
    let mut shadows: Vec<_> = columns.iter().map(|column| shadow(&narrow("s.t", column))).collect();
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_';
    assert!(shadows.iter().all(|name| name.len() <= 63 && name.chars().all(is_plain)));
    // A plan that is under way must find its shadows in a later release.
    assert_eq!(shadows[0], "sequencer_id_341c4a58");
    shadows.sort();
    shadows.dedup();
    assert_eq!(shadows.len(), columns.len());
}

#[test]
fn a_reminder_is_data_whoever_wrote_it() {
    let unfinished = |json: &str| Survey {
        unfinished: vec![Unfinished {
            relation: "s.leaf".into(),
            constraint: Some("fk".into()),
            comment: format!("{REMINDER}{json}"),
            definition: "FOREIGN KEY".into(),
            is_valid: true,
            ancestors: vec!["s.root".into()],
            ..Unfinished::default()
        }],
        ..Survey::default()
    };
    let hostile = r#"{"comment":"'; DROP","parent":{"name":"a\"$step$","comment":null,"depth":1}}"#;
    let [step] = &statements(&unfinished(hostile), false)[..] else { panic!() };
    assert!(step.starts_with("DO $step_$"));
    assert!(step.contains(r#"ALTER TABLE s.root ADD CONSTRAINT "a""$step$" FOREIGN KEY;"#));
    assert!(step.contains("EXECUTE $sql$COMMENT ON CONSTRAINT fk ON s.leaf IS '''; DROP'$sql$;"));
    for broken in ["", "[", r#"{"comment":"\u0000","parent":null}"#, &hostile.replace(':', ": ")] {
        assert_eq!(statements(&unfinished(broken), false), [""; 0], "{broken}");
    }
}
