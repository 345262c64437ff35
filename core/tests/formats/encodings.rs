use std::num::NonZeroU64;

use proptest::prelude::*;
use sequencer_core::id::encoding::{DecodeError, Encoding};
use sequencer_core::id::mask::{mask, unmask};
use sequencer_core::id::{shard, uuid_mask};

use crate::strategies::seeded;
use crate::vectors;

fn shards(count: u64) -> NonZeroU64 {
    NonZeroU64::new(count).unwrap()
}

#[test]
fn encodings_agree_with_other_libraries() {
    for (kind, encoding, width) in
        [("base62", Encoding::Base62, 11), ("crockford64", Encoding::Crockford, 13)]
    {
        for (input, vector) in vectors(kind) {
            let (id, text) = (
                input.parse::<u64>().unwrap().cast_signed(),
                vector["expect"]["text"].as_str().unwrap(),
            );
            assert_eq!(encoding.encode(id), format!("{text:0>width$}"));
            assert_eq!(encoding.decode(text), Ok(id));
        }
    }
}

#[test]
fn base64url_has_no_padding() {
    for (id, text) in [
        (0, "A"),
        (63, "_"),
        (64, "BA"),
        (936_303_077_400_215_759, "z-arAqi4DP"),
        (-1, "P__________"),
    ] {
        assert_eq!(
            (Encoding::Base64Url.encode(id), Encoding::Base64Url.decode(text)),
            (text.into(), Ok(id))
        );
    }
    assert_eq!(Encoding::Base64Url.decode("QAAAAAAAAAA"), Err(DecodeError::Overflow { bits: 64 }));
}

#[test]
fn pasted_text_is_read() {
    assert_eq!(Encoding::Crockford.decode(" oawe-5hzp-3sktk\n"), Ok(392_311_864_492_347_219));
    assert_eq!(Encoding::Crockford.decode("IiLlOo"), Encoding::Crockford.decode("111100"));
    assert_eq!(Encoding::Base62.decode("\t10 "), Ok(62));
}

#[test]
fn decode_names_the_reason_it_rejects_text() {
    let character = |found, position| Err(DecodeError::Character { found, position });
    assert_eq!(Encoding::Base62.decode("ab-c"), character('-', 3));
    assert_eq!(Encoding::Base62.decode("  ab-c"), character('-', 5));
    assert_eq!(Encoding::Crockford.decode("0-U"), character('U', 3));
    assert_eq!(Encoding::Base62.decode("LygHa16AHYG"), Err(DecodeError::Overflow { bits: 64 }));
    assert_eq!(
        Encoding::Crockford.decode("G000000000000"),
        Err(DecodeError::Overflow { bits: 64 })
    );
    assert!(matches!(
        Encoding::Base62.decode("000000000000"),
        Err(DecodeError::Length { found: 12, .. })
    ));
    assert!(matches!(Encoding::Crockford.decode("--"), Err(DecodeError::Length { found: 0, .. })));
}

#[test]
fn a_quiet_nodes_ids_spread_evenly() {
    for count in [2, 7, 16, 100] {
        let (mut of_ids, mut of_uuids) = (vec![0; count], vec![0; count]);
        for tick in 0..2000 * count as i64 {
            of_ids[shard::of_id(tick << 22, shards(count as u64)) as usize] += 1;
            of_uuids[shard::of_uuid((tick as u128) << 80, shards(count as u64)) as usize] += 1;
        }
        for rows in of_ids.into_iter().chain(of_uuids) {
            assert!((1800..2200).contains(&rows), "{rows} rows in one of {count} shards");
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn encoding_keeps_value_and_unsigned_order(a: i64, b: i64, shift in 0..64) {
        let (a, b) = (a >> shift, b >> shift);
        for encoding in [Encoding::Base62, Encoding::Crockford] {
            prop_assert_eq!(encoding.decode(&encoding.encode(a)), Ok(a));
            prop_assert_eq!(encoding.encode(a).cmp(&encoding.encode(b)), a.cast_unsigned().cmp(&b.cast_unsigned()));
        }
    }

    #[test]
    fn a_token_opens_only_with_its_key_and_context(id: i64, key: [u8; 16], other: [u8; 16], context: String) {
        let token = mask(id, &key, &context);
        prop_assert_eq!(unmask(&format!(" {token}\n"), [other, key], &context), Some(id));
        prop_assert_eq!(unmask(&token, [other], &context), None);
        prop_assert_eq!(unmask(&token, [key], &format!("{context}!")), None);
        prop_assert_eq!(unmask(&format!("0{token}"), [key], &context), None);
    }

    #[test]
    fn a_uuids_token_opens_only_whole_and_with_its_key_and_context(id: u128, key: [u8; 16], other: [u8; 16], context: String, place in 0..44_usize) {
        let token = uuid_mask::mask(id, &key, &context);
        prop_assert_eq!(uuid_mask::unmask(&format!(" {token}\n"), [other, key], &context), Some(id));
        prop_assert_eq!(uuid_mask::unmask(&token, [other], &context), None);
        prop_assert_eq!(uuid_mask::unmask(&token, [key], &format!("{context}!")), None);
        let mut forged = token.clone();
        forged.replace_range(place..=place, if &token[place..=place] == "0" { "1" } else { "0" });
        prop_assert_eq!(uuid_mask::unmask(&forged, [key], &context), None);
    }

    #[test]
    fn an_added_shard_only_takes_ids(id: i64, count: u64, shift in 1..64_u32) {
        let count = u64::max(count >> shift, 1);
        let (before, after) = (shard::of_id(id, shards(count)), shard::of_id(id, shards(count + 1)));
        prop_assert!(before < count && (after == before || after == count));
    }

    #[test]
    fn bit_reverse_is_its_own_inverse(id: i64) {
        prop_assert_eq!(shard::bit_reverse(shard::bit_reverse(id)), id);
        prop_assert_eq!(shard::bit_reverse(id) >> 62 & 1, id & 1);
        prop_assert_eq!(shard::bit_reverse(id) < 0, id < 0);
    }
}
