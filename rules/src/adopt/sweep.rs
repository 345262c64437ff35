//! The order in which a table's rows are visited to fill their shadow columns.
//!
//! A new row version that fits on the same page (a HOT update) needs no index entries, which are
//! half of an update's cost. A full page has no room until some rows have moved off it and their
//! transaction has committed. So several passes follow each other through the table, and each uses
//! the room that the previous pass has freed.

use std::ops::Range;

const PASSES: usize = 4;

pub struct Sweep {
    /// The first page that each pass has not done.
    next: [u32; PASSES],
    end: u32,
    /// The pass that ran the most recent batch.
    turn: usize,
}

#[derive(Clone, Debug)]
pub struct Batch {
    pub pages: Range<u32>,
    pass: usize,
}

impl Batch {
    /// Whether this batch updates the row at `offset` in its page. The last pass takes every row.
    pub fn takes(&self, offset: u16) -> bool {
        usize::from(offset) % PASSES <= self.pass
    }
}

impl Sweep {
    pub fn new(pages: u32) -> Self {
        Self { next: [0; PASSES], end: pages, turn: 0 }
    }

    /// Calls `work` on the next batch. `work` may stop early, and returns the first page not done.
    ///
    /// Later passes go first, so another batch runs between the one that frees room and the one
    /// that needs it. By then no short transaction can see the old row versions.
    pub fn advance(&mut self, work: impl FnOnce(Batch) -> u32) {
        let batch = |pass: usize| {
            let limit = pass.checked_sub(1).map_or(self.end, |leader| self.next[leader]);
            Batch { pages: self.next[pass]..limit, pass }
        };
        let mut batches = (1..=PASSES).map(|step| batch((self.turn + PASSES - step) % PASSES));
        if let Some(batch) = batches.find(|batch| !batch.pages.is_empty()) {
            self.turn = batch.pass;
            self.next[self.turn] = work(batch);
        }
    }

    pub fn is_done(&self) -> bool {
        self.next[PASSES - 1] == self.end
    }

    pub fn percent(&self) -> u64 {
        (u64::from(self.next[PASSES - 1]) * 100).checked_div(self.end.into()).unwrap_or(100)
    }
}
