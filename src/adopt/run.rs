//! Taking the steps of a plan, once it is certain that they are right.

use pgrx::pg_sys::Oid;
use sequencer_core::generator::snowflake::Refusal;
use sequencer_core::id::layout::Layout;
use sequencer_core::migrate::{Step, Survey};
use serde::Deserialize;

use super::survey;
use crate::pg::error::Error;
use crate::pg::extension::Extension;
use crate::pg::{clock, spi};
use crate::snowflake::{generator, refusal};

/// The steps that adopt a column. Unless this is a dry run, they have been taken.
pub fn adopt(
    extension: Extension,
    table: Oid,
    column: &str,
    layout: &Layout,
    dry_run: bool,
) -> Result<Vec<Step>, Error> {
    let mut survey = survey::take(table, column)?;
    let now_id = || {
        layout
            .make(clock::now_ms(), 0, 0, 0)
            .map_err(|cause| refusal::explain(Refusal::Layout(cause)))
    };
    let mut cutover = check_cutover(&survey, now_id)?;
    if dry_run {
        return Ok(survey.steps(&extension.qualifier(), layout, cutover));
    }

    // A real ID shows that the node can issue them, and its mark keeps later ones above it.
    let issued_id = || {
        let parts = layout.decode(generator::next_id(extension, layout));
        Ok(layout.min_id(parts.expect("a new ID decodes").time_ms))
    };
    issued_id()?;
    // Whatever was found before the lock may have changed while this waited for it.
    spi::execute(&survey.lock().statement);
    survey = survey::take(table, column)?;
    cutover = check_cutover(&survey, issued_id)?;
    let steps = survey.steps(&extension.qualifier(), layout, cutover);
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
    Survey::check_cutover(highest, cutover).map_err(|obstacle| survey::refuse(survey, obstacle))?;
    Ok(cutover)
}
