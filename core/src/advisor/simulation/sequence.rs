//! A sequence's page in memory, on disk and in the WAL.

use super::logged::Logged;
use crate::generator::log_ahead::{Lsn, Page, Tuple};
use crate::generator::ticket::Position;

/// Every record holds the whole page, so only the last one matters.
#[derive(Clone, Debug)]
pub struct Sequence {
    buffer: (Tuple, Lsn),
    on_disk: (Tuple, Lsn),
    last_record: Logged<(Tuple, Lsn)>,
    redo_lsn: Lsn,
    file: u64,
}

impl Sequence {
    pub fn new(position: Position) -> Self {
        Self::holding(Tuple { position, log_count: 0 })
    }

    pub fn holding(tuple: Tuple) -> Self {
        let page = (tuple, 1);
        Self { buffer: page, on_disk: page, last_record: Logged::new(page), redo_lsn: 0, file: 0 }
    }

    /// Writes the buffer to disk, after its WAL.
    pub fn write_out(&mut self) {
        self.last_record.flush();
        self.on_disk = self.buffer;
    }

    pub fn checkpoint(&mut self) {
        self.redo_lsn = self.buffer.1;
        self.write_out();
    }

    /// Commits a copy of the page as it stands, as `ALTER SEQUENCE` and `CREATE DATABASE` do.
    pub fn copy(mut self: &mut Self) {
        self.file += 1;
        let tuple = self.tuple();
        self.log(tuple);
        self.flush();
    }

    /// The same under `wal_level = minimal`, where the copy may be synced and have no record.
    pub fn copy_unlogged(&mut self) {
        self.file += 1;
        self.on_disk = self.buffer;
        self.last_record = Logged::new(self.buffer);
    }

    /// Loses the buffer and unflushed WAL, and replays from the last checkpoint.
    pub fn recover(&mut self) {
        self.last_record.recover();
        let record = self.last_record.page.get();
        self.buffer = if record.1 > self.redo_lsn { record } else { self.on_disk };
    }
}

impl Page for &mut Sequence {
    fn tuple(&self) -> Tuple {
        self.buffer.0
    }

    fn file(&self) -> u64 {
        self.file
    }

    fn lsn(&self) -> Lsn {
        self.buffer.1
    }

    fn redo_lsn(&self) -> Lsn {
        self.redo_lsn
    }

    fn log(&mut self, image: Tuple) {
        self.buffer = (image, self.buffer.1 + 1);
        self.last_record.page.set(self.buffer);
    }

    fn store(&mut self, tuple: Tuple) {
        self.buffer.0 = tuple;
    }

    fn flush(self) {
        self.last_record.flush();
    }
}
