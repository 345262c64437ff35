//! Generating and decoding ULIDs and version 7 UUIDs.

use pgrx::pg_extern;
use sequencer_core::id::timed::Format;

use super::generator as timed;
use crate::pg::datum::{Timestamp, Uuid};
use crate::pg::error::{Code, Error};
use crate::pg::fast_path::fast_path;

#[pg_extern(sql = false)]
fn ulid_generate_ordered() -> Uuid {
    Uuid(timed::next_ordered())
}

fast_path!("ulid_generate", |()| timed::next_if_seeded(Format::Ulid).map(Uuid), |(), _| Uuid(
    timed::next(Format::Ulid)
));

#[pg_extern(sql = false)]
fn ulid_generate_at(at: Timestamp) -> Uuid {
    generate_at(Format::Ulid, at)
}

#[pg_extern(sql = false)]
fn ulid_timestamp(id: Uuid) -> Option<Timestamp> {
    Format::Ulid.time_ms(id.0).map(Timestamp::from_ms)
}

#[pg_extern(sql = false)]
fn ulid_min(at: Timestamp) -> Uuid {
    Uuid(Format::Ulid.min(at.ms()))
}

#[pg_extern(sql = false)]
fn ulid_max(at: Timestamp) -> Uuid {
    Uuid(Format::Ulid.max(at.ms()))
}

fast_path!("uuidv7_generate", |()| timed::next_if_seeded(Format::UuidV7).map(Uuid), |(), _| Uuid(
    timed::next(Format::UuidV7)
));

#[pg_extern(sql = false)]
fn uuidv7_generate_at(at: Timestamp) -> Uuid {
    generate_at(Format::UuidV7, at)
}

#[pg_extern(sql = false)]
fn uuidv7_timestamp(id: Uuid) -> Option<Timestamp> {
    Format::UuidV7.time_ms(id.0).map(Timestamp::from_ms)
}

#[pg_extern(sql = false)]
fn uuidv7_min(at: Timestamp) -> Uuid {
    Uuid(Format::UuidV7.min(at.ms()))
}

#[pg_extern(sql = false)]
fn uuidv7_max(at: Timestamp) -> Uuid {
    Uuid(Format::UuidV7.max(at.ms()))
}

fn generate_at(format: Format, at: Timestamp) -> Uuid {
    Uuid(format.at(at.ms(), timed::random_bits()).unwrap_or_else(|| {
        Error::new(
            Code::ERRCODE_DATETIME_FIELD_OVERFLOW,
            "time is out of range for a ULID or version 7 UUID",
        )
        .detail("They hold times from 1970-01-01 to 10889-08-02.")
        .raise()
    }))
}
