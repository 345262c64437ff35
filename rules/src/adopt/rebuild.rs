//! Dropping the objects that depend on a narrow column, and recreating them as they were.

use super::definition::widen_index;
use super::step::Step;
use super::subject::{Subject, distinct};
use super::survey::{Column, Constraint, Dependent, Index, Kind};
use super::{routines, sql};

/// Drops the dependents that `is_dropped` picks, each before the objects that it depends on.
pub fn drop(subject: &Subject, is_dropped: impl Fn(&Dependent) -> bool) -> Vec<Step> {
    let drop_constraint = |table, name| format!("ALTER TABLE {table} DROP CONSTRAINT {name}");
    let definitions =
        subject.definitions().into_iter().rev().map(|(it, how)| (it, how.drop.clone()));
    let constraints =
        subject.constraints().map(|(it, own)| (it, drop_constraint(&own.table, &own.name)));
    let indexes = subject.indexes().filter(|(_, index)| !index.is_on_view).map(|(it, index)| {
        match index.constraint {
            Some(_) => (it, drop_constraint(&index.table, &index.name)),
            None => (it, format!("DROP INDEX {}.{}", index.schema, index.name)),
        }
    });
    let generated = generated_columns(subject)
        .map(|(it, table, name, _)| (it, format!("ALTER TABLE {table} DROP COLUMN {name}")));
    let drops = definitions.chain(constraints).chain(indexes).chain(generated);
    drops
        .filter(|(dependent, _)| !dependent.is_inherited && is_dropped(dependent))
        .map(|(_, statement)| Step::exclusive(statement, "It is rebuilt below."))
        .collect()
}

/// Returns each generated column with its table, name and definition.
pub fn generated_columns<'a>(
    subject: &Subject<'a>,
) -> impl DoubleEndedIterator<Item = (&'a Dependent, &'a str, &'a str, &'a str)> + use<'a> {
    subject.survey.dependents.iter().filter_map(|it| match &it.kind {
        Kind::GeneratedColumn { name, definition } => {
            Some((it, it.relation.as_deref()?, &**name, &**definition))
        }
        _ => None,
    })
}

pub fn restored(dependent: &Dependent, statement: String) -> Step {
    Step::exclusive(statement, format!("Restores {}.", dependent.description))
}

pub fn restore_statements(dependent: &Dependent) -> impl Iterator<Item = Step> {
    dependent.restore_statements.iter().map(|statement| restored(dependent, statement.clone()))
}

/// Returns the index's definition for wide columns. `name` gives each widened column's name.
pub fn index_definition(subject: &Subject, index: &Index, name: fn(&Column) -> String) -> String {
    widen_index(&index.definition, |it| {
        subject.column(&index.table, it).filter(|it| it.is_narrow).map(name)
    })
}

/// `name` is all the text between `INDEX` and `ON`, so it may include `CONCURRENTLY`.
pub fn create_index(index: &Index, name: &str, definition: &str) -> String {
    let unique = if index.is_unique { "UNIQUE " } else { "" };
    let only = if index.is_partitioned { "ONLY " } else { "" };
    format!("CREATE {unique}INDEX {name} ON {only}{} {definition}", index.table)
}

/// Recreates the tables' indexes that `is_dropped` picks. For an index that is not partitioned,
/// `obtain` returns the statements that build it, or that rename its replacement.
pub fn indexes(
    subject: &Subject,
    is_dropped: impl Fn(&Dependent) -> bool,
    obtain: impl Fn(&Index) -> Vec<String>,
) -> Vec<Step> {
    let on_tables = || subject.indexes().filter(|(_, index)| !index.is_on_view);
    let dropped = || on_tables().filter(|(dependent, _)| is_dropped(dependent));
    let mut steps = Vec::new();
    for (dependent, index) in dropped() {
        let (table, name) = (&index.table, &index.name);
        let add = |what: &str| format!("ALTER TABLE ONLY {table} ADD CONSTRAINT {name} {what}");
        let statements = match &index.constraint {
            None if index.is_partitioned => vec![build_index(subject, index)],
            None => obtain(index),
            Some(constraint) => match constraint.keyword.as_ref().filter(|_| !index.is_partitioned)
            {
                Some(keyword) => {
                    let using = format!("{keyword} USING INDEX {name}{}", constraint.timing);
                    [obtain(index), vec![add(&using)]].concat()
                }
                None => vec![add(&constraint.definition)],
            },
        };
        steps.extend(statements.into_iter().map(|statement| restored(dependent, statement)));
    }
    for (dependent, Index { schema, name, parent, .. }) in dropped().rev() {
        let attach = |parent| format!("ALTER INDEX {parent} ATTACH PARTITION {schema}.{name}");
        steps.extend(parent.iter().map(|parent| restored(dependent, attach(parent))));
    }
    steps.extend(on_tables().flat_map(|(dependent, _)| restore_statements(dependent)));
    steps
}

pub fn build_index(subject: &Subject, index: &Index) -> String {
    create_index(index, &index.name, &index_definition(subject, index, |it| it.name.clone()))
}

pub fn add_constraint(table: &str, name: &str, definition: &str) -> String {
    format!("ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
}

/// Adds a constraint to its table. Partitions that have their own name or comment for it get theirs
/// first, and the table's constraint then takes those over.
pub fn add_with_partitions(
    Constraint { table, name, leaves, .. }: &Constraint,
    definition: &str,
) -> Vec<String> {
    let mut statements = Vec::new();
    for leaf in leaves.iter().flatten().filter(|it| it.name != *name || it.comment.is_some()) {
        statements.push(add_constraint(&leaf.table, &leaf.name, definition));
        let object = format!("CONSTRAINT {} ON {}", leaf.name, leaf.table);
        statements.extend(leaf.comment.iter().map(|it| sql::comment_on(&object, Some(it))));
    }
    statements.push(add_constraint(table, name, definition));
    statements
}

/// Recreates the checks and foreign keys that `is_dropped` picks. `add` returns the statements.
pub fn constraints(
    subject: &Subject,
    is_dropped: impl Fn(&Dependent) -> bool,
    add: impl Fn(&Constraint) -> Vec<String>,
) -> Vec<Step> {
    // A child's own check comes first, and its parent's is then merged with it.
    let dropped = subject.constraints().rev().filter(|(it, _)| !it.is_inherited && is_dropped(it));
    let added = dropped.flat_map(|(dependent, constraint)| {
        add(constraint).into_iter().map(|statement| restored(dependent, statement))
    });
    // A foreign key that the swap adds only to the partitions gets its comment afterwards.
    let present = subject
        .constraints()
        .filter(|(_, it)| !subject.options.is_online || it.partition_substitutes().is_empty());
    added.chain(present.flat_map(|(dependent, _)| restore_statements(dependent))).collect()
}

/// Recreates the views, triggers and the like. Materialized views are left empty.
pub fn definitions(subject: &Subject) -> Vec<Step> {
    let mut steps = Vec::new();
    for (dependent, definition) in subject.definitions() {
        if !dependent.is_inherited {
            steps.push(restored(dependent, definition.create.clone()));
        }
        steps.extend(restore_statements(dependent));
    }
    for (dependent, index) in subject.indexes().filter(|(_, index)| index.is_on_view) {
        steps.push(restored(dependent, create_index(index, &index.name, &index.definition)));
        steps.extend(restore_statements(dependent));
    }
    steps
}

/// Returns the materialized views that must be refreshed, each after the views that it reads.
pub fn populated_views<'a>(subject: &Subject<'a>) -> Vec<(&'a Dependent, &'a str)> {
    let views = subject.definitions().into_iter().filter(|(_, view)| view.is_populated);
    views.filter_map(|(it, _)| Some((it, it.relation.as_deref()?))).collect()
}

/// Returns the relations whose statistics are dropped along with the objects that are rebuilt.
pub fn without_statistics<'a>(subject: &Subject<'a>) -> Vec<&'a str> {
    let definitions = subject.definitions().into_iter();
    let lost = definitions.filter(|(_, it)| it.is_populated || it.is_statistics);
    distinct(lost.filter_map(|(it, _)| it.relation.as_deref()), |name| *name)
}

pub fn pin_search_path() -> Step {
    let note = "Makes the definitions that follow mean what they meant.";
    Step::unlocked(sql::PIN_SEARCH_PATH, note)
}

pub fn restore_search_path(subject: &Subject) -> Step {
    let path = sql::literal(&subject.options.search_path);
    let call = format!("SELECT pg_catalog.set_config('search_path', {path}, true)");
    Step::unlocked(call, "Goes back to the search path that the plan was made under.")
}

/// Returns no-op `ALTER ROUTINE` steps. PL/pgSQL caches the types of a row's fields until the
/// function is altered.
pub fn recompile(subject: &Subject) -> Vec<Step> {
    let note = "Changes nothing, but makes open sessions compile it again for the new types.";
    let stale = routines::stale(subject).into_iter().filter(|routine| routine.is_owned);
    stale.map(|routine| Step::unlocked(&routine.noop_alter, note)).collect()
}
