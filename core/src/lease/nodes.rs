//! The node IDs that `sequencer.lease_nodes` sets aside, and their workers.

use std::fmt;
use std::str::FromStr;

use super::book::MAX_LEASES;
use crate::node::settings::parse_node_id;

/// A range of node IDs that includes both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nodes {
    pub first: u32,
    pub last: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("Expected one node ID, or the first and last with a hyphen between, as in \"16-31\".")]
    Syntax,
    #[error("The first node ID is above the last.")]
    Backwards,
}

impl Nodes {
    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }

    pub fn contains(self, node_id: u32) -> bool {
        (self.first..=self.last).contains(&node_id)
    }

    /// Returns how many leases a term can have: half of the workers, up to `MAX_LEASES`.
    pub fn capacity(self, slot_bits: u8) -> u32 {
        let workers = u64::from(self.last - self.first + 1) << slot_bits;
        (workers / 2).min(MAX_LEASES.into()) as u32
    }

    /// Returns the node and slot of the `index`th odd or even worker. Splitting the workers by
    /// parity keeps each in the same half when the range changes.
    pub(super) fn worker(self, slot_bits: u8, is_odd: bool, index: u32) -> (i32, i32) {
        let first = u64::from(self.first) << slot_bits;
        let worker = first + ((first ^ u64::from(is_odd)) & 1) + 2 * u64::from(index);
        ((worker >> slot_bits) as i32, (worker % (1 << slot_bits)) as i32)
    }
}

impl FromStr for Nodes {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last) =
            parse_node_id(first).zip(parse_node_id(last)).ok_or(ParseError::Syntax)?;
        (first <= last).then_some(Self { first, last }).ok_or(ParseError::Backwards)
    }
}

impl fmt::Display for Nodes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, last } if first == last => write!(formatter, "{first}"),
            Self { first, last } => write!(formatter, "{first}-{last}"),
        }
    }
}
