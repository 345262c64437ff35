//! What the horizon needs to know of transactions.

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
    pub(super) database: Database,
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

    pub(super) fn missed_below(&self, end: Xid) -> impl Iterator<Item = Xid> {
        self.running.iter().copied().take_while(move |&xid| xid < end).chain(self.xmax..end)
    }
}
