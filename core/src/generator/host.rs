//! What the Snowflake generator asks of the server that it runs in.

use super::claim::{Claim, ClaimStore};
use super::mark::MarkStore;
use super::outcome::Failure;
use super::settings::{NodeId, OnCopy};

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

    /// Tells whom it concerns, at a rate of the host's choosing, that another server has the claim.
    /// `is_news` says that this run has issued no ID in this database.
    fn report_copy(&mut self, claim: Claim, is_news: bool);

    /// Whether a new session would get another node ID than this one, which has `node_id`.
    /// `claimed` is any other that this server has claimed.
    fn is_outdated(&mut self, node_id: NodeId, claimed: Option<u32>) -> bool;
}
