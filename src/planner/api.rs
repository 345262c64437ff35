//! What time filters need for every kind of ID.

use pgrx::pg_extern;
use sequencer_core::id::timeline::Edge;

use super::bounds;
use super::support;
use crate::pg::calendar::{Unit, Zone};
use crate::pg::datum::{Date, TimeRange, Timestamp, Word};
use crate::pg::support::{SupportAnswer, SupportRequest};

#[pg_extern(sql = false)]
fn sequencer_time_support(request: SupportRequest<'_>) -> SupportAnswer {
    support::answer(request)
}

#[pg_extern(sql = false)]
fn sequencer_per_branch(condition: bool) -> bool {
    condition
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_date(at: Date) -> Timestamp {
    bounds::instant_of_date(at)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_timestamp(at: Timestamp) -> Timestamp {
    bounds::instant_of_local_time(at)
}

#[pg_extern(sql = false)]
fn sequencer_local_time(at: Date) -> Timestamp {
    bounds::local_time_of_date(at)
}

#[pg_extern(sql = false)]
fn sequencer_range_bound(range: TimeRange, is_upper: bool) -> Option<Timestamp> {
    bounds::end_of_range(range, is_upper)
}

#[pg_extern(sql = false)]
fn sequencer_zone_bound_of_timestamp(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    zone: Word,
) -> Timestamp {
    bounds::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_instant(&Zone::named(&zone.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_zone_bound_of_instant(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    zone: Word,
) -> Timestamp {
    bounds::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_local_time(&Zone::named(&zone.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_trunc_bound_of_timestamp(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    unit: Word,
) -> Timestamp {
    bounds::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_whole_local_time(&Unit::named(&unit.0)?))
    })
}

#[pg_extern(sql = false)]
fn sequencer_trunc_bound_of_instant(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    unit: Word,
    zone: Word,
) -> Timestamp {
    bounds::undo(at, Edge { is_upper, is_inclusive }, |limit| {
        Some(limit.on_whole_instant(&Unit::named(&unit.0)?, &Zone::named(&zone.0)?))
    })
}
