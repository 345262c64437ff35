//! The type `ulid`. What it has in common with `uuid` is done by PostgreSQL's own functions.

use std::ffi::CStr;

use pgrx::pg_extern;
use sequencer_core::id::ulid;

use super::datum::UlidText;
use crate::pg::caller::Caller;
use crate::pg::datum::Uuid;
use crate::pg::error::{Code, Error};
use crate::pg::input;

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
