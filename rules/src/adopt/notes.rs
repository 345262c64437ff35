//! A plan's advice. What may break the application is not here, but among the [risks](super::risks).

use super::routines;
use super::subject::{Subject, distinct};
use super::survey::Routine;

pub fn all(subject: &Subject) -> Vec<String> {
    [
        foreign_routines(subject),
        sequences(subject),
        during_online_plan(subject),
        rehearsal(subject),
        prepared_statements(subject),
    ]
    .concat()
}

fn foreign_routines(subject: &Subject) -> Vec<String> {
    let note = |Routine { name, noop_alter, .. }: &Routine| {
        format!(
            "Function {name} belongs to another role. Sessions that have run it may fail in it \
             afterwards, until they reconnect or its owner runs: {noop_alter};"
        )
    };
    routines::stale(subject).into_iter().filter(|routine| !routine.is_owned).map(note).collect()
}

fn rehearsal(subject: &Subject) -> Vec<String> {
    let note = "Rehearse on a copy, even one with no rows. If a view or the like cannot take bigint, \
                that may show only when it is created again. The plan then fails, and swaps nothing.";
    Vec::from_iter(subject.definitions().first().map(|_| note.to_owned()))
}

fn sequences(subject: &Subject) -> Vec<String> {
    let skipped = &subject.survey.skipped_serials;
    let skipped = (!skipped.is_empty()).then(|| {
        format!(
            "These stay as they are, since they are not keys of an integer type: {}.",
            skipped.join(", ")
        )
    });
    let returning = subject.switched.first().map(|_| {
        "Read new IDs with RETURNING. Afterwards lastval() gives the value of some other \
         sequence or fails, currval(pg_get_serial_sequence(...)) gives null, and TRUNCATE ... \
         RESTART IDENTITY restarts nothing."
            .to_owned()
    });
    skipped.into_iter().chain(returning).collect()
}

/// Returns notes on what behaves differently while an online plan is under way.
fn during_online_plan(subject: &Subject) -> Vec<String> {
    let deferrable = subject.indexes().filter(|(it, index)| {
        !it.is_inherited && index.constraint.as_ref().is_some_and(|it| !it.timing.is_empty())
    });
    let deferrable = deferrable.map(|(_, index)| {
        format!(
            "From the build of its new index until the swap, constraint {} on {} cannot be deferred.",
            index.name, index.table
        )
    });
    let partitioned = subject.constraints().filter(|(_, it)| !it.partition_substitutes().is_empty()).map(|(_, it)| {
        format!(
            "From the swap until the plan ends, only the partitions of {} have foreign key {}. Add and drop none meanwhile.",
            it.table, it.name
        )
    });
    let granted =
        distinct(subject.narrow().filter(|it| it.has_grants).map(|it| &it.table), |name| *name);
    let granted = granted.into_iter().map(|table| {
        format!("Until the swap, a role that has grants only on the columns of {table} cannot SELECT * from it.")
    });
    deferrable.chain(partitioned).chain(granted).filter(|_| subject.options.is_online).collect()
}

fn prepared_statements(subject: &Subject) -> Vec<String> {
    let when = if subject.options.is_online {
        ", as does one with SELECT * when the shadows are added"
    } else {
        ""
    };
    let note = format!(
        "A prepared statement that returns a widened column fails until it is prepared \
         again{when}. One with an integer parameter for an ID needs bigint."
    );
    Vec::from_iter(subject.narrow().next().map(|_| note))
}
