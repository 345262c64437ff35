//! Which schemes meet a set of requirements, and what each would cost.

mod budget;
mod needs;
mod properties;

use serde::Deserialize;

use super::json::{self, InputError, Whole};
use super::{Scheme, Sharding};
use crate::id::layout::{JS_SAFE_BITS, Layout, PRESETS};
use crate::id::time::{DAY_MS, YEAR_MS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    None,
    /// By time, as well as the clocks allow.
    Time,
    /// Every ID is above all that came before it.
    Strict,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    nodes: Whole<1>,
    ids_per_second: Whole<1>,
    years: Whole<1, 1_000_000>,
    max_bits: Whole<{ i64::MIN }>,
    order: Order,
    trusted_clocks: bool,
    clock_skew_ms: Whole<0, DAY_MS>,
    public: bool,
    sharding: Sharding,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            nodes: Whole(1),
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    pub scheme: Scheme,
    pub fits: bool,
    pub layout: Option<Layout>,
    /// A column's type and default. There is none for Snowflake IDs without a layout.
    pub column_sql: Option<String>,
    /// The needs that the scheme fails, then what to know about it.
    pub reasons: Vec<String>,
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

    /// Advice on every scheme, those that fit first. `prefix` qualifies the extension's names.
    pub fn advise(&self, now_ms: i64, prefix: &str) -> Vec<Advice> {
        let mut ranked = Vec::from(Scheme::ALL.map(|scheme| self.assess(scheme, now_ms, prefix)));
        ranked.sort_by_key(|advice| !advice.fits);
        ranked
    }

    fn assess(&self, scheme: Scheme, now_ms: i64, prefix: &str) -> Advice {
        let mut unmet = needs::unmet(self, scheme, now_ms);
        let layout = match scheme {
            Scheme::Snowflake => budget::layout(self, now_ms).map_err(|why| unmet.push(why)).ok(),
            _ => None,
        };
        Advice {
            scheme,
            fits: unmet.is_empty(),
            layout,
            column_sql: self.column_sql(scheme, layout, prefix),
            reasons: [unmet, properties::describe(self, scheme, layout)].concat(),
        }
    }

    fn column_sql(&self, scheme: Scheme, layout: Option<Layout>, prefix: &str) -> Option<String> {
        Some(match scheme {
            Scheme::Sequence if self.integer_bits() == JS_SAFE_BITS => {
                format!(
                    "bigint GENERATED ALWAYS AS IDENTITY (MAXVALUE {})",
                    (1_i64 << JS_SAFE_BITS) - 1
                )
            }
            Scheme::Sequence => "bigint GENERATED ALWAYS AS IDENTITY".to_owned(),
            // As text the name is looked up late, so each node can make its own stripe afterwards.
            Scheme::Ticket => {
                format!("bigint DEFAULT {prefix}ticket_nextval('ids'::text::regclass)")
            }
            Scheme::Snowflake => {
                let layout = layout?;
                let preset = PRESETS.iter().find(|(name, _)| name.parse() == Ok(layout));
                let text =
                    preset.map_or_else(|| layout.to_string(), |(name, _)| (*name).to_owned());
                // Without the cast, anybody's overload that takes text would be preferred.
                format!(
                    "bigint DEFAULT {prefix}snowflake_nextval('{text}'::{prefix}snowflake_layout)"
                )
            }
            Scheme::Ulid if self.order == Order::Strict => {
                format!("{prefix}ulid DEFAULT {prefix}ulid_generate_ordered()")
            }
            Scheme::Ulid => format!("{prefix}ulid DEFAULT {prefix}ulid_generate()"),
            Scheme::UuidV7 => format!("uuid DEFAULT {prefix}uuidv7_generate()"),
            Scheme::UuidV4 => "uuid DEFAULT gen_random_uuid()".to_owned(),
        })
    }

    /// The bits that a non-negative `bigint` may use.
    fn integer_bits(&self) -> u8 {
        self.max_bits.0.min(63) as u8
    }

    fn end_ms(&self, now_ms: i64) -> i64 {
        // The spare days cover calendars with more leap days than the average.
        now_ms + self.years.0 * (YEAR_MS + DAY_MS / 100) + 2 * DAY_MS
    }

    /// How many IDs are issued if the peak never lets up.
    fn lifetime_ids(&self) -> f64 {
        self.ids_per_second.0 as f64 * self.years.0 as f64 * (YEAR_MS / 1000) as f64
    }

    /// A node's even share of the peak.
    fn ids_per_node_second(&self) -> u64 {
        self.ids_per_second.0.cast_unsigned().div_ceil(self.nodes.0.cast_unsigned())
    }

    /// The chance that any two of a random scheme's IDs are equal, by the birthday bound.
    fn collision_odds(&self, scheme: Scheme) -> Option<f64> {
        // Only IDs of one millisecond can collide if they start with it.
        let per_ms = self.ids_per_second.0 as f64 / 1000.0;
        let (rivals, random_bits) = match scheme {
            Scheme::Ulid => (per_ms, 80),
            Scheme::UuidV7 => (per_ms, 74),
            Scheme::UuidV4 => (self.lifetime_ids(), 122),
            Scheme::Sequence | Scheme::Ticket | Scheme::Snowflake => return None,
        };
        let expected = self.lifetime_ids() * rivals / 2.0 / 2_f64.powi(random_bits);
        Some(-(-expected).exp_m1())
    }
}
