//! Tokens that stand for UUIDs and ULIDs in public, as those of [`mask`](super::mask) do for 64 bits.
//!
//! A token is the ID under AES-128-GCM-SIV (RFC 8452), with the context as associated data, and
//! then its tag. That mode allows one nonce for every message: all it then gives away is that two
//! tokens are for the same ID, which is their purpose.

use aes_gcm_siv::{AeadInOut, Aes128GcmSiv, KeyInit, Nonce};
use sha2::{Digest, Sha256};

use super::encoding::BASE62;
use super::mask::Key;

/// The digits of the encrypted ID, and those of the tag.
const HALF_LENGTH: usize = 22;

/// The token for an ID, which is valid only with this key and context.
pub fn mask(id: u128, key: &Key, context: &str) -> String {
    let mut block = id.to_be_bytes();
    let tag = cipher(key)
        .encrypt_inout_detached(&Nonce::default(), context.as_bytes(), block.as_mut_slice().into())
        .expect("no text comes near the mode's limit of 64 GiB");
    [block, tag.into()].map(|half| BASE62.encode(u128::from_be_bytes(half), HALF_LENGTH)).concat()
}

/// The ID in `token`, if one of `keys` made it for this context.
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

/// With a key of its own, so that no 64-bit token can be a block from which the mode derives its keys.
fn cipher(key: &Key) -> Aes128GcmSiv {
    let digest = Sha256::new_with_prefix("uuid_mask").chain_update(key).finalize();
    Aes128GcmSiv::new(digest.first_chunk::<16>().expect("32 bytes hold 16").into())
}
