//! Choosing an ID scheme: [`advice`] computes which fit, and [`stress`] runs one in a [`simulation`].

pub mod advice;
mod json;
pub mod simulation;
pub mod stress;

pub use json::InputError;
use serde::Deserialize;

/// The schemes, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    Sequence,
    Ticket,
    Snowflake,
    Ulid,
    UuidV7,
    UuidV4,
}

impl Scheme {
    pub const ALL: [Self; 6] =
        [Self::Sequence, Self::Ticket, Self::Snowflake, Self::Ulid, Self::UuidV7, Self::UuidV4];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Sequence => "sequence",
            Self::Ticket => "ticket",
            Self::Snowflake => "snowflake",
            Self::Ulid => "ulid",
            Self::UuidV7 => "uuidv7",
            Self::UuidV4 => "uuidv4",
        }
    }

    const fn is_128_bit(self) -> bool {
        matches!(self, Self::Ulid | Self::UuidV7 | Self::UuidV4)
    }
}

/// How an ID is mapped to a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sharding {
    None,
    Hash,
    Modulo,
    Range,
}
