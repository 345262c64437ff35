//! What an open transaction publishes.

use std::sync::atomic::Ordering::SeqCst;

use super::snapshot::Database;
use crate::generator::atomic::in_one_order::{AtomicI64, AtomicU64};
use crate::generator::shared::SharedState;
use crate::id::layout::Layout;

/// A time whose tick no ID of one backend's transaction is below. Only that backend writes it.
///
/// It is stored plus one, so that zero is no floor.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Floor {
    stored: AtomicI64,
    database: AtomicU64,
}

impl Floor {
    /// Gives the floor to a backend of this database, before its first transaction.
    pub fn assign(&self, database: Database) {
        self.clear();
        self.database.store(database.into(), SeqCst);
    }

    /// Comes before a transaction's first call. The backend must have
    /// [ended its streak](crate::generator::snowflake::Backend::end_streak) to get here in time.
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

    pub(super) fn database(&self) -> Database {
        self.database.load(SeqCst) as Database
    }

    #[inline]
    pub(super) fn clear(&self) {
        self.stored.store(0, SeqCst);
    }
}
