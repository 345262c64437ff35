//! The swap, one transaction that puts the shadows in the columns' places and reads no row, and the
//! list of tasks that it leaves for later.

use std::collections::HashSet;

use super::finish::{self, Parent, Reminder, Task};
use super::prepare;
use crate::adopt::step::{self, Lock, Step};
use crate::adopt::subject::Subject;
use crate::adopt::survey::{Column, Constraint, Index};
use crate::adopt::{defaults, rebuild, scaffold, sql};

/// Returns the swap and the steps after it.
pub fn steps(subject: &Subject, begin: String) -> Vec<Step> {
    // The switch may run in a migration's transaction, which goes on afterwards.
    let all = [
        changes(subject),
        defaults::last_steps(subject),
        vec![rebuild::restore_search_path(subject)],
    ]
    .concat();
    let swap = sql::block([begin].into_iter().chain(step::statements(all)));
    let note = "The swap: all or nothing, in a moment. It fails unless the steps before it have \
                succeeded and the schema is as it was planned. There is no way back from it.";
    let mut steps = vec![Step::exclusive(swap, note)];
    steps.extend(finish::steps(&subject.options.qualifier, &tasks(subject)));
    steps.extend(rebuild::without_statistics(subject).into_iter().map(|relation| {
        let note = "Replaces the statistics that went with what was rebuilt.";
        Step::new(format!("ANALYZE {relation}"), Lock::ShareUpdateExclusive, note)
    }));
    steps
}

pub fn changes(subject: &Subject) -> Vec<Step> {
    let plain = |statements: Vec<String>| statements.into_iter().map(|it| Step::exclusive(it, ""));
    let mut steps = vec![rebuild::pin_search_path()];
    steps.extend(plain(vec![sql::QUIET.to_owned()]));
    steps.extend(rebuild::drop(subject, |_| true));
    steps.extend(defaults::drop_identities(subject));
    steps.extend(plain(columns(subject)));
    steps.extend(rebuild::indexes(subject, |_| true, |index| rename_index(subject, index)));
    steps.extend(rebuild::constraints(subject, |_| true, add_not_valid));
    steps.extend(rebuild::definitions(subject));
    steps.extend(plain(tasks(subject).iter().map(Task::write_reminder).collect()));
    steps.extend(rebuild::recompile(subject));
    steps.extend(defaults::switch(subject));
    steps
}

fn columns(subject: &Subject) -> Vec<String> {
    let identities = subject.narrow().filter(|column| !subject.gets_default(column));
    let (before, after): (Vec<_>, Vec<_>) = identities.filter_map(defaults::carry_identity).unzip();
    let mut statements = before.concat();
    for column in subject.narrow() {
        if !column.is_partition {
            let (schema, function) = (&column.schema, scaffold::sync(column));
            statements.push(format!("DROP FUNCTION {schema}.{function}() CASCADE"));
        }
        // Dropping a column drops the sequences that it owns, which another default may still use.
        let sequences = column.owned_sequences.iter();
        statements.extend(sequences.map(|it| format!("ALTER SEQUENCE {it} OWNED BY NONE")));
    }
    for Column { table, name, .. } in subject.narrow().filter(|column| column.is_local) {
        statements.push(format!("ALTER TABLE {table} DROP COLUMN {name}"));
    }
    for column in subject.narrow().filter(|column| column.ancestors.is_empty()) {
        let (table, name, shadow) = (&column.table, &column.name, scaffold::shadow(column));
        statements.push(format!("ALTER TABLE {table} RENAME COLUMN {shadow} TO {name}"));
    }

    let old = subject.old_sequences.iter().filter(|sequence| defaults::is_dropped(sequence));
    let dropped: HashSet<_> = old.map(|sequence| &sequence.name).collect();
    // A parent can be NOT NULL only once its children are.
    for column in subject.narrow().rev() {
        statements.extend(column.restore_statements.iter().cloned());
        let default = column.default.iter().filter(|_| !subject.gets_default(column));
        statements.extend(default.map(|it| column.alter(&format!("SET DEFAULT {it}"))));
        let kept = column.owned_sequences.iter().filter(|it| !dropped.contains(it));
        statements
            .extend(kept.map(|it| format!("ALTER SEQUENCE {it} OWNED BY {}", column.full_name())));
    }
    statements.extend(subject.narrow().filter_map(|column| {
        let check = prepare::filled(subject, column)?;
        Some(format!("ALTER TABLE {} DROP CONSTRAINT {}", column.table, check.name))
    }));

    statements.extend(after.concat());

    let generated = || rebuild::generated_columns(subject);
    let own = generated().filter(|it| !it.0.is_inherited);
    statements.extend(own.map(|(_, table, _, it)| format!("ALTER TABLE {table} ADD COLUMN {it}")));
    statements.extend(generated().rev().flat_map(|it| it.0.restore_statements.iter().cloned()));
    statements
}

fn rename_index(subject: &Subject, index: &Index) -> Vec<String> {
    let Index { schema, name, table, columns, .. } = index;
    let mut statements =
        vec![format!("ALTER INDEX {schema}.{} RENAME TO {name}", scaffold::index(index))];
    for (column, own_name) in columns {
        let shadow = subject.column(table, column).filter(|it| it.is_narrow).map(scaffold::shadow);
        statements.extend(
            shadow
                .map(|it| format!("ALTER TABLE {schema}.{name} RENAME COLUMN {it} TO {own_name}")),
        );
    }
    statements
}

fn add_not_valid(constraint: &Constraint) -> Vec<String> {
    let unchecked = format!("{} NOT VALID", constraint.definition);
    match constraint.partition_substitutes() {
        [] if constraint.is_valid && constraint.can_be_unchecked => {
            rebuild::add_with_partitions(constraint, &unchecked)
        }
        // The constraint was not valid before, or its table has no rows.
        [] => rebuild::add_with_partitions(constraint, &constraint.definition),
        leaves => leaves
            .iter()
            .map(|it| rebuild::add_constraint(&it.table, &it.name, &unchecked))
            .collect(),
    }
}

/// Returns the tasks that the swap leaves for later, because they have to read rows.
fn tasks(subject: &Subject) -> Vec<Task> {
    let views = rebuild::populated_views(subject).into_iter().map(|(dependent, view)| Task {
        relation: view.to_owned(),
        reminder: Reminder { comment: dependent.comment.clone(), parent: None },
        ..Task::default()
    });
    let mut tasks: Vec<_> = views.collect();
    for (dependent, constraint) in
        subject.constraints().filter(|(it, own)| own.is_valid && !it.is_inherited)
    {
        let Constraint { table, name, definition, references, .. } = constraint;
        let task = |table: &String, name: &String, reminder| Task {
            relation: table.clone(),
            constraint: Some(name.clone()),
            reminder,

            ..Task::default()
        };
        let comment = dependent.comment.clone();
        if constraint.can_be_unchecked {
            tasks.push(task(table, name, Reminder { comment: comment.clone(), parent: None }));
        }
        tasks.extend(constraint.partition_substitutes().iter().map(|leaf| {
            let parent =
                Parent { name: sql::unquote(name), comment: comment.clone(), depth: leaf.depth };
            let reminder = Reminder { comment: leaf.comment.clone(), parent: Some(parent) };
            Task {
                parent_table: Some(table.clone()),
                definition: definition.clone(),
                references: references.clone(),
                ..task(&leaf.table, &leaf.name, reminder)
            }
        }));
    }
    tasks
}
