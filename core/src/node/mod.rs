//! The generators: state machines over a clock, shared words and a durable mark.

pub mod claim;
pub mod mark;
pub mod settings;
