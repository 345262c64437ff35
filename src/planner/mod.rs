//! Time queries: what a query asks of an ID's time is served by the ID's own index.
//!
//! The decoders have a support function, so that the planner loads this library as it folds
//! constants. By the time it looks up a table, the hooks are in place, and the query's conditions
//! are still plain lists that can be edited.
//!
//! - A comparison of the time is replaced by the range of IDs that means exactly the same. Rows are
//!   then estimated as for a range written by hand, and nothing is left to check on each of them.
//! - A comparison of a date or local time stays, and is joined by a range that holds its rows.
//! - An order by time is met by reading the index in pieces.
//! - A TypeID that is compared with an encoded `uuid` is decoded instead.

mod api;
pub mod copy_from;
mod hooks;
pub mod layout_check;
pub mod nodes;
mod order;
mod sightings;
mod support;
mod time_filter;
mod uuid_operators;

pub use hooks::init;
