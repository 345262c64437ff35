//! Moving a column to Snowflake IDs: from a [`Survey`] of the catalogs to the steps that do it.

mod plan;
mod survey;

pub use plan::{LOCK, Step};
pub use survey::{CitusColumn, CitusKind, Column, Obstacle, OldSequence, Survey, Target};
