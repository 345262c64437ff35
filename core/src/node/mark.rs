//! The mark: a database's durable bound on the time of every Snowflake ID that it has issued.
//!
//! Shared memory does not survive a crash, so the mark is what stops the next run of the server
//! from repeating this run's IDs. The mark is raised ahead of the IDs, about once a second, and
//! tagged with the run that raised it. A run need not wait for its own mark, since its shared
//! memory records what was really issued. A mark with any other tag is *inherited*, and the run
//! issues nothing until the clock reaches it.

use super::settings::DEFAULT_MAX_DRIFT_MS;

const TAG_BITS: u32 = 28;
const NODE_ID_BIT: i64 = 1 << TAG_BITS;
const BOUND_SHIFT: u32 = TAG_BITS + 1;

/// How far a raise may put the bound past the time of the ID that needed it.
pub const LEAD_MS: i64 = 2000;
/// How long before the bound a raise falls due. Raising early saves other backends from waiting.
pub(crate) const EARLY_MS: i64 = 250;
/// The last time that a mark can cover, in the year 2514.
pub const MAX_TIME_MS: i64 = (i64::MAX >> BOUND_SHIFT) * 1000 - LEAD_MS;

/// Identifies one run of a server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag(pub(crate) u32);

impl Tag {
    /// The tag that no run uses, so that every run inherits the mark.
    pub const NONE: Self = Self(0);

    pub fn for_run(random: u32) -> Self {
        Self(1 + random % ((1 << TAG_BITS) - 1))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// A whole second that is after the time of every ID issued.
    pub bound_ms: i64,
    /// Whether IDs were issued under a configured node ID.
    pub had_node_id: bool,
    pub tag: Tag,
}

impl Mark {
    /// Reads the stored form, which ARCHITECTURE.md describes.
    pub fn from_value(value: i64) -> Self {
        Self {
            bound_ms: (value >> BOUND_SHIFT) * 1000,
            had_node_id: value & NODE_ID_BIT != 0,
            tag: Tag((value & (NODE_ID_BIT - 1)) as u32),
        }
    }

    pub fn to_value(self) -> i64 {
        let node_id_bit = if self.had_node_id { NODE_ID_BIT } else { 0 };
        (self.bound_ms / 1000) << BOUND_SHIFT | node_id_bit | i64::from(self.tag.0)
    }

    /// Returns the mark to assume in place of one that a restore or a script wrote, which may be
    /// too low.
    ///
    /// Earlier runs ended before this one started, at `started_ms`. So their IDs are earlier than
    /// that time plus however far the clock has gone back. We assume that it has gone back by no
    /// more than `max_drift_ms` or the default drift, whichever is less.
    pub fn distrusted(self, started_ms: i64, max_drift_ms: i64) -> Self {
        let bound_ms = next_second(
            (started_ms + max_drift_ms.min(DEFAULT_MAX_DRIFT_MS.into())).min(MAX_TIME_MS),
        );
        if bound_ms > self.bound_ms { Self { bound_ms, tag: Tag::NONE, ..self } } else { self }
    }

    /// Whether the mark was last written by an administrator, not by a run that was issuing IDs.
    pub fn is_advanced(self) -> bool {
        self.tag == Tag::NONE
    }

    /// The time before which the run tagged `run` may issue no ID.
    pub fn not_before_ms(self, run: Tag) -> i64 {
        if self.tag == run { 0 } else { self.bound_ms }
    }
}

/// The start of the second that holds `time_ms`.
pub(crate) fn whole_second(time_ms: i64) -> i64 {
    time_ms - time_ms.rem_euclid(1000)
}

/// Returns the first whole second after `time_ms`, which is the lowest bound that covers it.
pub(crate) fn next_second(time_ms: i64) -> i64 {
    whole_second(time_ms.max(0)) + 1000
}

/// The storage of a database's mark. Any operation may be interrupted, which releases the lock.
pub trait MarkStore {
    /// A cancel, a timeout or a crash.
    type Interrupt;

    /// Returns the newest mark, flushed or not.
    fn read(&mut self) -> Result<Mark, Self::Interrupt>;

    /// Waits for the lock that writers of the mark hold.
    fn lock(&mut self) -> Result<(), Self::Interrupt>;

    /// Takes the lock if it is free, and returns whether it did.
    fn try_lock(&mut self) -> Result<bool, Self::Interrupt>;

    /// Replaces the mark, whether or not the caller's transaction commits.
    fn write(&mut self, mark: Mark) -> Result<(), Self::Interrupt>;

    /// Makes the newest mark durable, whoever wrote it.
    fn flush(&mut self) -> Result<(), Self::Interrupt>;

    fn unlock(&mut self);
}
