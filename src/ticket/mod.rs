//! Tickets: IDs that need no clock.

mod api;
pub mod generator;
