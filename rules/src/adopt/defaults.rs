//! What happens to a key's sequence or identity: it is widened, or else replaced by the Snowflake default.

use super::step::Step;
use super::subject::{Options, Subject};
use super::survey::{Column, OldSequence};
use super::{scaffold, sql};

/// The application has had rising keys until now.
pub const GENERATOR: &str = "snowflake_generate_ordered";
const FORGOTTEN: &str = "A forgotten nextval on the old sequence will fail.";

pub fn drop_identities(subject: &Subject) -> Vec<Step> {
    let columns = || subject.survey.columns.iter().filter(|column| subject.gets_default(column));
    // An identity's sequence cannot be dropped while another key's default uses it.
    let shared = subject.old_sequences.iter().filter(|it| it.is_identity && it.is_drawn_from);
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

/// Whether [`switch`] drops the sequence. It leaves the others to [`last_steps`].
pub fn is_dropped(sequence: &OldSequence) -> bool {
    !sequence.is_identity
        && !sequence.is_only_named
        && sequence.named_by.is_empty()
        && sequence.needed_by.is_empty()
}

/// Returns the steps that set the new defaults and drop the old sequences. They come last, since
/// the first large ID is the point of no return.
pub fn switch(subject: &Subject) -> Vec<Step> {
    let Options { layout, qualifier, .. } = subject.options;
    let default = format!("{qualifier}{GENERATOR}('{layout}'::{qualifier}snowflake_layout)");
    let note = cutover(subject.options);
    let defaults = subject.switched.iter().map(|key| {
        let (table, column) = (&key.table, &key.column);
        let statement = format!("ALTER TABLE {table} ALTER COLUMN {column} SET DEFAULT {default}");
        Step::exclusive(statement, &note)
    });
    let sequences = subject.old_sequences.iter().filter(|sequence| is_dropped(sequence));
    let drops =
        sequences.map(|it| Step::exclusive(format!("DROP SEQUENCE {}", it.name), FORGOTTEN));
    defaults.chain(drops).collect()
}

/// Returns the steps that widen the sequences, or that take those which [`switch`] has left out of use.
/// They are not in a plan's digest, which must be the same as in the plans that 0.2.0 made.
pub fn last_steps(subject: &Subject) -> Vec<Step> {
    let plain = subject.survey.sequences.iter().filter(|it| !it.is_identity);
    let step = |sequence: &OldSequence| {
        let name = &sequence.name;
        if !subject.options.phase.switches() {
            let note = "Lets the sequence go on past the end of its old type.";
            Some(Step::exclusive(
                format!("ALTER SEQUENCE {name} {}", sequence.widening.as_ref()?),
                note,
            ))
        } else if !sequence.needed_by.is_empty() {
            let note = "Other objects still draw from it, but a call by its old name will fail.";
            Some(Step::exclusive(
                format!("ALTER SEQUENCE {name} RENAME TO {}", scaffold::retired(name)),
                note,
            ))
        } else {
            (!is_dropped(sequence))
                .then(|| Step::exclusive(format!("DROP SEQUENCE {name}"), FORGOTTEN))
        }
    };
    plain.filter_map(step).collect()
}

/// Returns the statements that carry an identity over to the column's replacement: those to run
/// while the old column is still there, and those for afterwards.
pub fn carry_identity(column: &Column) -> Option<(Vec<String>, Vec<String>)> {
    let identity = column.identity.as_ref()?;
    let (sequence, kept) =
        (&identity.sequence, format!("{}.{}", column.schema, scaffold::position(column)));
    let copy = |from, to: &str| {
        format!("SELECT setval({}, last_value, is_called) FROM {from}", sql::literal(to))
    };
    let before =
        vec![format!("CREATE SEQUENCE {kept} MINVALUE {}", i64::MIN), copy(sequence, &kept)];
    let after = [
        format!(
            "ALTER TABLE {} ALTER COLUMN {} ADD {}",
            column.table, column.name, identity.definition
        ),
        copy(&kept, sequence),
        format!("DROP SEQUENCE {kept}"),
    ];
    Some((before, [&after[..], &identity.restore_statements].concat()))
}

pub fn cutover(Options { cutover, .. }: &Options) -> String {
    format!("The cutover ID is {cutover}: old values are below it, and new IDs are not.")
}
