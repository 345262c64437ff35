//! How long a call waits for the clock, when it gives up, and what it remembers between steps.

use std::sync::atomic::Ordering::SeqCst;

use super::host::{Host, Refusal, Step};
use super::share::Order;
use super::shared::{SharedState, Statistics};
use crate::node::half::Half;
use crate::node::mark::{LEAD_MS, Tag};
use crate::node::settings::{ClockSettings, Policy};

/// Why a call cannot have its ID yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The clock is behind its highest reading.
    Rollback,
    /// The tick has no sequence number left.
    Exhaustion,
    /// The time is before a not-before time, such as the bound of an inherited mark.
    NotBefore,
}

/// One reading of the clock, with everything else that decides how long to wait.
pub(super) struct Reading<'a, S> {
    pub shared: &'a SharedState<S>,
    pub highest_ms: i64,
    pub clock_us: i64,
    pub tick_ms: i64,
    pub settings: ClockSettings,
}

impl<S> Reading<'_, S> {
    pub fn clock_ms(&self) -> i64 {
        self.clock_us.div_euclid(1000)
    }

    /// Applies the policy to a clock that is behind. `None` means to use the highest reading.
    #[cold]
    pub fn handle_rollback(
        &self,
        call: &mut Call,
        host: &mut impl Host,
    ) -> Result<Option<Step>, Refusal> {
        let behind_ms = self.highest_ms - self.clock_ms();
        self.shared.statistics.note_rollback(self.clock_ms());
        host.report_rollback(behind_ms);

        let ClockSettings { policy, max_drift_ms } = self.settings;
        let retry_ms = if policy == Policy::Error { behind_ms } else { behind_ms - max_drift_ms };
        if retry_ms > 0 {
            self.refuse(Refusal::ClockBehind { behind_ms, retry_ms })
        } else if policy == Policy::Wait {
            self.sleep_until(call, host, self.highest_ms, Obstacle::Rollback).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Waits for the clock to reach an inherited mark. The wait never moves the highest reading,
    /// because all databases share that.
    #[cold]
    pub fn wait_for_mark(
        &self,
        call: &mut Call,
        host: &mut impl Host,
        not_before_ms: i64,
    ) -> Result<Step, Refusal> {
        let ahead_ms = not_before_ms - self.clock_ms();
        let retry_ms = ahead_ms - (self.settings.max_drift_ms + LEAD_MS);
        if retry_ms > 0 {
            return self.refuse(Refusal::MarkAhead { ahead_ms, retry_ms });
        }
        self.sleep_until(call, host, not_before_ms, Obstacle::NotBefore)
    }

    /// Waits for the tick that starts at `until_ms`, because the present one cannot be used.
    #[cold]
    pub fn wait_for_tick(
        &self,
        call: &mut Call,
        host: &mut impl Host,
        until_ms: i64,
        obstacle: Obstacle,
    ) -> Result<Step, Refusal> {
        let &Self { shared, highest_ms, tick_ms, settings, .. } = self;
        let short_ms = until_ms - self.clock_ms();
        let retry_ms = short_ms - (settings.max_drift_ms + tick_ms);
        if retry_ms > 0 {
            return self.refuse(Refusal::ClockBehind { behind_ms: short_ms, retry_ms });
        }
        if self.clock_ms() >= highest_ms {
            return self.sleep_until(call, host, until_ms, obstacle);
        }

        // The clock is behind and the policy is `logical`, so we must advance the highest reading
        // ourselves. Advancing it one tick for every two that we wait lets the clock catch up.
        let next_tick_ms = highest_ms - highest_ms.rem_euclid(tick_ms) + tick_ms;
        let remaining_us = 2 * tick_ms * 1000 - call.unchanged_us(highest_ms, host.monotonic_us());
        if remaining_us > 0 {
            call.count(obstacle, &shared.statistics);
            Ok(Step::Sleep(remaining_us.min(until_ms * 1000 - self.clock_us)))
        } else if next_tick_ms - self.clock_ms() <= settings.max_drift_ms {
            // If the swap fails, another backend has moved the reading, which is just as good.
            let _ = shared.highest_ms.compare_exchange(highest_ms, next_tick_ms, SeqCst, SeqCst);
            Ok(Step::Sleep(0))
        } else {
            self.sleep_until(call, host, until_ms, obstacle)
        }
    }

    /// Returns a sleep until the clock reads `until_ms`, or a refusal if the clock has stopped.
    fn sleep_until(
        &self,
        call: &mut Call,
        host: &mut impl Host,
        until_ms: i64,
        obstacle: Obstacle,
    ) -> Result<Step, Refusal> {
        call.count(obstacle, &self.shared.statistics);
        let stalled_us = call.stalled_us(self.clock_ms(), host.monotonic_us());
        if stalled_us > (self.settings.max_drift_ms + self.tick_ms) * 1000 {
            let short_ms = until_ms - self.clock_ms();
            return self.refuse(Refusal::ClockStalled { stalled_ms: stalled_us / 1000, short_ms });
        }
        Ok(Step::Sleep(until_ms * 1000 - self.clock_us))
    }

    fn refuse<T>(&self, refusal: Refusal) -> Result<T, Refusal> {
        self.shared.statistics.clock_errors.add_one();
        Err(refusal)
    }
}

/// A value of a coming tick that a call has reserved in its word, and the run and half in which it did so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reservation {
    pub word: i64,
    pub run: Tag,
    pub half: Half,
}

/// What one call remembers from step to step.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub(super) order: Order,
    obstacle: Option<Obstacle>,
    pub(super) reservation: Option<Reservation>,
    counted_rollback: bool,
    counted_exhaustion: bool,
    /// The highest clock reading of this wait, and the monotonic time just after it was taken.
    progress: Option<(i64, i64)>,
    /// A monotonic time from before the newest clock reading.
    previous_step_us: i64,
    /// The highest reading, whose tick is used up, and the monotonic time at which we first saw it.
    highest_seen_since: Option<(i64, i64)>,
}

impl Call {
    pub fn new(order: Order) -> Self {
        Self { order, ..Self::default() }
    }

    pub fn order(&self) -> Order {
        self.order
    }

    /// Returns what the call last had to wait for, or `None` if it has not waited.
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.obstacle
    }

    /// Counts each kind of wait once, however many steps it takes.
    fn count(&mut self, obstacle: Obstacle, statistics: &Statistics) {
        self.obstacle = Some(obstacle);
        let (counted, counter) = match obstacle {
            Obstacle::Rollback => (&mut self.counted_rollback, &statistics.rollback_waits),
            Obstacle::Exhaustion => (&mut self.counted_exhaustion, &statistics.exhaustion_waits),
            Obstacle::NotBefore => return,
        };
        if !std::mem::replace(counted, true) {
            counter.add_one();
        }
    }

    /// Returns how long the clock has certainly stood still. Read `monotonic_us` after `clock_ms`.
    ///
    /// The interval ends at the previous step, not at this one. Otherwise time that the process
    /// spent descheduled after reading the clock would count as a stall.
    fn stalled_us(&mut self, clock_ms: i64, monotonic_us: i64) -> i64 {
        let previous_step_us = std::mem::replace(&mut self.previous_step_us, monotonic_us);
        match self.progress {
            Some((best_ms, since_us)) if clock_ms <= best_ms => previous_step_us - since_us,
            _ => {
                self.progress = Some((clock_ms, monotonic_us));
                0
            }
        }
    }

    /// Returns how long this call has seen the node's highest reading stay at `highest_ms`.
    fn unchanged_us(&mut self, highest_ms: i64, monotonic_us: i64) -> i64 {
        match self.highest_seen_since {
            Some((seen_ms, since_us)) if seen_ms == highest_ms => monotonic_us - since_us,
            _ => {
                self.highest_seen_since = Some((highest_ms, monotonic_us));
                0
            }
        }
    }
}
