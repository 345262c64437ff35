//! The state that a server's backends share, and the administrator's operations on it and on the
//! mark: advance, retreat and reset.
//!
//! The state is all atomics, so it needs no lock. It is all zero before [`SharedState::start`], so
//! it can live in zeroed shared memory from PostgreSQL.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};
use crate::id::layout::{Layout, MAX_SEQUENCE_BITS, MAX_SLOT_BITS, Tick};
use crate::node::mark::{self, Mark, MarkStore, Tag};

/// Enough slots for the widest layout.
pub const SLOTS: usize = 1 << MAX_SLOT_BITS;

/// How far ahead of the highest reading a call can reserve a value.
pub(super) const MAX_TICKS_AHEAD: i64 = 2;

/// One backend's part of the state. The alignment keeps backends off each other's cache lines.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Slot {
    /// For each tick length and sequence width, the last Unix tick and sequence taken.
    ///
    /// Any two calls that could make the same ID use the same word. Layouts that differ in other
    /// ways share a word too, which only makes them skip sequence numbers.
    words: [[AtomicI64; MAX_SEQUENCE_BITS as usize]; Tick::ALL.len()],
    issued: AtomicU64,
    issued_before_acquired: AtomicU64,
    /// The backend that holds the slot, or 0.
    pid: AtomicI32,
}

/// Which word of which slot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WordIndex {
    slot: usize,
    in_slot: usize,
}

impl WordIndex {
    /// The word for IDs of `layout` whose slot field is `slot`.
    #[inline]
    pub fn of(slot: usize, layout: &Layout) -> Self {
        let row = layout.tick() as usize * usize::from(MAX_SEQUENCE_BITS);
        Self { slot, in_slot: row + usize::from(layout.sequence().bits) - 1 }
    }
}

/// A slot that a backend holds, as monitoring shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Worker {
    pub slot: usize,
    pub pid: i32,
    pub issued: u64,
}

#[derive(Default)]
#[repr(transparent)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(super) fn add_one(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// Counts of calls since the node started.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Statistics {
    pub exhaustion_waits: Counter,
    pub rollback_waits: Counter,
    pub clock_errors: Counter,
    last_rollback_ms: AtomicI64,
}

impl Statistics {
    /// What the clock read when it was last found to have gone back.
    pub fn last_rollback_ms(&self) -> Option<i64> {
        Some(self.last_rollback_ms.load(Relaxed)).filter(|&time_ms| time_ms != 0)
    }

    pub(super) fn note_rollback(&self, clock_ms: i64) {
        self.last_rollback_ms.store(clock_ms, Relaxed);
    }
}

/// A server's generator state. `S` holds the slots: an array in shared memory, or as few as a
/// simulation's layouts have.
#[derive(Default)]
#[repr(C)]
pub struct SharedState<S = [Slot; SLOTS]> {
    slots: S,
    pub statistics: Statistics,
    /// The highest clock reading that a call or a horizon has used. No ID has a later time.
    pub(crate) highest_ms: AtomicI64,
    /// When this run started, rounded up. What was issued in earlier ticks is unknown.
    pub(super) started_ms: AtomicI64,
    /// Goes up whenever backends must discard their cached marks.
    pub(super) generation: AtomicU64,
    tag: AtomicU32,
}

impl SharedState<Vec<Slot>> {
    pub fn with_slots(count: usize) -> Self {
        Self { slots: (0..count).map(|_| Slot::default()).collect(), ..Self::default() }
    }
}

impl<S: AsRef<[Slot]>> SharedState<S> {
    /// Begins a run. The clock may be wrong, so `clock_us` does not become the highest reading.
    pub fn start(&self, tag: Tag, clock_us: i64) {
        self.tag.store(tag.0, SeqCst);
        self.started_ms.store((clock_us + 999) / 1000, SeqCst);
        self.drop_cached_marks();
    }

    /// Acquires the lowest free slot. If none is free, it returns `None`, and the backend may share
    /// any slot without acquiring it.
    pub fn acquire_slot(&self, pid: i32) -> Option<usize> {
        let acquire = |slot: &Slot| {
            slot.pid.load(Relaxed) == 0
                && slot.pid.compare_exchange(0, pid, SeqCst, Relaxed).is_ok()
        };
        let index = self.slots.as_ref().iter().position(acquire)?;
        let slot = &self.slots.as_ref()[index];
        slot.issued_before_acquired.store(slot.issued.load(Relaxed), Relaxed);
        Some(index)
    }

    /// Frees a slot. Its words stay, for the next backend to carry on from.
    pub fn release_slot(&self, slot: usize) {
        self.slots.as_ref()[slot].pid.store(0, SeqCst);
    }

    pub fn workers(&self) -> impl Iterator<Item = Worker> {
        let worker = |(index, slot): (usize, &Slot)| Worker {
            slot: index,
            pid: slot.pid.load(Relaxed),
            issued: slot
                .issued
                .load(Relaxed)
                .saturating_sub(slot.issued_before_acquired.load(Relaxed)),
        };
        self.slots.as_ref().iter().enumerate().map(worker).filter(|worker| worker.pid != 0)
    }

    pub fn issued(&self) -> u64 {
        self.slots.as_ref().iter().map(|slot| slot.issued.load(Relaxed)).sum()
    }

    /// Returns the latest time that the clock is known to have reached, either in this run or in
    /// the run that wrote `mark`.
    pub fn reached_ms(&self, mark: Mark) -> i64 {
        self.highest_ms.load(SeqCst).max(mark.not_before_ms(self.tag()) - mark::LEAD_MS)
    }

    /// Zeroes the words that are too far ahead of `time_ms`, and makes that time the highest reading.
    pub(super) fn rewind(&self, time_ms: i64) {
        for slot in self.slots.as_ref() {
            for (tick, words) in Tick::ALL.into_iter().zip(&slot.words) {
                for (sequence_bits, word) in (1..).zip(words) {
                    // The other words protect calls in progress, which may have reserved a value.
                    if word.load(SeqCst) >> sequence_bits > tick.holding(time_ms) + MAX_TICKS_AHEAD
                    {
                        word.store(0, SeqCst);
                    }
                }
            }
        }
        self.highest_ms.store(time_ms, SeqCst);
    }

    pub(super) fn tag(&self) -> Tag {
        Tag(self.tag.load(SeqCst))
    }

    /// Makes every backend read its mark, claim and half again.
    pub fn drop_cached_marks(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    #[inline(always)]
    pub(super) fn word(&self, index: WordIndex) -> &AtomicI64 {
        &self.slots.as_ref()[index.slot].words.as_flattened()[index.in_slot]
    }

    #[inline]
    pub(super) fn last_taken(&self, index: WordIndex) -> i64 {
        self.word(index).load(SeqCst)
    }

    /// Returns the slot whose counter also counts the IDs of all backends that hold no slot.
    #[inline]
    fn last_slot(&self) -> usize {
        self.slots.as_ref().len() - 1
    }

    /// Counts one ID. Only the last slot's counter has several writers and needs a locked instruction.
    #[inline(always)]
    pub(super) fn count_issued(&self, held_slot: Option<usize>) {
        let slot = held_slot.unwrap_or(self.last_slot());
        let issued = &self.slots.as_ref()[slot].issued;
        if slot == self.last_slot() {
            issued.fetch_add(1, Relaxed);
        } else {
            issued.store(issued.load(Relaxed) + 1, Relaxed);
        }
    }
}

impl<S: AsRef<[Slot]>> SharedState<S> {
    /// Raises a database's mark above `time_ms`, which is at most [`mark::MAX_TIME_MS`], so that
    /// all its later IDs come after that time. Returns the earliest time that those IDs can have.
    pub fn advance<M: MarkStore>(&self, store: &mut M, time_ms: i64) -> Result<i64, M::Interrupt> {
        let not_before_ms = mark::next_second(time_ms);
        self.replace_mark(store, |found| {
            // Clearing the tag makes this run's backends wait for the whole bound, so keep it if
            // they are already past `not_before_ms`.
            let is_passed =
                not_before_ms <= self.highest_ms.load(SeqCst).max(found.not_before_ms(self.tag()));
            let tag = if is_passed { found.tag } else { Tag::NONE };
            Mark { bound_ms: found.bound_ms.max(not_before_ms), tag, ..found }
        })?;
        Ok(not_before_ms)
    }

    /// Undoes an [`advance`](Self::advance), but keeps the mark above any ID that a correct clock
    /// could have produced. A mark that a run has raised is not lowered. Returns the previous mark.
    pub fn retreat<M: MarkStore>(
        &self,
        store: &mut M,
        clock_ms: i64,
    ) -> Result<Mark, M::Interrupt> {
        self.replace_mark(store, |found| {
            let reached_ms = clock_ms.max(self.highest_ms.load(SeqCst));
            let bound_ms = found.bound_ms.min(mark::whole_second(reached_ms) + mark::LEAD_MS);
            if found.is_advanced() { Mark { bound_ms, ..found } } else { found }
        })
    }

    /// Forgets every time and ID, as a restart would, and sets one database's mark from the
    /// clock. IDs that were issued at later times can then be issued again.
    pub fn reset<M: MarkStore>(
        &self,
        store: &mut M,
        tag: Tag,
        clock_us: i64,
    ) -> Result<(), M::Interrupt> {
        store.lock()?;
        let found = store.read()?;
        let bound_ms = mark::next_second((clock_us / 1000).min(mark::MAX_TIME_MS));
        store.write(Mark { bound_ms, tag, ..found })?;
        self.rewind(clock_us / 1000);
        self.start(tag, clock_us);
        store.flush()?;
        store.unlock();
        Ok(())
    }

    /// Replaces and flushes the mark, and makes every backend reread it. Returns the previous mark.
    fn replace_mark<M: MarkStore>(
        &self,
        store: &mut M,
        change: impl FnOnce(Mark) -> Mark,
    ) -> Result<Mark, M::Interrupt> {
        store.lock()?;
        let found = store.read()?;
        // A script may have set the mark below what this run has issued.
        let bound_ms = found.bound_ms.max(mark::next_second(self.highest_ms.load(SeqCst)));
        store.write(change(Mark { bound_ms, ..found }))?;
        self.drop_cached_marks();
        store.flush()?;
        store.unlock();
        Ok(found)
    }
}
