//! A ULID's text as a result, with no copy on Rust's heap.

use sequencer_core::id::ulid::TEXT_LENGTH;

use crate::pg::datum::{allocate, result};

pub struct UlidText(pub [u8; TEXT_LENGTH]);

pgrx::impl_sql_translatable!(UlidText, "cstring");
result!(UlidText, |UlidText(text)| {
    let mut terminated = [0; TEXT_LENGTH + 1];
    terminated[..TEXT_LENGTH].copy_from_slice(&text);
    allocate(terminated)
});
