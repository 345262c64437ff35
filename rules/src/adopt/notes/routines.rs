//! Finding the user's functions that adoption may affect, and writing notes on them. PostgreSQL
//! does not record what a function's body uses, so we search its text.

use std::collections::HashMap;

use crate::adopt::definition::{is_in_word, unqualified};
use crate::adopt::sql::unquote;
use crate::adopt::subject::{Subject, distinct};
use crate::adopt::survey::Routine;

const NARROW_TYPES: [&str; 6] = ["integer", "int", "int4", "smallint", "int2", "serial"];

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it) || it == '$').filter(|word| !word.is_empty())
}

/// Returns each function, with the changed tables and views that its body names.
fn with_relations<'a>(subject: &Subject<'a>) -> Vec<(&'a Routine, Vec<&'a str>)> {
    let tables = subject.narrow().map(|column| &*column.table);
    let views = subject.definitions().into_iter().filter_map(|(it, _)| it.relation.as_deref());
    // A relation's name is looked up by its first word, and then searched for in full.
    let mut by_word = HashMap::<_, Vec<_>>::new();
    for relation in distinct(tables.chain(views), |name| *name) {
        let name = unquote(unqualified(relation)).to_ascii_lowercase();
        let first = words(&name).next().unwrap_or_default().to_owned();
        by_word.entry(first).or_default().push((relation, name.replace('"', "\"\"")));
    }
    let named = |routine: &'a Routine| {
        let body = routine.body.to_ascii_lowercase();
        let candidates = distinct(words(&body).chain([""]), |word| *word).into_iter();
        let candidates = candidates.filter_map(|word| by_word.get(word)).flatten();
        (routine, candidates.filter(|(_, name)| body.contains(name)).map(|it| it.0).collect())
    };
    subject.survey.routines.iter().map(named).collect()
}

/// Returns the functions that open sessions may have compiled for the old column types.
pub fn stale<'a>(subject: &Subject<'a>) -> Vec<&'a Routine> {
    let is_stale = |it: &Routine, named: &[_]| {
        it.is_compiled && (it.takes_rows || it.returns_rows || !named.is_empty())
    };
    let all = with_relations(subject).into_iter();
    all.filter(|(routine, named)| is_stale(routine, named)).map(|(routine, _)| routine).collect()
}

/// Returns notes on functions that use narrow integers, and on others that name changed relations.
pub fn that_need_bigint(subject: &Subject) -> (Vec<String>, Vec<String>) {
    let (mut likely, mut possible) = (Vec::new(), Vec::new());
    let is_widening = subject.narrow().next().is_some();
    for (routine, named) in with_relations(subject).into_iter().filter(|_| is_widening) {
        let is_narrow = |word: &str| NARROW_TYPES.iter().any(|it| it.eq_ignore_ascii_case(word));
        let is_near = routine.takes_rows || !named.is_empty();
        let place =
            match (routine.has_narrow_signature, is_near && words(&routine.body).any(is_narrow)) {
                (true, true) => Some("its signature and its body"),
                (true, false) => Some("its signature"),
                (false, true) => Some("its body"),
                (false, false) => None,
            };
        let (name, tables) = (&routine.name, named.join(", "));
        let uses = if named.is_empty() { String::new() } else { format!(" It names {tables}.") };
        match place {
            Some(place) => likely.push(format!(
                "Function {name} has narrow integers in {place}. Any that meets these IDs, old or new, needs bigint.{uses}"
            )),
            None if named.is_empty() => {}
            None => possible.push(format!("Function {name} will get bigint IDs.{uses}")),
        }
    }
    (likely, possible)
}

pub fn that_go_by_position(subject: &Subject) -> Vec<String> {
    let goes_by_position = |(routine, named): &(&Routine, Vec<&str>)| {
        let body = routine.body.to_ascii_lowercase();
        let tight = body.replace(char::is_whitespace, "");
        let has_row = ["%rowtype", "new.*", "old.*", ").*", "selectrow(", "returnrow("]
            .iter()
            .any(|it| tight.contains(it));
        let lacks_list = |rest: &str| {
            let target = rest.split('(').next().unwrap_or_default();
            words(target).any(|word| ["values", "select"].contains(&word))
                && !words(target).any(|it| it == "default")
        };
        let has_bare_insert = body.split("insert into").skip(1).any(lacks_list);
        routine.returns_rows
            || (routine.takes_rows || !named.is_empty()) && (has_row || has_bare_insert)
    };
    let note = |(routine, _): (&Routine, _)| {
        format!(
            "Function {} may build or copy rows by position, which would put values in the wrong \
             columns: a row gains shadows with the first step, and a new order with the swap.",
            routine.name
        )
    };
    let routines = with_relations(subject).into_iter().filter(|_| subject.options.is_online);
    routines.filter(goes_by_position).map(note).collect()
}

pub fn that_cannot_be_altered(subject: &Subject) -> Vec<String> {
    let note = |Routine { name, noop_alter, .. }: &Routine| {
        format!(
            "Function {name} belongs to another role. Sessions that have run it may fail in it \
             afterwards, until they reconnect or its owner runs: {noop_alter};"
        )
    };
    stale(subject).into_iter().filter(|routine| !routine.is_owned).map(note).collect()
}
