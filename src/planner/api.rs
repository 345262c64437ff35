//! The functions that the planner puts in place of a time filter.

use std::ops::RangeInclusive;

use pgrx::pg_extern;
use sequencer_core::id::layout::Sign;
use sequencer_core::id::timed::Format;

use crate::pg::datum::{Date, SnowflakeLayout, SupportAnswer, SupportRequest, Timestamp, Uuid};
use crate::planner;

/// Every support function has this symbol, since backends that still run 0.1.0 know no other.
/// For a decoder, calling it is all that matters: that loads the library, and so the hook.
#[pg_extern(sql = false)]
fn sequencer_time_support(request: SupportRequest) -> SupportAnswer {
    planner::support(request)
}

#[pg_extern(sql = false)]
fn sequencer_snowflake_bound(
    at: Timestamp,
    upper: bool,
    inclusive: bool,
    negative: bool,
    layout: SnowflakeLayout,
) -> Option<i64> {
    let sign = if negative { Sign::Negative } else { Sign::NonNegative };
    layout.0.ids_within(times_ms(at, upper, inclusive), sign).map(|ids| end(ids, upper))
}

#[pg_extern(sql = false)]
fn sequencer_uuid_bound(
    at: Timestamp,
    upper: bool,
    inclusive: bool,
    version_7: bool,
) -> Option<Uuid> {
    let format = if version_7 { Format::UuidV7 } else { Format::Ulid };
    format.values_within(times_ms(at, upper, inclusive)).map(|ids| Uuid(end(ids, upper)))
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_date(at: Date) -> Timestamp {
    planner::date_as_instant(at)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_timestamp(at: Timestamp) -> Timestamp {
    planner::local_time_as_instant(at)
}

/// The whole milliseconds on one side of `at`.
fn times_ms(at: Timestamp, upper: bool, inclusive: bool) -> RangeInclusive<i64> {
    // The two sides meet just before `at` for `<` and `>=`, and just after it for `<=` and `>`.
    let last_below_ms = Timestamp(at.0.saturating_sub((upper != inclusive).into())).ms();
    if upper { i64::MIN..=last_below_ms } else { last_below_ms.saturating_add(1)..=i64::MAX }
}

fn end<T: Copy>(ids: RangeInclusive<T>, upper: bool) -> T {
    if upper { *ids.end() } else { *ids.start() }
}
