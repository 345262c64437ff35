//! `sequencer_maintain_partitions()`, which creates coming partitions and removes expired ones.

use pgrx::iter::SetOfIterator;
use pgrx::pg_sys::Oid;
use pgrx::{datetime, pg_extern};
use sequencer_rules::partition::{Interval, Policy};

use super::Outcome;
use super::ddl::Removal;
use crate::pg::error::required;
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
    let outcomes = policy
        .map_err(super::bad_policy)
        .and_then(|policy| super::maintain(table, policy, removal))
        .unwrap_or_else(|error| error.raise());
    SetOfIterator::new(outcomes.into_iter().map(|Outcome { action, partition, note }| {
        row![action, text::for_client(partition), text::for_client(note)]
    }))
}

fn interval(value: datetime::Interval) -> Interval {
    Interval { months: value.months(), days: value.days(), micros: value.micros() }
}
