//! Keeping range partitions on an ID: from the bounds that a table has to the changes that it needs.
//!
//! Times become bounds, and bounds are then compared as PostgreSQL compares them. So a partition
//! that was made by hand need not start on a period, or even on a tick.

mod calendar;
mod key;
mod plan;
mod policy;

pub use calendar::Interval;
pub use key::{Bound, Key};
pub use plan::{MAX_MISSED, NewPartition, Plan, Reason, covers_present};
pub use policy::{MAX_AHEAD, Policy, PolicyError};
