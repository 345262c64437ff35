//! Time filters: comparisons of an ID's time become the range of IDs that means exactly the same.
//!
//! The decoders have a support function that does nothing for them, so that the planner loads this
//! library as it folds constants. By the time it looks up a table, the hook is in place, and the
//! query's conditions are still plain lists that can be edited.
//!
//! The comparison is replaced rather than joined by the range. Rows are then estimated as for a
//! range written by hand, and nothing is left to check on each of them.

mod api;
mod comparisons;
mod filter;
mod hook;
mod instant;
mod keys;
mod range;
mod table;

pub use hook::init;
