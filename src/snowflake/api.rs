//! The SQL functions that generate, decode and build Snowflake IDs, and that monitor and administer
//! the generator.

use pgrx::datetime::Interval;
use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use sequencer_core::id::layout::{RangeError, SignedRange};
use sequencer_core::id::timeline::{Edge, TimeOrdered};
use sequencer_core::node::settings::NodeId;
use sequencer_core::snowflake::Order;

use super::admin;
use crate::layout::{SnowflakeLayout, StoredLayout};
use crate::node::store::{self, Store};
use crate::node::{id, segment, settings};
use crate::pg::caller::{Caller, inline_extern};
use crate::pg::datum::Timestamp;
use crate::pg::error::{Code, Error};
use crate::pg::row::{Row, row};
use crate::planner::nodes::planning;

inline_extern!(snowflake_nextval(layout, caller));
#[inline]
fn snowflake_nextval(layout: StoredLayout, caller: Caller<'_>) -> i64 {
    super::next_id(caller.extension(), &layout, Order::InBackend)
}

inline_extern!(snowflake_generate_ordered(layout, caller));
#[inline]
fn snowflake_generate_ordered(layout: StoredLayout, caller: Caller<'_>) -> i64 {
    super::next_id(caller.extension(), &layout, Order::AcrossBackends)
}

#[pg_extern(sql = false)]
fn snowflake_series(
    count: i64,
    layout: StoredLayout,
    caller: Caller<'_>,
) -> SetOfIterator<'static, i64> {
    if count < 0 {
        Error::new(
            Code::ERRCODE_INVALID_PARAMETER_VALUE,
            format!("count must not be negative: {count}"),
        )
        .raise();
    }
    let extension = caller.extension();
    SetOfIterator::new(
        (0..count).map(move |_| super::next_id(extension, &layout, Order::InBackend)),
    )
}

#[pg_extern(sql = false)]
fn snowflake_timestamp(id: i64, layout: SnowflakeLayout) -> Option<Timestamp> {
    Some(Timestamp::from_ms(layout.0.decode(id)?.time_ms))
}

#[pg_extern(sql = false)]
fn snowflake_node(id: i64, layout: SnowflakeLayout) -> Option<i32> {
    Some(layout.0.decode(id)?.node)
}

#[pg_extern(sql = false)]
fn snowflake_slot(id: i64, layout: SnowflakeLayout) -> Option<i32> {
    Some(layout.0.decode(id)?.slot)
}

#[pg_extern(sql = false)]
fn snowflake_worker(id: i64, layout: SnowflakeLayout) -> Option<i32> {
    Some(layout.0.decode(id)?.worker)
}

#[pg_extern(sql = false)]
fn snowflake_sequence(id: i64, layout: SnowflakeLayout) -> Option<i32> {
    Some(layout.0.decode(id)?.sequence)
}

#[pg_extern(sql = false)]
fn snowflake_decode(id: i64, layout: SnowflakeLayout) -> Option<Row> {
    let parts = layout.0.decode(id)?;
    Some(row![
        Timestamp::from_ms(parts.time_ms),
        parts.node,
        parts.slot,
        parts.worker,
        parts.sequence
    ])
}

#[pg_extern(sql = false)]
fn snowflake_make(
    at: Timestamp,
    node: i32,
    slot: i32,
    sequence: i32,
    layout: SnowflakeLayout,
) -> i64 {
    layout
        .0
        .make(at.ms(), node.into(), slot.into(), sequence.into())
        .unwrap_or_else(|cause| out_of_range(cause))
}

#[pg_extern(sql = false)]
fn snowflake_backfill(at: Timestamp, node: i32, n: i64, layout: SnowflakeLayout) -> i64 {
    layout.0.backfill(at.ms(), node.into(), n).unwrap_or_else(|cause| out_of_range(cause))
}

#[pg_extern(sql = false)]
fn snowflake_min(at: Timestamp, layout: SnowflakeLayout, caller: Caller<'_>) -> i64 {
    planning::record_if_folded(caller, layout.0.min_id(at.ms()))
}

#[pg_extern(sql = false)]
fn snowflake_max(at: Timestamp, layout: SnowflakeLayout, caller: Caller<'_>) -> i64 {
    planning::record_if_folded(caller, layout.0.max_id(at.ms()))
}

#[pg_extern(sql = false)]
fn sequencer_snowflake_bound(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    is_negative: bool,
    layout: SnowflakeLayout,
) -> Option<i64> {
    SignedRange { layout: layout.0, is_negative }.bound(Edge { is_upper, is_inclusive }, at.us())
}

fn out_of_range(cause: RangeError) -> ! {
    let (code, name) = match cause {
        RangeError::Part { name, .. } => (Code::ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, name),
        RangeError::BeforeEpoch { .. } | RangeError::Expired { .. } => {
            (Code::ERRCODE_DATETIME_FIELD_OVERFLOW, "time")
        }
    };
    Error::new(code, format!("{name} is out of range for the Snowflake layout"))
        .detail(cause)
        .raise()
}

#[pg_extern(sql = false)]
fn sequencer_advance(at: Timestamp, caller: Caller<'_>) {
    admin::advance(caller.updated_extension(), at.ms());
}

#[pg_extern(sql = false)]
fn sequencer_retreat(caller: Caller<'_>) {
    admin::retreat(caller.updated_extension());
}

#[pg_extern(sql = false)]
fn sequencer_reset_clock(caller: Caller<'_>) {
    admin::reset_clock(caller.extension());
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
