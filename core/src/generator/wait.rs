//! How long a call waits for the clock, and when it gives up.

use super::node::Statistics;

/// Why a call cannot have its ID yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// The clock is behind its highest reading.
    Rollback,
    /// The tick has no sequence number left.
    Exhaustion,
    /// The time is below a floor, such as an inherited mark.
    Floor,
}

/// What one call remembers from step to step. Each call starts with the default.
#[derive(Debug, Default)]
pub struct Call {
    counted_rollback: bool,
    counted_exhaustion: bool,
    /// The highest clock reading of this wait, and the monotonic time just after it was taken.
    progress: Option<(i64, i64)>,
    /// A monotonic time from before the newest clock reading.
    asked_us: i64,
    /// The node's highest reading while its tick is used up, and since when it has been that.
    stuck: Option<(i64, i64)>,
}

impl Call {
    /// Counts each kind of wait once, however many steps it takes.
    pub(super) fn count(&mut self, obstacle: Obstacle, statistics: &Statistics) {
        let (counted, counter) = match obstacle {
            Obstacle::Rollback => (&mut self.counted_rollback, &statistics.rollback_waits),
            Obstacle::Exhaustion => (&mut self.counted_exhaustion, &statistics.exhaustion_waits),
            Obstacle::Floor => return,
        };
        if !std::mem::replace(counted, true) {
            counter.add_one();
        }
    }

    /// For how long the clock has certainly made no progress. `monotonic_us` is read after it.
    ///
    /// The span ends at the previous step, not at this one, so that time which the process
    /// spent off the CPU after reading the clock is not held against the clock.
    pub(super) fn stalled_us(&mut self, clock_ms: i64, monotonic_us: i64) -> i64 {
        let asked_us = std::mem::replace(&mut self.asked_us, monotonic_us);
        match self.progress {
            Some((best_ms, since_us)) if clock_ms <= best_ms => asked_us - since_us,
            _ => {
                self.progress = Some((clock_ms, monotonic_us));
                0
            }
        }
    }

    /// For how long this call has seen the node's highest reading stay at `highest_ms`.
    pub(super) fn unchanged_us(&mut self, highest_ms: i64, monotonic_us: i64) -> i64 {
        match self.stuck {
            Some((seen_ms, since_us)) if seen_ms == highest_ms => monotonic_us - since_us,
            _ => {
                self.stuck = Some((highest_ms, monotonic_us));
                0
            }
        }
    }
}
