//! The horizon: a time below which no ID can appear that a snapshot does not see yet.
//!
//! A row that the snapshot misses comes from a transaction in one of four states.
//!
//! **It has not drawn yet.** No call goes below the node's highest reading, so the reader raises
//! that, and stays at or below it. A crash forgets the reading, but the next run starts at the
//! flushed mark, so the reader stays at or below that too.
//!
//! **It has drawn, and is open.** It published a [`Floor`] before it read the highest reading for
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

mod floor;
mod ring;
mod snapshot;

use std::sync::atomic::Ordering::SeqCst;

pub use floor::Floor;
use ring::Ring;
pub use snapshot::{Database, Snapshot, Transactions, Xid};

use super::mark::MarkStore;
use super::shared::SharedState;

/// How many commits a snapshot can fall behind and still have a horizon.
pub const RING_ENTRIES: usize = 8192;

/// What a server knows of the transactions that drew IDs and have left their backends. Like
/// [`SharedState`], it is all atomics, and all zero before [`Ledger::start`].
#[derive(Default)]
#[repr(C)]
pub struct Ledger<const ENTRIES: usize = RING_ENTRIES> {
    ring: Ring<ENTRIES>,
}

impl<const ENTRIES: usize> Ledger<ENTRIES> {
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
    pub fn retire(&self, floor: &Floor, xid: Option<Xid>) {
        if let Some((xid, floor_ms)) = xid.zip(floor.get()) {
            self.ring.push(xid, floor.database(), floor_ms);
        }
        floor.clear();
    }

    /// The horizon of a snapshot that was taken before this call, or `None` if it is unknown.
    pub fn horizon_ms<S, M: MarkStore>(
        &self,
        shared: &SharedState<S>,
        floors: &[Floor],
        store: &mut M,
        clock_ms: i64,
        snapshot: &Snapshot,
        transactions: &impl Transactions,
    ) -> Result<Option<i64>, M::Interrupt> {
        let bound_ms = store.read()?.bound_ms;
        store.flush()?;
        let raised_ms = clock_ms.min(bound_ms);
        let undrawn_ms = shared.highest_ms.fetch_max(raised_ms, SeqCst).clamp(raised_ms, bound_ms);
        let open = floors.iter().filter_map(|floor| floor.get_in(snapshot.database));
        let open_ms = open.fold(undrawn_ms, i64::min);
        let ended = self.ring.floors(snapshot.database, |xid| snapshot.misses(xid));
        let ended_ms = ended.fold(open_ms, i64::min);
        let is_known = snapshot.missed_below(self.ring.forgotten_below()).all(|xid| {
            transactions.is_in_backend(xid)
                || transactions.prepared_in(xid).is_some_and(|it| it != snapshot.database)
        });
        Ok(is_known.then_some(ended_ms))
    }

    /// The floor of a prepared transaction, if it drew an ID and is still remembered.
    pub fn floor_of(&self, database: Database, prepared: Xid) -> Option<i64> {
        self.ring.floors(database, |xid| xid == prepared).next()
    }

    /// Whether a transaction is so old that it may have drawn IDs and left no floor.
    pub fn has_forgotten(&self, xid: Xid) -> bool {
        xid < self.ring.forgotten_below()
    }
}
