//! What the catalogs say about a column that is to be adopted, and whether it can be.

use pgrx::pg_sys::Oid;
use serde::Deserialize;

use crate::pg::error::{Code, Error};
use crate::pg::spi;

/// Class 55, but not the 55000 that asks for a retry.
pub const REFUSED: Code = Code::ERRCODE_OBJECT_IN_USE;

/// Names here are quoted and qualified.
#[derive(Deserialize)]
struct Target {
    table: String,
    is_table: bool,
    is_owned: bool,
    column: Option<String>,
    is_integer: bool,
    is_inherited: bool,
    is_identity: bool,
    is_partition_key: bool,
    is_adopted: bool,
    has_other_generator: bool,
}

#[derive(Deserialize)]
pub struct Column {
    pub table: String,
    pub column: String,
    pub is_inherited: bool,
    pub is_narrow: bool,
    /// Checks and expression indexes on the column. Only running them would show if they suit IDs.
    pub expressions: Vec<String>,
    blockers: Vec<String>,
}

#[derive(Deserialize)]
pub struct OldSequence {
    pub name: String,
    blockers: Vec<String>,
}

pub struct Survey {
    pub table: String,
    pub column: String,
    pub is_identity: bool,
    pub is_partition_key: bool,
    pub columns: Vec<Column>,
    pub sequences: Vec<OldSequence>,
}

impl Survey {
    /// Reads the catalogs, and locks no table.
    pub fn take(table: Oid, column: &str) -> Result<Self, Error> {
        let oid = table.to_u32().to_string();
        let parameters = [&*oid, column];
        let target: Target =
            spi::query(include_str!("target.sql"), &parameters).pop().ok_or_else(|| {
                Error::new(
                    Code::ERRCODE_UNDEFINED_TABLE,
                    format!("relation with OID {oid} does not exist"),
                )
            })?;
        let table = target.table.clone();
        if !target.is_table {
            return Err(Error::new(
                Code::ERRCODE_WRONG_OBJECT_TYPE,
                format!("{table} is not a table"),
            ));
        }
        if !target.is_owned {
            return Err(Error::new(
                Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
                format!("must be owner of table {table}"),
            ));
        }
        let survey = Self {
            column: target.column.clone().ok_or_else(|| {
                Error::new(
                    Code::ERRCODE_UNDEFINED_COLUMN,
                    format!("column \"{column}\" of relation {table} does not exist"),
                )
            })?,
            table,
            is_identity: target.is_identity,
            is_partition_key: target.is_partition_key,
            columns: spi::query(include_str!("columns.sql"), &parameters),
            sequences: spi::query(include_str!("sequences.sql"), &parameters),
        };
        survey.check_kind(&target)?;
        survey.check_blockers()?;
        Ok(survey)
    }

    pub fn refusal(&self) -> Error {
        Error::new(
            REFUSED,
            format!("cannot move column {}.{} to Snowflake IDs", self.table, self.column),
        )
    }

    fn check_kind(&self, target: &Target) -> Result<(), Error> {
        let is_generated =
            target.is_identity || target.has_other_generator || !self.sequences.is_empty();
        if target.is_inherited {
            Err(self
                .refusal()
                .detail("The column is inherited.")
                .hint("Adopt it in the parent table."))
        } else if target.is_adopted {
            Err(self.refusal().detail("Its default is snowflake_nextval() already."))
        } else if !target.is_integer || !is_generated {
            Err(self.refusal().detail("It is not a serial or identity column of an integer type."))
        } else {
            Ok(())
        }
    }

    fn check_blockers(&self) -> Result<(), Error> {
        let of_columns = self.columns.iter().filter(|it| it.is_narrow).flat_map(
            |Column { table, column, blockers, .. }| {
                blockers
                    .iter()
                    .map(move |why| format!("Column {table}.{column} cannot be widened: {why}."))
            },
        );
        let of_sequences = self.sequences.iter().flat_map(|OldSequence { name, blockers }| {
            blockers.iter().map(move |why| format!("Sequence {name} cannot be dropped: {why}."))
        });
        let blockers: Vec<_> = of_columns.chain(of_sequences).collect();
        if blockers.is_empty() {
            return Ok(());
        }
        Err(self.refusal().detail(blockers.join("\n")).hint(
            "Remove what is in the way, adopt the column, and put it back, in one transaction.",
        ))
    }
}
