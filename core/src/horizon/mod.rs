//! The horizon: a time below which no ID can appear that a snapshot does not see yet.
//!
//! A row that the snapshot misses comes from a transaction in one of four states.
//!
//! **It has not drawn yet.** No call goes below the node's highest reading, so the reader raises
//! that, and stays at or below it. A crash forgets the reading, but the next run starts at the
//! flushed mark, so the reader stays at or below that too.
//!
//! **It has drawn, and is open.** It published a [`OldestIdTime`] before it read the highest reading for
//! its first ID. The reader looks at the floors after its raise, so either it finds this one, or
//! the transaction finds the raise.
//!
//! **It has committed since the snapshot, or is prepared.** Its floor entered a ring before it was
//! cleared. The reader looks at the ring after the floors, so it finds the one or the other.
//!
//! **It is forgotten.** Its entry was overwritten, or it ran before this run.
//! Each raises a bound on forgotten XIDs before the evidence goes, and the reader looks at that
//! last. If the snapshot misses a transaction below the bound there is no horizon, unless a
//! backend is still running it, so that it has not left the states above, or it belongs to
//! another database.
//!
//! A transaction writes rows only in its own database, so the reader ignores the floors of others.

use std::sync::atomic::Ordering::SeqCst;

use crate::atomic::in_one_order::{AtomicI64, AtomicU64};
use crate::id::layout::Layout;
use crate::node::mark::MarkStore;
use crate::snowflake::shared::SharedState;

/// How many commits a snapshot can fall behind and still have a horizon.
pub const RING_ENTRIES: usize = 8192;

/// What a server knows of the transactions that drew IDs and have left their backends. Like
/// [`SharedState`], it is all atomics, and all zero before [`EndedTransactions::start`].
#[derive(Default)]
#[repr(C)]
pub struct EndedTransactions<const ENTRIES: usize = RING_ENTRIES> {
    ring: Ring<ENTRIES>,
}

impl<const ENTRIES: usize> EndedTransactions<ENTRIES> {
    /// Begins a run, which knows nothing of the transactions that earlier ones prepared. It comes
    /// before any other use, and only the first call has an effect.
    #[inline]
    pub fn start(&self, transactions: &impl Transactions) {
        if self.ring.forgotten_below() == 0 {
            self.ring.forget_below(transactions.next_xid());
        }
    }

    /// Clears the floor of a transaction that no backend runs any more. `xid` is its XID, unless
    /// it has none or has aborted.
    #[inline]
    pub fn retire(&self, oldest_id_time: &OldestIdTime, xid: Option<Xid>) {
        if let Some((xid, oldest_id_ms)) = xid.zip(oldest_id_time.get()) {
            self.ring.push(xid, oldest_id_time.database(), oldest_id_ms);
        }
        oldest_id_time.clear();
    }

    /// The horizon of a snapshot that was taken before this call, or `None` if it is unknown.
    pub fn horizon_ms<S, M: MarkStore>(
        &self,
        shared: &SharedState<S>,
        oldest_id_times: &[OldestIdTime],
        store: &mut M,
        clock_ms: i64,
        snapshot: &Snapshot,
        transactions: &impl Transactions,
    ) -> Result<Option<i64>, M::Interrupt> {
        let bound_ms = store.read()?.bound_ms;
        store.flush()?;
        let raised_ms = clock_ms.min(bound_ms);
        let undrawn_ms = shared.highest_ms.fetch_max(raised_ms, SeqCst).clamp(raised_ms, bound_ms);
        let open = oldest_id_times
            .iter()
            .filter_map(|oldest_id_time| oldest_id_time.get_in(snapshot.database));
        let open_ms = open.fold(undrawn_ms, i64::min);
        let ended = self.ring.oldest_id_times(snapshot.database, |xid| snapshot.misses(xid));
        let ended_ms = ended.fold(open_ms, i64::min);
        let is_known = snapshot.missed_below(self.ring.forgotten_below()).all(|xid| {
            transactions.is_in_backend(xid)
                || transactions.prepared_in(xid).is_some_and(|it| it != snapshot.database)
        });
        Ok(is_known.then_some(ended_ms))
    }

    /// The floor of a prepared transaction, if it drew an ID and is still remembered.
    pub fn oldest_id_ms_of(&self, database: Database, prepared: Xid) -> Option<i64> {
        self.ring.oldest_id_times(database, |xid| xid == prepared).next()
    }

    /// Whether a transaction is so old that it may have drawn IDs and left no floor.
    pub fn has_forgotten(&self, xid: Xid) -> bool {
        xid < self.ring.forgotten_below()
    }
}

/// A time whose tick no ID of one backend's transaction is below. Only that backend writes it.
///
/// It is stored plus one, so that zero is no floor.
#[derive(Default)]
#[repr(C, align(128))]
pub struct OldestIdTime {
    stored: AtomicI64,
    database: AtomicU64,
}

impl OldestIdTime {
    /// Gives the floor to a backend of this database, before its first transaction.
    pub fn assign(&self, database: Database) {
        self.clear();
        self.database.store(database.into(), SeqCst);
    }

    /// Comes before a transaction's first call. The backend must have
    /// [ended its streak](crate::snowflake::Backend::end_streak) to get here in time.
    #[inline]
    pub fn publish<S>(&self, shared: &SharedState<S>) {
        self.stored.store(shared.highest_ms.load(SeqCst) + 1, SeqCst);
    }

    /// Moves up to the transaction's first ID. On a quiet node the highest reading was that of
    /// the last row, which would be held back too.
    #[inline]
    pub fn lift(&self, layout: &Layout, first_id: i64) {
        if let Some(parts) = layout.decode(first_id) {
            self.stored.fetch_max(parts.time_ms + 1, SeqCst);
        }
    }

    #[inline]
    pub fn get(&self) -> Option<i64> {
        let stored = self.stored.load(SeqCst);
        (stored != 0).then(|| stored - 1)
    }

    /// The floor, if it belongs to this database. The database is read second: if that is already a
    /// later backend's, the transaction has been retired, and the ring has its floor.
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

/// A top-level transaction's ID, with its epoch, so that it never wraps around. None is 0.
pub type Xid = u64;
/// A database's OID.
pub type Database = u32;

/// The server's transactions, as they are now.
pub trait Transactions {
    /// The lowest XID that has not been assigned.
    fn next_xid(&self) -> Xid;

    /// Whether a backend is running it, or the transaction that it is a savepoint of. That has then
    /// neither ended nor been prepared. The snapshot in use misses it.
    fn is_in_backend(&self, xid: Xid) -> bool;

    /// The database in which that transaction is prepared, if it is.
    fn prepared_in(&self, xid: Xid) -> Option<Database>;
}

/// Which transactions had not ended at some moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The reader's.
    database: Database,
    /// In order, and all below `xmax`.
    running: Vec<Xid>,
    /// None from this one on had ended.
    xmax: Xid,
}

impl Snapshot {
    pub fn new(database: Database, running: impl IntoIterator<Item = Xid>, xmax: Xid) -> Self {
        let mut running: Vec<_> = running.into_iter().filter(|&xid| xid < xmax).collect();
        running.sort_unstable();
        Self { database, running, xmax }
    }

    pub fn misses(&self, xid: Xid) -> bool {
        xid >= self.xmax || self.running.binary_search(&xid).is_ok()
    }

    fn missed_below(&self, end: Xid) -> impl Iterator<Item = Xid> {
        self.running.iter().copied().take_while(move |&xid| xid < end).chain(self.xmax..end)
    }
}

/// In place of an XID, while an entry is being written. An unused one has 0, which all snapshots see.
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
        // A further round passes over a backend that has been in one entry for a whole lap.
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

    /// The floors of a database's transactions that are wanted. An entry that is overwritten
    /// meanwhile may give the wrong floor or none, but is forgotten by then.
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
