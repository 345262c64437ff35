//! Running SQL as the caller, in any database encoding.

use std::ffi::CStr;
use std::ptr;

use pgrx::{Spi, pg_sys};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Code, Error};
use super::{clock, setting, text, transaction, user};

/// Limits a query's result, since any role can bloat the catalogs. Some 300,000 defaults fit.
const MAX_RESULT_BYTES: usize = 256 << 20;

/// Runs a statement whose names are all quoted and qualified.
pub fn execute(statement: &str) {
    let statement = text::encode(statement);
    // SAFETY: SPI is connected, and the statement is a C string.
    let status = Spi::connect_mut(|_| unsafe { pg_sys::SPI_execute(statement.as_ptr(), false, 0) });
    assert!(status > 0, "SPI refused a statement with {status}");
}

/// Serializes `value` as a text parameter, which the query casts to `json`.
pub fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// Runs a query whose parameters are all `text`, and returns its rows.
///
/// The query sees what is committed now, whatever the isolation level, and a table's owner sees all
/// its rows despite row security. The caller's search path cannot shadow a function or operator.
pub fn query<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    let settings = [(c"search_path", c"pg_catalog, pg_temp"), (c"jit", c"off")];
    setting::with(&settings, || query_on_callers_path(sql, parameters))
}

/// Like [`query`], but without nested loops, for a query that joins whole catalogs. Their
/// statistics are stale after a large migration, and a nested loop chosen from them would take
/// minutes.
pub fn scan<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    setting::with(&[(c"enable_nestloop", c"off")], || query(sql, parameters))
}

/// Like [`query`], for a query that looks up many objects and prints their definitions. The output
/// settings are fixed, so the definitions print the same, and mean the same, in every session.
pub fn survey<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    let settings = [
        (c"enable_seqscan", c"off"),
        (c"bytea_output", c"hex"),
        (c"datestyle", c"ISO"),
        (c"extra_float_digits", c"3"),
        (c"intervalstyle", c"postgres"),
        (c"quote_all_identifiers", c"off"),
        (c"standard_conforming_strings", c"on"),
        (c"timezone", c"UTC"),
    ];
    setting::with(&settings, || query(sql, parameters))
}

/// Like [`query`], but under the caller's search path, so every name in `sql` must be qualified.
pub fn query_on_callers_path<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    let changes = transaction::catalog_changes();
    // SAFETY: inside a transaction, whose abort would undo the snapshot.
    seeing_own_rows(|| unsafe {
        pg_sys::CommandCounterIncrement();
        pg_sys::PushActiveSnapshot(pg_sys::GetLatestSnapshot());
        let rows = Spi::connect(|_| fetch(sql, parameters));
        pg_sys::PopActiveSnapshot();
        rows.unwrap_or_else(|cause| explain(&cause, changes).raise())
    })
}

/// Runs a query just as the current statement could: under its snapshot, search path and row
/// security. Every name in `sql` must be qualified.
pub fn query_in_snapshot<T: DeserializeOwned>(sql: &str) -> Vec<T> {
    // SAFETY: SPI is connected, and SPI itself raises an error if there is no active snapshot.
    Spi::connect(|_| unsafe { fetch(sql, &[]) })
        .unwrap_or_else(|cause| explain(&cause, transaction::catalog_changes()).raise())
}

/// Returns the error for a row that could not be deserialized. The functions that describe an
/// object return null if it has just been dropped, so a null after a catalog change is worth a
/// retry. Anything else is a bug in the query.
fn explain(cause: &serde_json::Error, changes_before: u64) -> Error {
    // SAFETY: inside a transaction.
    unsafe { pg_sys::AcceptInvalidationMessages() };
    let error = if cause.to_string().starts_with("invalid type: null")
        && transaction::catalog_changes() != changes_before
    {
        Error::new(
            Code::ERRCODE_T_R_SERIALIZATION_FAILURE,
            "could not read the catalogs while they changed",
        )
        .hint("Try again.")
    } else {
        Error::new(Code::ERRCODE_INTERNAL_ERROR, "unexpected result of a query on the catalogs")
    };
    error.detail(format!("Found {cause}."))
}

/// Runs `work` with `FORCE ROW LEVEL SECURITY` ignored on the tables that the caller owns.
pub fn seeing_own_rows<T>(work: impl FnOnce() -> T) -> T {
    user::with(user::current(), pg_sys::SECURITY_NOFORCE_RLS, work)
}

/// # Safety
/// SPI is connected, and there is an active snapshot.
unsafe fn fetch<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> serde_json::Result<Vec<T>> {
    let sql =
        text::encode(&format!("SELECT pg_catalog.row_to_json(result.*) FROM ({sql}) AS result"));
    let mut types = vec![pg_sys::TEXTOID; parameters.len()];
    let mut values: Vec<_> = parameters.iter().map(|value| text::to_datum(value)).collect();
    // SAFETY: there is a type and a value for each parameter, and each row has one column.
    unsafe {
        let count = values.len() as i32;
        let status = pg_sys::SPI_execute_with_args(
            sql.as_ptr(),
            count,
            types.as_mut_ptr(),
            values.as_mut_ptr(),
            ptr::null(),
            true,
            0,
        );
        assert_eq!(status, pg_sys::SPI_OK_SELECT as i32);
        let table = &*pg_sys::SPI_tuptable;
        let mut total_bytes = 0;
        let read = |index| {
            clock::check_for_cancel();
            let json =
                CStr::from_ptr(pg_sys::SPI_getvalue(*table.vals.add(index), table.tupdesc, 1));
            total_bytes += json.count_bytes();
            if total_bytes > MAX_RESULT_BYTES {
                Error::new(
                    Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                    "too much to examine in the catalogs",
                )
                .detail(format!(
                    "The limit is {} MB of one kind of object.",
                    MAX_RESULT_BYTES >> 20
                ))
                .raise();
            }
            serde_json::from_str(&text::verbatim(json.to_bytes()))
        };
        (0..table.numvals as usize).map(read).collect()
    }
}
