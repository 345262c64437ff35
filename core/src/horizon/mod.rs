//! The horizon of a snapshot: a time before which no ID can appear that the snapshot does not see.
//!
//! The *reader* is the backend that computes a horizon. Any row that its snapshot cannot see comes
//! from a transaction in one of four states.
//!
//! **It has not drawn an ID yet.** No call goes below the node's highest clock reading, so the
//! reader raises that reading and keeps the horizon at or below it. A crash loses the reading, but
//! the next run starts at the flushed mark, so the horizon stays at or below the mark too.
//!
//! **It has drawn an ID, and is open.** The transaction published an [`OldestIdTime`] before it read
//! the highest reading for its first ID. The reader scans these times after raising the reading. So
//! either the reader sees the transaction's time, or the transaction sees the raised reading.
//!
//! **It has committed since the snapshot, or is prepared.** Its oldest ID time was copied to the
//! ring in [`EndedTransactions`] before it was cleared. The reader scans the ring after the open
//! transactions, so it finds the time in one place or the other.
//!
//! **It is forgotten.** Its ring entry was overwritten, or it began in an earlier run. The limit
//! `forgotten_below` is raised past its XID before the overwrite, or as this run starts, and the
//! reader checks that limit last. If the snapshot cannot see a transaction below the limit, there
//! is no horizon. The exceptions are a transaction that a backend is still running, which must be
//! in one of the first two states, and one that is prepared in another database.
//!
//! A transaction writes rows only in its own database, so the reader ignores other databases' times.

use std::sync::atomic::Ordering::SeqCst;

use crate::atomic::seq_cst::{AtomicI64, AtomicU64};
use crate::id::layout::Layout;
use crate::node::mark::MarkStore;
use crate::snowflake::shared::SharedState;

/// How many commits a snapshot can fall behind and still have a horizon.
pub const RING_ENTRIES: usize = 8192;

/// The record of transactions that drew IDs and have since committed or been prepared. Like
/// [`SharedState`], it is all atomics, and all zero before [`EndedTransactions::start`].
#[derive(Default)]
#[repr(C)]
pub struct EndedTransactions<const ENTRIES: usize = RING_ENTRIES> {
    ring: Ring<ENTRIES>,
}

impl<const ENTRIES: usize> EndedTransactions<ENTRIES> {
    /// Begins a run by counting all earlier XIDs as forgotten, since an earlier run may have
    /// prepared them. Call it before any other method. Only the first call has an effect.
    #[inline]
    pub fn start(&self, transactions: &impl Transactions) {
        if self.ring.forgotten_below() == 0 {
            self.ring.forget_below(transactions.next_xid());
        }
    }

    /// Clears the oldest ID time of a transaction that has ended or been prepared, after copying it
    /// to the ring under `xid`. Pass `None` if the transaction has no XID or has aborted.
    #[inline]
    pub fn retire(&self, oldest_id_time: &OldestIdTime, xid: Option<Xid>) {
        if let Some((xid, oldest_id_ms)) = xid.zip(oldest_id_time.get()) {
            self.ring.push(xid, oldest_id_time.database(), oldest_id_ms);
        }
        oldest_id_time.clear();
    }

    /// Returns the horizon of a snapshot taken before this call, or `None` if it is unknown.
    pub fn horizon_ms<S, M: MarkStore>(
        &self,
        shared: &SharedState<S>,
        oldest_id_times: &[OldestIdTime],
        store: &mut M,
        clock_ms: i64,
        snapshot: &Snapshot,
        transactions: &impl Transactions,
    ) -> Result<Option<i64>, M::Interrupt> {
        // The steps follow the four states that the top of this file describes. First, not drawn yet.
        let bound_ms = store.read()?.bound_ms;
        store.flush()?;
        let raised_ms = clock_ms.min(bound_ms);
        let undrawn_ms = shared.highest_ms.fetch_max(raised_ms, SeqCst).clamp(raised_ms, bound_ms);
        // Open.
        let open = oldest_id_times
            .iter()
            .filter_map(|oldest_id_time| oldest_id_time.get_in(snapshot.database));
        let open_ms = open.fold(undrawn_ms, i64::min);
        // Committed since the snapshot, or prepared.
        let ended = self.ring.oldest_id_times(snapshot.database, |xid| snapshot.cannot_see(xid));
        let ended_ms = ended.fold(open_ms, i64::min);
        // Forgotten.
        let is_known = snapshot.missed_below(self.ring.forgotten_below()).all(|xid| {
            transactions.is_in_backend(xid)
                || transactions.prepared_in(xid).is_some_and(|it| it != snapshot.database)
        });
        Ok(is_known.then_some(ended_ms))
    }

    /// Returns a prepared transaction's oldest ID time, if it drew an ID and is still in the ring.
    pub fn oldest_id_ms_of(&self, database: Database, prepared: Xid) -> Option<i64> {
        self.ring.oldest_id_times(database, |xid| xid == prepared).next()
    }

    /// Whether a transaction is so old that it may have drawn IDs and yet have no entry in the ring.
    pub fn has_forgotten(&self, xid: Xid) -> bool {
        xid < self.ring.forgotten_below()
    }
}

/// A lower bound on the time of every ID in one backend's open transaction: no such ID is in an
/// earlier tick than this time. Only that backend writes it.
///
/// The time is stored plus one, so that zero means that there is none.
#[derive(Default)]
#[repr(C, align(128))]
pub struct OldestIdTime {
    stored: AtomicI64,
    database: AtomicU64,
}

impl OldestIdTime {
    /// Clears the time and records the database of a new backend, before its first transaction.
    pub fn assign(&self, database: Database) {
        self.clear();
        self.database.store(database.into(), SeqCst);
    }

    /// Publishes the highest reading as the bound, before a transaction draws its first ID. The
    /// backend must have [ended its fast path](crate::snowflake::Backend::end_fast_path), or that
    /// ID could be issued without coming here.
    #[inline]
    pub fn publish<S>(&self, shared: &SharedState<S>) {
        self.stored.store(shared.highest_ms.load(SeqCst) + 1, SeqCst);
    }

    /// Raises the bound to the time of the transaction's first ID. On a quiet node the published
    /// reading is the time of the previous row, so the horizon would otherwise hold that row back too.
    #[inline]
    pub fn raise_to_first_id(&self, layout: &Layout, first_id: i64) {
        if let Some(parts) = layout.decode(first_id) {
            self.stored.fetch_max(parts.time_ms + 1, SeqCst);
        }
    }

    #[inline]
    pub fn get(&self) -> Option<i64> {
        let stored = self.stored.load(SeqCst);
        (stored != 0).then(|| stored - 1)
    }

    /// Returns the time if its backend is in `database`. The database is read second: if a later
    /// backend has already replaced it, the transaction has been retired and the ring has its time.
    pub fn get_in(&self, database: Database) -> Option<i64> {
        self.get().filter(|_| self.database() == database)
    }

    fn database(&self) -> Database {
        self.database.load(SeqCst) as Database
    }

    #[inline]
    fn clear(&self) {
        self.stored.store(0, SeqCst);
    }
}

/// A top-level transaction's ID, with its epoch, so that it never wraps around. It is never 0.
pub type Xid = u64;
/// A database's OID.
pub type Database = u32;

/// The server's transactions, as they are now.
pub trait Transactions {
    /// The lowest XID that has not been assigned.
    fn next_xid(&self) -> Xid;

    /// Whether a backend is running `xid` or, for a subtransaction, its top-level transaction. If so,
    /// it has neither ended nor been prepared. `xid` is one that the snapshot in use cannot see.
    fn is_in_backend(&self, xid: Xid) -> bool;

    /// Returns the database in which that top-level transaction is prepared, or `None` if it is not.
    fn prepared_in(&self, xid: Xid) -> Option<Database>;
}

/// Which transactions had not ended at some moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The reader's database.
    database: Database,
    /// Sorted, and all below `xmax`.
    running: Vec<Xid>,
    /// No transaction with this XID or a higher one had ended.
    xmax: Xid,
}

impl Snapshot {
    pub fn new(database: Database, running: impl IntoIterator<Item = Xid>, xmax: Xid) -> Self {
        let mut running: Vec<_> = running.into_iter().filter(|&xid| xid < xmax).collect();
        running.sort_unstable();
        Self { database, running, xmax }
    }

    pub fn cannot_see(&self, xid: Xid) -> bool {
        xid >= self.xmax || self.running.binary_search(&xid).is_ok()
    }

    fn missed_below(&self, end: Xid) -> impl Iterator<Item = Xid> {
        self.running.iter().copied().take_while(move |&xid| xid < end).chain(self.xmax..end)
    }
}

/// An entry's XID while it is being written. An unused entry has XID 0, which every snapshot sees.
const BUSY: Xid = Xid::MAX;

#[derive(Default)]
#[repr(C)]
struct Entry {
    xid: AtomicU64,
    database: AtomicU64,
    oldest_id_ms: AtomicI64,
}

#[repr(C)]
struct Ring<const ENTRIES: usize> {
    pushes: AtomicU64,
    forgotten_below: AtomicU64,
    entries: [Entry; ENTRIES],
}

impl<const ENTRIES: usize> Default for Ring<ENTRIES> {
    fn default() -> Self {
        Self {
            pushes: AtomicU64::default(),
            forgotten_below: AtomicU64::default(),
            entries: std::array::from_fn(|_| Entry::default()),
        }
    }
}

impl<const ENTRIES: usize> Ring<ENTRIES> {
    /// Overwrites the oldest entry.
    #[inline]
    pub fn push(&self, xid: Xid, database: Database, oldest_id_ms: i64) {
        // The loop repeats only if another backend is writing the same entry, which means that one
        // of the two has stalled for a whole lap of the ring.
        loop {
            let entry = &self.entries[self.pushes.fetch_add(1, SeqCst) as usize % ENTRIES];
            let oldest = entry.xid.load(SeqCst);
            if oldest == BUSY {
                continue;
            }
            self.forget_below(oldest + 1);
            if entry.xid.compare_exchange(oldest, BUSY, SeqCst, SeqCst).is_ok() {
                entry.database.store(database.into(), SeqCst);
                entry.oldest_id_ms.store(oldest_id_ms, SeqCst);
                entry.xid.store(xid, SeqCst);
                return;
            }
        }
    }

    /// Returns the oldest ID times of the transactions in `database` that `is_wanted` accepts. An
    /// entry that is overwritten during the scan may give a wrong time or none, but by then its
    /// transaction counts as forgotten.
    pub fn oldest_id_times(
        &self,
        database: Database,
        is_wanted: impl Fn(Xid) -> bool,
    ) -> impl Iterator<Item = i64> {
        self.entries.iter().filter_map(move |entry| {
            let xid = entry.xid.load(SeqCst);
            (xid != BUSY && is_wanted(xid) && entry.database.load(SeqCst) == u64::from(database))
                .then(|| entry.oldest_id_ms.load(SeqCst))
        })
    }

    /// A transaction with a lower XID may have drawn IDs and have no entry.
    pub fn forgotten_below(&self) -> Xid {
        self.forgotten_below.load(SeqCst)
    }

    #[inline]
    pub fn forget_below(&self, xid: Xid) {
        self.forgotten_below.fetch_max(xid, SeqCst);
    }
}
