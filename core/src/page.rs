//! The one page of a PostgreSQL sequence, on which tickets, leases and the mark keep their state.

/// A place in the WAL.
pub type Lsn = u64;

/// Where a sequence stands, as PostgreSQL stores it.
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
    /// What `CREATE EXTENSION` leaves in its own sequences. `nextval` fails on it.
    pub const UNUSED: Self = Self::signed(Position { last_value: 0, is_called: true });

    /// A value that the extension has written. `setval` would leave a count of 0.
    pub const fn signed(position: Position) -> Self {
        Self { position, log_count: !position.last_value }
    }

    pub fn is_signed(self) -> bool {
        self == Self::signed(self.position)
    }
}

/// A sequence's page, which nobody else can use and every checkpoint from now on will write.
pub trait Page {
    fn tuple(&self) -> Tuple;

    /// Tells the page's file from every other on the server.
    fn file(&self) -> u64;

    /// The end of the page's last record.
    fn lsn(&self) -> Lsn;

    /// Where recovery would start.
    fn redo_lsn(&self) -> Lsn;

    /// Writes a record that replays as `image`.
    fn log(&mut self, image: Tuple);

    /// Changes the page without a record.
    fn store(&mut self, tuple: Tuple);

    /// Lets the page go, and makes its last record durable, whoever wrote it.
    fn flush(self);
}
