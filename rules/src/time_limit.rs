//! Whether a condition of the form "older than" selects the rows that it means. It does not if its
//! bound was computed in the wrong layout, or if the column still holds values from a sequence,
//! which decode to the layout's epoch whatever their age.

use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::YEAR_MS;

/// Values below this are taken for serial values, if the layout [has passed it](has_passed_serials).
pub const SERIAL_LIMIT: i64 = 1 << 40;
/// 2025-01-01. The extension generated no ID before then.
const FIRST_USE_MS: i64 = 1_735_689_600_000;

/// Whether no ID that was generated in this layout can be below [`SERIAL_LIMIT`].
pub fn has_passed_serials(layout: &Layout) -> bool {
    layout.min_id(FIRST_USE_MS) >= SERIAL_LIMIT
}

/// If an upper bound is a recent ID of the default layout, and is above all IDs of the layout `own`
/// for a year to come, returns the time that it has in the default layout.
pub fn meant_in_default(bound: i64, own: &Layout, now_ms: i64) -> Option<i64> {
    let latest_ms = now_ms + YEAR_MS;
    let meant_ms = Layout::default().decode(bound)?.time_ms;
    let is_beyond = own.decode(bound).is_none_or(|it| it.time_ms > latest_ms);
    (is_beyond && meant_ms <= latest_ms).then_some(meant_ms)
}

/// What a column with serial values holds.
#[derive(Clone, Copy, Debug)]
pub struct Serials {
    pub layout: Layout,
    pub last_serial: i64,
    pub oldest_generated: Option<i64>,
}

impl Serials {
    /// Whether a condition that limits the column's time from above may take in serial rows that are
    /// younger than its limit. `reaches` says whether the condition takes in everything before a
    /// time, or returns `None` if that cannot be known. `changes_rows` is false for a `SELECT`.
    pub fn are_misjudged(
        &self,
        changes_rows: bool,
        now_ms: i64,
        reaches: impl Fn(i64) -> Option<bool>,
    ) -> bool {
        let time_ms = |id| self.layout.decode(id).map(|it| it.time_ms);
        // Every serial row is older than this, so a later limit is right to take them all.
        let moved_ms = self.oldest_generated.and_then(time_ms).map_or(now_ms, |it| it.min(now_ms));
        let serials_end_ms = time_ms(self.last_serial).unwrap_or(0) + self.layout.tick().ms();
        match reaches(moved_ms) {
            Some(true) => false,
            None => changes_rows,
            // A range that has a start fails the first test. A SELECT whose limit is among the
            // serial values is paging through them.
            Some(false) => reaches(if changes_rows { 0 } else { serials_end_ms }) == Some(true),
        }
    }
}
