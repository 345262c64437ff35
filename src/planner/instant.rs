//! Dates and local times as the instants that PostgreSQL compares them as.

use pgrx::pg_sys;

use crate::pg::datum::{Date, Timestamp};

/// The `timestamptz` that compares with finite times as a `date` does.
pub fn of_date(date: Date) -> Timestamp {
    // SAFETY: with somewhere to report an overflow, it raises no error and returns an infinity.
    Timestamp(unsafe { pg_sys::date2timestamptz_opt_overflow(date.0, &mut 0) })
}

/// The same for a `timestamp`.
pub fn of_local_time(local: Timestamp) -> Timestamp {
    // SAFETY: as above.
    Timestamp(unsafe { pg_sys::timestamp2timestamptz_opt_overflow(local.0, &mut 0) })
}
