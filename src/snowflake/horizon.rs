//! The running statement's horizon: the core's, on the real snapshot, clock and mark.

use std::num::NonZeroU64;

use sequencer_core::id::layout::Layout;

use crate::node::segment;
use crate::node::store::Store;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::snapshot::{self, ProcArray};
use crate::pg::{clock, server};

/// What a statement keeps in place of a time, if it has no horizon.
const UNKNOWN: NonZeroU64 = NonZeroU64::MAX;

/// An ID below which no row can still appear. It is 0 if nothing is known.
pub fn get(extension: Extension, layout: &Layout) -> i64 {
    if server::is_standby() {
        Error::new(
            Code::ERRCODE_READ_ONLY_SQL_TRANSACTION,
            "cannot find the Snowflake horizon on a standby",
        )
        .detail("A standby does not know which of the primary's transactions have drawn IDs.")
        .hint("Connect to the primary.")
        .raise();
    }
    if server::is_parallel_worker() {
        let message = "cannot find the Snowflake horizon in a parallel worker";
        Error::new(Code::ERRCODE_INVALID_TRANSACTION_STATE, message)
            .detail("It would differ from the leader's.")
            .hint("Mark the function that calls snowflake_horizon() as PARALLEL RESTRICTED.")
            .raise();
    }
    let kept = snapshot::horizon(|snapshot| {
        let Ok(time_ms) = segment::ledger().horizon_ms(
            &segment::get().snowflake,
            segment::floors(),
            &mut Store(extension),
            clock::now_ms(),
            snapshot,
            &ProcArray,
        );
        time_ms.and_then(|time_ms| NonZeroU64::new(time_ms.try_into().ok()?)).unwrap_or(UNKNOWN)
    });
    kept.filter(|&kept| kept != UNKNOWN).map_or(0, |time_ms| layout.min_id(time_ms.get() as i64))
}
