//! ULIDs and version 7 UUIDs.

mod api;
mod datatype;
pub mod generator;
