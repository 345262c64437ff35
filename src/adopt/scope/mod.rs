//! Resolving the schemas, tables and columns that the caller has named into the columns to adopt.

use std::collections::HashSet;

use pgrx::pg_sys::Oid;
use sequencer_core::id::excerpt;
use serde::{Deserialize, Serialize};

use crate::pg::error::{Code, Error};
use crate::pg::spi::{self, json};

/// An object's address, as in `pg_depend`. PostgreSQL writes an OID to JSON as a string.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Address {
    pub classid: String,
    pub objid: String,
    pub objsubid: i32,
}

#[derive(Clone, Deserialize)]
pub struct Column {
    #[serde(flatten)]
    pub address: Address,
    /// The column's quoted name, as `schema.table.column`.
    pub name: String,
}

#[derive(Default)]
pub struct Scope {
    pub keys: Vec<Column>,
    pub also: Vec<Column>,
    /// The serial columns that are not keys.
    pub skipped_serials: Vec<String>,
    /// The OIDs of all the tables that were looked at.
    pub tables: Vec<String>,
}

/// The settings that decide how the caller's session reads names and strings.
#[derive(Deserialize)]
pub struct Session {
    pub search_path: String,
    schemas: Vec<String>,
    pub has_standard_strings: bool,
}

impl Session {
    pub fn current() -> Self {
        let sql = "SELECT pg_catalog.current_setting('search_path'::pg_catalog.text) AS search_path, \
                   pg_catalog.current_schemas(false) AS schemas, \
                   pg_catalog.current_setting('standard_conforming_strings'::pg_catalog.text)::boolean \
                   AS has_standard_strings";
        spi::query_on_callers_path(sql, &[]).remove(0)
    }
}

#[derive(Deserialize)]
struct Table {
    oid: String,
    name: String,
    is_table: bool,
    is_owned: bool,
}

impl Scope {
    /// With neither `schemas` nor `tables`, the scope is the current schema. The keys of the tables
    /// in `skip` stay as they are, but their columns that reference other keys do not.
    pub fn of_tables(
        schemas: Option<Vec<String>>,
        tables: Option<Vec<String>>,
        also: &[String],
        skip: &[String],
    ) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Serial {
            #[serde(flatten)]
            column: Column,
            is_key: bool,
        }

        let path = Session::current().schemas;
        let schemas = match (schemas, &tables) {
            (None, None) => vec![path.first().cloned().ok_or_else(no_schema)?],
            (schemas, _) => schemas.unwrap_or_default(),
        };
        let named = tables.unwrap_or_default();
        let tables: Vec<_> = find_tables(&named, &schemas)?.into_iter().map(|it| it.oid).collect();
        let serials = spi::survey(include_str!("serials.sql"), &[&json(&tables), &json(&named)]);
        let (keys, others): (Vec<Serial>, _) = serials
            .into_iter()
            .filter(|it: &Serial| !skip.contains(&it.column.address.objid))
            .partition(|it| it.is_key);
        Ok(Self {
            keys: keys.into_iter().map(|it| it.column).collect(),
            also: find_named(also, &[schemas, path].concat())?,
            skipped_serials: others.into_iter().map(|it| it.column.name).collect(),
            tables,
        })
    }

    pub fn of_column(table: Oid, column: &str) -> Result<Self, Error> {
        let keys = find_columns(&[(table.to_u32().to_string(), column.to_owned())])?;
        Ok(Self { keys: keys.into_iter().map(|it| it.column).collect(), ..Self::default() })
    }

    /// Rebuilds the scope that a plan was made for, from the column names in the plan.
    pub fn of_names(keys: &[String], also: &[String]) -> Result<Self, Error> {
        Ok(Self { keys: find_named(keys, &[])?, also: find_named(also, &[])?, ..Self::default() })
    }
}

fn no_schema() -> Error {
    Error::new(Code::ERRCODE_INVALID_SCHEMA_NAME, "no schema has been selected to adopt")
        .hint("Pass schemas or tables.")
}

/// Returns the `named` tables, which the caller must own, and the tables in `schemas`.
fn find_tables(named: &[String], schemas: &[String]) -> Result<Vec<Table>, Error> {
    let tables: Vec<Table> = spi::survey(TABLES_SQL, &[&json(named), &json(schemas)]);
    let mut missing: HashSet<_> = named.iter().collect();
    for Table { name, is_table, is_owned, .. } in tables.iter().filter(|it| missing.remove(&it.oid))
    {
        if !is_table {
            return Err(Error::new(
                Code::ERRCODE_WRONG_OBJECT_TYPE,
                format!("{name} is not a table"),
            ));
        } else if !is_owned {
            return Err(not_owned(name));
        }
    }
    missing.iter().next().map_or(Ok(tables), |oid| Err(no_relation(oid)))
}

pub fn no_relation(oid: &str) -> Error {
    Error::new(Code::ERRCODE_UNDEFINED_TABLE, format!("relation with OID {oid} does not exist"))
}

pub fn not_owned(table: &str) -> Error {
    Error::new(Code::ERRCODE_INSUFFICIENT_PRIVILEGE, format!("must be owner of table {table}"))
}

#[derive(Deserialize)]
struct Found {
    #[serde(flatten)]
    column: Column,
    table: String,
    wanted: String,
    is_integer: bool,
}

/// Looks up columns, each given as its table's OID and its own name.
fn find_columns(pairs: &[(String, String)]) -> Result<Vec<Found>, Error> {
    find_tables(&pairs.iter().map(|(table, _)| table.clone()).collect::<Vec<_>>(), &[])?;
    let found: Vec<Found> = spi::survey(COLUMNS_SQL, &[&json(pairs)]);
    match found.iter().find(|it| it.column.address.objsubid == 0) {
        Some(Found { table, wanted, .. }) => {
            let message =
                format!("column \"{}\" of relation {table} does not exist", excerpt(wanted));
            Err(Error::new(Code::ERRCODE_UNDEFINED_COLUMN, message))
        }
        None => Ok(found),
    }
}

/// Looks up columns that are written as `table.column`. Each must be of an integer type.
fn find_named(names: &[String], schemas: &[String]) -> Result<Vec<Column>, Error> {
    #[derive(Deserialize)]
    struct Named {
        written: String,
        is_well_formed: bool,
        table: Option<String>,
        column: Option<String>,
    }

    let pair = |Named { written, is_well_formed, table, column }| {
        let written = excerpt(&written);
        if !is_well_formed {
            let message = format!("invalid column reference \"{written}\"");
            let hint = "Write table.column or schema.table.column.";
            return Err(Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message).hint(hint));
        }
        table.zip(column).ok_or_else(|| {
            let message = format!("the table of column \"{written}\" does not exist");
            let hint = r#"Quote a name that has capitals, as in ARRAY['"Post"."authorId"']."#;
            Error::new(Code::ERRCODE_UNDEFINED_TABLE, message).hint(hint)
        })
    };
    let integer = |Found { column, is_integer, .. }| {
        let message = format!("column {} is not of an integer type", column.name);
        is_integer
            .then_some(column)
            .ok_or_else(|| Error::new(Code::ERRCODE_DATATYPE_MISMATCH, message))
    };
    let named = spi::survey(include_str!("named.sql"), &[&json(names), &json(schemas)]);
    let pairs: Vec<_> = named.into_iter().map(pair).collect::<Result<_, _>>()?;
    find_columns(&pairs)?.into_iter().map(integer).collect()
}

/// For each pair in $1 of a table's OID and a column name, that column. `objsubid` is 0 if missing.
const COLUMNS_SQL: &str = "
    SELECT 'pg_class'::regclass::oid AS classid, c.oid AS objid, coalesce(a.attnum, 0) AS objsubid,
           format('%s.%I.%I', c.relnamespace::regnamespace, c.relname, pair->>1) AS name,
           format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
           pair->>1 AS wanted,
           -- A domain has its base type's output function.
           coalesce(t.typoutput IN ('int2out'::regproc, 'int4out'::regproc, 'int8out'::regproc), false) AS is_integer
    FROM json_array_elements($1::json) WITH ORDINALITY AS given (pair, place)
    JOIN pg_class AS c ON c.oid = (pair->>0)::oid
    LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attname = (pair->>1)::name AND a.attnum > 0 AND NOT a.attisdropped
    LEFT JOIN pg_type AS t ON t.oid = a.atttypid
    ORDER BY place";

/// The relations $1 that exist, and the tables of the schemas $2. Names are built with `format`,
/// since `regclass` would leave a temporary table's name unqualified.
const TABLES_SQL: &str = "
    SELECT c.oid,
           format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name,
           c.relkind IN ('r', 'p') AS is_table,
           pg_has_role(c.relowner, 'USAGE') AS is_owned
    FROM pg_class AS c
    WHERE c.oid IN (SELECT json_array_elements_text($1::json)::oid)
       OR c.relnamespace IN (SELECT quote_ident(json_array_elements_text($2::json))::regnamespace)
          AND c.relkind IN ('r', 'p')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')";
