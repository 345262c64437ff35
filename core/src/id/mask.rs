//! Tokens that stand for IDs in public, and give away neither time nor volume.
//!
//! A token is one AES-128 block in base 62. The block holds the ID and a 64-bit digest of a
//! context, so a token that was made up, or made for another key or context, passes as valid
//! once in 2^64 tries.

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use sha2::{Digest, Sha256};

use super::encoding::BASE62;

/// A secret of 128 bits.
pub type Key = [u8; 16];

const TOKEN_LENGTH: usize = 22;

/// Returns the token for an ID. The token is valid only with this key and context.
pub fn mask(id: i64, key: &Key, context: &str) -> String {
    let plain = u128::from(id.cast_unsigned()) << 64 | u128::from(digest(context));
    let mut block = plain.to_be_bytes().into();
    Aes128::new(key.into()).encrypt_block(&mut block);
    BASE62.encode(u128::from_be_bytes(block.into()), TOKEN_LENGTH)
}

/// Returns the ID in `token`, if the token was made with one of `keys` and this context.
pub fn unmask(token: &str, keys: impl IntoIterator<Item = Key>, context: &str) -> Option<i64> {
    let (TOKEN_LENGTH, Some(encrypted)) = BASE62.read(token.trim().chars().enumerate()).ok()?
    else {
        return None;
    };
    let digest = digest(context);
    keys.into_iter().find_map(|key| {
        let mut block = encrypted.to_be_bytes().into();
        Aes128::new(&key.into()).decrypt_block(&mut block);
        let plain = u128::from_be_bytes(block.into());
        (plain as u64 == digest).then_some((plain >> 64) as i64)
    })
}

fn digest(context: &str) -> u64 {
    u64::from_be_bytes(*Sha256::digest(context).first_chunk().expect("32 bytes hold 8"))
}
