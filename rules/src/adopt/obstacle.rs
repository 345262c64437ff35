//! Finding the reasons why a plan cannot be made. They are all reported at once.

use std::collections::{HashMap, HashSet};

use super::subject::{Subject, distinct, needs_first};
use super::survey::{Blockers, CitusColumn, CitusKind, Column, Dependent, Key, Kind, Scaffolding};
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
const UNDER_WAY: &str = "Plan again with online => true to finish that move, or back out of it.";

/// A reason, and a hint if there is one.
type Finding = (String, Option<&'static str>);

pub fn check(subject: &Subject) -> Result<(), Obstacle> {
    let mut found: Vec<_> = subject.survey.keys.iter().filter_map(unfit).collect();
    // If a column cannot be adopted as a key at all, the other checks are skipped.
    if found.is_empty() {
        found.extend(subject.survey.keys.iter().filter_map(|key| overlap(subject, key)));
        found.extend(subject.survey.citus_columns.iter().filter_map(|it| of_citus(subject, it)));
        found.extend(subject.survey.columns.iter().flat_map(|it| of_column(subject, it)));
        found.extend(of_dependents(subject));
        found.extend(of_sequences(subject));
        found.extend(subject.survey.foreign_code.iter().map(|it| (it.clone(), Some(SET_ROLE))));
    }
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
    let mut found = column.blockers.clone();
    if column.is_identity && !subject.gets_default(column) {
        found.online_blockers.push("it is an identity column that is not adopted".to_owned());
    }
    findings.extend(sentences(subject, &format!("Column {name} cannot be widened"), &found));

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
    let narrow_parameters: HashSet<_> = parameters.map(|it| (&*it.function, it.place)).collect();

    let mut findings = Vec::new();
    for &dependent in &dependents {
        let mut found = dependent.blockers.clone();
        if cuts.iter().any(|cut| cut.id == dependent.id) {
            found.blockers.push("it depends on itself, by way of others".to_owned());
        }
        for argument in definition::column_arguments(dependent.kind.text()) {
            let (function, column) = (&*argument.function, argument.column);
            if narrow_parameters.contains(&(function, argument.place))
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
    let mut findings = Vec::new();
    for sequence in &subject.survey.sequences {
        let mut blockers = sequence.blockers.clone();
        if sequence.is_identity {
            blockers.extend(
                sequence.named_by.iter().map(|it| format!("it is also used by function {it}")),
            );
        }
        let cannot = format!("Sequence {} cannot be dropped", sequence.name);
        findings.extend(sentences(subject, &cannot, &Blockers { blockers, ..Blockers::default() }));
    }
    findings
}
