//! How to lock many tables while writers take them in any order.
//!
//! Whoever waits for a lock holds up all who come later, and may be waiting for one of them. So an
//! attempt has a short time to get every lock, and otherwise gives them all back. It never waits
//! as long as the default `deadlock_timeout`, after which a writer could be made to fail.
//!
//! Attempts take turns between two ways, since a busy application can defeat either for good.

/// The longest that an attempt holds up a writer, online and offline.
pub const MAX_PATIENCE_MS: [i64; 2] = [100, 800];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// Places in the list of relations, and the lock to take on each.
    pub locks: Vec<(usize, Mode)>,
    pub patience_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It stops writes, but lets those under way check their foreign keys and end.
    Share,
    AccessExclusive,
}

pub struct Schedule {
    /// The relations that were in the way last come first.
    order: Vec<usize>,
    max_patience_ms: i64,
    failures: u32,
}

impl Schedule {
    /// For relations that are listed after those that they reference.
    pub fn new(relations: usize, is_online: bool) -> Self {
        let max_patience_ms = MAX_PATIENCE_MS[usize::from(!is_online)];
        Self { order: (0..relations).collect(), max_patience_ms, failures: 0 }
    }

    pub fn attempt(&self) -> Attempt {
        let in_mode = |mode| (0..self.order.len()).map(move |place| (place, mode));
        let locks = if self.failures.is_multiple_of(2) {
            // A transaction that has read a table may still write it, and so end.
            self.order.iter().map(|&place| (place, Mode::AccessExclusive)).collect()
        } else {
            in_mode(Mode::Share).chain(in_mode(Mode::AccessExclusive)).collect()
        };
        // Most are short, since one that waits for its own victim gains nothing by waiting longer.
        let shares = [10, 10, 4, 10, 10, 1];
        let share = shares[self.failures as usize / 2 % shares.len()];
        Attempt { locks, patience_ms: self.max_patience_ms / share }
    }

    pub fn failed_at(&mut self, place: usize) {
        self.failures = self.failures.wrapping_add(1);
        self.order.retain(|other| *other != place);
        self.order.insert(0, place);
    }
}
