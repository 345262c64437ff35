//! Finding the reasons why a plan cannot be made. They are all reported at once.

use std::collections::{HashMap, HashSet};

use super::subject::{Phase, Subject, distinct, needs_first};
use super::survey::{
    Blockers, CitusColumn, CitusKind, Column, Dependent, Key, Kind, OldSequence, Scaffolding,
};
use super::{definition, scaffold};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Obstacle {
    /// Each reason is one or more full sentences.
    pub reasons: Vec<String>,
    pub hints: Vec<&'static str>,
}

const REMOVE: &str = "Remove what is in the way, and put it back after the move.";
const OFFLINE: &str = "What only an online plan cannot do, an offline one can.";
const SET_ROLE: &str = "Use SET ROLE to plan and run this as that role.";
const PARENT: &str = "Adopt it in the parent table.";
const UNDISTRIBUTE: &str = "Call undistribute_table(), adopt the column, and distribute the table \
    again. Citus refuses that for a table with an identity column: copy its rows into a plain table \
    instead.";
const LAYOUT: &str = "If the values come from another generator, pass its layout as the layout \
    argument, such as layout => 'pgedge'.";
const WIDEN: &str = "Run the plan of snowflake_widen() first.";
const STOP_WRITES: &str = "Stop the writes on every node, and widen offline.";
const PARTS: &str =
    "Move the schema in parts, with the tables argument, or raise max_locks_per_transaction.";
const UNDER_WAY: &str = "Plan again with online => true to finish that move, or back out of it.";

/// A reason, and a hint if there is one.
type Finding = (String, Option<&'static str>);

pub fn check(subject: &Subject) -> Result<(), Obstacle> {
    let mut found: Vec<_> = subject.survey.keys.iter().filter_map(unfit).collect();
    // If a column cannot be adopted as a key at all, the other checks are skipped.
    if found.is_empty() {
        found.extend(subject.switched.iter().filter_map(|key| overlap(subject, key)));
        found.extend(subject.survey.citus_columns.iter().filter_map(|it| of_citus(subject, it)));
        found.extend(subject.survey.columns.iter().flat_map(|it| of_column(subject, it)));
        found.extend(
            of_dependents(subject).into_iter().filter(|_| subject.options.phase != Phase::Switch),
        );
        found.extend(of_sequences(subject));
        found.extend(subject.survey.foreign_code.iter().map(|it| (it.clone(), Some(SET_ROLE))));
    }
    gather(found)
}

/// Finds what stands in the way on this server only. A stored plan is not held to it, as it may have
/// been made elsewhere.
pub fn check_here(subject: &Subject) -> Result<(), Obstacle> {
    let two_way = subject
        .narrow()
        .filter(|it| subject.options.is_online && it.is_subscribed && !it.publications.is_empty());
    let mut found = Vec::from_iter(two_way.map(|Column { table, .. }| {
        let reason = format!("Table {table} is both published and subscribed, so filling it online would overwrite the other node's updates.");
        (reason, Some(STOP_WRITES))
    }));
    let (needed, capacity) = (count_locks(subject), subject.survey.surroundings.lock_capacity);
    if needed > capacity {
        found.push((
            format!("One step needs about {needed} locks, and the server has room for {capacity}."),
            Some(PARTS),
        ));
    }
    gather(found)
}

/// Estimates the locks of the swap, or of an offline plan. Each relation that is altered, created or
/// dropped takes one, and so does each other object that is dropped.
fn count_locks(subject: &Subject) -> usize {
    let of_dependent = |dependent: &Dependent| match &dependent.kind {
        // A foreign key has four triggers.
        Kind::Constraint(constraint) if constraint.references.is_some() => 5,
        // The old and the new index, and their constraint.
        Kind::Index(index) => 2 + usize::from(index.constraint.is_some()),
        // A view has a rule and two types.
        Kind::Definition(_) => 5,
        _ => 1,
    };
    // Online, a column has a trigger, its function and two checks. Offline, its table gets new files.
    const OF_NARROW_COLUMN: usize = 5;
    let of_defaults = subject.survey.columns.iter().filter(|it| subject.gets_default(it)).count();
    subject.relations().len()
        + OF_NARROW_COLUMN * subject.narrow().count()
        + of_defaults
        + subject.survey.dependents.iter().map(of_dependent).sum::<usize>()
}

fn gather(found: Vec<Finding>) -> Result<(), Obstacle> {
    let hints = distinct(found.iter().filter_map(|(_, hint)| *hint), |hint| *hint);
    let reasons = distinct(found.into_iter().map(|(reason, _)| reason), String::clone);
    if reasons.is_empty() { Ok(()) } else { Err(Obstacle { reasons, hints }) }
}

fn unfit(key: &Key) -> Option<Finding> {
    let (what, hint) = if key.is_inherited {
        ("is inherited", Some(PARENT))
    } else if key.is_adopted {
        ("gets Snowflake IDs from its default already", None)
    } else if !key.is_integer || !key.is_generated {
        ("is not a serial or identity column of an integer type", None)
    } else {
        return None;
    };
    Some((format!("Column {}.{} {what}.", key.table, key.column), hint))
}

fn overlap(subject: &Subject, Key { table, column, highest, .. }: &Key) -> Option<Finding> {
    let cutover = subject.options.cutover;
    let highest = highest.filter(|highest| *highest >= cutover)?;
    let reason = format!(
        "The highest value of {table}.{column} is {highest}, but new IDs would start at {cutover}. \
         They would sort before it, and later collide."
    );
    Some((reason, Some(LAYOUT)))
}

fn of_citus(
    subject: &Subject,
    CitusColumn { table, column, kind }: &CitusColumn,
) -> Option<Finding> {
    let is_widened = subject.column(table, column)?.is_narrow;
    let is_altered = is_widened || subject.is_key(table, column);
    let what = match kind {
        CitusKind::Distribution if is_altered => "the distribution column",
        CitusKind::Identity if is_altered => "an identity column",
        CitusKind::Serial if is_widened => "a narrow serial column",
        // The rows that would have to be filled are on other servers.
        CitusKind::Plain if is_widened && subject.options.is_online => "a narrow column",
        _ => return None,
    };
    let reason =
        format!("Column {table}.{column} cannot be altered: it is {what} of a Citus table.");
    Some((reason, Some(UNDISTRIBUTE)))
}

/// Returns the blockers that apply, as sentences that start with the text in `cannot`.
fn sentences(subject: &Subject, cannot: &str, found: &Blockers) -> Vec<Finding> {
    let always = found.blockers.iter().map(|why| (format!("{cannot}: {why}."), Some(REMOVE)));
    let online = found.online_blockers.iter().filter(|_| subject.options.is_online);
    always.chain(online.map(|why| (format!("{cannot} online: {why}."), Some(OFFLINE)))).collect()
}

fn of_column(subject: &Subject, column: &Column) -> Vec<Finding> {
    let name = column.full_name();
    let mut findings = Vec::new();
    if !column.is_owned && (column.is_narrow || subject.gets_default(column)) {
        let reason =
            format!("Column {name} cannot be altered: its table belongs to role {}.", column.owner);
        findings.push((reason, Some("Run this as a member of all the owning roles.")));
    }
    if !column.is_narrow {
        return findings;
    }
    if subject.options.phase == Phase::Switch {
        return vec![(format!("Column {name} is not a bigint yet."), Some(WIDEN))];
    }
    let mut found = column.blockers.clone();
    if column.identity.as_ref().is_some_and(|it| it.is_shared) && !subject.gets_default(column) {
        found.online_blockers.push("another object uses its identity's sequence".to_owned());
    }
    let verb = if subject.options.phase == Phase::Remove { "made a uuid" } else { "widened" };
    findings.extend(sentences(subject, &format!("Column {name} cannot be {verb}"), &found));

    let is_its_trigger =
        |it: &Scaffolding| it.table == column.table && it.name == scaffold::sync(column);
    if !subject.options.is_online && subject.survey.scaffolding.iter().any(is_its_trigger) {
        findings.push((format!("Column {name} is being widened online."), Some(UNDER_WAY)));
    }
    findings
}

fn of_dependents(subject: &Subject) -> Vec<Finding> {
    let dependents: Vec<_> = subject.survey.dependents.iter().collect();
    let by_id: HashMap<_, _> = dependents.iter().map(|&it| (&it.id, it)).collect();
    let (_, cuts) = needs_first(&dependents, |it| &it.id, |it| &it.needs);
    let parameters = subject.survey.narrow_parameters.iter();
    let narrow_parameters: HashSet<_> =
        parameters.map(|it| (&*it.function, it.place, it.arguments)).collect();

    let mut findings = Vec::new();
    for &dependent in &dependents {
        let mut found = dependent.blockers.clone();
        if cuts.iter().any(|cut| cut.id == dependent.id) {
            found.blockers.push("it depends on itself, by way of others".to_owned());
        }
        for argument in definition::column_arguments(dependent.kind.text()) {
            let (function, column) = (&*argument.function, argument.column);
            if narrow_parameters.contains(&(function, argument.place, argument.arguments))
                && dependent.narrow_names.iter().any(|name| name == column)
            {
                found.blockers.push(format!(
                    "it passes {column} to {function}(), which does not take bigint"
                ));
            }
        }
        let needed = dependent.needs.iter().filter_map(|id| by_id.get(id).copied());
        add_blockers_of_kind(subject, dependent, needed, &mut found);
        findings.extend(sentences(
            subject,
            &format!("The {} cannot be rebuilt", dependent.description),
            &found,
        ));
    }
    findings
}

fn add_blockers_of_kind<'a>(
    subject: &Subject,
    dependent: &Dependent,
    mut needed: impl Iterator<Item = &'a Dependent>,
    found: &mut Blockers,
) {
    match &dependent.kind {
        Kind::Unknown => found.blockers.push("adoption does not know its kind".to_owned()),
        Kind::Definition(definition) => {
            let tables = definition::tables_with_column_aliases(&definition.create).into_iter();
            let reordered = tables.filter(|table| subject.narrow_in(table).next().is_some());
            found.online_blockers.extend(
                reordered.map(|it| format!("it renames the columns of {it} by their order")),
            );
        }
        Kind::Index(index) if index.is_on_view => {}
        // Rebuilding these runs users' functions, so it is done under the caller's search path. It
        // also happens before any view or function is rebuilt.
        kind @ (Kind::Index(_) | Kind::Constraint(_) | Kind::GeneratedColumn { .. }) => {
            let shadowing_overloads = subject
                .survey
                .shadowing_overloads
                .iter()
                .filter(|it| kind.text().contains(&it.usage));
            found.blockers.extend(
                shadowing_overloads.map(|it| format!("it could come to use {}", it.description)),
            );
            let early = needed.find(|it| matches!(it.kind, Kind::Definition(_)));
            found.blockers.extend(
                early.map(|it| format!("it needs {}, which is rebuilt too", it.description)),
            );
        }
    }
    if let (Kind::GeneratedColumn { .. }, Some(table)) = (&dependent.kind, &dependent.relation)
        && !dependent.is_inherited
        && subject.narrow_in(table).all(|column| !column.ancestors.is_empty())
    {
        found
            .blockers
            .push("it is declared in a child table, and uses a column of the parent".to_owned());
    }
}

fn of_sequences(subject: &Subject) -> Vec<Finding> {
    let found = subject.old_sequences.iter().flat_map(|OldSequence { name, blockers, .. }| {
        blockers
            .iter()
            .map(move |why| (format!("Sequence {name} cannot be dropped: {why}."), Some(REMOVE)))
    });
    let widened = subject
        .survey
        .sequences
        .iter()
        .filter(|it| subject.options.phase == Phase::Widen && it.widening.is_some());
    let foreign = widened.filter(|it| !it.is_owned).map(|it| {
        (format!("Sequence {} cannot be widened: it belongs to another role.", it.name), None)
    });
    found.chain(foreign).collect()
}
