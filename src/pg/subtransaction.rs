//! Running work in a subtransaction, so that it can be rolled back alone or its error caught.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::ptr;

use pgrx::PgTryBuilder;
use pgrx::pg_sys;
use pgrx::pg_sys::panic::CaughtError;

use super::error::{Code, Error};
use super::text;

/// Runs `work` and then rolls it back, which also releases the locks that it took.
pub fn discarding<T>(work: impl FnOnce() -> T) -> T {
    run(work, |_| false)
}

/// Runs `work`, and rolls it back if it raises an error or if `keeps` rejects its result.
pub fn run<T>(work: impl FnOnce() -> T, keeps: impl FnOnce(&T) -> bool) -> T {
    let is_kept = Cell::new(false);
    // SAFETY: this is how PL/pgSQL runs a block that has an exception handler.
    unsafe {
        let (context, owner) = (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner);
        pg_sys::BeginInternalSubTransaction(ptr::null());
        let judged = || {
            let result = work();
            is_kept.set(keeps(&result));
            result
        };
        let end = || {
            if is_kept.get() {
                pg_sys::ReleaseCurrentSubTransaction();
            } else {
                pg_sys::RollbackAndReleaseCurrentSubTransaction();
            }
            (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
        };
        PgTryBuilder::new(AssertUnwindSafe(judged)).finally(end).execute()
    }
}

/// Runs `work` and returns true. On a lock timeout or a deadlock, rolls it back and returns false.
pub fn try_locking(work: impl FnOnce()) -> bool {
    let attempt = || {
        run(work, |()| true);
        true
    };
    PgTryBuilder::new(AssertUnwindSafe(attempt))
        .catch_when(Code::ERRCODE_LOCK_NOT_AVAILABLE, |_| false)
        .catch_when(Code::ERRCODE_T_R_DEADLOCK_DETECTED, |_| false)
        .execute()
}

/// Runs `work`. If it raises an error whose code `is_expected` accepts, rolls it back and returns
/// the error. A query cancel or a panic is never caught.
pub fn catching<T>(is_expected: fn(Code) -> bool, work: impl FnOnce() -> T) -> Result<T, Error> {
    let catch = move |caught| match caught {
        CaughtError::PostgresError(report)
            if report.sql_error_code() != Code::ERRCODE_QUERY_CANCELED
                && is_expected(report.sql_error_code()) =>
        {
            let [detail, hint] =
                [report.detail(), report.hint()].map(|part| Some(text::printable(part?.into())));
            Err(Error { detail, hint, ..Error::new(report.sql_error_code(), report.message()) })
        }
        other => other.rethrow(),
    };
    PgTryBuilder::new(AssertUnwindSafe(|| Ok(run(work, |_| true)))).catch_others(catch).execute()
}
