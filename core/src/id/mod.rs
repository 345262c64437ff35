//! The formats of IDs: how they are put together, taken apart, written and read.

pub mod decimal;
pub mod encoding;
pub mod inspect;
pub mod ksuid;
pub mod layout;
pub mod mask;
pub mod nanoid;
pub mod notation;
pub mod object_id;
pub mod shard;
pub mod time;
pub mod timed;
#[doc(hidden)]
pub mod timeline;
pub mod typeid;
pub mod ulid;
pub mod uuid;
pub mod uuid_mask;
pub mod uuid_v7;
pub mod xid;

/// Returns the start of a user's text, short enough to quote in a message.
#[doc(hidden)]
pub fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 64;
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A value whose low `bits` bits are set. `bits` is below 64.
const fn low_bits(bits: u8) -> u64 {
    (1 << bits) - 1
}
