//! Terms, and leases for them.

use std::ops::{Add, Sub};

/// One of the half-open intervals of 30 seconds into which Unix time is divided. No tick of any
/// layout spans two terms. Adding 1 gives the next term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(super) i64);

impl Term {
    /// The length of every term.
    pub const MS: i64 = 30_000;

    /// The term in which this Unix millisecond lies.
    pub const fn holding(time_ms: i64) -> Self {
        Self(time_ms.div_euclid(Self::MS))
    }

    /// The term's first millisecond.
    pub const fn starts_at_ms(self) -> i64 {
        self.0.saturating_mul(Self::MS)
    }

    /// The first millisecond after the term.
    pub const fn expires_at_ms(self) -> i64 {
        Self(self.0 + 1).starts_at_ms()
    }
}

impl Add<i64> for Term {
    type Output = Self;

    fn add(self, terms: i64) -> Self {
        Self(self.0 + terms)
    }
}

impl Sub for Term {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }
}

/// A worker number that nobody else has for one term: a row of `snowflake_lease()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    /// The node ID in the IDs made under this lease.
    pub node: i32,
    /// The slot in the IDs made under this lease.
    pub slot: i32,
    /// The term that holds the row's `starts_at`.
    pub term: Term,
}
