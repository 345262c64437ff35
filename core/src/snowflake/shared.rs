//! What the backends of one server share. It is all atomics, so nobody ever holds it locked,
//! and all zero before [`SharedState::start`], so it can live in memory that PostgreSQL hands out.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};
use crate::id::layout::{Layout, MAX_SEQUENCE_BITS, MAX_SLOT_BITS, Tick};
use crate::node::mark::{self, Mark, MarkStore, Tag};

/// Enough slots for the widest layout.
pub const SLOTS: usize = 1 << MAX_SLOT_BITS;

/// One backend's place. The alignment keeps backends off each other's cache lines.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Slot {
    /// For each tick length and sequence width, the last Unix tick and sequence taken.
    ///
    /// Any two calls that could make the same ID meet on one word. Layouts that differ
    /// elsewhere share it, which costs them nothing but sequence numbers.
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

/// A claimed slot, as monitoring shows it.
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
/// simulation needs.
#[derive(Default)]
#[repr(C)]
pub struct SharedState<S = [Slot; SLOTS]> {
    slots: S,
    pub statistics: Statistics,
    /// The highest clock reading that a call or a horizon has used. No ID has a later time.
    pub(crate) highest_ms: AtomicI64,
    /// When this run started, rounded up. What was issued in earlier ticks is unknown.
    pub(super) started_ms: AtomicI64,
    /// Goes up whenever backends must forget what they know of their marks.
    pub(super) generation: AtomicU64,
    tag: AtomicU32,
}

impl SharedState<Vec<Slot>> {
    pub fn with_slots(count: usize) -> Self {
        Self { slots: (0..count).map(|_| Slot::default()).collect(), ..Self::default() }
    }
}

impl<S: AsRef<[Slot]>> SharedState<S> {
    /// Begins a run. The clock may be wrong, so its reading does not count as the highest.
    pub fn start(&self, tag: Tag, clock_us: i64) {
        self.tag.store(tag.0, SeqCst);
        self.started_ms.store((clock_us + 999) / 1000, SeqCst);
        self.drop_cached_marks();
    }

    /// Claims the lowest free slot. If there is none the backend may share any, unclaimed.
    pub fn acquire_slot(&self, pid: i32) -> Option<usize> {
        let claim = |slot: &Slot| {
            slot.pid.load(Relaxed) == 0
                && slot.pid.compare_exchange(0, pid, SeqCst, Relaxed).is_ok()
        };
        let index = self.slots.as_ref().iter().position(claim)?;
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

    /// The latest time that a clock is known to have reached: this run's, or that of the run
    /// which left `mark`.
    pub fn reached_ms(&self, mark: Mark) -> i64 {
        self.highest_ms.load(SeqCst).max(mark.not_before_ms(self.tag()) - mark::LEAD_MS)
    }

    /// Voids the words that are ahead of `time_ms`, and makes that the highest reading.
    pub(super) fn rewind(&self, time_ms: i64) {
        for slot in self.slots.as_ref() {
            for (tick, words) in Tick::ALL.into_iter().zip(&slot.words) {
                for (sequence_bits, word) in (1..).zip(words) {
                    // The rest guard calls that are under way, which may have booked the next tick.
                    if word.load(SeqCst) >> sequence_bits > tick.holding(time_ms) + 1 {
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

    pub(super) fn drop_cached_marks(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    #[inline]
    pub(super) fn word(&self, index: WordIndex) -> &AtomicI64 {
        &self.slots.as_ref()[index.slot].words.as_flattened()[index.in_slot]
    }

    /// The slot whose count also has the IDs of all backends that hold none.
    #[inline]
    fn last_slot(&self) -> usize {
        self.slots.as_ref().len() - 1
    }

    /// Any other slot's count has one writer, which so needs no locked instruction.
    #[inline]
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
    /// Makes a database's mark cover `time_ms`, and all its later IDs come after that.
    /// `time_ms` is at most [`mark::MAX_TIME_MS`]. Returns the first time that they can have.
    pub fn advance<M: MarkStore>(&self, store: &mut M, time_ms: i64) -> Result<i64, M::Interrupt> {
        let not_before_ms = mark::next_second(time_ms);
        self.replace_mark(store, |found| {
            // Disowning this run's mark makes backends wait out the whole of it.
            let is_passed =
                not_before_ms <= self.highest_ms.load(SeqCst).max(found.not_before_ms(self.tag()));
            let tag = if is_passed { found.tag } else { Tag::NONE };
            Mark { bound_ms: found.bound_ms.max(not_before_ms), tag, ..found }
        })?;
        Ok(not_before_ms)
    }

    /// Takes back an [`advance`](Self::advance), but not below what a clock that was right can
    /// have issued. A mark that a run has raised is left as it is. Returns the mark as found.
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

    /// Replaces the mark for every backend, durably, and returns the one that it found.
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
