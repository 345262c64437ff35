//! Which schemes meet a set of requirements, and what each would cost.

mod budget;
mod needs;
mod properties;
mod requirements;

use requirements::Order;
pub use requirements::Requirements;
use sequencer_core::id::layout::{self, JS_SAFE_BITS, Layout};

use super::Scheme;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    pub scheme: Scheme,
    pub fits: bool,
    pub layout: Option<Layout>,
    /// A column's type and default. `None` for Snowflake IDs if no layout fits.
    pub column_sql: Option<String>,
    /// The requirements that the scheme fails, followed by its properties.
    pub reasons: Vec<String>,
}

impl Requirements {
    /// Assesses every scheme, and lists those that fit first. `prefix` qualifies our SQL names.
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
            // A text name is resolved at run time, so each node can create its ticket later.
            Scheme::Ticket => {
                format!("bigint DEFAULT {prefix}ticket_generate('ids'::text::regclass)")
            }
            Scheme::Snowflake if self.order == Order::Strict => {
                let layout = layout?.name();
                format!(
                    "bigint DEFAULT {prefix}snowflake_generate_ordered('{layout}'::{prefix}snowflake_layout)"
                )
            }
            Scheme::Snowflake => {
                format!("bigint DEFAULT {}", layout::generator_call(prefix, layout?.name()))
            }
            Scheme::Ulid if self.order == Order::Strict => {
                format!("{prefix}ulid DEFAULT {prefix}ulid_generate_ordered()")
            }
            Scheme::Ulid => format!("{prefix}ulid DEFAULT {prefix}ulid_generate()"),
            Scheme::UuidV7 => format!("uuid DEFAULT {prefix}uuidv7_generate()"),
            Scheme::UuidV4 => "uuid DEFAULT gen_random_uuid()".to_owned(),
        })
    }
}
