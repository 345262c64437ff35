//! What time filters need for every kind of ID.

use pgrx::pg_extern;

use super::comparisons::{self, SupportAnswer, SupportRequest};
use super::instant;
use crate::pg::datum::{Date, Timestamp};

/// Every support function has this symbol, since backends that still run 0.1.0 know no other.
/// For a decoder, calling it is all that matters: that loads the library, and so the hook.
#[pg_extern(sql = false)]
fn sequencer_time_support(request: SupportRequest<'_>) -> SupportAnswer {
    comparisons::support(request)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_date(at: Date) -> Timestamp {
    instant::of_date(at)
}

#[pg_extern(sql = false)]
fn sequencer_instant_of_timestamp(at: Timestamp) -> Timestamp {
    instant::of_local_time(at)
}
