//! Finding the user's functions that adoption may affect. PostgreSQL does not record what a
//! function's body uses, so we search its text.

use std::collections::HashMap;

use super::definition::{is_in_word, unqualified};
use super::sql::unquote;
use super::subject::{Subject, distinct};
use super::survey::Routine;

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it) || it == '$').filter(|word| !word.is_empty())
}

/// Returns each function, with the changed tables and views that its body names.
pub fn with_changed_relations<'a>(subject: &Subject<'a>) -> Vec<(&'a Routine, Vec<&'a str>)> {
    let tables = subject.narrow().map(|column| &*column.table);
    let views = subject.definitions().into_iter().filter_map(|(it, _)| it.relation.as_deref());
    with_relations(subject, tables.chain(views))
}

/// Returns each function, with those of `relations` that its body names.
pub fn with_relations<'a>(
    subject: &Subject<'a>,
    relations: impl Iterator<Item = &'a str>,
) -> Vec<(&'a Routine, Vec<&'a str>)> {
    // A relation's name is looked up by its first word, and then searched for in full.
    let mut by_word = HashMap::<_, Vec<_>>::new();
    for relation in distinct(relations, |name| *name) {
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
    let all = with_changed_relations(subject).into_iter();
    all.filter(|(routine, named)| is_stale(routine, named)).map(|(routine, _)| routine).collect()
}

/// Returns the functions that may build or copy rows of the changed tables by position.
pub fn that_go_by_position<'a>(subject: &Subject<'a>) -> Vec<&'a Routine> {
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
    with_changed_relations(subject).into_iter().filter(goes_by_position).map(|it| it.0).collect()
}
