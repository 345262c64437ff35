//! Tickets: IDs that need no clock.

mod api;
mod generator;
mod support;

pub use generator::outside_their_stripes;

pub fn init() {
    crate::pg::invalidation::listen(generator::give_up_blocks);
}
