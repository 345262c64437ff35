//! Moving a serial or identity column to Snowflake IDs.

mod survey;

use pgrx::pg_sys::Oid;
use sequencer_core::generator::snowflake::Refusal;
use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::Iso;
use serde::Deserialize;

use crate::pg::caller::Extension;
use crate::pg::error::Error;
use crate::pg::{clock, spi};
use crate::snowflake::{generator as snowflake, refusal};
use survey::{Column, Survey};

/// The lock that every step takes.
pub const LOCK: &str = "ACCESS EXCLUSIVE";

pub struct Step {
    pub statement: String,
    pub rewrites: bool,
    pub note: String,
}

impl Step {
    fn new(statement: String, note: impl ToString) -> Self {
        Self { statement, rewrites: false, note: note.to_string() }
    }
}

/// The steps that adopt a column. Unless this is a dry run, they have been taken.
pub fn adopt(
    extension: Extension,
    table: Oid,
    column: &str,
    layout: &Layout,
    dry_run: bool,
) -> Result<Vec<Step>, Error> {
    let mut survey = Survey::take(table, column)?;
    let now_id = || {
        layout
            .make(clock::now_ms(), 0, 0, 0)
            .map_err(|cause| refusal::explain(Refusal::Layout(cause)))
    };
    let mut cutover = check_cutover(&survey, now_id)?;
    if dry_run {
        return Ok(steps(&survey, extension, layout, cutover));
    }

    // A real ID shows that the node can issue them, and its mark keeps later ones above it.
    let issued_id = || {
        let parts = layout.decode(snowflake::next_id(extension, layout));
        Ok(layout.min_id(parts.expect("a new ID decodes").time_ms))
    };
    issued_id()?;
    // Whatever was found before the lock may have changed while this waited for it.
    spi::execute(&lock(&survey).statement);
    survey = Survey::take(table, column)?;
    cutover = check_cutover(&survey, issued_id)?;
    let steps = steps(&survey, extension, layout, cutover);
    steps.iter().for_each(|step| spi::execute(&step.statement));
    Ok(steps)
}

/// The lowest ID that can be issued from now on, if it is above all the column's values.
fn check_cutover(
    survey: &Survey,
    lowest_id: impl Fn() -> Result<i64, Error>,
) -> Result<i64, Error> {
    #[derive(Deserialize)]
    struct Highest {
        max: Option<i64>,
    }

    let Survey { table, column, .. } = survey;
    let highest = spi::query::<Highest>(&format!("SELECT max({column}) FROM {table}"), &[])
        .pop()
        .and_then(|row| row.max);
    let cutover = lowest_id()?;
    match highest {
        Some(highest) if highest >= cutover => Err(survey
            .refusal()
            .detail(format!(
                "Its highest value is {highest}, but new IDs would start at {cutover}. They would sort before it, and later collide."
            ))
            .hint("If the values come from another generator, pass its layout as the layout argument, such as layout => 'pgedge'.")),
        _ => Ok(cutover),
    }
}

/// The columns to widen, table by table. Those that are inherited follow their parents.
fn widenings(survey: &Survey) -> impl Iterator<Item = (&str, Vec<&str>)> {
    survey.columns.chunk_by(|a, b| a.table == b.table).filter_map(|columns| {
        let own = columns.iter().filter(|column| column.is_narrow && !column.is_inherited);
        let names: Vec<_> = own.map(|Column { column, .. }| &**column).collect();
        (!names.is_empty()).then_some((&*columns[0].table, names))
    })
}

fn lock(survey: &Survey) -> Step {
    let others = widenings(survey).map(|(table, _)| table).filter(|table| *table != survey.table);
    let tables: Vec<_> = std::iter::once(&*survey.table).chain(others).collect();
    Step::new(
        format!("LOCK TABLE {} IN {LOCK} MODE", tables.join(", ")),
        "Blocks reads and writes until the transaction ends.",
    )
}

fn steps(survey: &Survey, extension: Extension, layout: &Layout, cutover: i64) -> Vec<Step> {
    let Survey { table, column, .. } = survey;
    let alter = format!("ALTER TABLE {table} ALTER COLUMN {column}");
    let schema = extension.qualifier();
    let forgotten = "A forgotten nextval on the old sequence will fail.";

    let mut steps = vec![lock(survey)];
    if survey.is_identity {
        steps.push(Step::new(format!("{alter} DROP IDENTITY"), forgotten));
    }
    steps.extend(widenings(survey).map(|(table, columns)| {
        let changes: Vec<_> = columns.iter().map(|column| format!("ALTER COLUMN {column} TYPE bigint")).collect();
        let note = "Keeps every value. Rebuilds the table's indexes, and locks and rechecks both ends of its foreign keys.";
        Step { rewrites: true, ..Step::new(format!("ALTER TABLE {table} {}", changes.join(", ")), note) }
    }));
    let own = survey.columns.iter().filter(|column| !column.is_inherited);
    let unchecked: String = own
        .flat_map(|column| &column.expressions)
        .map(|object| format!(" Make sure that {object} accepts large bigint values."))
        .collect();
    let partitions =
        if survey.is_partition_key { " The table needs a partition for the new IDs." } else { "" };
    steps.push(Step::new(
        // Without the cast, anybody's overload that takes text would be preferred.
        format!("{alter} SET DEFAULT {schema}snowflake_nextval('{layout}'::{schema}snowflake_layout)"),
        format!(
            "The cutover ID is {cutover}: old values are below it, and new IDs are not. Old serial values decode to the \
             epoch, {}, so a retention filter would take them all for ancient.{partitions}{unchecked}",
            Iso(layout.epoch_ms())
        ),
    ));
    steps.extend(
        survey
            .sequences
            .iter()
            .map(|sequence| Step::new(format!("DROP SEQUENCE {}", sequence.name), forgotten)),
    );
    steps
}
