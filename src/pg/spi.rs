//! Running SQL as the caller, in any database encoding.

use std::ffi::CStr;
use std::ptr;

use pgrx::Spi;
use pgrx::pg_sys::{self, Oid};
use serde::de::DeserializeOwned;

use super::error::{Code, Error};
use super::{clock, text};

/// Any role can fill the catalogs. This is room for some 300,000 defaults.
const MAX_RESULT_BYTES: usize = 256 << 20;

/// Runs a statement whose names are all quoted and qualified.
pub fn execute(statement: &str) {
    let statement = text::encode(statement);
    // SAFETY: SPI is connected, and the statement is a C string.
    let status = Spi::connect_mut(|_| unsafe { pg_sys::SPI_execute(statement.as_ptr(), false, 0) });
    assert_eq!(status, pg_sys::SPI_OK_UTILITY as i32);
}

/// The rows of a query whose parameters are all `text`.
///
/// It sees what is committed now, whatever the isolation level, and as a table's owner it sees
/// all the rows. Nothing on the caller's search path can stand in for a function or operator.
pub fn query<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    query_with(&[], sql, parameters)
}

/// Like [`query`], for one that joins whole catalogs. Their statistics are stale after a large
/// migration, and a nested loop chosen on that basis would take minutes.
pub fn scan<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    query_with(&[(c"enable_nestloop", c"off")], sql, parameters)
}

fn query_with<T: DeserializeOwned>(
    settings: &[(&CStr, &CStr)],
    sql: &str,
    parameters: &[&str],
) -> Vec<T> {
    let always = [(c"search_path", c"pg_catalog, pg_temp"), (c"jit", c"off")];
    let (mut user, mut context) = (Oid::INVALID, 0);
    // SAFETY: inside a transaction, whose abort would undo the settings, user and snapshot.
    unsafe {
        let level = pg_sys::NewGUCNestLevel();
        for (name, value) in always.iter().chain(settings) {
            let (context, source) =
                (pg_sys::GucContext::PGC_USERSET, pg_sys::GucSource::PGC_S_SESSION);
            pg_sys::set_config_option(
                name.as_ptr(),
                value.as_ptr(),
                context,
                source,
                pg_sys::GucAction::GUC_ACTION_SAVE,
                true,
                0,
                false,
            );
        }
        pg_sys::GetUserIdAndSecContext(&mut user, &mut context);
        pg_sys::SetUserIdAndSecContext(user, context | pg_sys::SECURITY_NOFORCE_RLS as i32);
        pg_sys::CommandCounterIncrement();
        pg_sys::PushActiveSnapshot(pg_sys::GetLatestSnapshot());

        let rows = Spi::connect(|_| fetch(sql, parameters));

        pg_sys::PopActiveSnapshot();
        pg_sys::SetUserIdAndSecContext(user, context);
        pg_sys::AtEOXact_GUC(true, level);
        rows
    }
}

/// # Safety
/// SPI is connected, and there is an active snapshot.
unsafe fn fetch<T: DeserializeOwned>(sql: &str, parameters: &[&str]) -> Vec<T> {
    let sql = text::encode(&format!("SELECT row_to_json(result.*) FROM ({sql}) AS result"));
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
                .expect("the query's columns are the struct's fields")
        };
        (0..table.numvals as usize).map(read).collect()
    }
}
