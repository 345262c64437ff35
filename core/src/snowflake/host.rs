//! What the Snowflake generator needs from the server that it runs in, and the results it returns.

use crate::id::layout::RangeError;
use crate::id::time::Iso;
use crate::node::claim::{Claim, ClaimStore};
use crate::node::mark::MarkStore;
use crate::node::settings::{NodeId, OnCopy};

pub(super) type Outcome<T, H> = Result<T, Failure<<<H as Host>::Mark as MarkStore>::Interrupt>>;

/// The world outside the generator: two clocks, the settings, and the current database's mark
/// and claim.
pub trait Host {
    type Mark: ClaimStore;

    fn mark(&mut self) -> &mut Self::Mark;

    /// The system clock, in Unix microseconds. It may jump either way or stand still.
    fn clock_us(&mut self) -> i64;

    /// A clock that measures waits, and only goes forward.
    fn monotonic_us(&mut self) -> i64;

    /// Tells the administrator, at a rate of the host's choosing, that the clock went back.
    fn report_rollback(&mut self, behind_ms: i64);

    fn on_copy(&self) -> OnCopy;

    /// Reports, at a rate of the host's choosing, that another server holds the claim. `is_first_in_run` is
    /// true if this run has not yet issued an ID in this database.
    fn report_copy(&mut self, claim: Claim, is_first_in_run: bool);

    /// Whether a new session would get a node ID other than `node_id`, which this session has.
    /// `claimed` is the node ID in this server's own claim, if that differs from `node_id`.
    fn is_outdated(&mut self, node_id: NodeId, claimed: Option<u32>) -> bool;

    /// Whether another server is known to insert into tables whose IDs this one generates too.
    fn has_other_writers(&mut self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Issued(i64),
    /// Sleep for this many microseconds or fewer, then step again with the same call.
    Sleep(i64),
}

/// Why a call gets no ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The clock is behind the node's highest reading. A retry works after `retry_ms`.
    ClockBehind {
        behind_ms: i64,
        retry_ms: i64,
    },
    /// The clock is too far behind an inherited mark to wait. A retry works after `retry_ms`.
    MarkAhead {
        ahead_ms: i64,
        retry_ms: i64,
    },
    /// The clock stood still during a wait, `short_ms` before the time that the call needs.
    ClockStalled {
        stalled_ms: i64,
        short_ms: i64,
    },
    /// The clock reads a time that no mark can cover.
    ClockOutOfRange(Iso),
    Layout(RangeError),
    NodeIdTooWide {
        node_id: u32,
        max: u64,
    },
    /// The node ID is unset, but the mark says that the database had one.
    NodeIdLost,
    /// The node ID is unset, which is for a lone server, but there are other writers.
    NodeIdNeeded,
    /// The server has another node ID by now, which the backend must take.
    NodeIdOutdated,
    /// Another server has this claim to the node ID.
    Copy(Claim),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<Interrupt> {
    Refused(Refusal),
    Interrupted(Interrupt),
}

impl<Interrupt> From<Refusal> for Failure<Interrupt> {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
