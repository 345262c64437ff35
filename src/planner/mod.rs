//! Everything that the extension does inside PostgreSQL's planner.
//!
//! | Module | Job |
//! |---|---|
//! | [`hooks`] | Receives the calls from the planner, and passes each to one of the modules below |
//! | [`time_filter`] | Turns a filter on an ID's time into a range of IDs |
//! | [`order`] | Lets the ID's index serve `ORDER BY` its time |
//! | [`layout_check`] | Refuses a statement that would get an ID's time wrong |
//! | [`copy_from`] | Lets COPY batch its inserts when a column's default calls a generator |
//! | [`uuid_operators`] | Lets an index on a `uuid` serve a comparison with a `ulid` |
//! | [`nodes`] | Reads and builds PostgreSQL's `Node` trees. Other features use it too |

mod api;
mod copy_from;
mod hooks;
pub mod layout_check;
pub mod nodes;
mod order;
mod time_filter;
mod uuid_operators;

pub use hooks::init;
