//! SQL functions that encode, mask, shard and inspect IDs, and those for TypeIDs, KSUIDs and
//! NanoIDs.

use std::num::NonZeroU64;

use pgrx::iter::SetOfIterator;
use pgrx::{Array, pg_extern};
use sequencer_core::id::encoding::Encoding;
use sequencer_core::id::ksuid::Ksuid;
use sequencer_core::id::typeid::TypeId;
use sequencer_core::id::uuid;
use sequencer_core::id::{excerpt, inspect, mask, shard, uuid_mask};

use crate::pg::datum::{NewText, Text, Timestamp, Uuid};
use crate::pg::error::{Code, Error};
use crate::pg::row::{Row, row};
use crate::pg::{clock, input, random, text};
use crate::ulid::UUIDS;

const INVALID: Code = Code::ERRCODE_INVALID_PARAMETER_VALUE;

#[pg_extern(sql = false)]
fn id_encode(id: i64, alphabet: &[u8]) -> String {
    encoding(alphabet).encode(id)
}

#[pg_extern(sql = false)]
fn id_decode(encoded: &[u8], alphabet: &[u8]) -> i64 {
    let encoding = encoding(alphabet);
    input::parse("an encoded ID", encoded, |encoded| encoding.decode(encoded))
        .unwrap_or_else(|error| error.raise())
}

#[pg_extern(sql = false)]
fn id_mask(id: i64, key: &[u8], context: &[u8]) -> String {
    text::with_utf8(context, |context| mask::mask(id, &to_key(Some(key)), context))
}

#[pg_extern(sql = false)]
fn id_unmask<'a>(token: &[u8], keys: Array<'a, &'a [u8]>, context: &[u8]) -> Option<i64> {
    let (token, keys) = token_and_keys(token, &keys)?;
    text::with_utf8(context, |context| mask::unmask(token, keys, context))
}

#[pg_extern(sql = false)]
fn uuid_mask(id: Uuid, key: &[u8], context: &[u8]) -> String {
    text::with_utf8(context, |context| uuid_mask::mask(id.0, &to_key(Some(key)), context))
}

#[pg_extern(sql = false)]
fn uuid_unmask<'a>(token: &[u8], keys: Array<'a, &'a [u8]>, context: &[u8]) -> Option<Uuid> {
    let (token, keys) = token_and_keys(token, &keys)?;
    text::with_utf8(context, |context| uuid_mask::unmask(token, keys, context)).map(Uuid)
}

#[pg_extern(sql = false)]
fn id_shard(id: i64, shards: i64) -> i64 {
    shard::of_id(id, shard_count(shards)).cast_signed()
}

#[pg_extern(sql = false)]
fn uuid_shard(id: Uuid, shards: i64) -> i64 {
    shard::of_uuid(id.0, shard_count(shards)).cast_signed()
}

#[pg_extern(sql = false)]
fn id_bit_reverse(id: i64) -> i64 {
    shard::bit_reverse(id)
}

fn encoding(alphabet: &[u8]) -> Encoding {
    let name = input::read("an alphabet", alphabet).unwrap_or_else(|error| error.raise());
    Encoding::named(&name).unwrap_or_else(|| {
        Error::new(INVALID, format!("unknown alphabet \"{}\"", excerpt(&name)))
            .hint("Use \"base62\", \"crockford\" or \"base64url\".")
            .raise()
    })
}

/// Returns the token and the keys to try, or `None` if the token is too long or not UTF-8.
fn token_and_keys<'t, 'a>(
    token: &'t [u8],
    keys: &Array<'a, &'a [u8]>,
) -> Option<(&'t str, impl Iterator<Item = mask::Key>)> {
    let keys = || keys.iter().inspect(|_| clock::check_for_cancel()).map(to_key);
    // A bad key is an error even if an earlier one opens the token.
    keys().for_each(drop);
    Some((str::from_utf8(Some(token).filter(|it| it.len() <= input::MAX_BYTES)?).ok()?, keys()))
}

/// Raises an error unless the key has 16 bytes. The error gives its length, never the key.
fn to_key(key: Option<&[u8]>) -> mask::Key {
    key.and_then(|key| key.try_into().ok()).unwrap_or_else(|| {
        let detail = key.map_or_else(
            || "A key is null.".to_owned(),
            |key| format!("A key has {} bytes.", key.len()),
        );
        Error::new(INVALID, "a key must have 16 bytes")
            .detail(detail)
            .hint("Pass hexadecimal text through decode(key, 'hex').")
            .raise()
    })
}

fn shard_count(shards: i64) -> NonZeroU64 {
    let count = u64::try_from(shards).ok().and_then(NonZeroU64::new);
    count.unwrap_or_else(|| {
        Error::new(INVALID, format!("shards must be at least 1, not {shards}")).raise()
    })
}

#[pg_extern(sql = false)]
fn id_timestamp(id: Text<'_>, format: Text<'_>) -> Option<Timestamp> {
    let notation = super::notation(format.0);
    let time_us = input::parse(super::describe(notation), id.0, |id| notation.time_us(id));
    time_us
        .unwrap_or_else(|error| {
            error.hint("id_inspect() reads an ID as it was pasted, and tells its format.").raise()
        })
        .map(Timestamp::from_us)
}

#[pg_extern(sql = false)]
fn id_inspect(id: Text<'_>) -> SetOfIterator<'static, Row> {
    let pasted = Some(id.0).filter(|id| id.len() <= inspect::MAX_BYTES).and_then(text::try_utf8);
    readings(&pasted.unwrap_or_default())
}

#[pg_extern(sql = false)]
fn id_inspect_bigint(id: i64) -> SetOfIterator<'static, Row> {
    readings(&id.to_string())
}

#[pg_extern(sql = false)]
fn id_inspect_uuid(id: Uuid) -> SetOfIterator<'static, Row> {
    readings(&uuid::format(id.0))
}

fn readings(pasted: &str) -> SetOfIterator<'static, Row> {
    let readings = inspect::inspect(pasted, clock::now_ms());
    SetOfIterator::new(
        readings
            .into_iter()
            .map(|it| row![it.format, it.time_us.map(Timestamp::from_us), it.parts, it.plausible]),
    )
}

#[pg_extern(sql = false)]
fn id_typeid(prefix: Text<'_>) -> NewText {
    write_typeid(prefix, UUIDS.next())
}

#[pg_extern(sql = false)]
fn id_typeid_encode(prefix: Text<'_>, id: Uuid) -> NewText {
    write_typeid(prefix, id.0)
}

#[pg_extern(sql = false)]
fn id_typeid_decode(id: Option<&[u8]>, prefix: Option<&[u8]>) -> Option<Uuid> {
    let uuid = input::parse("a TypeID", id?, |id| match (TypeId::parse(id), prefix) {
        (Ok(id), Some(wanted)) if id.prefix().as_bytes() != wanted => {
            let wanted = excerpt(&text::verbatim(&wanted[..wanted.len().min(input::MAX_BYTES)]));
            Err(format!("The prefix is \"{}\"; expected \"{wanted}\".", id.prefix()))
        }
        (id, _) => id.map(|id| id.uuid).map_err(|cause| cause.to_string()),
    });
    Some(Uuid(uuid.unwrap_or_else(|error| error.raise())))
}

#[pg_extern(sql = false)]
fn id_typeid_prefix(id: Text<'_>) -> NewText {
    input::parse("a TypeID", id.0, |id| {
        TypeId::parse(id).map(|id| NewText::of(id.prefix().as_bytes()))
    })
    .unwrap_or_else(|error| error.raise())
}

#[pg_extern(sql = false)]
fn id_typeid_is_valid(id: Option<&[u8]>, prefix: Option<&[u8]>) -> Option<bool> {
    Some(read_typeid(id?, prefix).is_some())
}

#[pg_extern(sql = false)]
fn sequencer_typeid_key(id: Text<'_>, prefix: Text<'_>) -> Option<Uuid> {
    read_typeid(id.0, Some(prefix.0)).map(Uuid)
}

#[pg_extern(sql = false)]
fn id_ksuid() -> NewText {
    let id = Ksuid::at(clock::now_ms(), random::bits()).unwrap_or_else(|| {
        Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, "time is out of range for a KSUID")
            .detail("It holds times from 2014-05-13 to 2150-06-19.")
            .hint("Check the system clock.")
            .raise()
    });
    NewText::of(&id.format())
}

#[pg_extern(sql = false)]
fn id_nanoid(size: i32, alphabet: Text<'_>) -> NewText {
    super::nanoid(size, alphabet.0)
}

#[inline]
fn write_typeid(prefix: Text, uuid: u128) -> NewText {
    let prefix = input::read("a prefix", prefix.0).unwrap_or_else(|error| error.raise());
    let id = TypeId::new(&prefix, uuid).unwrap_or_else(|cause| {
        Error::new(
            Code::ERRCODE_INVALID_PARAMETER_VALUE,
            format!("invalid TypeID prefix \"{}\"", excerpt(&prefix)),
        )
        .detail(cause)
        .hint("Use up to 63 letters from a to z, with underscores only between them.")
        .raise()
    });
    id.with_text(NewText::of)
}

/// Returns the UUID in `id`, or `None` if `id` is not a valid TypeID or lacks a given `prefix`.
fn read_typeid(id: &[u8], prefix: Option<&[u8]>) -> Option<u128> {
    let id =
        TypeId::parse(str::from_utf8(Some(id).filter(|id| id.len() <= input::MAX_BYTES)?).ok()?)
            .ok()?;
    prefix.is_none_or(|prefix| prefix == id.prefix().as_bytes()).then_some(id.uuid)
}
