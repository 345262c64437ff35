//! What the Snowflake generator asks of the server that it runs in.

use super::mark::MarkStore;

/// The world outside the generator: two clocks, and the current database's mark.
pub trait Host {
    type Mark: MarkStore;

    fn mark(&mut self) -> &mut Self::Mark;

    /// The system clock, in Unix microseconds. It may jump either way or stand still.
    fn clock_us(&mut self) -> i64;

    /// A clock that measures waits, and only goes forward.
    fn monotonic_us(&mut self) -> i64;

    /// Tells the administrator, at a rate of the host's choosing, that the clock went back.
    fn report_rollback(&mut self, behind_ms: i64);
}
