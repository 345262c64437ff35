//! Adopting a column.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use pgrx::pg_sys::Oid;
use sequencer_core::migrate::LOCK;

use super::run;
use crate::pg::caller::Caller;
use crate::pg::datum::Name;
use crate::pg::row::{Row, row};
use crate::snowflake::layout::SnowflakeLayout;

#[pg_extern(sql = false)]
fn snowflake_adopt(
    table: Oid,
    column: Name,
    dry_run: bool,
    layout: SnowflakeLayout,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let steps = run::adopt(caller.extension(), table, &column.0, &layout.0, dry_run)
        .unwrap_or_else(|error| error.raise());
    SetOfIterator::new(
        (1_i32..)
            .zip(steps)
            .map(|(number, step)| row![number, step.statement, LOCK, step.rewrites, step.note]),
    )
}
