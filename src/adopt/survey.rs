//! Reading what the catalogs say about a column that is to be adopted.

use pgrx::pg_sys::Oid;
use sequencer_core::migrate::{Obstacle, Survey, Target};
use serde::Deserialize;

use crate::functions::Function;
use crate::node::citus;
use crate::pg::error::{Code, Error};
use crate::pg::spi;
use crate::snowflake::SNOWFLAKE;

/// Names here are quoted and qualified.
#[derive(Deserialize)]
struct Found {
    table: String,
    is_table: bool,
    is_owned: bool,
    column: Option<String>,
    /// The functions in the column's default.
    default_calls: Vec<u32>,
    #[serde(flatten)]
    target: Target,
}

/// The survey of a column that can be adopted. It locks no table.
pub fn take(table: Oid, column: &str) -> Result<Survey, Error> {
    let oid = table.to_u32().to_string();
    let parameters = [&*oid, column];
    let found: Found =
        spi::query(include_str!("target.sql"), &parameters).pop().ok_or_else(|| {
            let message = format!("relation with OID {oid} does not exist");
            Error::new(Code::ERRCODE_UNDEFINED_TABLE, message)
        })?;
    let table = found.table;
    if !found.is_table {
        return Err(Error::new(Code::ERRCODE_WRONG_OBJECT_TYPE, format!("{table} is not a table")));
    }
    if !found.is_owned {
        let message = format!("must be owner of table {table}");
        return Err(Error::new(Code::ERRCODE_INSUFFICIENT_PRIVILEGE, message));
    }
    let column = found.column.ok_or_else(|| {
        let message = format!("column \"{column}\" of relation {table} does not exist");
        Error::new(Code::ERRCODE_UNDEFINED_COLUMN, message)
    })?;
    let mut functions =
        found.default_calls.into_iter().filter_map(|oid| Function::find(oid.into()));
    let survey = Survey {
        table,
        column,
        target: found.target,
        is_adopted: functions.any(|function| function.generates(&SNOWFLAKE)),
        columns: spi::query(include_str!("columns.sql"), &parameters),
        sequences: spi::query(include_str!("sequences.sql"), &parameters),
        citus_columns: if citus::is_installed() {
            spi::query(include_str!("citus.sql"), &[])
        } else {
            Vec::new()
        },
    };
    survey.check().map_err(|obstacle| refuse(&survey, obstacle))?;
    Ok(survey)
}

/// Its SQLSTATE is of class 55, but not the 55000 that asks for a retry.
pub fn refuse(Survey { table, column, .. }: &Survey, obstacle: Obstacle) -> Error {
    let message = format!("cannot move column {table}.{column} to Snowflake IDs");
    let error = Error::new(Code::ERRCODE_OBJECT_IN_USE, message).detail(&obstacle);
    match obstacle.hint() {
        Some(hint) => error.hint(hint),
        None => error,
    }
}
