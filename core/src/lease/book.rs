//! The book: how many leases a database has granted for each of two consecutive terms.

use super::term::Term;

const COUNT_BITS: u32 = 13;
/// The most leases that one term can have, however many workers there are.
pub const MAX_LEASES: u32 = (1 << COUNT_BITS) - 1;
/// The stored form can put `inherited` at most this many terms before `term`.
const MAX_INHERITED_AGE: i64 = 3;

/// The default is the book of a database that has never been asked for a lease.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Book {
    /// The first term that can still be granted. It only rises.
    pub term: Term,
    /// The number of leases granted for `term`, and for the term after it.
    pub(super) counts: [u32; 2],
    /// The last term for which an earlier grantor may have granted leases.
    pub(super) inherited: Term,
    /// The slot bits of the last lease's layout. The audit needs them to tell how full a term is.
    pub slot_bits: u8,
}

impl Book {
    /// A stored value which means that leases were granted, but not for which terms.
    pub const FORGOTTEN: i64 = 1;

    /// Returns an empty book that grants from `term` on.
    pub(super) fn starting(term: Term, inherited: Term) -> Self {
        Self { term, inherited, ..Self::default() }
    }

    /// Reads the stored form, which ARCHITECTURE.md describes.
    pub fn from_value(value: i64) -> Self {
        let term = Term(value >> 33);
        Self {
            term,
            counts: [20, 7].map(|shift| (value >> shift) as u32 & MAX_LEASES),
            inherited: term + ((value >> 4 & 7) - MAX_INHERITED_AGE),
            slot_bits: (value & 15) as u8,
        }
    }

    pub(super) fn to_value(self) -> i64 {
        let [first, second] = self.counts.map(i64::from);
        let inherited = (self.inherited - self.term + MAX_INHERITED_AGE).max(0);
        self.term.0 << 33 | first << 20 | second << 7 | inherited << 4 | i64::from(self.slot_bits)
    }

    /// Returns the number of leases granted for `term`, or 0 if it is not one of the book's two.
    pub fn count(&self, term: Term) -> u32 {
        let place = usize::try_from(term - self.term).ok();
        place.and_then(|place| self.counts.get(place)).copied().unwrap_or(0)
    }

    /// Returns when the last counted or inherited lease expires, or `None` if all have expired.
    pub fn leased_until_ms(&self, now_ms: i64) -> Option<i64> {
        Some(self.last_leased_term().expires_at_ms()).filter(|&end_ms| end_ms > now_ms)
    }

    /// Whether the book's first term is further ahead of `now_ms` than any gap could put it.
    pub fn is_far_ahead_of(&self, now_ms: i64) -> bool {
        self.term - Term::holding(now_ms) > 3
    }

    /// Forgets the terms before `now`.
    pub(super) fn advance_to(&mut self, now: Term) {
        if now > self.term {
            (self.counts, self.term) = ([self.count(now), 0], now);
        }
    }

    /// Returns the last term for which a lease may exist, whether counted here or inherited.
    pub(super) fn last_leased_term(&self) -> Term {
        let used = self.counts.iter().rposition(|&count| count > 0);
        self.inherited.max(self.term + used.map_or(-1, |place| place as i64))
    }
}
