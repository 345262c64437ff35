//! The steps before the swap, leaving out those that have already been run.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::adopt::step::{Lock, Step};
use crate::adopt::subject::{Subject, grouped};
use crate::adopt::survey::{Column, Index, ScaffoldingKind};
use crate::adopt::{rebuild, scaffold, sql};

/// The scaffolding that exists, by table, kind and name, and whether each piece is valid.
struct Existing<'a>(HashMap<(&'a str, ScaffoldingKind, &'a str), bool>);

impl Existing<'_> {
    fn get(&self, table: &str, kind: ScaffoldingKind, name: &str) -> Option<bool> {
        self.0.get(&(table, kind, name)).copied()
    }

    fn lacks(&self, column: &Column, kind: ScaffoldingKind, name: &str) -> bool {
        self.get(&column.table, kind, name) != Some(true)
    }
}

/// A check constraint on a column's shadow. A partition inherits its parent's checks.
pub struct ShadowCheck {
    pub name: String,
    condition: String,
}

fn equal(column: &Column) -> Option<ShadowCheck> {
    let condition = format!("{} IS NOT DISTINCT FROM {}", scaffold::shadow(column), column.name);
    (!column.is_partition).then(|| ShadowCheck { name: scaffold::equal(column), condition })
}

pub fn filled(subject: &Subject, column: &Column) -> Option<ShadowCheck> {
    let parent = column.ancestors.first().and_then(|table| subject.column(table, &column.name));
    let is_inherited = column.is_partition && parent.is_some_and(|parent| parent.is_not_null);
    let condition = format!("{} IS NOT NULL", scaffold::shadow(column));
    (column.is_not_null && !is_inherited)
        .then(|| ShadowCheck { name: scaffold::filled(column), condition })
}

fn shadow_checks(subject: &Subject, column: &Column) -> impl Iterator<Item = ShadowCheck> + use<> {
    equal(column).into_iter().chain(filled(subject, column))
}

pub fn steps(subject: &Subject) -> Vec<Step> {
    let pieces = subject.survey.scaffolding.iter();
    let existing =
        Existing(pieces.map(|it| ((&*it.table, it.kind, &*it.name), it.is_valid)).collect());
    let families = grouped(subject.narrow(), |column| column.origin().to_owned());

    let mut steps: Vec<_> =
        families.iter().filter_map(|it| shadow(subject, &existing, it)).collect();
    // Once its partitions' checks are valid, a partitioned table's are validated with no scan.
    let (partitioned, plain): (Vec<_>, Vec<_>) = subject
        .altered_tables()
        .into_iter()
        .partition(|table| subject.tables[table][0].is_partitioned);
    steps.extend(plain.iter().flat_map(|table| fill_and_validate(subject, &existing, table)));
    steps.extend(
        partitioned.iter().rev().filter_map(|table| validate_checks(subject, &existing, table)),
    );
    steps.extend(indexes(subject, &existing));
    steps
}

/// Returns the step that adds the missing shadows, triggers and checks for `family`: the narrow
/// columns that first appear in one table, and the same columns in its children.
fn shadow(subject: &Subject, existing: &Existing, family: &[&Column]) -> Option<Step> {
    let mut statements = Vec::new();
    // A child that declares the column itself must declare the shadow first.
    let mut declared: Vec<_> = family.iter().filter(|column| column.is_local).collect();
    declared.sort_by_key(|column| Reverse(column.ancestors.len()));
    for column in declared {
        let shadow = scaffold::shadow(column);
        if existing.lacks(column, ScaffoldingKind::Column, &shadow) {
            statements.push(format!("ALTER TABLE {} ADD COLUMN {shadow} bigint", column.table));
        }
    }
    for column in family {
        if !column.is_partition
            && existing.lacks(column, ScaffoldingKind::Trigger, &scaffold::sync(column))
        {
            statements.extend(sync(column));
        }
        // The children of a plain table get their own triggers, and so their own checks.
        let reach = if column.is_partitioned { "" } else { " NO INHERIT" };
        for ShadowCheck { name, condition } in shadow_checks(subject, column) {
            if existing.get(&column.table, ScaffoldingKind::Constraint, &name).is_none() {
                let check = format!("CHECK ({condition}){reach} NOT VALID");
                statements.push(rebuild::add_constraint(&column.table, &name, &check));
            }
        }
    }
    let note = "Adds shadow columns, and triggers that keep them equal. It takes a moment.";
    let is_needed = !statements.is_empty();
    let origin = family[0].origin();
    let start = [
        sql::PIN_SEARCH_PATH.into(),
        sql::QUIET.into(),
        refuse_if_wide(
            origin,
            family.iter().filter(|it| it.table == origin).map(|it| sql::unquote(&it.name)),
        ),
        super::lock(&subject.options.qualifier, [origin]),
    ];
    is_needed.then(|| Step::exclusive(sql::block(start.into_iter().chain(statements)), note))
}

/// Returns a guard that fails if a column is already wide: a saved plan may be run again later.
fn refuse_if_wide(table: &str, columns: impl Iterator<Item = String>) -> String {
    format!(
        "IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = {}::regclass AND attname = ANY ({}) AND attlen = 8) \
         THEN RAISE object_in_use USING MESSAGE = 'cannot go on with this plan', \
         DETAIL = 'Its columns are wide already.'; END IF",
        sql::literal(table),
        sql::array(columns, "name")
    )
}

fn sync(column: &Column) -> [String; 4] {
    let Column { table, name, schema, last_trigger, .. } = column;
    let (shadow, function) = (scaffold::shadow(column), scaffold::sync(column));
    // Triggers fire in name order, and this one must fire last to see the others' changes.
    let prefix = last_trigger.as_deref().filter(|last| *last >= "~").unwrap_or("");
    let trigger = sql::quote(&format!("{prefix}~sequencer{}", &function[function.len() - 9..]));
    let field = sql::quote(&sql::unquote(name));
    let body =
        sql::dollar_quote("sync", &format!("BEGIN NEW.{shadow} := NEW.{field}; RETURN NEW; END"));
    [
        // CREATE OR REPLACE would keep the owner of another role's function, who could then edit it.
        format!("DROP FUNCTION IF EXISTS {schema}.{function}() CASCADE"),
        format!("CREATE FUNCTION {schema}.{function}() RETURNS trigger LANGUAGE plpgsql AS {body}"),
        format!(
            "CREATE TRIGGER {trigger} BEFORE INSERT OR UPDATE ON {table} FOR EACH ROW \
             WHEN (NEW.{shadow} IS DISTINCT FROM NEW.{name}) EXECUTE FUNCTION {schema}.{function}()"
        ),
        // Otherwise the trigger would not fire for a subscription, or under session_replication_role.
        format!("ALTER TABLE {table} ENABLE ALWAYS TRIGGER {trigger}"),
    ]
}

/// Returns the names of the shadow's checks, including inherited ones, that are not valid yet.
fn unvalidated_checks(subject: &Subject, existing: &Existing, column: &Column) -> Vec<String> {
    let parents = column.ancestors.iter().filter(|_| column.is_partition);
    let parents = parents.filter_map(|table| subject.column(table, &column.name));
    let names = [column]
        .into_iter()
        .chain(parents)
        .flat_map(|it| shadow_checks(subject, it))
        .map(|it| it.name);
    names.filter(|name| existing.lacks(column, ScaffoldingKind::Constraint, name)).collect()
}

fn fill_and_validate(subject: &Subject, existing: &Existing, table: &str) -> Vec<Step> {
    let columns = || {
        subject.narrow_in(table).filter(|it| !unvalidated_checks(subject, existing, it).is_empty())
    };
    let statement = format!(
        "CALL {}snowflake_adopt_fill({}::pg_catalog.regclass, {}, {})",
        subject.options.qualifier,
        sql::literal(table),
        sql::array(columns().map(|column| sql::unquote(&column.name)), "name"),
        sql::array(columns().map(scaffold::shadow), "name")
    );
    let note = "Fills the shadows of old rows in short transactions, and fires no trigger. It \
                reports its progress, and sequencer.backfill_delay slows it.";
    let fill = Step { rewrites: true, ..Step::new(statement, Lock::RowExclusive, note) };
    validate_checks(subject, existing, table)
        .map(|validate_checks| vec![fill, validate_checks])
        .unwrap_or_default()
}

fn validate_checks(subject: &Subject, existing: &Existing, table: &str) -> Option<Step> {
    let names =
        subject.narrow_in(table).flat_map(|column| unvalidated_checks(subject, existing, column));
    let actions: Vec<_> =
        names.map(|name| super::validate(&subject.options.qualifier, table, &name)).collect();
    let statement = format!("SELECT {}", actions.join(", "));
    let note = "Proves that every shadow is equal to its column.";
    (!actions.is_empty()).then(|| Step::new(statement, Lock::ShareUpdateExclusive, note))
}

fn indexes(subject: &Subject, existing: &Existing) -> Vec<Step> {
    let all = subject.indexes().map(|(_, index)| index);
    let wanted: Vec<&Index> =
        all.filter(|index| !index.is_partitioned && !index.is_on_view).collect();
    let names: HashSet<_> = wanted.iter().map(|index| scaffold::index(index)).collect();
    let mut steps = Vec::new();

    for piece in &subject.survey.scaffolding {
        let mut shadows = subject.narrow_in(&piece.table);
        if let Some(column) =
            shadows.find(|column| piece.columns.contains(&scaffold::shadow(column)))
            && !(piece.is_valid && names.contains(&piece.name))
        {
            let drop =
                format!("DROP INDEX CONCURRENTLY IF EXISTS {}.{}", column.schema, piece.name);
            let note = "An earlier plan did not finish it, or built it for an index that is gone.";
            steps.push(Step::new(drop, Lock::ShareUpdateExclusive, note));
        }
    }
    for index in wanted {
        let name = scaffold::index(index);
        if existing.get(&index.table, ScaffoldingKind::Index, &name) != Some(true) {
            let definition = rebuild::index_definition(subject, index, scaffold::shadow);
            let create = rebuild::create_index(index, &format!("CONCURRENTLY {name}"), &definition);
            let note = format!(
                "It will replace {}. Its progress is in pg_stat_progress_create_index.",
                index.name
            );
            steps.push(Step::new(create, Lock::ShareUpdateExclusive, note));
        }
    }
    steps
}

/// The catalogs do not show whether `ANALYZE` has been run, so every plan includes these steps.
pub fn analyze(subject: &Subject) -> Vec<Step> {
    let note = "Gives the shadows statistics, so that queries are planned well from the swap on.";
    let analyze = |table| Step::new(format!("ANALYZE {table}"), Lock::ShareUpdateExclusive, note);
    subject.tables_to_analyze().into_iter().map(analyze).collect()
}
