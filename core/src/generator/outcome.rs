//! What a step of the Snowflake generator can come to.

use super::claim::Claim;
use crate::id::layout::RangeError;
use crate::id::time::Iso;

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
