//! The planner support function, and the SQL functions that rewritten filters and COPY call.

use pgrx::pg_extern;
use sequencer_core::id::timeline::Edge;

use super::copy_from::{self, AnyValue};
use super::hooks;
use super::nodes::{SupportAnswer, SupportRequest, builder};
use super::time_filter::calendar::{self, Unit, Zone};
use crate::pg::caller::{Caller, inline_extern};
use crate::pg::datum::{Date, ShortName, TimeRange, Timestamp};

#[pg_extern(sql = false)]
fn sequencer_time_support(request: SupportRequest<'_>) -> SupportAnswer {
    builder::scope(|builder| hooks::on_support_request(builder, &request).into())
}

#[pg_extern(sql = false)]
fn sequencer_per_branch(condition: bool) -> bool {
    condition
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_date(at: Date) -> Timestamp {
    calendar::instant_of_date(at)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_timestamp(at: Timestamp) -> Timestamp {
    calendar::instant_of_local_time(at)
}

#[pg_extern(sql = false)]
fn sequencer_local_time(at: Date) -> Timestamp {
    calendar::local_time_of_date(at)
}

#[pg_extern(sql = false)]
fn sequencer_range_bound(range: TimeRange, is_upper: bool) -> Option<Timestamp> {
    calendar::end_of_range(range, is_upper)
}

#[pg_extern(sql = false)]
fn sequencer_zone_bound_of_timestamp(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    zone: ShortName,
) -> Timestamp {
    calendar::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_instant(&Zone::named(&zone.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_zone_bound_of_instant(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    zone: ShortName,
) -> Timestamp {
    calendar::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_local_time(&Zone::named(&zone.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_trunc_bound_of_timestamp(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    unit: ShortName,
) -> Timestamp {
    calendar::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.before_truncating_local(&Unit::named(&unit.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_trunc_bound_of_instant(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    unit: ShortName,
    zone: ShortName,
) -> Timestamp {
    calendar::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.before_truncating_instant(&Unit::named(&unit.0)?, &Zone::named(&zone.0)?))
    })
}

inline_extern!(sequencer_copy_default(caller));
#[inline]
fn sequencer_copy_default(caller: Caller<'_>) -> Option<AnyValue> {
    copy_from::evaluate(caller)
}
