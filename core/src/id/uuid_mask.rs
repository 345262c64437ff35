//! Tokens that stand for UUIDs and ULIDs in public. [`mask`](super::mask) has those for 64-bit IDs.
//!
//! A token is the ID encrypted with AES-128-GCM-SIV (RFC 8452), followed by the authentication tag.
//! The context is the associated data. This mode allows the same nonce for every message: that only
//! reveals whether two tokens are for the same ID, which tokens are meant to show.

use aes_gcm_siv::{AeadInOut, Aes128GcmSiv, KeyInit, Nonce};
use sha2::{Digest, Sha256};

use super::encoding::BASE62;
use super::mask::Key;

/// The number of digits in each half of a token: the encrypted ID, and the tag.
const HALF_LENGTH: usize = 22;

/// Returns the token for an ID. The token is valid only with this key and context.
pub fn mask(id: u128, key: &Key, context: &str) -> String {
    let mut block = id.to_be_bytes();
    let tag = cipher(key)
        .encrypt_inout_detached(&Nonce::default(), context.as_bytes(), block.as_mut_slice().into())
        .expect("no text comes near the mode's limit of 64 GiB");
    [block, tag.into()].map(|half| BASE62.encode(u128::from_be_bytes(half), HALF_LENGTH)).concat()
}

/// Returns the ID in `token`, if the token was made with one of `keys` and this context.
pub fn unmask(token: &str, keys: impl IntoIterator<Item = Key>, context: &str) -> Option<u128> {
    let read = |half: &str| match BASE62.read(half.chars().enumerate()) {
        Ok((HALF_LENGTH, number)) => number.map(u128::to_be_bytes),
        _ => None,
    };
    let (encrypted, tag) = token.trim().split_at_checked(HALF_LENGTH)?;
    let (encrypted, tag) = (read(encrypted)?, read(tag)?.into());
    keys.into_iter().find_map(|key| {
        let mut block = encrypted;
        cipher(&key)
            .decrypt_inout_detached(
                &Nonce::default(),
                context.as_bytes(),
                block.as_mut_slice().into(),
                &tag,
            )
            .ok()
            .map(|()| u128::from_be_bytes(block))
    })
}

/// Returns the cipher, under a key hashed from `key`. With `key` itself, a 64-bit ID's token could
/// be one of the AES blocks from which GCM-SIV derives its own keys.
fn cipher(key: &Key) -> Aes128GcmSiv {
    let digest = Sha256::new_with_prefix("uuid_mask").chain_update(key).finalize();
    Aes128GcmSiv::new(digest.first_chunk::<16>().expect("32 bytes hold 16").into())
}
