//! The requirements that a scheme fails: which, by how much, and what to relax.

use sequencer_core::id::time::YEAR_MS;
use sequencer_core::id::timed;
use sequencer_core::lease::book::MAX_LEASES;
use sequencer_core::lease::grantor::SKEW_MS;
use sequencer_core::node::mark;

use super::requirements::{Order, Requirements};
use crate::advisor::Scheme;

/// Odds of a collision beyond which a random scheme cannot be called unique.
const TOLERABLE_ODDS: f64 = 0.01;

pub(super) fn unmet(needs: &Requirements, scheme: Scheme, now_ms: i64) -> Vec<String> {
    let checks = [nodes, services, width, order, clocks, secrecy, uniqueness];
    checks
        .into_iter()
        .filter_map(|check| check(needs, scheme))
        .chain(lifetime(needs, scheme, now_ms))
        .collect()
}

fn nodes(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let nodes = needs.nodes.0;
    (scheme == Scheme::Sequence && nodes > 1)
        .then(|| format!("Fails nodes: a sequence serves 1 node, not {nodes}. Relax nodes to 1."))
}

fn services(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let most = MAX_LEASES / 2;
    match scheme {
        Scheme::Sequence if needs.services.0 > 0 => Some(
            "Fails services: only the database can draw from a sequence. Relax services to 0."
                .to_owned(),
        ),
        Scheme::Snowflake if needs.leases() > MAX_LEASES.into() => Some(format!(
            "Fails services by {}: a term has at most {MAX_LEASES} leases, and each service needs two, to allow for a restart. Relax services to {most}.",
            needs.services.0 - i64::from(most)
        )),
        Scheme::Snowflake if needs.services.0 > 0 && needs.clock_skew_ms.0 > SKEW_MS => {
            Some(format!(
                "Fails services: leases need clocks that agree to {SKEW_MS} ms. Lower clock_skew_ms."
            ))
        }
        _ => None,
    }
}

fn width(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let (max_bits, available) = (needs.max_bits.0, needs.integer_bits());
    if scheme.is_128_bit() {
        return (max_bits < 128).then(|| {
            format!("Fails max_bits by {} bits: it has 128. Relax max_bits to 128.", 128 - max_bits)
        });
    }
    let excess = needs.lifetime_ids().log2().ceil() - f64::from(available);
    (scheme != Scheme::Snowflake && excess > 0.0).then(|| {
        format!(
            "Fails max_bits by {}: {:.1e} IDs do not fit in {available}. Halving years or ids_per_second frees a bit.",
            super::budget::bits(excess),
            needs.lifetime_ids()
        )
    })
}

fn order(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let (why, relaxed) = match (scheme, needs.order) {
        (Scheme::Sequence, _) | (_, Order::None) => return None,
        (Scheme::Ticket, _) => {
            ("each backend draws from its own block, however old".to_owned(), "none")
        }
        (Scheme::UuidV4, _) => ("the IDs are random".to_owned(), "none"),
        (_, Order::Time) => return None,
        (_, Order::Strict) if needs.has_several_clocks() => (
            format!(
                "IDs from different {} can be {} ms out of order",
                if needs.nodes.0 > 1 { "nodes" } else { "services" },
                needs.clock_skew_ms.0 + 1
            ),
            "time",
        ),
        (Scheme::UuidV7, Order::Strict) => (
            "IDs from different backends fall out of order if the clock goes back".to_owned(),
            "time",
        ),
        (_, Order::Strict) => return None,
    };
    Some(format!("Fails order: {why}. Relax order to {relaxed}."))
}

fn clocks(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let reason = match scheme {
        _ if needs.trusted_clocks => return None,
        Scheme::Snowflake => {
            "Fails trusted_clocks: calls wait or fail while a clock is behind. Synchronize the clocks."
        }
        Scheme::Ulid | Scheme::UuidV7 if needs.order != Order::None => {
            "Fails trusted_clocks: the IDs stay unique, but their order is only as good as the clocks. Relax order to none."
        }
        _ => return None,
    };
    Some(reason.to_owned())
}

fn secrecy(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let mask = if scheme.is_128_bit() { "uuid_mask" } else { "id_mask" };
    (needs.public && scheme != Scheme::UuidV4).then(|| {
        format!("Fails public: the IDs give away time or volume. Keep them private, show {mask}(id, key), and relax public.")
    })
}

fn uniqueness(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let odds = needs.collision_odds(scheme).filter(|&odds| odds > TOLERABLE_ODDS)?;
    Some(format!(
        "Fails ids_per_second: the odds of a collision are {:.0}%, above {:.0}%. Lower it, or years.",
        odds * 100.0,
        TOLERABLE_ODDS * 100.0
    ))
}

fn lifetime(needs: &Requirements, scheme: Scheme, now_ms: i64) -> Option<String> {
    let last_ms = match scheme {
        Scheme::Snowflake => mark::MAX_TIME_MS,
        Scheme::Ulid | Scheme::UuidV7 => timed::MAX_MS,
        Scheme::Sequence | Scheme::Ticket | Scheme::UuidV4 => return None,
    };
    let years = (last_ms - now_ms) / YEAR_MS;
    (needs.years.0 > years).then(|| {
        format!(
            "Fails years by {}: its time runs out. Relax years to {years}.",
            needs.years.0 - years
        )
    })
}
