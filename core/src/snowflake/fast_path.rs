//! What a backend remembers of its last IDs, to make more that differ only in their sequence numbers.

use super::share::Order;
use super::shared::WordIndex;
use crate::id::layout::Layout;

/// How many layouts can use the fast path at once. A row seldom has more defaults than this.
const LAYOUTS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FastPath {
    /// The layout in its stored form, which is how a call receives it.
    layout: [u8; 16],
    order: Order,
    pub word: WordIndex,
    /// The word and the ID for sequence number 0.
    first_word: i64,
    first_id: i64,
    last_number: u64,
    shift: u8,
}

impl FastPath {
    /// Sets up the fast path for one tick and slot. `value` is any value in that tick of the word.
    #[inline]
    pub fn new(
        layout: &Layout,
        order: Order,
        word: WordIndex,
        value: i64,
        first_id: i64,
        last_number: i64,
    ) -> Self {
        let sequence = layout.sequence();
        Self {
            layout: layout.to_bytes(),
            order,
            word,
            first_word: value >> sequence.bits << sequence.bits,
            first_id,
            last_number: last_number.cast_unsigned(),
            shift: sequence.shift,
        }
    }

    /// Whether a later value of the word is still in this tick, and in the share of the call.
    #[inline]
    pub fn holds(&self, value: i64) -> bool {
        (value - self.first_word).cast_unsigned() <= self.last_number
    }

    #[inline]
    pub fn id(&self, value: i64) -> i64 {
        self.first_id | (value - self.first_word) << self.shift
    }
}

/// A backend's fast paths for the last millisecond in which it issued an ID.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FastPaths {
    pub time_ms: i64,
    count: usize,
    fast_paths: [FastPath; LAYOUTS],
}

impl FastPaths {
    #[inline]
    pub fn find(&self, layout: &[u8; 16], order: Order) -> Option<&FastPath> {
        self.fast_paths.iter().take(self.count).find(|it| it.layout == *layout && it.order == order)
    }

    /// Adds a fast path if there is room, or replaces the one for the same layout and order.
    #[inline]
    pub fn begin(&mut self, time_ms: i64, new: FastPath) {
        if time_ms != self.time_ms {
            (self.time_ms, self.count) = (time_ms, 0);
        }
        let is_same = |it: &FastPath| it.layout == new.layout && it.order == new.order;
        let place = self.fast_paths[..self.count].iter().position(is_same).unwrap_or(self.count);
        if place < LAYOUTS {
            self.fast_paths[place] = new;
            self.count = self.count.max(place + 1);
        }
    }

    #[inline]
    pub fn end(&mut self) {
        self.count = 0;
    }
}
