//! SQL functions that generate and decode ULIDs and version 7 UUIDs, and those of the type `ulid`.

use std::ffi::CStr;

use pgrx::pg_extern;
use sequencer_core::id::timed::Format;
use sequencer_core::id::timeline::{Edge, TimeOrdered};
use sequencer_core::id::ulid::{self, Ulid};
use sequencer_core::id::uuid_v7::UuidV7;

use super::{ULIDS, UUIDS, UlidText};
use crate::pg::caller::{Caller, inline_extern};
use crate::pg::datum::{Text, Timestamp, Uuid};
use crate::pg::error::{Code, Error};
use crate::pg::input;

#[pg_extern(sql = false)]
fn ulid_generate_ordered() -> Uuid {
    Uuid(super::next_ordered())
}

inline_extern!(ulid_generate());
#[inline]
fn ulid_generate() -> Uuid {
    Uuid(ULIDS.next())
}

#[pg_extern(sql = false)]
fn ulid_generate_at(at: Timestamp) -> Uuid {
    Uuid(ULIDS.at(at.ms()))
}

#[pg_extern(sql = false)]
fn ulid_timestamp(id: Uuid) -> Option<Timestamp> {
    Ulid.time_ms(id.0).map(Timestamp::from_ms)
}

#[pg_extern(sql = false)]
fn ulid_timestamp_of_text(id: Text<'_>) -> Option<Timestamp> {
    let id = input::parse("type ulid", id.0, ulid::parse).unwrap_or_else(|error| error.raise());
    Ulid.time_ms(id).map(Timestamp::from_ms)
}

#[pg_extern(sql = false)]
fn ulid_min(at: Timestamp) -> Uuid {
    Uuid(Ulid.min(at.ms()))
}

#[pg_extern(sql = false)]
fn ulid_max(at: Timestamp) -> Uuid {
    Uuid(Ulid.max(at.ms()))
}

inline_extern!(uuidv7_generate());
#[inline]
fn uuidv7_generate() -> Uuid {
    Uuid(UUIDS.next())
}

#[pg_extern(sql = false)]
fn uuidv7_generate_at(at: Timestamp) -> Uuid {
    Uuid(UUIDS.at(at.ms()))
}

inline_extern!(uuidv7_timestamp(id));
#[inline]
fn uuidv7_timestamp(id: Uuid) -> Option<Timestamp> {
    UuidV7.time_ms(id.0).map(Timestamp::from_ms)
}

#[pg_extern(sql = false)]
fn uuidv7_min(at: Timestamp) -> Uuid {
    Uuid(UuidV7.min(at.ms()))
}

#[pg_extern(sql = false)]
fn uuidv7_max(at: Timestamp) -> Uuid {
    Uuid(UuidV7.max(at.ms()))
}

#[pg_extern(sql = false)]
fn sequencer_uuid_bound(
    at: Timestamp,
    is_upper: bool,
    is_inclusive: bool,
    is_version_7: bool,
) -> Option<Uuid> {
    let format: &dyn Format = if is_version_7 { &UuidV7 } else { &Ulid };
    format.bound(Edge { is_upper, is_inclusive }, at.us()).map(Uuid)
}

#[pg_extern(sql = false)]
fn ulid_in(text: &CStr, caller: Caller<'_>) -> Option<Uuid> {
    input::parse("type ulid", text.to_bytes(), ulid::parse)
        .map_or_else(|error| caller.fail(error), |id| Some(Uuid(id)))
}

#[pg_extern(sql = false)]
fn ulid_out(id: Uuid) -> UlidText {
    UlidText(ulid::format(id.0))
}

#[pg_extern(sql = false)]
fn ulid_from_bytea(bytes: &[u8]) -> Uuid {
    let bytes = bytes.try_into().unwrap_or_else(|_| {
        Error::new(
            Code::ERRCODE_INVALID_BINARY_REPRESENTATION,
            "invalid input length for type ulid",
        )
        .detail(format!("Expected 16 bytes, not {}.", bytes.len()))
        .raise()
    });
    Uuid(u128::from_be_bytes(bytes))
}

#[pg_extern(sql = false)]
fn ulid_smaller(a: Uuid, b: Uuid) -> Uuid {
    Uuid(a.0.min(b.0))
}

#[pg_extern(sql = false)]
fn ulid_larger(a: Uuid, b: Uuid) -> Uuid {
    Uuid(a.0.max(b.0))
}
