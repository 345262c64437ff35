//! The floors of the latest transactions to commit or prepare.

use std::sync::atomic::Ordering::SeqCst;

use super::snapshot::{Database, Xid};
use crate::generator::atomic::in_one_order::{AtomicI64, AtomicU64};

/// In place of an XID, while an entry is being written. An unused one has 0, which all snapshots see.
const BUSY: Xid = Xid::MAX;

#[derive(Default)]
#[repr(C)]
struct Entry {
    xid: AtomicU64,
    database: AtomicU64,
    floor_ms: AtomicI64,
}

#[repr(C)]
pub(super) struct Ring<const ENTRIES: usize> {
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
    pub fn push(&self, xid: Xid, database: Database, floor_ms: i64) {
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
                entry.floor_ms.store(floor_ms, SeqCst);
                entry.xid.store(xid, SeqCst);
                return;
            }
        }
    }

    /// The floors of a database's transactions that are wanted. An entry that is overwritten
    /// meanwhile may give the wrong floor or none, but is forgotten by then.
    pub fn floors(
        &self,
        database: Database,
        is_wanted: impl Fn(Xid) -> bool,
    ) -> impl Iterator<Item = i64> {
        self.entries.iter().filter_map(move |entry| {
            let xid = entry.xid.load(SeqCst);
            (xid != BUSY && is_wanted(xid) && entry.database.load(SeqCst) == u64::from(database))
                .then(|| entry.floor_ms.load(SeqCst))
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
