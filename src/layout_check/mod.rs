//! Noticing a query that reads a column's IDs in another way than its default makes them.
//!
//! One search serves the planner and the audit. In the planner it looks at each level of a query
//! once its views and constants have been worked in, and before time filters are rewritten. So it
//! sees what the statement asks for, and nothing that a table stores or that the rewrite adds.

mod api;
mod format;
mod hook;
mod horizon;
mod remedy;
mod search;

pub use format::of_column as format_of_column;
pub use hook::init;
pub use search::{in_view, judge};
