//! Procedures that commit as they go.

use pgrx::pg_sys;

use super::caller::Caller;
use super::error::{Code, Error};

/// Calls `step` until it gives false, each time in a new `READ COMMITTED` transaction.
pub fn in_transactions(caller: Caller<'_>, name: &str, mut step: impl FnMut() -> bool) {
    if !caller.may_commit() {
        let message = format!("{name}() cannot run inside a transaction block");
        Error::new(Code::ERRCODE_ACTIVE_SQL_TRANSACTION, message).raise();
    }
    // SAFETY: the call allows commits, and the level is set before a transaction has a snapshot.
    unsafe {
        pg_sys::SPI_connect_ext(pg_sys::SPI_OPT_NONATOMIC as i32);
        let mut goes_on = true;
        loop {
            pg_sys::SPI_commit();
            // The first releases of PostgreSQL 14 need this. Later ones ignore it.
            pg_sys::SPI_start_transaction();
            if !goes_on {
                break;
            }
            // A serializable reader of a whole table would make its writers fail.
            pg_sys::XactIsoLevel = pg_sys::XACT_READ_COMMITTED as i32;
            goes_on = step();
        }
        pg_sys::SPI_finish();
    }
}
