//! The SQL function `snowflake_lease()`, which leases a worker number to a service.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use sequencer_core::lease::Lease;

use crate::layout::SnowflakeLayout;
use crate::pg::caller::Caller;
use crate::pg::datum::Timestamp;
use crate::pg::row::{Row, row};

#[pg_extern(sql = false)]
fn snowflake_lease(
    next: bool,
    layout: SnowflakeLayout,
    caller: Caller<'_>,
) -> SetOfIterator<'static, Row> {
    let Lease { node, slot, term } = super::grant(caller.extension(), &layout.0, next);
    let [starts_at, expires_at] =
        [term.starts_at_ms(), term.expires_at_ms()].map(Timestamp::from_ms);
    SetOfIterator::once(row![node, slot, starts_at, expires_at])
}
