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

/// A place in the WAL.
pub type Lsn = u64;

/// What a sequence's page holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple {
    pub position: Position,
    pub log_count: i64,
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
    let found = page.tuple();
    let mut position = found.position;
    let block = ticket.cut(&mut position)?;

    let is_logged = found.log_count == seal(&page)
        && page.lsn() > page.redo_lsn()
        && position.last_value <= end_of_stretch(ticket, found.position).last_value;
    if !is_logged {
        page.log(Tuple { position: end_of_stretch(ticket, position), log_count: 0 });
    }
    page.store(Tuple { position, log_count: seal(&page) });
    page.flush();
    Some(block)
}

fn seal(page: &impl Page) -> i64 {
    // Two bits short, so that release 0.1.0 can subtract a block from it.
    !(shard::fold(u128::from(page.file()) << 64 | u128::from(page.lsn())) >> 2).cast_signed()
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
