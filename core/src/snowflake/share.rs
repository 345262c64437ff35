//! The share of each tick that a call may use: its slots, and the sequence numbers in each.

use super::shared::{MAX_TICKS_AHEAD, SharedState, Slot, WordIndex};
use crate::id::layout::Layout;
use crate::node::half::Half;

/// Which earlier IDs a new ID must be above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Those that this backend drew in this order. The call starts in the backend's own slot.
    #[default]
    InBackend,
    /// Those that any backend drew in this order. The call starts in the lowest slot of the half.
    AcrossBackends,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Share<'a> {
    layout: &'a Layout,
    /// The slot in which the call starts, and in which it reserves a value if it has to wait.
    pub home: usize,
    /// The highest slot that the call may borrow.
    last_slot: usize,
    first_number: i64,
    pub last_number: i64,
    /// The low bits of the sequence that a tick takes over from the last one.
    carried: i64,
}

/// A value that a call can take, by swapping it for the `last` one in a slot's word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub slot: usize,
    pub last: i64,
    pub next: i64,
}

impl<'a> Share<'a> {
    /// `own_slot` is a place in shared memory, which this folds onto the slots of the half.
    #[inline]
    pub fn new(layout: &'a Layout, half: Half, may_leave_half: bool, own_slot: usize) -> Self {
        let (slot, sequence) = (layout.slot(), layout.sequence());
        // The half is the top bit of the slot, or of the sequence if there is no slot.
        let divided = if slot.bits > 0 { slot } else { sequence };
        let count = 1_usize << (divided.bits - 1);
        let first = half as usize * count;
        let last = if may_leave_half { divided.max() as usize } else { first + count - 1 };
        if slot.bits == 0 {
            let (first_number, last_number) = (first as i64, last as i64);
            return Self {
                layout,
                home: 0,
                last_slot: 0,
                first_number,
                last_number,
                carried: carried(count as u64),
            };
        }
        let home = first + (own_slot & (count - 1));
        // Where the slot lies below the sequence, moving to the next slot would make an ID fall.
        let last_slot = if slot.shift > sequence.shift { last } else { home };
        let (last_number, carried) = (sequence.max() as i64, carried(sequence.max() + 1));
        Self { layout, home, last_slot, first_number: 0, last_number, carried }
    }

    #[inline]
    pub fn tick_of(&self, value: i64) -> i64 {
        value >> self.layout.sequence().bits
    }

    /// Returns the first value above `last` that is in this share, and in `tick` or a later tick.
    #[inline]
    pub fn candidate(&self, slot: usize, last: i64, tick: i64) -> Candidate {
        let at = |tick: i64, number: i64| tick << self.layout.sequence().bits | number;
        let start = self.first_number + if last == 0 { 0 } else { (last + 1) & self.carried };
        let tick = tick.max(self.tick_of(last));
        let next = (last + 1).max(at(tick, start));
        let next = if next <= at(tick, self.last_number) { next } else { at(tick + 1, start) };
        Candidate { slot, last, next }
    }

    /// Whether a call in `tick` may take this value. If the next tick is fully reserved, it must wait
    /// until that begins. But where both halves use one word, a database in the upper half closes a tick
    /// to the lower with one ID. A call may then reserve the tick after, or it could lose every tick.
    #[inline]
    pub fn may_reserve(&self, found: Candidate, tick: i64) -> bool {
        let last_number = found.last & self.layout.sequence().max().cast_signed();
        let follows_other_half = !(self.first_number..=self.last_number).contains(&last_number);
        let is_contested = follows_other_half || self.tick_of(found.last) > tick + 1;
        self.tick_of(found.next) - tick <= if is_contested { MAX_TICKS_AHEAD } else { 1 }
    }

    /// Returns a value of `tick` in a slot above the home slot, if any has one left. `borrowed` is the
    /// slot that this backend last borrowed in this tick.
    #[cold]
    pub fn borrow<S: AsRef<[Slot]>>(
        &self,
        shared: &SharedState<S>,
        tick: i64,
        order: Order,
        borrowed: Option<usize>,
    ) -> Option<Candidate> {
        let mut open = (borrowed.unwrap_or(self.home + 1)..=self.last_slot)
            .map(|slot| {
                self.candidate(slot, shared.last_taken(WordIndex::of(slot, self.layout)), tick)
            })
            .filter(|it| self.tick_of(it.next) == tick);
        let lowest = open.next()?;
        let is_unused = |it: &Candidate| self.tick_of(it.last) < tick;
        if order == Order::AcrossBackends || borrowed == Some(lowest.slot) || is_unused(&lowest) {
            return Some(lowest);
        }
        // Two busy backends on one word would slow each other.
        open.find(is_unused).or(Some(lowest))
    }
}

/// Returns a mask of the low bits that one tick passes on to the next, of `count` sequence numbers.
/// A tick loses less than a sixteenth of its numbers to them.
#[inline]
pub(crate) fn carried(count: u64) -> i64 {
    (count / 16).saturating_sub(1) as i64
}

/// The slot that a backend has last borrowed in each layout, while that tick lasts.
#[derive(Debug, Default)]
pub(super) struct Borrowed(Vec<(Layout, i64, usize)>);

impl Borrowed {
    pub fn get(&self, layout: &Layout, tick: i64) -> Option<usize> {
        self.0.iter().find(|it| (&it.0, it.1) == (layout, tick)).map(|it| it.2)
    }

    #[cold]
    pub fn set(&mut self, layout: &Layout, time_ms: i64, slot: usize) {
        self.0.retain(|(other, tick, _)| other != layout && other.tick().holding(time_ms) == *tick);
        self.0.push((*layout, layout.tick().holding(time_ms), slot));
    }
}
