//! The Snowflake generator, and why it never issues an ID twice.
//!
//! **Within a run.** Each slot has an atomic word in [`SharedState`], which holds the last tick and
//! sequence number taken. A call raises a word by compare-and-swap, and builds its ID from the new
//! value and from the number of that word's slot. Any two calls on one node that could make the same
//! ID therefore use the same word, whichever backend holds the slot. So no two calls get the same ID,
//! and a call that fails or is cancelled leaves nothing to undo.
//!
//! The rules below only choose which word a call raises, and how far. None of them lowers a word.
//!
//! - **Halves.** A call uses only its database's [`half`] of the slots, or of the sequence numbers in
//!   a layout without slots.
//! - **Borrowed slots.** A call whose slot has no value left in this tick goes on in a higher slot.
//! - **Carried bits.** A tick's first value keeps the low bits of the word's last one, plus one. So
//!   the IDs' remainders are even although most ticks have only one ID.
//! - **Reservations.** A call that finds no slot with a value left reserves one of the next tick, or of
//!   the one after, in its first slot. It issues that once the tick has begun. However late the call
//!   wakes up, no other call can have taken the value.
//!
//! **Across runs.** A backend issues an ID only after it has flushed a later time, the bound, in the
//! database's [`mark`]. A later run sees that the mark has another run's tag, and issues nothing
//! before the bound. A backend replaces the tag only once it has reached the bound, and by then it has
//! raised the node's highest clock reading, which no later call goes below. Every backend reads the
//! mark before the highest reading, so it sees either the old tag or the raised reading.
//!
//! **Across servers.** The node ID keeps two servers' IDs apart. A copy has its original's, and is kept
//! apart by its half, which a backend reads and flushes with the mark before its first ID. The backend
//! also checks the database's [`claim`](crate::node::claim) to the node ID, to report the copy.
//!
//! **Order.** No call uses a time below the highest reading, so only IDs of one tick need an argument.
//! A word that has no value left in a tick never has one again. A backend moves only to higher slots
//! within a tick, and borrows only where the slot lies above the sequence, so its IDs rise. Calls in
//! [`Order::AcrossBackends`] all take the lowest slot that has a value left, so theirs rise together.
//!
//! **Order of reads.** A call reads its first word and the highest reading first, and the clock last. So
//! if the clock is behind them, it has really gone back. In the other order, another backend could
//! store a later time between the two reads.
//!
//! Nothing here sleeps. [`Backend::step`] returns how long to sleep, so that the server can sleep
//! interruptibly and a simulation can run other backends meanwhile.
//!
//! **The fast path.** Only a backend's first ID in each millisecond and layout is checked in full. The
//! rest differ from it only in their sequence numbers, and come from [`Backend::try_fast_path`].

mod fast_path;
mod host;
mod share;
pub mod shared;
mod wait;

use std::ops::ControlFlow;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::SeqCst;

use fast_path::{FastPath, FastPaths};
use host::Outcome;
pub use host::{Failure, Host, Refusal, Step};
pub use share::Order;
pub(crate) use share::carried;
use share::{Borrowed, Share};
use shared::{SharedState, Slot, WordIndex};
pub use wait::{Call, Obstacle};
use wait::{Reading, Reservation};

use crate::id::layout::Layout;
use crate::id::time::Iso;
use crate::node::claim::{Claim, ClaimStatus, ClaimStore, status};
use crate::node::half::{self, Half};
use crate::node::mark::{self, Mark, MarkStore, Tag};
use crate::node::settings::{ClockSettings, NodeId, OnCopy};

/// How soon to retry an early raise of the mark, if another backend held the lock.
const RAISE_RETRY_MS: i64 = 20;

/// What a backend knows of its database's mark.
#[derive(Clone, Copy, Debug, Default)]
struct CachedMark {
    /// The shared `generation` when the mark was read. It is never 0 once a run has started.
    generation: u64,
    /// No ID may be earlier than this. It is the highest bound seen in an inherited mark.
    not_before_ms: i64,
    /// A bound that this backend has flushed.
    bound_ms: i64,
    /// From this time on, a call must try to raise the mark. It is at most `bound_ms`.
    raise_at_ms: i64,
    fast_paths: FastPaths,
}

/// The generator's private state in one backend.
#[derive(Debug)]
pub struct Backend {
    slot: usize,
    holds_slot: bool,
    node_id: NodeId,
    /// The database's half, as of the last raise of the mark.
    half: Half,
    run: Tag,
    /// No ID may be in a tick that began before the run did, or before the node ID or the half changed.
    since_ms: i64,
    /// The time at which the last ID was issued.
    last_ms: i64,
    borrowed: Borrowed,
    cached_mark: CachedMark,
}

impl Backend {
    /// Creates the state for a backend that has acquired `slot`.
    pub fn new(slot: usize, node_id: NodeId) -> Self {
        Self {
            slot,
            holds_slot: true,
            node_id,
            half: Half::default(),
            run: Tag::NONE,
            since_ms: 0,
            last_ms: 0,
            borrowed: Borrowed::default(),
            cached_mark: CachedMark::default(),
        }
    }

    /// Creates the state for a backend that found no free slot, and shares another backend's `slot`.
    pub fn sharing_slot(slot: usize, node_id: NodeId) -> Self {
        Self { holds_slot: false, ..Self::new(slot, node_id) }
    }

    /// Adopts a node ID that has been in force since `changed_us`. The next call rereads the mark.
    pub fn refresh(&mut self, node_id: NodeId, changed_us: i64) {
        if node_id.number() != self.node_id.number() {
            self.since_ms = self.since_ms.max((changed_us + 999) / 1000).max(self.last_ms + 1);
        }
        self.node_id = node_id;
        self.forget_mark();
    }

    /// Makes the next call read the mark again, because the cached copy may be out of date.
    fn forget_mark(&mut self) {
        self.cached_mark = CachedMark::default();
    }

    /// Makes the next call miss the fast path and take a full [`step`](Self::step).
    pub fn end_fast_path(&mut self) {
        self.cached_mark.fast_paths.end();
    }

    /// Issues an ID if only the sequence number has to change, as is usual under load, and
    /// otherwise returns `None`. A call may try this once before its first [`step`](Self::step).
    #[inline(always)]
    pub fn try_fast_path<S: AsRef<[Slot]>>(
        &self,
        shared: &SharedState<S>,
        stored_layout: &[u8; 16],
        order: Order,
        clock_ms: impl FnOnce() -> i64,
    ) -> Option<i64> {
        let CachedMark { generation, ref fast_paths, .. } = self.cached_mark;
        let fast_path = fast_paths.find(stored_layout, order)?;
        if generation != shared.generation.load(SeqCst)
            || shared.highest_ms.load(SeqCst) != fast_paths.time_ms
            || clock_ms() != fast_paths.time_ms
        {
            return None;
        }
        // The word is read last here, so that other backends have the least time to change it.
        let take = |last| fast_path.holds(last + 1).then_some(last + 1);
        let last = shared.word(fast_path.word).fetch_update(SeqCst, SeqCst, take).ok()?;
        shared.count_issued(self.held_slot());
        Some(fast_path.id(last + 1))
    }

    /// Issues an ID, or returns how long to sleep before trying again.
    pub fn step<S: AsRef<[Slot]>, H: Host>(
        &mut self,
        call: &mut Call,
        shared: &SharedState<S>,
        host: &mut H,
        layout: &Layout,
        settings: ClockSettings,
    ) -> Outcome<Step, H> {
        let (node_id, tick_ms) = (self.node_id_in(layout)?, layout.tick().ms());
        let own_slot = if call.order == Order::InBackend { self.slot } else { 0 };

        // The loop repeats only if another backend made progress, an administrator changed the
        // mark, this backend learnt its half, or `correct_start` lowered `since_ms`.
        loop {
            if self.cached_mark.generation != shared.generation.load(SeqCst) {
                self.read_mark(shared, host)?;
            }
            let share = Share::new(layout, self.half, host.on_copy() == OnCopy::Ignore, own_slot);
            let last = shared.last_taken(WordIndex::of(share.home, layout));
            let highest_ms = shared.highest_ms.load(SeqCst);
            let reading =
                Reading { shared, clock_us: host.clock_us(), highest_ms, tick_ms, settings };
            let (time_ms, ticks) = match self.choose_time(call, host, layout, &reading)? {
                Continue(time) => time,
                Break(sleep) => return Ok(sleep),
            };

            let tick = layout.tick().holding(time_ms);
            if tick * tick_ms < self.since_ms {
                if self.correct_start(shared, &reading) {
                    continue;
                }
                let until_ms = (layout.tick().holding(self.since_ms - 1) + 1) * tick_ms;
                return Ok(reading.wait_for_tick(call, host, until_ms, Obstacle::NotBefore)?);
            }
            // Keep `time_ms` across the flush. If we chose a new time after each flush, the loop
            // would never end on a disk whose flush takes longer than `mark::LEAD_MS`.
            if time_ms >= self.cached_mark.raise_at_ms && !self.raise_mark(shared, host, time_ms)? {
                continue;
            }

            call.reservation.take_if(|reservation| self.is_reservation_stale(reservation, layout));
            let next_tick_ms = (tick + 1) * tick_ms;
            let (slot, value) = match call.reservation {
                Some(reservation) => (share.home, reservation.word),
                None => {
                    let mut found = share.candidate(share.home, last, tick);
                    if share.tick_of(found.next) > tick {
                        let borrowed = self
                            .borrowed
                            .get(layout, tick)
                            .filter(|_| call.order == Order::InBackend);
                        found = share.borrow(shared, tick, call.order, borrowed).unwrap_or(found);
                    }
                    if !share.may_reserve(found, tick) {
                        // A word can be further ahead after a reset, and that wait must be refused.
                        let until_ms = next_tick_ms.max((share.tick_of(last) - 1) * tick_ms);
                        return Ok(reading.wait_for_tick(
                            call,
                            host,
                            until_ms,
                            Obstacle::Exhaustion,
                        )?);
                    }
                    let word = shared.word(WordIndex::of(found.slot, layout));
                    if word.compare_exchange(found.last, found.next, SeqCst, SeqCst).is_err() {
                        continue;
                    }
                    (found.slot, found.next)
                }
            };
            let ticks_ahead = share.tick_of(value) - tick;
            if ticks_ahead > 0 {
                call.reservation =
                    Some(Reservation { word: value, run: self.run, half: self.half });
                return Ok(reading.wait_for_tick(
                    call,
                    host,
                    next_tick_ms,
                    Obstacle::Exhaustion,
                )?);
            }

            let first_id = layout.compose(ticks + ticks_ahead, node_id, slot as u64, 0);
            let word = WordIndex::of(slot, layout);
            let fast_path =
                FastPath::new(layout, call.order, word, value, first_id, share.last_number);
            if ticks_ahead == 0 {
                self.cached_mark.fast_paths.begin(time_ms, fast_path);
            }
            if slot != share.home && call.order == Order::InBackend {
                self.borrowed.set(layout, time_ms, slot);
            }
            self.last_ms = time_ms;
            shared.count_issued(self.held_slot());
            return Ok(Step::Issued(fast_path.id(value)));
        }
    }

    /// Returns the time for an ID, in milliseconds and in the layout's ticks, and raises the
    /// highest reading to it. Returns `Break` with a sleep if the call must wait first.
    #[inline(always)]
    fn choose_time<S, H: Host>(
        &mut self,
        call: &mut Call,
        host: &mut H,
        layout: &Layout,
        reading: &Reading<S>,
    ) -> Outcome<ControlFlow<Step, (i64, i64)>, H> {
        let mut time_ms = reading.clock_ms();
        if time_ms < reading.highest_ms {
            if let Some(sleep) = reading.handle_rollback(call, host)? {
                return Ok(Break(sleep));
            }
            time_ms = reading.highest_ms;
        }
        // A time that is refused here must not become the highest reading, or one wild
        // reading would stop the node long after the clock was put right.
        let ticks = layout.ticks_at(time_ms).map_err(Refusal::Layout)?;
        if time_ms > mark::MAX_TIME_MS {
            return Err(Refusal::ClockOutOfRange(Iso(time_ms)).into());
        }
        if time_ms < self.cached_mark.not_before_ms {
            // After a refusal, the next call should notice if the mark has been put right.
            let wait = reading.wait_for_mark(call, host, self.cached_mark.not_before_ms);
            return Ok(Break(wait.inspect_err(|_| self.forget_mark())?));
        }
        if time_ms > reading.highest_ms {
            reading.shared.highest_ms.fetch_max(time_ms, SeqCst);
        }
        Ok(Continue((time_ms, ticks)))
    }

    /// Returns the node ID, or a refusal if it does not fit the layout.
    #[inline]
    fn node_id_in(&self, layout: &Layout) -> Result<u64, Refusal> {
        let (node_id, max) = (self.node_id.number(), layout.node().max());
        if u64::from(node_id) > max {
            return Err(Refusal::NodeIdTooWide { node_id, max });
        }
        Ok(node_id.into())
    }

    /// Whether a reset of the node, another half or a later not-before time has invalidated the reservation.
    fn is_reservation_stale(&self, reservation: &Reservation, layout: &Layout) -> bool {
        let time_ms = (reservation.word >> layout.sequence().bits) * layout.tick().ms();
        (reservation.run, reservation.half) != (self.run, self.half)
            || time_ms < self.cached_mark.not_before_ms
    }

    /// Lowers `since_ms` to the present if it came from a clock that was ahead, and returns whether
    /// it did. No ID is later than the highest reading, so there is no need to wait beyond that.
    #[cold]
    fn correct_start<S>(&mut self, shared: &SharedState<S>, reading: &Reading<S>) -> bool {
        let present_ms = ((reading.clock_us + 999) / 1000).max(reading.highest_ms + 1);
        let was_ahead = self.since_ms > present_ms;
        if was_ahead {
            self.since_ms = present_ms;
            shared.started_ms.fetch_min(present_ms, SeqCst);
        }
        was_ahead
    }

    #[inline]
    fn held_slot(&self) -> Option<usize> {
        self.holds_slot.then_some(self.slot)
    }

    /// Discards the cached mark, reads the stored one, and checks the claim.
    #[cold]
    fn read_mark<S: AsRef<[Slot]>, H: Host>(
        &mut self,
        shared: &SharedState<S>,
        host: &mut H,
    ) -> Outcome<(), H> {
        self.forget_mark();
        let generation = shared.generation.load(SeqCst);
        let run = shared.tag();
        if run != self.run && self.run != Tag::NONE {
            // The node was reset, so the times that this backend remembers no longer apply.
            (self.since_ms, self.last_ms) = (0, 0);
        }
        self.run = run;
        self.since_ms = self.since_ms.max(shared.started_ms.load(SeqCst));
        let found = host.mark().read().map_err(Failure::Interrupted)?;
        self.apply_mark(found)?;
        check_claim(host, self.node_id, found.tag != run)?;
        self.cached_mark.generation = generation;
        Ok(())
    }

    /// Applies a mark that was just read: refuses a lost node ID, and notes the not-before time.
    fn apply_mark(&mut self, mark: Mark) -> Result<(), Refusal> {
        if mark.had_node_id && self.node_id.is_unset() {
            self.forget_mark();
            return Err(Refusal::NodeIdLost);
        }
        self.cached_mark.not_before_ms =
            self.cached_mark.not_before_ms.max(mark.not_before_ms(self.run));
        self.cached_mark.fast_paths.end();
        Ok(())
    }

    /// Tries to raise the mark. Returns whether `time_ms` is now below a flushed bound, and the half
    /// is as it was. If not, the caller must start again.
    #[cold]
    fn raise_mark<S: AsRef<[Slot]>, H: Host>(
        &mut self,
        shared: &SharedState<S>,
        host: &mut H,
        time_ms: i64,
    ) -> Outcome<bool, H> {
        if time_ms >= self.cached_mark.bound_ms {
            host.mark().lock().map_err(Failure::Interrupted)?;
        } else if !host.mark().try_lock().map_err(Failure::Interrupted)? {
            self.cached_mark.raise_at_ms = self.cached_mark.bound_ms.min(time_ms + RAISE_RETRY_MS);
            return Ok(true);
        }
        let covered = self.raise_locked_mark(shared, host, time_ms);
        host.mark().unlock();
        covered
    }

    fn raise_locked_mark<S: AsRef<[Slot]>, H: Host>(
        &mut self,
        shared: &SharedState<S>,
        host: &mut H,
        time_ms: i64,
    ) -> Outcome<bool, H> {
        // Always read again: another backend may have raised it, or a restore replaced it.
        let found = host.mark().read().map_err(Failure::Interrupted)?;
        if shared.tag() != self.run {
            return Ok(false);
        }
        self.apply_mark(found)?;
        if time_ms < self.cached_mark.not_before_ms {
            return Ok(false);
        }
        let (half, has_replaced) = half::choose(host.mark()).map_err(Failure::Interrupted)?;
        renew_claim(host, self.node_id, found.tag != self.run)
            .inspect_err(|_| self.forget_mark())?;

        let mut bound_ms = found.bound_ms.max(self.cached_mark.bound_ms);
        if time_ms >= bound_ms - mark::EARLY_MS {
            bound_ms = mark::whole_second(time_ms) + mark::LEAD_MS;
        }
        let had_node_id = found.had_node_id || self.node_id.is_recorded_in_mark();
        let raised = Mark { bound_ms, had_node_id, tag: self.run };
        if raised != found {
            host.mark().write(raised).map_err(Failure::Interrupted)?;
        }
        if had_node_id != found.had_node_id {
            shared.drop_cached_marks();
        }
        // Flush even if we wrote nothing: the last writer may have been cancelled before its flush.
        host.mark().flush().map_err(Failure::Interrupted)?;
        self.cached_mark.bound_ms = bound_ms;
        self.cached_mark.raise_at_ms = bound_ms - mark::EARLY_MS;
        let is_same_half = std::mem::replace(&mut self.half, half) == half;
        // The half changes under a running server only after a restore, or when the host is renamed.
        let has_switched = !is_same_half && self.last_ms > 0;
        if has_switched {
            self.since_ms = self.since_ms.max(time_ms + 1);
        }
        if has_switched || has_replaced {
            shared.drop_cached_marks();
        }
        Ok(is_same_half)
    }
}

/// Returns the claim's status, and applies [`OnCopy`] if this server is a copy.
///
/// First it refuses a backend that has missed a change of its server's node ID. That backend would
/// go on using the number that an administrator meant to give up, and claim it again.
fn check_claim<H: Host>(
    host: &mut H,
    node_id: NodeId,
    is_first_in_run: bool,
) -> Outcome<ClaimStatus, H> {
    let status = status(host.mark(), node_id).map_err(Failure::Interrupted)?;
    let claimed = if let ClaimStatus::Renumbered(claimed) = status { Some(claimed) } else { None };
    if host.is_outdated(node_id, claimed) {
        return Err(Refusal::NodeIdOutdated.into());
    }
    match (status, host.on_copy()) {
        (ClaimStatus::Copy(claim), OnCopy::Error) => return Err(Refusal::Copy(claim).into()),
        (ClaimStatus::Copy(claim), OnCopy::Warn) => host.report_copy(claim, is_first_in_run),
        _ => {}
    }
    Ok(status)
}

/// Checks the claim, and writes this server's if it is open or has another node ID. The caller
/// holds the mark's lock, and flushes afterwards.
fn renew_claim<H: Host>(host: &mut H, node_id: NodeId, is_first_in_run: bool) -> Outcome<(), H> {
    let status = check_claim(host, node_id, is_first_in_run)?;
    if node_id.is_unset() && host.has_other_writers() {
        return Err(Refusal::NodeIdNeeded.into());
    }
    if let ClaimStatus::Open | ClaimStatus::Renumbered(_) = status {
        let claim = Claim { node_id: node_id.number(), server: host.mark().server() };
        host.mark().write_claim(claim).map_err(Failure::Interrupted)?;
    }
    Ok(())
}
