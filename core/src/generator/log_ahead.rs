//! Cutting a ticket's block from a sequence's page, and why no crash gives it out again.
//!
//! A WAL record for each block would be slow. So the values are divided into fixed *stretches*,
//! and the block that enters one logs the sequence as standing at its end. Recovery skips the rest.
//!
//! The blocks after it must know that this record is still the page's last, and within
//! recovery's reach. `nextval` keeps a count of logged values on the page for that, but PostgreSQL
//! copies pages with their count under a record that does not cover it, as in `ALTER SEQUENCE` and
//! `CREATE DATABASE`. So tickets put a *seal* in the count's place: a hash of the record's LSN and
//! of the file that it was written for. A later record breaks it, and so does a copy that keeps
//! the LSN. It is negative, which tells `nextval` that nothing is logged.

use super::ticket::{Block, Position, Ticket};
use crate::id::shard;

const BLOCKS_IN_STRETCH: i64 = 32;
/// Beyond this size a block pays for its own flush.
const MAX_BLOCK_AHEAD: i64 = 1000;
/// The bits of the count that hold the seal. Those above them hold the [`Series`].
const SEAL_BITS: u32 = 44;

/// A place in the WAL.
pub type Lsn = u64;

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

    /// The series of blocks that a ticket's page is in, unless something else has written it since.
    pub fn series(self) -> Option<Series> {
        (self.log_count < 0).then_some(Series(!self.log_count >> SEAL_BITS))
    }
}

/// Tells the blocks that were cut since the last `setval` or `nextval` from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Series(i64);

impl Series {
    /// That of the page's next block.
    pub fn of(page: &impl Page) -> Self {
        let tuple = page.tuple();
        let fresh =
            || hash(page.lsn(), tuple.position.last_value.cast_unsigned()) >> (SEAL_BITS + 1);
        tuple.series().unwrap_or_else(|| Self(fresh().cast_signed()))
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

/// The next block, once it is durable, or `None` at the end of the range.
pub fn reserve(ticket: &Ticket, mut page: impl Page) -> Option<Block> {
    let (found, series) = (page.tuple(), Series::of(&page));
    let mut position = found.position;
    let block = ticket.cut(&mut position)?;

    let is_logged = found.log_count == seal(&page, series)
        && page.lsn() > page.redo_lsn()
        && position.last_value <= end_of_stretch(ticket, found.position).last_value;
    if !is_logged {
        page.log(Tuple { position: end_of_stretch(ticket, position), log_count: 0 });
    }
    page.store(Tuple { position, log_count: seal(&page, series) });
    page.flush();
    Some(block)
}

fn seal(page: &impl Page, Series(series): Series) -> i64 {
    !(series << SEAL_BITS | (hash(page.file(), page.lsn()) >> (64 - SEAL_BITS)).cast_signed())
}

fn hash(high: u64, low: u64) -> u64 {
    shard::fold(u128::from(high) << 64 | u128::from(low))
}

/// The ticket's last value in the stretch that holds `position`.
fn end_of_stretch(ticket: &Ticket, mut position: Position) -> Position {
    let width = ticket.block.min(MAX_BLOCK_AHEAD) * BLOCKS_IN_STRETCH;
    let left = width - 1 - position.last_value.div_euclid(ticket.step).rem_euclid(width);
    if left > 0 {
        Ticket { block: left, ..*ticket }.cut(&mut position);
    }
    position
}
