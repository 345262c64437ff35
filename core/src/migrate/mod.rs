//! Moving keys to Snowflake IDs: from a [`Survey`] of the catalogs to the steps that do it.
//!
//! A key's IDs also lie in the columns that reference it, so all of those must be `bigint`. What
//! depends on a narrow one is dropped, and rebuilt once it is wide. Offline, `ALTER TABLE` widens
//! it. Online, a shadow column is filled beside it, and takes its place.

mod defaults;
pub mod definition;
pub mod locking;
mod notes;
mod obstacle;
mod offline;
mod online;
mod order;
mod plan;
mod rebuild;
pub mod scaffold;
pub mod sql;
mod step;
mod subject;
pub mod survey;
pub mod sweep;

pub use notes::Note;
pub use obstacle::Obstacle;
pub use plan::Plan;
pub use step::{Lock, Step};
pub use subject::Options;
pub use survey::Survey;
