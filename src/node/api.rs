//! Watching and mending the Snowflake generator.

use pgrx::datetime::Interval;
use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use sequencer_core::generator::settings::NodeId;

use super::store::{self, Store};
use super::{copies, id, mending, segment, settings};
use crate::pg::caller::Caller;
use crate::pg::datum::Timestamp;
use crate::pg::row::{Row, row};

#[pg_extern(sql = false)]
fn sequencer_advance(at: Timestamp, caller: Caller<'_>) {
    mending::advance(caller.updated_extension(), at.ms());
}

#[pg_extern(sql = false)]
fn sequencer_retreat(caller: Caller<'_>) {
    mending::retreat(caller.updated_extension());
}

#[pg_extern(sql = false)]
fn sequencer_reset_clock(caller: Caller<'_>) {
    mending::reset_clock(caller.extension());
}

#[pg_extern(sql = false)]
fn sequencer_claim(caller: Caller<'_>) {
    copies::take_over(caller.updated_extension());
}

#[pg_extern(sql = false)]
fn sequencer_node(caller: Caller<'_>) -> Row {
    let found = copies::assess(caller.extension()).ok();
    row![
        found.map(|(node_id, _)| node_id.number() as i32),
        id::source(),
        store::fingerprint().to_string(),
        found.is_some_and(|(_, original)| original.is_some()),
    ]
}

#[pg_extern(sql = false)]
fn sequencer_status(caller: Caller<'_>) -> Row {
    let (shared, mark) = (&segment::get().snowflake, Store(caller.extension()).mark());
    let statistics = &shared.statistics;
    row![
        id::get()
            .ok()
            .filter(|&node_id| node_id != NodeId::Unset)
            .map(|node_id| node_id.number() as i32),
        settings::clock().policy.name(),
        Interval::new(0, 0, store::clock_behind_ms(mark) * 1000).ok(),
        (mark.bound_ms > 0).then(|| Timestamp::from_ms(mark.bound_ms)),
        shared.issued() as i64,
        statistics.exhaustion_waits.get() as i64,
        statistics.rollback_waits.get() as i64,
        statistics.clock_errors.get() as i64,
        statistics.last_rollback_ms().map(Timestamp::from_ms),
    ]
}

#[pg_extern(sql = false)]
fn sequencer_workers() -> SetOfIterator<'static, Row> {
    SetOfIterator::new(
        segment::get()
            .snowflake
            .workers()
            .map(|worker| row![worker.slot as i32, worker.pid, worker.issued as i64]),
    )
}
