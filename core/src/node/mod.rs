//! A node's durable state, which is the mark and the claim, and its settings.

pub mod claim;
pub mod half;
pub mod mark;
pub mod settings;
