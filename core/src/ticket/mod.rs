//! Tickets: their stripes and blocks, how a block is taken from the sequence's page, and why no
//! crash makes it come twice.
//!
//! A WAL record for each block would be slow. So the values are divided into fixed *logged ranges*.
//! The first block to enter a range writes a record that puts the sequence at the range's end, and
//! after a crash the range's unused values are skipped. Unlike `nextval`, a call flushes that record
//! before it returns a block.
//!
//! Later blocks can do without a record only if that one is still the page's last, and recovery would
//! replay it, which it would not after a checkpoint. For this `nextval` keeps a count of logged values in `log_cnt`. But `ALTER SEQUENCE` and
//! `CREATE DATABASE`, among others, copy the page with its count, under a record that does not cover
//! those values. So tickets put a checksum in `log_cnt` instead: a hash of the record's LSN and of the
//! file that it was written for. It stops matching after a later record, and in a copy that keeps the
//! LSN. It is negative, which tells `nextval` that nothing is logged.

use crate::id::shard;
use crate::page::{Page, Position, Tuple};

const BLOCKS_IN_LOGGED_RANGE: i64 = 32;
/// Caps the block size from which a logged range is sized. A larger block is worth its own flush.
const MAX_BLOCK_AHEAD: i64 = 1000;
/// How many low bits of `log_cnt` hold the checksum. The bits above them hold the [`Series`].
const CHECKSUM_BITS: u32 = 44;

/// A number that the blocks taken since the last `setval` or `nextval` share, and earlier ones do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Series(i64);

impl Series {
    /// Returns the series stored in the page, or `None` if a ticket was not the last to write it.
    pub fn of_tuple(tuple: Tuple) -> Option<Self> {
        (tuple.log_count < 0).then_some(Self(!tuple.log_count >> CHECKSUM_BITS))
    }

    /// Returns the series of the page's next block: the stored series, or else a new one.
    pub fn of(page: &impl Page) -> Self {
        let tuple = page.tuple();
        let fresh =
            || hash(page.lsn(), tuple.position.last_value.cast_unsigned()) >> (CHECKSUM_BITS + 1);
        Self::of_tuple(tuple).unwrap_or_else(|| Self(fresh().cast_signed()))
    }
}

/// Takes the next block and makes that durable. Returns `None` if the ticket has no values left.
pub fn reserve(ticket: &Ticket, mut page: impl Page) -> Option<Block> {
    let (found, series) = (page.tuple(), Series::of(&page));
    let mut position = found.position;
    let block = ticket.cut(&mut position)?;

    let is_logged = found.log_count == checksum(&page, series)
        && page.lsn() > page.redo_lsn()
        && position.last_value <= end_of_logged_range(ticket, found.position).last_value;
    if !is_logged {
        page.log(Tuple { position: end_of_logged_range(ticket, position), log_count: 0 });
    }
    page.store(Tuple { position, log_count: checksum(&page, series) });
    page.flush();
    Some(block)
}

fn checksum(page: &impl Page, Series(series): Series) -> i64 {
    !(series << CHECKSUM_BITS
        | (hash(page.file(), page.lsn()) >> (64 - CHECKSUM_BITS)).cast_signed())
}

fn hash(high: u64, low: u64) -> u64 {
    shard::fold(u128::from(high) << 64 | u128::from(low))
}

/// Returns the ticket's last value in the logged range that holds `position`.
fn end_of_logged_range(ticket: &Ticket, mut position: Position) -> Position {
    let width = ticket.block.min(MAX_BLOCK_AHEAD) * BLOCKS_IN_LOGGED_RANGE;
    let left = width - 1 - position.last_value.div_euclid(ticket.step).rem_euclid(width);
    if left > 0 {
        Ticket { block: left, ..*ticket }.cut(&mut position);
    }
    position
}

/// One of `count` disjoint sets of values: those that leave `index` when divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stripe {
    pub index: i64,
    pub count: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DefinitionError {
    #[error("Argument {name} must be at least {min}, not {value}.")]
    TooLow { name: &'static str, min: i64, value: i64 },
    #[error("With {} stripes, stripe must be between 0 and {}, not {}.", .0.count, .0.count - 1, .0.index)]
    NoSuchStripe(Stripe),
    #[error("The stripe has no value between start and the end of bigint.")]
    NoValues,
}

/// The parameters of a rising sequence that does not cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub step: i64,
    /// How many values make a block.
    pub block: i64,
    pub max: i64,
}

/// The values from `first` to `last`, both included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub first: i64,
    pub last: i64,
    pub step: i64,
}

impl Block {
    pub const EMPTY: Self = Self { first: 1, last: 0, step: 1 };
}

impl Ticket {
    /// Returns the ticket that issues a stripe's values from `start` on, and its first position.
    pub fn define(
        stripe: Stripe,
        block: i64,
        start: i64,
    ) -> Result<(Self, Position), DefinitionError> {
        for (name, min, value) in
            [("stripes", 1, stripe.count), ("block", 1, block), ("start", 0, start)]
        {
            if value < min {
                return Err(DefinitionError::TooLow { name, min, value });
            }
        }
        if !(0..stripe.count).contains(&stripe.index) {
            return Err(DefinitionError::NoSuchStripe(stripe));
        }
        let first = start.checked_add((stripe.index - start).rem_euclid(stripe.count));
        let position =
            Position { last_value: first.ok_or(DefinitionError::NoValues)?, is_called: false };
        Ok((Self { step: stripe.count, block, max: i64::MAX }, position))
    }

    /// Returns how much to add to `value` to reach the stripe of `start`, or 0 if it is in that
    /// stripe.
    pub fn distance_to_stripe(&self, start: i64, value: i64) -> i64 {
        (i128::from(start) - i128::from(value)).rem_euclid(self.step.into()) as i64
    }

    /// Returns the next block, if any, and moves `position` past it. The last block may be short.
    pub fn cut(&self, position: &mut Position) -> Option<Block> {
        let step = i128::from(self.step);
        let first = i128::from(position.last_value) + if position.is_called { step } else { 0 };
        let room = i128::from(self.max) - first;
        if room < 0 {
            return None;
        }
        let last = first + step * (room / step).min(i128::from(self.block) - 1);
        *position = Position { last_value: last as i64, is_called: true };
        Some(Block { first: first as i64, last: last as i64, step: self.step })
    }
}

impl Iterator for Block {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        let value = (self.first <= self.last).then_some(self.first)?;
        // A step past the last value could overflow.
        *self = if value < self.last {
            Self { first: value + self.step, ..*self }
        } else {
            Self::EMPTY
        };
        Some(value)
    }
}
