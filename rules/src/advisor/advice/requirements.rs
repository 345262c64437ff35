//! What a user asks of a scheme, and the sizes that follow from it.

use sequencer_core::id::time::{DAY_MS, YEAR_MS};
use serde::Deserialize;

use crate::advisor::json::{self, InputError, Whole};
use crate::advisor::{Scheme, Sharding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Order {
    None,
    /// By time, as well as the clocks allow.
    Time,
    /// Every ID is above all that came before it.
    Strict,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    pub(super) nodes: Whole<1>,
    /// Processes outside the database that need an ID before they write.
    pub(super) services: Whole<0, { i32::MAX as i64 }>,
    pub(super) ids_per_second: Whole<1>,
    pub(super) years: Whole<1, 1_000_000>,
    pub(super) max_bits: Whole<{ i64::MIN }>,
    pub(super) order: Order,
    pub(super) trusted_clocks: bool,
    pub(super) clock_skew_ms: Whole<0, DAY_MS>,
    pub(super) public: bool,
    pub(super) sharding: Sharding,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            nodes: Whole(1),
            services: Whole(0),
            ids_per_second: Whole(1000),
            years: Whole(50),
            max_bits: Whole(128),
            order: Order::Time,
            trusted_clocks: true,
            clock_skew_ms: Whole(100),
            public: false,
            sharding: Sharding::None,
        }
    }
}

impl Requirements {
    pub fn from_json(json: &str) -> Result<Self, InputError> {
        let requirements: Self = json::parse(json)?;
        match requirements.max_bits.0 {
            53 | 64 | 128 => Ok(requirements),
            bits => Err(InputError::Key {
                key: "max_bits".to_owned(),
                problem: format!("must be 128, 64 or 53, not {bits}"),
            }),
        }
    }

    /// Whether the IDs get their times from more than one clock.
    pub(super) fn has_several_clocks(&self) -> bool {
        self.nodes.0 > 1 || self.services.0 > 0
    }

    /// Returns the leases that a term needs, so that every service can restart once in it.
    pub(super) fn leases(&self) -> u64 {
        2 * self.services.0.cast_unsigned()
    }

    /// Returns the node IDs needed for those leases, given that a term uses only half of the workers.
    pub(super) fn lease_nodes(&self, slot_bits: u8) -> u64 {
        (2 * self.leases()).div_ceil(1 << slot_bits)
    }

    /// Returns the number of node IDs that servers and services need together.
    pub(super) fn node_ids(&self, slot_bits: u8) -> u64 {
        self.nodes.0.cast_unsigned() + self.lease_nodes(slot_bits)
    }

    /// Returns the number of bits that a non-negative `bigint` may use.
    pub(super) fn integer_bits(&self) -> u8 {
        self.max_bits.0.min(63) as u8
    }

    pub(super) fn end_ms(&self, now_ms: i64) -> i64 {
        // The spare days cover calendars with more leap days than the average.
        now_ms + self.years.0 * (YEAR_MS + DAY_MS / 100) + 2 * DAY_MS
    }

    /// How many IDs are issued if the peak never lets up.
    pub(super) fn lifetime_ids(&self) -> f64 {
        self.ids_per_second.0 as f64 * self.years.0 as f64 * (YEAR_MS / 1000) as f64
    }

    /// A node's even share of the peak.
    pub(super) fn ids_per_node_second(&self) -> u64 {
        self.ids_per_second.0.cast_unsigned().div_ceil(self.nodes.0.cast_unsigned())
    }

    /// The chance that any two of a random scheme's IDs are equal, by the birthday bound.
    pub(super) fn collision_odds(&self, scheme: Scheme) -> Option<f64> {
        // IDs that start with a timestamp can collide only within one millisecond.
        let per_ms = self.ids_per_second.0 as f64 / 1000.0;
        let (candidates, random_bits) = match scheme {
            Scheme::Ulid => (per_ms, 80),
            Scheme::UuidV7 => (per_ms, 74),
            Scheme::UuidV4 => (self.lifetime_ids(), 122),
            Scheme::Sequence | Scheme::Ticket | Scheme::Snowflake => return None,
        };
        let expected = self.lifetime_ids() * candidates / 2.0 / 2_f64.powi(random_bits);
        Some(-(-expected).exp_m1())
    }
}
