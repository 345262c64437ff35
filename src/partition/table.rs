//! Reads a partitioned table from the catalogs: its partitions, and the kind of ID in its key.
//! Names are quoted and qualified, unless a comment says otherwise.

use std::ops::Range;

use pgrx::pg_sys::{self, Oid};
use sequencer_rules::Kind;
use sequencer_rules::partition::Bound;
use serde::Deserialize;

use crate::pg::error::{Code, Error};
use crate::pg::{function, lock, spi};
use crate::planner::nodes::column_kind::Lineage;
use crate::planner::nodes::{builder, relation};

#[derive(Deserialize)]
pub struct Table {
    pub oid: u32,
    pub name: String,
    /// Neither quoted nor qualified.
    pub bare_name: String,
    pub schema: String,
    pub owner: u32,
    pub tablespace: Option<String>,
    pub access_method: Option<String>,
    pub default_partition: Option<u32>,
    /// The tables at the other end of this table's foreign keys, in either direction, and their
    /// partitions.
    pub neighbours: Vec<u32>,
    is_owned: bool,
    is_by_range: bool,
    /// The partition key, if it is a single column with its default operator class.
    column: Option<Column>,
}

#[derive(Deserialize)]
pub struct Partition {
    pub oid: u32,
    pub name: String,
    pub is_foreign: bool,
    /// `DETACH … CONCURRENTLY` has begun. The partition takes no rows, and no other can have its range.
    pub is_half_detached: bool,
    /// `FOR VALUES …`
    pub clause: String,
}

impl Partition {
    pub fn bounds(&self, key: Kind) -> Result<Range<Bound>, Error> {
        key.parse_bounds(&self.clause).ok_or_else(|| {
            Error::new(
                Code::ERRCODE_INTERNAL_ERROR,
                format!("unexpected bounds of partition {}", self.name),
            )
            .detail(format!("They are {}.", self.clause))
        })
    }
}

impl Table {
    /// Reads any role's table, and takes no lock.
    pub fn find(oid: Oid) -> Option<Self> {
        spi::query(include_str!("table.sql"), &[&oid.to_u32().to_string()]).pop()
    }

    /// Reads a table that the caller owns, under a lock that blocks no reader or writer. Until the
    /// transaction ends, nobody else can change its definition or the set of its partitions.
    pub fn lock(oid: Oid) -> Result<Self, Error> {
        // Read first, as only an owner may take the lock, and again, as the table may have changed
        // since.
        Self::read(oid)?;
        lock::wait_for(oid, lock::SHARE_UPDATE_EXCLUSIVE);
        Self::read(oid)
    }

    fn read(oid: Oid) -> Result<Self, Error> {
        let table = Self::find(oid).ok_or_else(|| {
            let message = format!("relation with OID {} does not exist", oid.to_u32());
            Error::new(Code::ERRCODE_UNDEFINED_TABLE, message)
        })?;
        if !table.is_by_range {
            let message = format!("{} is not a table that is partitioned by range", table.name);
            return Err(Error::new(Code::ERRCODE_WRONG_OBJECT_TYPE, message));
        }
        if !table.is_owned {
            let message = format!("must be owner of table {}", table.name);
            return Err(Error::new(Code::ERRCODE_INSUFFICIENT_PRIVILEGE, message));
        }
        Ok(table)
    }

    pub fn key(&self) -> Result<Kind, Error> {
        let unsupported = || {
            let message = format!("cannot maintain the partitions of table {}", self.name);
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, message)
                .detail(
                    "The partition key must be a single column, with its default operator class.",
                )
                .hint("Partition the table by the range of the ID itself.")
        };
        self.column.as_ref().ok_or_else(unsupported)?.key(self.oid.into())
    }

    /// Returns all partitions but the default one.
    pub fn partitions(&self) -> Vec<Partition> {
        spi::query(PARTITIONS_SQL, &[&self.oid.to_string()])
    }
}

#[derive(Deserialize)]
pub struct Column {
    name: String,
    type_name: String,
    /// The output function of the column's type, which a domain shares with its base type.
    output: u32,
    number: i16,
}

impl Column {
    fn key(&self, table: Oid) -> Result<Kind, Error> {
        let held = |is_wanted: fn(&Kind) -> bool, default: &str| {
            self.held_in(table).and_then(|kind| Some(kind).filter(is_wanted).ok_or(NOT_GENERATED)).map_err(|detail| {
                let message = format!("cannot tell the times of the IDs in column {}", self.name);
                Error::new(Code::ERRCODE_INVALID_TABLE_DEFINITION, message)
                    .detail(detail)
                    .hint(format!("Set its default to {default}. If it holds another table's IDs, add a foreign key instead."))
            })
        };
        match self.output {
            pg_sys::F_INT8OUT => held(
                |kind| matches!(kind, Kind::Snowflake(_)),
                "snowflake_generate() with the layout of its IDs, as a constant",
            ),
            pg_sys::F_UUID_OUT => held(
                |kind| matches!(kind, Kind::Ulid | Kind::UuidV7),
                "uuidv7_generate() or ulid_generate(), as its IDs are",
            ),
            output if function::our_name(output.into()).as_deref() == Some("ulid_out") => {
                Ok(Kind::Ulid)
            }
            _ => {
                let message = format!("partition key {} is of type {}", self.name, self.type_name);
                Err(Error::new(Code::ERRCODE_DATATYPE_MISMATCH, message)
                    .detail("Only bigint, ulid and uuid, and domains over them, are supported."))
            }
        }
    }

    /// Returns the kind of ID in the column, or else the reason that it is unknown.
    fn held_in(&self, table: Oid) -> Result<Kind, &'static str> {
        let column = relation::Column { table, number: self.number };
        builder::scope(|builder| {
            let lineage = Lineage::of(builder, column);
            let kind = lineage.kind.ok_or_else(|| match column.default(builder) {
                _ if lineage.columns.len() > 1 => {
                    "The columns that it references have no single known generator."
                }
                Some(_) => NOT_GENERATED,
                None => "It has no default.",
            })?;
            // A row may be inserted through any of the tables above this one.
            let mut with_defaults =
                column.and_ancestors().filter(|it| it.own_default(builder).is_some());
            if with_defaults.any(|it| Lineage::of(builder, it).kind != Some(kind)) {
                return Err(
                    "Its defaults here and in the parent tables are not all plain calls of one known generator.",
                );
            }
            Ok(kind)
        })
    }
}

const NOT_GENERATED: &str = "Its default is not a plain call of a known generator.";

/// The partitions of table $1, except the default. pg_get_expr gets no relation, as it would lock it.
const PARTITIONS_SQL: &str = "
    SELECT c.oid::bigint, c.oid::regclass AS name, c.relkind = 'f' AS is_foreign,
           i.inhdetachpending AS is_half_detached, pg_get_expr(c.relpartbound, 0) AS clause
    FROM pg_partitioned_table AS p
    JOIN pg_inherits AS i ON i.inhparent = p.partrelid
    JOIN pg_class AS c ON c.oid = i.inhrelid
    WHERE p.partrelid = $1::oid AND c.oid <> p.partdefid";
