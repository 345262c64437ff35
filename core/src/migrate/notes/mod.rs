//! What the catalogs cannot settle, and a person must.

mod bystanders;
pub mod routines;
mod tables;

use super::subject::Subject;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    /// Whether something is likely to break if nobody reads it.
    pub is_warning: bool,
}

pub fn all(subject: &Subject) -> Vec<Note> {
    let (likely_columns, possible_columns) = bystanders::notes(subject);
    let (likely_routines, possible_routines) = routines::that_need_bigint(subject);
    let (views, has_policies) = tables::materialized_views(subject);
    let (guarded_views, views) =
        if has_policies { (views, Vec::new()) } else { (Vec::new(), views) };
    let warnings = [
        tables::subscribers(subject),
        tables::partitions(subject),
        routines::that_go_by_position(subject),
        likely_routines,
        likely_columns,
        tables::narrowing_casts(subject),
        guarded_views,
    ];
    let advice = [
        possible_routines,
        possible_columns,
        tables::expressions(subject),
        routines::that_cannot_be_touched(subject),
        tables::sequences(subject),
        tables::reordering(subject),
        views,
        tables::meanwhile(subject),
        tables::rehearsal(subject),
        tables::prepared_statements(subject),
    ];
    let notes = |texts: Vec<String>, is_warning| {
        texts.into_iter().map(move |text| Note { text, is_warning })
    };
    notes(warnings.concat(), true).chain(notes(advice.concat(), false)).collect()
}
