//! TypeIDs, KSUIDs, NanoIDs and the rest, against published values and the formats' own crates.

use std::convert::Infallible;

use ::uuid::Uuid;
use proptest::prelude::*;
use sequencer_core::id::encoding::DecodeError;
use sequencer_core::id::ksuid::Ksuid;
use sequencer_core::id::nanoid::{Alphabet, AlphabetError};
use sequencer_core::id::notation::Notation;
use sequencer_core::id::typeid::TypeId;
use sequencer_core::id::{decimal, ulid, uuid};
use svix_ksuid::KsuidLike;
use type_safe_id::{DynamicType, TypeSafeId};

use crate::strategies::seeded;
use crate::vectors;

fn time_us(format: &str, text: &str) -> Result<Option<i128>, DecodeError> {
    Notation::named(format).unwrap().time_us(text)
}

#[test]
fn published_values_are_read_or_refused() {
    for format in ["typeid", "ksuid", "xid", "objectid", "uuid"] {
        for (input, vector) in vectors(format) {
            let (found, expect) = (time_us(format, &input), &vector["expect"]);
            assert_eq!(found.is_ok(), expect["valid"], "{input}");
            if let Some(time) = expect.get("time") {
                let parse =
                    |time: &str| time.parse::<jiff::Timestamp>().unwrap().as_microsecond().into();
                assert_eq!(found, Ok(time.as_str().map(parse)), "{input}");
            }
            if let Some(prefix) = expect["prefix"].as_str() {
                let id =
                    TypeId::new(prefix, uuid::parse(expect["uuid"].as_str().unwrap()).unwrap());
                assert_eq!((TypeId::parse(&input), id.unwrap().to_string()), (id, input.clone()));
            }
        }
    }
}

#[test]
fn an_error_names_the_character_or_the_length() {
    let zeros = |count| "0".repeat(count);
    for (format, text, want) in [
        ("typeid", format!("usér_{}", zeros(26)), "\"é\" at position 3"),
        ("typeid", format!("user_{}U", zeros(25)), "\"U\" at position 31"),
        ("typeid", format!("user__{}", zeros(26)), "\"_\" at position 5"),
        ("typeid", format!("user-{}", zeros(26)), "\"-\" at position 5"),
        ("typeid", format!("user_{}", zeros(27)), "length is 27"),
        ("typeid", format!("{}_{}", "a".repeat(64), zeros(26)), "length is 64"),
        ("typeid", format!("8{}", zeros(25)), "overflows 128"),
        ("ksuid", format!("{}-", zeros(26)), "\"-\" at position 27"),
        ("ksuid", format!("{}é", zeros(25)), "\"é\" at position 26"),
        ("ksuid", "aWgEPTl1tmebfsQzFP4bxwgy80W".into(), "overflows 160"),
        ("objectid", zeros(23), "length is 23"),
        ("objectid", format!("{}g", zeros(23)), "\"g\" at position 24"),
        ("xid", format!("{}1", zeros(19)), "\"1\" at position 20"),
        ("xid", "9M4E2MR0UI3E8A215N4G".into(), "\"M\" at position 2"),
        ("uuid", "01GV5PA9EQG7D82Q3Y4PKBZSYV".into(), "\"G\" at position 3"),
        ("uuid", zeros(31), "length is 31"),
        ("discord", "1,000".into(), "\",\" at position 2"),
        ("discord", "-".into(), "length is 0"),
        ("discord", "18446744073709551616".into(), "overflows 64"),
        ("discord", "-9223372036854775809".into(), "overflows 64"),
    ] {
        let error = time_us(format, &text).unwrap_err().to_string();
        assert!(error.contains(want), "{format} {text}: {error}");
    }
}

#[test]
fn a_position_counts_the_spaces_before_the_text() {
    let formats =
        [("ksuid", 27), ("objectid", 24), ("xid", 20), ("uuid", 32), ("ulid", 26), ("discord", 18)];
    for (format, length) in formats {
        let text = format!(" \u{a0}{}? ", "0".repeat(length - 1));
        let want = DecodeError::Character { found: '?', position: length + 2 };
        assert_eq!(time_us(format, &text), Err(want), "{format}");
    }
}

#[test]
fn a_ksuid_holds_the_years_2014_to_2150() {
    let last = Ksuid::parse("aWgEPTl1tmebfsQzFP4bxwgy80V").unwrap();
    assert_eq!(Ksuid::at(last.time_ms() + 999, u128::MAX), Some(last));
    assert_eq!([last.time_ms() + 1000, 1_399_999_999_999].map(|it| Ksuid::at(it, 0)), [None; 2]);
}

#[test]
fn a_typeid_has_the_right_time_or_none() {
    for (case, id, want) in [
        ("version 4", "919108f7-52d1-4320-9bac-f847db4148a8", None),
        ("a ULID that passes for version 1", "01JGFJJZ0029K8WDQEY95K6QSA", None),
        ("any other ULID", "01JQ4T23H220KM7X0B3V1109DQ", Some(1_742_844_530_210_000)),
    ] {
        assert_eq!(TypeId::new("a", ulid::parse(id).unwrap()).unwrap().time_us(), want, "{case}");
    }
}

/// A fake random source that returns every byte value in turn.
struct Counter(u8);

impl rand::TryRng for Counter {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| {
            self.0 = self.0.wrapping_add(1);
            self.0
        });
        Ok(())
    }
}

#[test]
fn even_bytes_give_every_character_of_any_alphabet_equally_often() {
    for length in 2..=256 {
        let characters = String::from_iter(('0'..).take(length));
        let mut id = String::new();
        characters.parse::<Alphabet>().unwrap().draw(128 * length, &mut Counter(0), &mut id);
        assert!(characters.chars().all(|it| id.matches(it).count() == 128), "{length}");
    }
    let too_many = String::from_iter(('0'..).take(257));
    for (text, want) in [
        ("é", AlphabetError::Length(1)),
        (&too_many, AlphabetError::Length(257)),
        ("aba", AlphabetError::Repeated('a')),
    ] {
        assert_eq!(text.parse::<Alphabet>(), Err(want));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn typeids_are_written_as_type_safe_id_writes_them(prefix in "([a-z]([a-z_]{0,61}[a-z])?)?", uuid: u128) {
        let theirs = TypeSafeId::from_type_and_uuid(DynamicType::new(&prefix).unwrap(), Uuid::from_u128(uuid));
        prop_assert_eq!(TypeId::new(&prefix, uuid).unwrap().to_string(), theirs.to_string());
    }

    #[test]
    fn typeids_are_read_as_type_safe_id_reads_them(text in "([a-c_]{0,4}|[a_A1é ]{1,3}|a{62,64})_?[0-8][0-9a-hjkmnp-tv-z]{23,24}[0-9a-zA-C]{1,2}") {
        let theirs = text.parse::<TypeSafeId<DynamicType>>().ok();
        let theirs = theirs.as_ref().map(|it| (it.type_prefix(), it.uuid().as_u128()));
        prop_assert_eq!(TypeId::parse(&text).ok().map(|it| (it.prefix(), it.uuid)), theirs);
    }

    #[test]
    fn ksuids_agree_with_svix_ksuid(seconds: u32, payload: u128, shift in 0..128_u32) {
        let (seconds, payload) = (1_400_000_000 + i64::from(seconds >> (shift / 4)), payload >> shift);
        let theirs = svix_ksuid::Ksuid::from_seconds(Some(seconds), Some(&payload.to_be_bytes())).to_string();
        let ours = Ksuid::at(seconds * 1000, payload).unwrap();
        prop_assert_eq!(&ours.format(), theirs.as_bytes());
        prop_assert_eq!(Ksuid::parse(&theirs), Ok(ours));
    }

    #[test]
    fn uuids_agree_with_the_uuid_crate(bits: u128, version in 0..9_u128, is_of_the_rfc: bool) {
        let bits = bits & !(0xf << 76 | 3 << 62) | version << 76 | u128::from(is_of_the_rfc) << 63;
        let theirs = Uuid::from_u128(bits);
        prop_assert_eq!(uuid::format(bits), theirs.to_string());
        for text in [theirs.to_string(), theirs.simple().to_string(), theirs.urn().to_string(), format!("{:X}", theirs.braced())] {
            prop_assert_eq!(uuid::parse(&text), Ok(bits));
        }
        let want = theirs.get_timestamp().filter(|_| is_of_the_rfc).map(|time| match version {
            7 => time.to_unix().0 as i64 * 1_000_000 + i64::from(time.to_unix().1 / 1000),
            _ => (time.to_gregorian().0 / 10) as i64 - 12_219_292_800_000_000,
        });
        prop_assert_eq!(uuid::time_us(bits), want);
    }

    #[test]
    fn a_decimal_id_is_the_same_with_a_sign_or_without(id: i64) {
        prop_assert_eq!([format!("{id}"), format!(" {}\n", id.cast_unsigned())].map(|it| decimal::parse(&it)), [Ok(id); 2]);
    }
}
