//! The SQL functions that create a table's partitions and remove its expired ones.

use pgrx::iter::SetOfIterator;
use pgrx::pg_sys::Oid;
use pgrx::{datetime, pg_extern};
use sequencer_rules::partition::{Interval, Policy};

use super::Outcome;
use super::ddl::Removal;
use crate::pg::datum::Timestamp;
use crate::pg::error::{Error, required};
use crate::pg::row::{Row, row};
use crate::pg::text;

#[pg_extern(sql = false)]
fn sequencer_maintain_partitions(
    table: Option<Oid>,
    every: Option<datetime::Interval>,
    ahead: Option<i32>,
    keep: Option<datetime::Interval>,
    drop: Option<bool>,
) -> SetOfIterator<'static, Row> {
    let (table, every) = (required(table, "tbl"), interval(required(every, "every")));
    let policy = Policy::new(every, required(ahead, "ahead"), keep.map(interval));
    let removal = if required(drop, "drop") { Removal::Drop } else { Removal::Detach };
    rows(
        policy
            .map_err(super::bad_policy)
            .and_then(|policy| super::maintain(table, policy, removal)),
    )
}

#[pg_extern(sql = false)]
fn sequencer_create_partitions(
    table: Option<Oid>,
    every: Option<datetime::Interval>,
    since: Option<Timestamp>,
) -> SetOfIterator<'static, Row> {
    let (table, every) = (required(table, "tbl"), interval(required(every, "every")));
    rows(super::create_since(table, every, required(since, "since").ms()))
}

fn rows(outcomes: Result<Vec<Outcome>, Error>) -> SetOfIterator<'static, Row> {
    let outcomes = outcomes.unwrap_or_else(|error| error.raise());
    SetOfIterator::new(outcomes.into_iter().map(|Outcome { action, partition, note }| {
        row![action, text::for_client(partition), text::for_client(note)]
    }))
}

fn interval(value: datetime::Interval) -> Interval {
    Interval { months: value.months(), days: value.days(), micros: value.micros() }
}
