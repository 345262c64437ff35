//! This server as a maker of IDs: its node ID, its clock, its shared state and its marks.

mod api;
pub mod mark;
pub mod mending;
pub mod segment;
pub mod settings;
