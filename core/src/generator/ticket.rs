//! Tickets: blocks of values cut from a sequence, for IDs that need no clock.

/// One of `count` interleaved series of values, which therefore never meet.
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

/// Where a sequence stands, as PostgreSQL stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub last_value: i64,
    /// Whether `last_value` has been handed out.
    pub is_called: bool,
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
    /// The ticket for a stripe's values from `start` on, and where it begins.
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

    /// How far `value` is below the next value in the stripe of `start`. It is 0 within the stripe.
    pub fn distance_to_stripe(&self, start: i64, value: i64) -> i64 {
        (i128::from(start) - i128::from(value)).rem_euclid(self.step.into()) as i64
    }

    /// Cuts the next block and moves `position` past it. The last block may be short.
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
