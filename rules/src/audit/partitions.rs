//! Partition bounds that were worked out in another layout than their column's.
//!
//! A bound is stored as a bare number, so this is a guess. It rests on two things: people cut
//! partitions at round times, and a number is the first ID of a round time in a layout by design
//! far more often than by chance.

use sequencer_core::id::layout::{self, Layout};
use sequencer_core::id::time::{DAY_MS, Iso, YEAR_MS};

use super::{Finding, Severity};

const MINUTE_MS: i64 = 60_000;
/// The hours of every time zone start on one.
const QUARTER_HOUR_MS: i64 = 15 * MINUTE_MS;
/// How far from the present another layout may put a bound, and still be suspected.
const NEARBY_MS: u64 = 10 * YEAR_MS.unsigned_abs();

/// Checks one bound of a range partition, on a column whose default uses `own`.
pub fn check_bound(object: &str, bound: i64, own: &Layout, now_ms: i64) -> Option<Finding> {
    let (other, time_ms) = in_other_layout(bound, own, now_ms)?;
    let meant = Iso(time_ms);
    let read = own.decode(bound).map_or("no time".to_owned(), |it| Iso(it.time_ms).to_string());
    // A date alone would be read in the session's time zone.
    let (own, clock) = (own.name(), if time_ms % DAY_MS == 0 { "T00:00:00Z" } else { "" });
    Some(Severity::Warning.finding(
        object,
        format!("Its bound {bound} is {read} in the column's layout '{own}', but {meant} in layout '{other}'."),
        format!("If that was meant, attach it again with snowflake_min('{meant}{clock}', '{own}')."),
    ))
}

/// The preset that a bound seems to have been worked out in, and its time there.
pub fn in_other_layout(bound: i64, own: &Layout, now_ms: i64) -> Option<(&'static str, i64)> {
    // Tools that take the key for a plain integer count their periods from the epoch.
    let is_round = |time_ms: i64| {
        time_ms % MINUTE_MS == 0
            || (time_ms - own.epoch_ms()) % MINUTE_MS == 0 && time_ms.abs_diff(now_ms) <= NEARBY_MS
    };
    if starting_time_ms(own, bound).is_some_and(is_round) {
        return None;
    }
    // The default comes first, and a forgotten argument is the likeliest cause.
    layout::presets().find_map(|(name, other)| {
        let time_ms = starting_time_ms(&other, bound).filter(|it| it % QUARTER_HOUR_MS == 0)?;
        // Serial values lie in every layout's first day.
        let is_likely =
            time_ms - other.epoch_ms() >= DAY_MS && time_ms.abs_diff(now_ms) <= NEARBY_MS;
        (is_likely && !other.agrees_on_time(own)).then_some((name, time_ms))
    })
}

/// The time whose first ID this is, if any.
fn starting_time_ms(layout: &Layout, id: i64) -> Option<i64> {
    let time_ms = layout.decode(id)?.time_ms;
    (layout.min_id(time_ms) == id).then_some(time_ms)
}
