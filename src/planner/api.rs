//! What time filters need for every kind of ID.

use pgrx::pg_extern;

use crate::pg::datum::{Date, SupportAnswer, SupportRequest, Timestamp};
use crate::planner;

/// Every support function has this symbol, since backends that still run 0.1.0 know no other.
/// For a decoder, calling it is all that matters: that loads the library, and so the hook.
#[pg_extern(sql = false)]
fn sequencer_time_support(request: SupportRequest) -> SupportAnswer {
    planner::support(request)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_date(at: Date) -> Timestamp {
    planner::date_as_instant(at)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_timestamp(at: Timestamp) -> Timestamp {
    planner::local_time_as_instant(at)
}
