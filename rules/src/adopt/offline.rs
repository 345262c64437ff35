//! The offline plan, which runs in one transaction and rewrites each table once.

use std::collections::HashSet;

use super::step::Step;
use super::subject::{Phase, Subject, distinct};
use super::survey::{Column, Dependent, Kind};
use super::{defaults, rebuild};

const BLOCKS: &str = "Blocks reads and writes until the transaction ends.";

pub fn transaction(subject: &Subject, begin: String) -> Vec<Step> {
    let note = format!("Takes all the locks, if the schema is still as it was planned. {BLOCKS}");
    let start = vec![Step::unlocked("BEGIN", "All or nothing."), Step::exclusive(begin, note)];
    [
        start,
        changes(subject),
        defaults::last_steps(subject),
        vec![Step::unlocked("COMMIT", "Ends the downtime.")],
    ]
    .concat()
}

pub fn lock(subject: &Subject) -> Step {
    let mut tables = subject.altered_tables();
    // A child is locked with its parent.
    tables.retain(|table| {
        subject.tables[table]
            .iter()
            .any(|it| it.ancestors.is_empty() || subject.is_key(table, &it.name))
    });
    Step::exclusive(format!("LOCK TABLE {} IN ACCESS EXCLUSIVE MODE", tables.join(", ")), BLOCKS)
}

pub fn changes(subject: &Subject) -> Vec<Step> {
    let generated: HashSet<_> = rebuild::generated_columns(subject).map(|it| &it.0.id).collect();
    let losing_not_null = losing_not_null(subject);
    // ALTER TABLE could rebuild every index and constraint itself. But it would check a foreign key
    // once for each of its two tables, and give the indexes of partitions new names.
    let is_dropped = |dependent: &Dependent| {
        let is_kept = match &dependent.kind {
            Kind::Index(index) => {
                !index.is_partitioned
                    && index.parent.is_none()
                    && losing_not_null.iter().all(|column| column.table != index.table)
                    && rebuild::index_definition(subject, index, |it| it.name.clone())
                        == index.definition
            }
            Kind::Constraint(constraint) => constraint.references.is_none(),
            _ => false,
        };
        !is_kept || dependent.needs.iter().any(|id| generated.contains(id))
    };

    let mut steps = rebuild::drop(subject, is_dropped);
    steps.extend(defaults::drop_identities(subject));
    steps.extend(losing_not_null.iter().filter(|column| column.is_not_null).map(|it| {
        let statement = format!("ALTER TABLE {} ALTER COLUMN {} DROP NOT NULL", it.table, it.name);
        Step::exclusive(statement, "It is restored below.")
    }));
    steps.extend(subject.altered_tables().into_iter().filter_map(|table| widen(subject, table)));
    steps.extend(losing_not_null.iter().rev().flat_map(|column| {
        column
            .restore_statements
            .iter()
            .map(|it| Step::exclusive(it, format!("Restores column {}.", column.full_name())))
    }));
    steps.extend(
        rebuild::generated_columns(subject).rev().flat_map(|it| rebuild::restore_statements(it.0)),
    );
    steps.extend(rebuild::indexes(subject, is_dropped, |it| {
        vec![rebuild::build_index(subject, it)]
    }));
    steps.extend(force_row_security(subject, "NO FORCE"));
    steps.extend(rebuild::constraints(subject, is_dropped, |it| {
        rebuild::add_with_partitions(it, &it.definition)
    }));
    steps.extend(force_row_security(subject, "FORCE"));
    let definitions = rebuild::definitions(subject);
    if !definitions.is_empty() {
        steps.push(rebuild::pin_search_path());
        steps.extend(definitions);
        steps.push(rebuild::restore_search_path(subject));
    }
    steps.extend(rebuild::populated_views(subject).into_iter().map(|(dependent, view)| {
        rebuild::restored(dependent, format!("REFRESH MATERIALIZED VIEW {view}"))
    }));
    steps.extend(rebuild::recompile(subject));
    steps.extend(analyze(subject));
    steps.extend(defaults::switch(subject));
    steps
}

/// Returns the narrow columns of each inheritance tree in which a child has its own name for the
/// `NOT NULL` constraint. ALTER TABLE would lose that name, or fail on it.
fn losing_not_null<'a>(subject: &Subject<'a>) -> Vec<&'a Column> {
    let family = |column: &'a Column| (column.origin(), &column.name);
    let families: HashSet<_> =
        subject.narrow().filter(|it| it.has_own_not_null).map(family).collect();
    subject.narrow().filter(|column| families.contains(&family(column))).collect()
}

/// Returns the step that widens the table's own columns. Inherited ones follow their parents.
fn widen(subject: &Subject, table: &str) -> Option<Step> {
    let own = subject.narrow_in(table).filter(|column| column.ancestors.is_empty());
    let wide = if subject.options.phase == Phase::Remove { "uuid" } else { "bigint" };
    let widened = own.map(|column| format!("ALTER COLUMN {} TYPE {wide}", column.name));
    let generated =
        rebuild::generated_columns(subject).filter(|it| it.1 == table && !it.0.is_inherited);
    let changes: Vec<_> =
        widened.chain(generated.map(|it| format!("ADD COLUMN {}", it.3))).collect();
    let statement = format!("ALTER TABLE {table} {}", changes.join(", "));
    let mut note = "Keeps every value, and rebuilds the table's indexes.".to_owned();
    if subject.narrow_in(table).any(|column| !column.ancestors.is_empty()) {
        note += " Its parent's step rewrites it too, since no statement can alter both kinds of column.";
    }
    (!changes.is_empty()).then(|| Step { rewrites: true, ..Step::exclusive(statement, note) })
}

/// A foreign key is checked by a query, and forced row security would hide rows from that query.
fn force_row_security(subject: &Subject, action: &str) -> Vec<Step> {
    let tables =
        distinct(subject.constraints().flat_map(|(_, it)| &it.forced_tables), |name| *name);
    let note = "Row security is not forced on the owner while the foreign keys are checked.";
    let step =
        |table| Step::exclusive(format!("ALTER TABLE {table} {action} ROW LEVEL SECURITY"), note);
    tables.into_iter().map(step).collect()
}

fn analyze(subject: &Subject) -> Option<Step> {
    let tables = subject.tables_to_analyze().into_iter();
    let all = distinct(tables.chain(rebuild::without_statistics(subject)), |name| *name);
    let note = "Replaces the statistics that the new types have lost.";
    (!all.is_empty()).then(|| Step::exclusive(format!("ANALYZE {}", all.join(", ")), note))
}
