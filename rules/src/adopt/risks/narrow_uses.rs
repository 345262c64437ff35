//! Finding where an ID is cut, padded, made a float or passed where only an `integer` fits.

use std::collections::HashSet;

use super::risk::Risk;
use crate::adopt::definition::{self, unqualified};
use crate::adopt::routines;
use crate::adopt::subject::Phase::{Switch, Widen};
use crate::adopt::subject::{Phase, Subject, distinct};
use crate::adopt::survey::{Routine, Use};

const NARROW_TYPES: [&str; 6] = ["integer", "int", "int4", "smallint", "int2", "serial"];

pub fn risks(subject: &Subject) -> Vec<Risk> {
    let mut risks = Vec::from_iter(subject.survey.uses.iter().filter_map(in_definition));
    risks.extend(in_defaults(subject));
    let tables = subject.survey.columns.iter().map(|column| &*column.table);
    let parameters = subject.survey.narrow_parameters.iter();
    let narrow_parameters =
        parameters.map(|it| (unqualified(&it.function), it.place, it.arguments)).collect();
    for (routine, named) in routines::with_relations(subject, tables) {
        risks.extend(in_routine(subject, routine, &named, &narrow_parameters));
    }
    // Only running these would show whether they can take the new IDs.
    let expressions = subject.survey.columns.iter().flat_map(|it| &it.expressions);
    risks.extend(
        expressions.map(|it| {
            risk(Switch, it, format!("The {it} computes with the IDs.")).blocking_if(false)
        }),
    );
    distinct(risks, |risk| (risk.object.clone(), risk.phase.name()))
}

fn risk(phase: Phase, object: &str, detail: String) -> Risk {
    Risk::new("narrow_use", phase, object, detail, "Make it work with a bigint of up to 19 digits.")
}

/// As in `owner_id = current_setting('app.user')::integer`.
fn casts_something(text: &str) -> bool {
    text.contains(")::integer") || text.contains(")::smallint")
}

fn in_definition(Use { description, definition, columns }: &Use) -> Option<Risk> {
    let among = |found: Vec<&str>| columns.iter().find(|it| found.contains(&&***it));
    let what = if let Some(column) = among(definition::narrowed_columns(definition)) {
        format!("casts or pads {column} to a size that the new IDs do not fit")
    } else if definition.starts_with("CHECK") {
        format!("keeps {} below the new IDs", among(definition::capped_columns(definition))?)
    } else if definition.starts_with("POLICY") && casts_something(definition) {
        "casts a value to a narrow integer".to_owned()
    } else {
        return None;
    };
    Some(risk(Switch, description, format!("The {description} {what}.")))
}

fn in_defaults(subject: &Subject) -> Vec<Risk> {
    let casting = subject
        .survey
        .columns
        .iter()
        .filter(|it| it.is_local && it.default.as_deref().is_some_and(casts_something));
    let found = casting.map(|column| {
        let name = column.full_name();
        let is_key = subject
            .survey
            .keys
            .iter()
            .any(|key| (&key.table, &key.column) == (&column.table, &column.name));
        // The switch replaces a key's default, but until then the key still overflows.
        risk(
            if is_key { Widen } else { Switch },
            &name,
            format!("The default of {name} casts a value to a narrow integer."),
        )
    });
    found.collect()
}

/// `named` has the tables with IDs that the function's body names.
fn in_routine(
    subject: &Subject,
    routine: &Routine,
    named: &[&str],
    narrow_parameters: &HashSet<(&str, usize, usize)>,
) -> Vec<Risk> {
    let name = &routine.name;
    let found = |phase, what: String| risk(phase, name, format!("Function {name} {what}."));
    if !routine.sees_ids && named.is_empty() {
        let what = "takes or returns a narrow integer, which will not do for an ID".to_owned();
        return Vec::from_iter(
            routine.has_narrow_signature.then(|| found(Switch, what).blocking_if(false)),
        );
    }
    let columns =
        subject.survey.columns.iter().filter(|it| routine.sees_ids || named.contains(&&*it.table));
    let column =
        |name: &str| columns.clone().filter(|it| it.name == name).max_by_key(|it| it.is_narrow);
    let body = definition::as_printed(&routine.body);

    // A function that takes only an integer does not take a bigint column, even one with small values.
    let passed = definition::column_arguments(&body).into_iter().find(|it| {
        narrow_parameters.contains(&(unqualified(&it.function), it.place, it.arguments))
            && column(it.column).is_some_and(|it| it.is_narrow)
    });
    let passed = passed.map(|it| {
        found(
            Widen,
            format!("passes {} to {}(), which does not take bigint", it.column, it.function),
        )
    });
    let narrowed = definition::narrowed_columns(&body).into_iter().find(|it| column(it).is_some());
    let has_narrow_type = routines::words(&body).any(|word| NARROW_TYPES.contains(&word));
    let other = match narrowed {
        Some(column) => {
            Some(format!("casts or pads {column} to a size that the new IDs do not fit"))
        }
        None if routine.has_narrow_signature => {
            Some("works on these tables, and takes or returns a narrow integer".to_owned())
        }
        None => has_narrow_type
            .then(|| "works on these tables, and has a narrow integer in its body".to_owned()),
    };
    // RETURN QUERY fails on a wider column at once.
    let is_at_once = narrowed.is_none()
        && routine.has_narrow_signature
        && columns.clone().any(|it| it.is_narrow);
    passed
        .into_iter()
        .chain(other.map(|what| found(if is_at_once { Widen } else { Switch }, what)))
        .collect()
}
