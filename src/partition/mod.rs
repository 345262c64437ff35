//! Keeping a table's range partitions in step with the clock.

mod api;
mod ddl;
mod key;
mod locks;
mod outcome;
mod run;
mod table;

pub use table::Table;
