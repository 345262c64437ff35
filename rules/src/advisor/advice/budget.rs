//! Choosing a layout: dividing a Snowflake ID's bits between years, nodes and rate.

use sequencer_core::id::layout::{Layout, MAX_SEQUENCE_BITS, MAX_SLOT_BITS, MAX_WORKER_BITS, Tick};
use sequencer_core::id::time::{DAY_MS, Iso};

use super::requirements::Requirements;

/// As many slot bits as the default layout has.
const USEFUL_SLOT_BITS: u8 = 5;

/// The fewest bits that meet the requirements at one tick length and rate.
#[derive(Clone, Copy)]
struct Budget {
    tick: Tick,
    time: u8,
    node: u8,
    /// The bits for the slot and the sequence together, including the one that a copy takes.
    rate: u8,
}

/// Returns a layout that meets the requirements, or a reason that says how many bits are lacking.
///
/// Headroom matters more than a short tick. Ideally one node could take twice the whole peak rate.
/// At the least, each node must be able to take its even share.
pub(super) fn layout(needs: &Requirements, now_ms: i64) -> Result<Layout, String> {
    // Two days back, so that the epoch has passed on the slowest clock too.
    let epoch_ms = (now_ms.div_euclid(DAY_MS) - 2) * DAY_MS;
    let share = u128::from(needs.ids_per_node_second());
    let budget = |rate: u128, tick: Tick| Budget {
        tick,
        time: bits_for(tick.holding(needs.end_ms(now_ms) - epoch_ms) as u128 + 1),
        node: bits_for(needs.node_ids(0).into()),
        rate: bits_for((rate * tick.ms() as u128).div_ceil(1000)) + 1,
    };
    let presets = ["default", "cluster", "javascript"]
        .map(|name| name.parse().expect("the presets are valid"));

    for rate in [2 * needs.ids_per_second.0 as u128, 2 * share, share] {
        for tick in Tick::ALL {
            let preset = presets.into_iter().find(|preset: &Layout| {
                preset.tick() == tick && serves(preset, needs, rate, now_ms)
            });
            if let Some(layout) = preset.or_else(|| budget(rate, tick).into_layout(needs, epoch_ms))
            {
                return Ok(layout);
            }
        }
    }
    let least = Tick::ALL.map(|tick| budget(share, tick)).into_iter().min_by_key(Budget::total);
    Err(least.expect("there are ticks").shortfall(needs))
}

/// Whether a layout meets the requirements, with one backend drawing `rate` IDs a second.
fn serves(layout: &Layout, needs: &Requirements, rate: u128, now_ms: i64) -> bool {
    layout.bits() <= needs.integer_bits()
        && layout.epoch_ms() < now_ms
        && layout.expiry_ms() >= needs.end_ms(now_ms)
        && layout.node().max() >= needs.node_ids(layout.slot().bits) - 1
        && ids_per_backend_second(layout) as u128 >= rate
}

/// Returns the rate that any backend can reach, even one that has no higher slot to borrow. In a
/// layout without slots, a server has only half of the sequence.
pub(super) fn ids_per_backend_second(layout: &Layout) -> i64 {
    layout.ids_per_second() >> layout.slot().bits.max(1)
}

/// Returns the number of bits needed for `count` distinct values.
fn bits_for(count: u128) -> u8 {
    count.next_power_of_two().trailing_zeros() as u8
}

impl Budget {
    fn total(&self) -> u8 {
        self.time + self.node + self.rate
    }

    /// Returns the layout, with spare bits given to each field in turn, or `None` if it cannot fit.
    fn into_layout(self, needs: &Requirements, epoch_ms: i64) -> Option<Layout> {
        let Self { tick, mut time, mut node, rate } = self;
        let mut spare = needs.integer_bits().checked_sub(self.total())?;
        let (mut sequence, mut slot) =
            (rate.min(MAX_SEQUENCE_BITS), rate.saturating_sub(MAX_SEQUENCE_BITS));
        if slot > MAX_SLOT_BITS {
            return None;
        }
        while spare > 0 {
            let mut deal = |bits: &mut u8, limit: u8| {
                if spare > 0 && *bits < limit {
                    (*bits, spare) = (*bits + 1, spare - 1);
                }
            };
            deal(&mut sequence, MAX_SEQUENCE_BITS);
            deal(&mut node, MAX_WORKER_BITS - slot);
            deal(&mut slot, USEFUL_SLOT_BITS.min(MAX_WORKER_BITS.saturating_sub(node)));
            deal(&mut time, u8::MAX);
        }
        format!(
            "time:{time} node:{node} slot:{slot} sequence:{sequence} epoch:{} tick:{tick}",
            Iso(epoch_ms)
        )
        .parse()
        .ok()
    }

    fn shortfall(&self, needs: &Requirements) -> String {
        let Self { tick, time, node, rate } = *self;
        let (total, available) = (self.total(), needs.integer_bits());
        let max_rate = MAX_SEQUENCE_BITS + MAX_SLOT_BITS.min(MAX_WORKER_BITS.saturating_sub(node));
        let nodes = if needs.services.0 > 0 { "nodes with services" } else { "nodes" };
        if total > available {
            format!(
                "Fails max_bits by {}: years take {time} at a {tick} tick, {nodes} {node} and ids_per_second {rate}, \
                 of {available}. Halving years or ids_per_second frees a bit.",
                bits(total - available)
            )
        } else if node > MAX_WORKER_BITS {
            format!(
                "Fails nodes by {}: a layout has {MAX_WORKER_BITS} for them. Lower {nodes}.",
                bits(node - MAX_WORKER_BITS)
            )
        } else {
            format!(
                "Fails ids_per_second by {}: a node needs {rate} and can have {max_rate}. Lower it, or add nodes.",
                bits(rate.saturating_sub(max_rate))
            )
        }
    }
}

/// Formats a count as "1 bit" or "2 bits".
pub(super) fn bits(count: impl Into<f64>) -> String {
    let count = count.into();
    format!("{count} {}", if count == 1.0 { "bit" } else { "bits" })
}
