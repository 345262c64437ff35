//! The generator inside a service.
//!
//! Only one holder has a given worker in a given term. It uses that worker only in IDs whose time lies
//! in the term, and each ID is above its last. So no ID repeats, whatever the holders' clocks say.

use super::term::{Lease, Term};
use crate::id::layout::{Layout, RangeError};
use crate::id::time::Iso;
use crate::snowflake::carried;

/// The present term, the next, and one more for a server whose term changed during the request.
const TERMS_KEPT: i64 = 3;

/// Makes rising Snowflake IDs under the leases that it is given.
///
/// Threads share a holder behind a mutex. Each call passes its process ID, and the holder drops its
/// leases if that changes, as after a `fork`. Never give one lease to two holders.
#[derive(Debug)]
pub struct Holder {
    layout: Layout,
    process: u32,
    leases: [Option<Lease>; TERMS_KEPT as usize],
    last: Option<Issued>,
}

#[derive(Clone, Copy, Debug)]
struct Issued {
    lease: Lease,
    ticks: i64,
    sequence: u64,
}

/// Why a holder has no ID to give now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Pause {
    /// The holder has no lease for this term, which its clock is now in.
    #[error("There is no lease for the term that starts at {}.", Iso(.0.starts_at_ms()))]
    NoLease(Term),
    /// The holder has used up its last tick, and can go on at this Unix millisecond. That is more
    /// than a tick away only if the clock has gone back.
    #[error("There are no more IDs until {}.", Iso(*.0))]
    Until(i64),
    /// The clock's time is outside the layout's range.
    #[error(transparent)]
    Layout(#[from] RangeError),
}

impl Holder {
    /// Creates a holder with no leases, for the process with this ID.
    pub fn new(layout: Layout, process: u32) -> Self {
        Self { layout, process, leases: Default::default(), last: None }
    }

    /// Returns which of the present term and the next have no lease yet. To avoid a pause, call
    /// this several times a second, and fetch a lease for each term that it returns.
    pub fn wanted(&mut self, process: u32, now_ms: i64) -> Vec<Term> {
        self.notice_fork(process);
        let now = Term::holding(now_ms);
        [now, now + 1].into_iter().filter(|&term| self.lease_for(term).is_none()).collect()
    }

    /// Adds a lease. This process must have fetched it, and for the holder's layout.
    ///
    /// # Errors
    /// If the layout has no such node or slot.
    pub fn accept(&mut self, lease: Lease) -> Result<(), RangeError> {
        self.layout.make(self.layout.epoch_ms(), lease.node.into(), lease.slot.into(), 0)?;
        self.leases[place(lease.term)] = Some(lease);
        Ok(())
    }

    /// Returns a new ID, given the clock's time in Unix milliseconds. If the clock has gone back,
    /// the ID has the same time as the previous one.
    ///
    /// # Errors
    /// See [`Pause`]. The call then uses nothing up, and can be repeated.
    #[inline]
    pub fn next_id(&mut self, process: u32, now_ms: i64) -> Result<i64, Pause> {
        self.notice_fork(process);
        let ticks = self.layout.ticks_at(now_ms)?;
        let next = match self.last {
            Some(last) if ticks <= last.ticks => self.after(last)?,
            _ => {
                let term = Term::holding(now_ms);
                let lease = self.lease_for(term).ok_or(Pause::NoLease(term))?;
                // Carrying the low bits over keeps the IDs' remainders even.
                let carried = carried(self.layout.sequence().max() + 1).cast_unsigned();
                Issued {
                    lease,
                    ticks,
                    sequence: self.last.map_or(0, |it| (it.sequence + 1) & carried),
                }
            }
        };
        self.last = Some(next);
        let Lease { node, slot, .. } = next.lease;
        Ok(self.layout.compose(next.ticks, node as u64, slot as u64, next.sequence))
    }

    #[inline]
    fn after(&self, last: Issued) -> Result<Issued, Pause> {
        if last.sequence == self.layout.sequence().max() {
            let elapsed_ms = (last.ticks + 1) * self.layout.tick().ms();
            return Err(Pause::Until(self.layout.epoch_ms() + elapsed_ms));
        }
        Ok(Issued { sequence: last.sequence + 1, ..last })
    }

    #[inline]
    fn lease_for(&self, term: Term) -> Option<Lease> {
        self.leases[place(term)].filter(|lease| lease.term == term)
    }

    #[inline]
    fn notice_fork(&mut self, process: u32) {
        if process != self.process {
            *self = Self::new(self.layout, process);
        }
    }
}

fn place(term: Term) -> usize {
    term.0.rem_euclid(TERMS_KEPT) as usize
}
