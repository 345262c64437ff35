//! The one page of a PostgreSQL sequence, on which tickets, leases and the mark keep their state.

/// A position in the WAL.
pub type Lsn = u64;

/// A sequence's current value, as PostgreSQL stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub last_value: i64,
    /// Whether `last_value` has been handed out.
    pub is_called: bool,
}

/// What a sequence's page holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple {
    pub position: Position,
    pub log_count: i64,
}

impl Tuple {
    /// The state in which `CREATE EXTENSION` leaves the extension's sequences. `nextval` fails on it.
    pub const UNUSED: Self = Self::stamped(Position { last_value: 0, is_called: true });

    /// Returns a tuple that shows that the extension wrote it: its `log_count` is the complement of
    /// its value, whereas `setval` leaves 0 there.
    pub const fn stamped(position: Position) -> Self {
        Self { position, log_count: !position.last_value }
    }

    pub fn is_stamped(self) -> bool {
        self == Self::stamped(self.position)
    }
}

/// A sequence's page, locked exclusively and already marked dirty, so that every checkpoint from
/// now on will write it.
pub trait Page {
    fn tuple(&self) -> Tuple;

    /// Returns a number that tells the page's file apart from every other on the server.
    fn file(&self) -> u64;

    /// Returns the end of the page's last WAL record.
    fn lsn(&self) -> Lsn;

    /// Returns the position at which crash recovery would start.
    fn redo_lsn(&self) -> Lsn;

    /// Writes a WAL record whose replay sets the page to `image`.
    fn log(&mut self, image: Tuple);

    /// Changes the page without writing WAL.
    fn store(&mut self, tuple: Tuple);

    /// Unlocks the page and flushes its last WAL record, whichever backend wrote that record.
    fn flush(self);
}
