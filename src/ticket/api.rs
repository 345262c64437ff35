//! The SQL functions that create tickets and draw from them.

use pgrx::pg_extern;
use pgrx::pg_sys::Oid;
use sequencer_core::ticket::{Stripe, Ticket};

use crate::pg::caller::Caller;
use crate::pg::error::{Code, Error};
use crate::pg::row::{Row, row};
use crate::pg::{input, text};
use crate::planner::nodes::{SupportAnswer, SupportRequest};

#[pg_extern(sql = false)]
fn ticket_create(name: &[u8], stripe: i64, stripes: i64, block: i64, start: i64) -> Oid {
    input::check_length("a ticket's name", name).unwrap_or_else(|error| error.raise());
    let (definition, position) =
        Ticket::define(Stripe { index: stripe, count: stripes }, block, start).unwrap_or_else(
            |cause| {
                Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, "invalid ticket definition")
                    .detail(cause)
                    .raise()
            },
        );
    super::create(&text::verbatim(name), definition, position)
}

#[pg_extern(sql = false)]
fn ticket_reserve(sequence: Oid, caller: Caller<'_>) -> Row {
    let block = super::reserve(caller.extension(), sequence);
    row![block.first, block.last, block.step]
}

#[pg_extern(sql = false)]
fn ticket_nextval(sequence: Oid, caller: Caller<'_>) -> i64 {
    super::next_value(caller, sequence)
}

#[pg_extern(sql = false)]
fn sequencer_ticket_support(request: SupportRequest<'_>) -> SupportAnswer {
    super::refuse_split_block(request)
}
