//! The generators of ULIDs and version 7 UUIDs, and the text output of the type `ulid`.

mod api;

use std::cell::Cell;

use sequencer_core::id::timed::Format;
use sequencer_core::id::ulid::{TEXT_LENGTH, Ulid};
use sequencer_core::id::uuid_v7::UuidV7;
use sequencer_core::ulid::{Instant, Monotonic, SharedMonotonic};

use crate::node::{segment, settings};
use crate::pg::datum::{allocate, result};
use crate::pg::error::{Code, Error};
use crate::pg::{BackendLocal, clock, random};

pub static ULIDS: BackendLocal<Generator<Ulid>> = BackendLocal(Generator::new(Ulid));
pub static UUIDS: BackendLocal<Generator<UuidV7>> = BackendLocal(Generator::new(UuidV7));

pub struct Generator<F> {
    format: F,
    monotonic: Cell<Monotonic>,
}

impl<F: Format> Generator<F> {
    pub const fn new(format: F) -> Self {
        Self { format, monotonic: Cell::new(Monotonic::NEW) }
    }

    /// Returns a value above this backend's last, unless the clock went back beyond
    /// `max_clock_drift`.
    #[inline(always)]
    pub fn next(&self) -> u128 {
        let (mut monotonic, max_drift_ms) = (self.monotonic.get(), settings::max_drift_ms());
        let value =
            random::with(|random| monotonic.next(&self.format, now(), max_drift_ms, random));
        self.monotonic.set(monotonic);
        value
    }

    /// Returns a random value whose time is `time_ms`.
    pub fn at(&self, time_ms: i64) -> u128 {
        self.format.at(time_ms, random::bits()).unwrap_or_else(|| {
            Error::new(
                Code::ERRCODE_DATETIME_FIELD_OVERFLOW,
                "time is out of range for a ULID or version 7 UUID",
            )
            .detail("They hold times from 1970-01-01 to 10889-08-02.")
            .raise()
        })
    }
}

/// Like [`Generator::next`], but returns a ULID above the last ordered one of any backend.
#[inline]
pub fn next_ordered() -> u128 {
    if !SharedMonotonic::works_across_processes() {
        Error::new(
            Code::ERRCODE_FEATURE_NOT_SUPPORTED,
            "ordered ULIDs need a processor with 128-bit atomic operations",
        )
        .raise();
    }
    let ulids = &segment::get().ordered_ulids;
    random::with(|random| ulids.next(now, settings::max_drift_ms(), random))
}

#[inline]
fn now() -> Instant {
    let (ms, ns) = clock::now_ms_and_ns();
    Instant { ms, ns }
}

pub struct UlidText(pub [u8; TEXT_LENGTH]);

pgrx::impl_sql_translatable!(UlidText, "cstring");
result!(UlidText, |UlidText(text)| {
    let mut terminated = [0; TEXT_LENGTH + 1];
    terminated[..TEXT_LENGTH].copy_from_slice(&text);
    allocate(terminated)
});
