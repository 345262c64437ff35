use proptest::prelude::*;
use sequencer_core::id::encoding::DecodeError;
use sequencer_core::id::timed::{Format, MAX_MS};
use sequencer_core::id::timeline::TimeOrdered;
use sequencer_core::id::ulid::{self, Ulid};
use sequencer_core::id::uuid_v7::UuidV7;

use crate::strategies::seeded;
use crate::vectors;

fn text(value: u128) -> String {
    String::from_utf8(ulid::format(value).into()).unwrap()
}

#[test]
fn published_values_have_their_published_meaning() {
    for (input, vector) in vectors("ulid") {
        let value = ulid::parse(&input).unwrap();
        assert_eq!(Ulid.time_ms(value), vector["expect"]["unix_ms"].as_i64(), "{vector}");
        assert_eq!(ulid::parse(vector["expect"]["uuid"].as_str().unwrap()), Ok(value), "{vector}");
        assert_eq!(text(value), input);
    }
    for (input, vector) in vectors("ulid_invalid") {
        let cause = ulid::parse(&input).unwrap_err().to_string().to_lowercase();
        assert!(
            cause.contains(vector["expect"]["error"].as_str().unwrap()),
            "{cause} for {vector}"
        );
    }
    for (input, vector) in vectors("uuidv7") {
        assert_eq!(
            UuidV7.time_ms(ulid::parse(&input).unwrap()),
            vector["expect"]["unix_ms"].as_i64()
        );
    }
}

#[test]
fn every_spelling_of_a_ulid_is_read() {
    for spelling in [
        " 01gv5pa9eqg7d82q3y4pkbzsyv\r\n",
        "0186CB65-25D7-81DA-815C-7E25A6BFE7DB",
        "{0186cb65-25d7-81da-815c-7e25a6bfe7db}",
        "0186cb6525d781da815c7e25a6bfe7db",
        "0186-cb65-25d7-81da-815c-7e25-a6bf-e7db",
        "urn:uuid:0186cb65-25d7-81da-815c-7e25a6bfe7db",
    ] {
        assert_eq!(ulid::parse(spelling), Ok(0x0186cb65_25d7_81da_815c_7e25a6bfe7db), "{spelling}");
    }
}

#[test]
fn parse_names_the_reason_it_rejects_a_ulid() {
    let character = |found, position| DecodeError::Character { found, position };
    for (case, input, want) in [
        ("letter L", "0000000000000000000000000L", character('L', 26)),
        ("not ASCII", "é0000000000000000000000000", character('é', 1)),
        ("129 bits", "80000000000000000000000000", DecodeError::Overflow { bits: 128 }),
        ("hyphen out of place", "0186c-b6525d781da815c7e25a6bfe7db", character('-', 6)),
        ("hyphen at the end", "0186cb6525d781da815c7e25a6bfe7db-", character('-', 33)),
        ("one brace", "{0186cb6525d781da815c7e25a6bfe7db", character('{', 1)),
    ] {
        assert_eq!(ulid::parse(input), Err(want), "{case}");
    }
    for length in [0, 25, 27, 31, 33] {
        let error = ulid::parse(&"0".repeat(length)).unwrap_err();
        assert!(matches!(error, DecodeError::Length { found, .. } if found == length), "{error}");
    }
}

#[test]
fn bounds_are_clamped_to_the_format() {
    for format in [&Ulid as &dyn Format, &UuidV7] {
        assert_eq!([format.min(i64::MIN), format.max(-1)], [format.min(0); 2]);
        assert_eq!([format.min(MAX_MS + 1), format.max(i64::MAX)], [format.max(MAX_MS); 2]);
        assert_eq!([format.at(-1, 0), format.at(MAX_MS + 1, 0)], [None; 2]);
    }
    assert_eq!(UuidV7.min(1), 0x00000000_0001_7000_8000_000000000000);
    assert_eq!(UuidV7.max(1), 0x00000000_0001_7fff_bfff_ffffffffffff);
    assert_eq!(Ulid.ids_within(i64::MIN..=i64::MAX), Some(0..=u128::MAX));
    assert_eq!(
        [Ulid.ids_within(i64::MIN..=-1), Ulid.ids_within(MAX_MS + 1..=i64::MAX)],
        [None, None]
    );
}

#[test]
fn other_uuids_have_no_time() {
    assert_eq!(UuidV7.time_ms(0x017f22e2_79b0_4cc3_98c4_dc0c0c07398f), None, "version 4");
    assert_eq!(UuidV7.time_ms(0x017f22e2_79b0_7cc3_c8c4_dc0c0c07398f), None, "another variant");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_keeps_value_and_order(a: u128, b: u128) {
        prop_assert_eq!(ulid::parse(&text(a)), Ok(a));
        prop_assert_eq!(text(a).cmp(&text(b)), a.cmp(&b));
    }

    #[test]
    fn a_value_keeps_its_time_and_the_order_of_its_random_bits(time_ms in 0..=MAX_MS, a: u128, b: u128, shift in 54..128_u32) {
        let (a, b) = (a >> shift, b >> shift);
        for format in [&Ulid as &dyn Format, &UuidV7] {
            let value = format.at(time_ms, a).unwrap();
            prop_assert_eq!(format.time_ms(value), Some(time_ms));
            prop_assert!((format.min(time_ms)..=format.max(time_ms)).contains(&value));
            prop_assert_eq!(value.cmp(&format.at(time_ms, b).unwrap()), a.cmp(&b));
        }
    }
}
