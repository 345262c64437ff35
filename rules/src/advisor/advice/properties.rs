//! Describing a scheme's properties under given requirements, whether or not it fits them.

use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::Iso;
use sequencer_core::lease::nodes::Nodes;

use super::budget;
use super::requirements::{Order, Requirements};
use crate::advisor::{Scheme, Sharding};

pub(super) fn describe(
    needs: &Requirements,
    scheme: Scheme,
    layout: Option<Layout>,
) -> Vec<String> {
    let tick_ms = layout.map_or(1, |layout| layout.tick().ms());
    let reasons = [
        layout.map(|layout| capacity(needs, &layout)),
        uniqueness(needs, scheme),
        services(needs, scheme, layout),
        Some(order(needs, scheme, tick_ms)),
        Some(key(scheme)),
        Some(leaks(scheme, tick_ms)),
        shards(needs, scheme, layout),
    ];
    reasons.into_iter().flatten().collect()
}

fn capacity(needs: &Requirements, layout: &Layout) -> String {
    // A server leaves the other half of its node's IDs to a copy.
    let of_half = layout.ids_per_second() / 2;
    format!(
        "Capacity: {} nodes until {}, each {} IDs a second, which is {:.1} times its share of the peak. \
         One backend can draw at least {} a second.",
        layout.node().max() + 1,
        Iso(layout.expiry_ms()),
        of_half,
        of_half as f64 / needs.ids_per_node_second() as f64,
        budget::ids_per_backend_second(layout),
    )
}

fn uniqueness(needs: &Requirements, scheme: Scheme) -> Option<String> {
    let nodes = needs.nodes.0;
    match scheme {
        Scheme::Sequence => Some(
            "Uniqueness: a crash can repeat values whose callers had not committed.".to_owned(),
        ),
        Scheme::Ticket => Some(format!(
            "Set-up: on node k of {nodes}, counting from 0, run ticket_create('ids', stripe => k, stripes => {nodes}). \
             Once it exists, the default is faster without ::text."
        )),
        Scheme::Snowflake => (nodes > 1)
            .then(|| format!("Set-up: give each of the {nodes} nodes its own sequencer.node_id.")),
        Scheme::Ulid | Scheme::UuidV7 | Scheme::UuidV4 => {
            needs.collision_odds(scheme).map(|odds| {
                format!(
                    "Uniqueness: the odds of any collision in {} years at the peak are {odds:.1e}.",
                    needs.years.0
                )
            })
        }
    }
}

fn services(needs: &Requirements, scheme: Scheme, layout: Option<Layout>) -> Option<String> {
    let way = match scheme {
        _ if needs.services.0 == 0 => return None,
        Scheme::Sequence => return None,
        Scheme::Ticket => "each takes blocks with ticket_reserve, and keeps one in hand".to_owned(),
        Scheme::Snowflake => {
            let (last, slot_bits) = (layout?.node().max(), layout?.slot().bits);
            // Suggest half of the node IDs if they can be spared, since changing the range later
            // causes a gap in which no lease is granted.
            let half = last.div_ceil(2).max(needs.nodes.0.cast_unsigned());
            let first = half.min(last + 1 - needs.lease_nodes(slot_bits));
            let nodes = Nodes { first: first as u32, last: last as u32 };
            format!(
                "set sequencer.lease_nodes to '{nodes}' in one database, and snowflake_lease has {} leases a term",
                nodes.capacity(slot_bits)
            )
        }
        Scheme::Ulid | Scheme::UuidV7 | Scheme::UuidV4 => {
            "each makes its own with any library, and needs nothing from the database".to_owned()
        }
    };
    Some(format!("Services: {way}."))
}

fn order(needs: &Requirements, scheme: Scheme, tick_ms: i64) -> String {
    let skew_ms = needs.clock_skew_ms.0;
    match scheme {
        Scheme::Ticket | Scheme::UuidV4 => "Order: none.".to_owned(),
        Scheme::Sequence => {
            "Order: strict on its node, though not the order of commits.".to_owned()
        }
        _ if needs.has_several_clocks() => format!(
            "Order: a clock skew of {skew_ms} ms puts IDs up to {} ms out of order, some {:.0} IDs at the peak.",
            skew_ms + tick_ms,
            (skew_ms + tick_ms) as f64 * needs.ids_per_second.0 as f64 / 1000.0
        ),
        Scheme::Snowflake | Scheme::Ulid if needs.order == Order::Strict => {
            "Order: strict on one node, though not the order of commits.".to_owned()
        }
        _ => format!("Order: by time, to {tick_ms} ms. Clock skew causes no disorder on one node."),
    }
}

fn key(scheme: Scheme) -> String {
    let bytes = if scheme.is_128_bit() { 16 } else { 8 };
    let locality = match scheme {
        Scheme::UuidV4 => "all over the index, which must then fit in memory",
        Scheme::Ticket => "on one index page for each block in use",
        _ => "at the end of the index",
    };
    format!("Key: {bytes} bytes. Inserts land {locality}.")
}

fn leaks(scheme: Scheme, tick_ms: i64) -> String {
    match scheme {
        Scheme::Sequence => "Leaks: the number of rows, and its neighbours' IDs.".to_owned(),
        Scheme::Ticket => {
            "Leaks: its node, the rough number of rows, and its neighbours' IDs.".to_owned()
        }
        Scheme::Snowflake => {
            format!("Leaks: its time to {tick_ms} ms, its node, and the volume within that tick.")
        }
        Scheme::Ulid | Scheme::UuidV7 => "Leaks: its time to under a microsecond.".to_owned(),
        Scheme::UuidV4 => "Leaks: nothing.".to_owned(),
    }
}

fn shards(needs: &Requirements, scheme: Scheme, layout: Option<Layout>) -> Option<String> {
    let router = if scheme.is_128_bit() { "uuid_shard" } else { "id_shard" };
    let risk = match (needs.sharding, scheme) {
        (Sharding::None, _) => return None,
        (Sharding::Hash, _) => return Some(format!("Shards: {router} spreads the IDs evenly.")),
        (Sharding::Range, Scheme::UuidV4) => None,
        (Sharding::Range, _) => Some("new IDs all fall in the newest range".to_owned()),
        (Sharding::Modulo, Scheme::Snowflake) => {
            // Each tick carries over the low bits of a sixteenth of the numbers that it may use.
            let per_tick = budget::ids_per_backend_second(&layout?) * layout?.tick().ms() / 1000;
            match per_tick / 16 {
                ..2 => Some("the low bits restart in every tick".to_owned()),
                even => {
                    return Some(format!(
                        "Shards: the IDs spread evenly over up to {even}. For more, route by {router}."
                    ));
                }
            }
        }
        (Sharding::Modulo, Scheme::Ticket) if needs.nodes.0 > 1 => Some(format!(
            "a node reaches only some shards if their number shares a factor with {}",
            needs.nodes.0
        )),
        (Sharding::Modulo, _) => None,
    };
    Some(risk.map_or_else(
        || "Shards: the IDs spread evenly.".to_owned(),
        |risk| format!("Shards: expect a hot shard, since {risk}. Route by {router} instead."),
    ))
}
