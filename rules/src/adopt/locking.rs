//! How to lock many tables while writers take them in any order.
//!
//! A session that waits for a lock blocks all later requests, and may be waiting for one of those
//! sessions. So an attempt has a short time to get every lock, or else releases them all. It never
//! waits as long as the default `deadlock_timeout`, after which a writer could be aborted.
//!
//! Attempts alternate between taking `ACCESS EXCLUSIVE` at once and taking `SHARE` first, since a
//! busy application can defeat either method indefinitely.
//!
//! Long queries that overlap defeat every short attempt. So when attempts have failed for a while,
//! although all who held the lock at first have ended, one attempt is longer. A longer one would be
//! useless against a single long transaction, and would only hold up everybody else.

/// The longest that an ordinary attempt blocks a writer, in an online plan and in an offline one.
pub const MAX_PATIENCE_MS: [i64; 2] = [100, 800];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// Indexes into the list of relations, with the lock to take on each.
    pub locks: Vec<(usize, Mode)>,
    pub patience_ms: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Blocks new writes, but lets running writers check their foreign keys and finish.
    Share,
    AccessExclusive,
}

pub struct Schedule {
    /// Indexes of the relations. The one that most recently made an attempt fail comes first.
    order: Vec<usize>,
    max_patience_ms: i64,
    failures: u32,
    /// The transactions that were in the way some time ago, and that time.
    first_holders: Option<(Vec<String>, i64)>,
    /// How long the last long attempt could wait, and whether the next attempt is to be a long one.
    long_patience_ms: i64,
    is_long_due: bool,
}

/// How long attempts must have failed before a longer one is made.
const FAILING_MS: i64 = 2000;

impl Schedule {
    /// The caller's list of relations has each table after the tables that it references.
    pub fn new(relations: usize, is_online: bool) -> Self {
        let max_patience_ms = MAX_PATIENCE_MS[usize::from(!is_online)];
        Self {
            order: (0..relations).collect(),
            max_patience_ms,
            failures: 0,
            first_holders: None,
            long_patience_ms: max_patience_ms,
            is_long_due: false,
        }
    }

    pub fn attempt(&self) -> Attempt {
        let in_mode = |mode| (0..self.order.len()).map(move |place| (place, mode));
        let locks = if self.failures.is_multiple_of(2) || self.is_long_due {
            // Without SHARE locks, a transaction that has read a table can write it and finish.
            self.order.iter().map(|&place| (place, Mode::AccessExclusive)).collect()
        } else {
            in_mode(Mode::Share).chain(in_mode(Mode::AccessExclusive)).collect()
        };
        // Most attempts are short: a longer wait is useless if we block the lock's holder.
        let shares = [10, 10, 4, 10, 10, 1];
        let share = shares[self.failures as usize / 2 % shares.len()];
        let patience_ms =
            if self.is_long_due { self.long_patience_ms } else { self.max_patience_ms / share };
        Attempt { locks, patience_ms }
    }

    /// Notes which transactions hold locks on the relations, after some attempts have failed.
    pub fn saw_holders(&mut self, holders: Vec<String>, now_ms: i64) {
        if let Some((first, since_ms)) = &self.first_holders {
            if now_ms - since_ms < FAILING_MS || holders.iter().any(|it| first.contains(it)) {
                return;
            }
            (self.long_patience_ms, self.is_long_due) =
                (self.long_patience_ms.saturating_mul(4), true);
        }
        self.first_holders = Some((holders, now_ms));
    }

    pub fn failed_at(&mut self, place: usize) {
        self.is_long_due = false;
        self.failures = self.failures.wrapping_add(1);
        self.order.retain(|other| *other != place);
        self.order.insert(0, place);
    }
}
