//! Granting leases, and why no worker goes to two holders for one term.
//!
//! Each lease takes the next worker in order, and the [`Book`]'s count is flushed before the caller
//! gets the lease. Counts only rise, and a term is forgotten only when it can no longer be granted.
//! That is enough as long as one grantor keeps one book, through any crash or change of clock.
//!
//! A book from a dump or another server may lack its latest counts. So a grantor stores a checksum
//! of the book, its file, the server, the timeline and the leased nodes in the sequence's
//! `log_cnt`, which WAL carries and a restore does not. If the checksum does not match, the grantor
//! works out from the book and the clock the last term for which another grantor may have granted
//! leases. It grants none up to and including that term, which is called a *gap*.
//!
//! A failover needs no gap. A grantor uses only the odd or the even workers, by its timeline's
//! parity, and stores a second checksum for the next timeline. The server on that timeline uses the
//! other half, which was last leased in the terms that its predecessor recorded as inherited. If
//! those terms are over, the new server does not need the counts.

use sha2::{Digest, Sha256};

use super::book::Book;
use super::nodes::Nodes;
use super::term::{Lease, Term};
use crate::id::layout::{Layout, RangeError};
use crate::id::time::Iso;
use crate::node::claim::Fingerprint;
use crate::node::mark::MAX_TIME_MS;
use crate::page::{Page, Position, Tuple};

/// How far ahead we assume that an earlier grantor's clock may have been, if its counts are lost.
pub const SKEW_MS: i64 = 5000;

/// The properties of a server that its leases depend on.
#[derive(Clone, Copy, Debug)]
pub struct Grantor {
    pub nodes: Nodes,
    pub server: Fingerprint,
    pub timeline: u32,
}

/// Why a call gets no lease. If a variant has `retry_ms`, its cause is gone after that long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Full {
        term: Term,
        capacity: u32,
        retry_ms: i64,
    },
    /// Another grantor may have granted leases for the terms before `first`.
    Gap {
        first: Term,
        retry_ms: i64,
    },
    /// The counts of the terms before `first` are forgotten.
    ClockBehind {
        first: Term,
        retry_ms: i64,
    },
    ClockOutOfRange(Iso),
    Layout(RangeError),
    NodesTooWide {
        max: u64,
    },
    /// There is only one worker, so the workers cannot be split into two halves.
    OneWorker,
}

impl Grantor {
    /// Grants a lease for the present term, or with `next` the one after, and flushes the book.
    pub fn grant(
        &self,
        mut page: impl Page,
        layout: &Layout,
        now_ms: i64,
        next: bool,
    ) -> Result<Lease, Refusal> {
        let term = Term::holding(now_ms) + i64::from(next);
        self.check(layout, now_ms, term)?;

        let (found, file) = (page.tuple(), page.file());
        let mut book = self.open(found, file, now_ms);
        let outcome = self.take(&mut book, layout.slot().bits, now_ms, term);
        // A refusal is recorded too, or a gap would begin again with every call.
        let left = self.close(book, file);
        if left != found {
            page.log(left);
        }
        page.flush();
        outcome
    }

    fn check(&self, layout: &Layout, now_ms: i64, term: Term) -> Result<(), Refusal> {
        if u64::from(self.nodes.last) > layout.node().max() {
            return Err(Refusal::NodesTooWide { max: layout.node().max() });
        }
        if self.nodes.capacity(layout.slot().bits) == 0 {
            return Err(Refusal::OneWorker);
        }
        if !(0..=MAX_TIME_MS).contains(&now_ms) {
            return Err(Refusal::ClockOutOfRange(Iso(now_ms)));
        }
        layout.ticks_at(now_ms.max(term.starts_at_ms())).map(drop).map_err(Refusal::Layout)
    }

    /// Returns the stored book if this grantor wrote it. Otherwise it returns a new book, which
    /// starts after a gap if one is needed.
    fn open(&self, found: Tuple, file: u64, now_ms: i64) -> Book {
        let (value, now) = (found.position.last_value, Term::holding(now_ms));
        let mut book = Book::from_value(value);
        let (for_next_timeline, own) = ((found.log_count >> 32) as u32, found.log_count as u32);
        if own == self.checksum(value, file, self.timeline, Some(self.server)) {
            book.advance_to(now);
            return book;
        }
        let is_next_timeline = for_next_timeline == self.checksum(value, file, self.timeline, None);
        // Only `setval` can have put the book beyond the clock's range.
        let last_leased_term = book.last_leased_term().min(Term::holding(MAX_TIME_MS) + 2);
        let inherited = last_leased_term.max(Term::holding(now_ms + SKEW_MS) + 1);
        if found == Tuple::UNUSED || is_next_timeline && now - book.inherited >= 2 {
            Book::starting(now, inherited)
        } else {
            Book::starting(inherited + 1, inherited)
        }
    }

    fn take(
        &self,
        book: &mut Book,
        slot_bits: u8,
        now_ms: i64,
        term: Term,
    ) -> Result<Lease, Refusal> {
        let wait_for = |terms| (Term::holding(now_ms) + terms).starts_at_ms() - now_ms;
        if term < book.term {
            let (first, retry_ms) = (book.term, wait_for(book.term - term));
            let is_gap = first == book.inherited + 1 && !book.is_far_ahead_of(now_ms);
            return Err(if is_gap {
                Refusal::Gap { first, retry_ms }
            } else {
                Refusal::ClockBehind { first, retry_ms }
            });
        }
        let (index, capacity) = (book.count(term), self.nodes.capacity(slot_bits));
        if index >= capacity {
            return Err(Refusal::Full { term, capacity, retry_ms: wait_for(1) });
        }
        book.counts[(term - book.term) as usize] += 1;
        book.slot_bits = slot_bits;
        let (node, slot) = self.nodes.worker(slot_bits, self.timeline % 2 == 1, index);
        Ok(Lease { node, slot, term })
    }

    fn close(&self, book: Book, file: u64) -> Tuple {
        let value = book.to_value();
        let own = self.checksum(value, file, self.timeline, Some(self.server));
        let for_next_timeline = self.checksum(value, file, self.timeline.wrapping_add(1), None);
        Tuple {
            position: Position { last_value: value, is_called: true },
            log_count: i64::from(for_next_timeline) << 32 | i64::from(own),
        }
    }

    /// Never returns 0, which is what `setval` leaves. A mismatch only costs a gap, so the
    /// algorithm may change between releases.
    fn checksum(&self, value: i64, file: u64, timeline: u32, server: Option<Fingerprint>) -> u32 {
        let server = server.unwrap_or_default();
        let text = format!("{value} {file} {timeline} {server} {}", self.nodes);
        let [a, b, c, d, ..] = <[u8; 32]>::from(Sha256::digest(text));
        u32::from_be_bytes([a, b, c, d]).max(1)
    }
}
