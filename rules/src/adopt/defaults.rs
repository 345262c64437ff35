//! Replacing a key's sequence or identity with the Snowflake default, and dropping old sequences.

use sequencer_core::id::layout::generator_call;
use sequencer_core::id::time::Iso;

use super::step::Step;
use super::subject::{Options, Subject};
use super::survey::{Column, OldSequence};

const FORGOTTEN: &str = "A forgotten nextval on the old sequence will fail.";

pub fn drop_identities(subject: &Subject) -> Vec<Step> {
    let columns = || subject.survey.columns.iter().filter(|column| subject.gets_default(column));
    // An identity's sequence cannot be dropped while another key's default uses it.
    let shared = subject.survey.sequences.iter().filter(|it| it.is_identity && it.is_drawn_from);
    let drawing_columns = shared.flat_map(|sequence| {
        let name = format!("'{}'", sequence.name.replace('\'', "''"));
        columns().filter(move |it| it.default.as_ref().is_some_and(|it| it.contains(&name)))
    });
    let defaults = drawing_columns
        .map(|it| Step::exclusive(it.alter("DROP DEFAULT"), "It gets a new one below."));
    let identities =
        columns().filter(|column| column.is_identity).map(|Column { table, name, .. }| {
            Step::exclusive(
                format!("ALTER TABLE {table} ALTER COLUMN {name} DROP IDENTITY"),
                FORGOTTEN,
            )
        });
    defaults.chain(identities).collect()
}

pub fn is_dropped(sequence: &OldSequence) -> bool {
    !sequence.is_identity && sequence.named_by.is_empty()
}

/// Returns the steps that set the new defaults and drop the old sequences. They come last, since
/// the first large ID is the point of no return.
pub fn switch(subject: &Subject) -> Vec<Step> {
    let Options { layout, qualifier, .. } = subject.options;
    let default = generator_call(qualifier, layout);
    let note = cutover(subject.options);
    let defaults = subject.survey.keys.iter().map(|key| {
        let (table, column) = (&key.table, &key.column);
        let statement = format!("ALTER TABLE {table} ALTER COLUMN {column} SET DEFAULT {default}");
        Step::exclusive(statement, &note)
    });
    let sequences = subject.survey.sequences.iter().filter(|sequence| is_dropped(sequence));
    let drops =
        sequences.map(|it| Step::exclusive(format!("DROP SEQUENCE {}", it.name), FORGOTTEN));
    defaults.chain(drops).collect()
}

pub fn cutover(Options { cutover, layout, .. }: &Options) -> String {
    format!(
        "The cutover ID is {cutover}: old values are below it, and new IDs are not. Old serial \
         values decode to the epoch, {}, so a retention filter would take them all for ancient.",
        Iso(layout.epoch_ms())
    )
}
