//! This server as a maker of IDs: its node ID, its clock, its shared state and its marks.

mod api;
pub mod id;
pub mod mark;
pub mod mending;
pub mod segment;
pub mod settings;
pub mod staleness;

pub fn init() {
    id::define();
    settings::define();
    crate::pg::invalidation::listen(mark::notice);
}
