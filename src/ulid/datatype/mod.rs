//! The type `ulid`, with its operators and index classes.

mod api;
mod datum;
