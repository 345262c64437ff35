//! What the catalogs say of a partitioned table. Names are quoted and qualified, unless they say not.

use std::ops::Range;

use pgrx::pg_sys::Oid;
use sequencer_core::partition::{Bound, Key};
use serde::Deserialize;

use super::key::Column;
use crate::pg::error::{Code, Error};
use crate::pg::{lock, spi};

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
    /// The tables at the other end of its foreign keys, in either direction, and their partitions.
    pub neighbours: Vec<u32>,
    is_owned: bool,
    is_by_range: bool,
    /// The partition key, if that is one column in its usual order.
    column: Option<Column>,
}

#[derive(Deserialize)]
pub struct Partition {
    pub oid: u32,
    pub name: String,
    pub is_foreign: bool,
    /// `DETACH … CONCURRENTLY` has begun. It takes no rows, and no other can have its range.
    pub is_half_detached: bool,
    /// `FOR VALUES …`
    pub clause: String,
}

impl Partition {
    pub fn bounds(&self, key: Key) -> Result<Range<Bound>, Error> {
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

    /// Reads a table of the caller's, under a lock that holds up no reader or writer. Until the
    /// transaction ends, nobody else can change its definition or the set of its partitions.
    pub fn lock(oid: Oid) -> Result<Self, Error> {
        // Only an owner may have the lock, and whoever had it before may have changed anything.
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

    pub fn key(&self) -> Result<Key, Error> {
        let unsupported = || {
            let message = format!("cannot maintain the partitions of table {}", self.name);
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, message)
                .detail(
                    "The partition key must be a single column, with its default operator class.",
                )
                .hint("Partition the table by the range of the ID itself.")
        };
        self.column.as_ref().ok_or_else(unsupported)?.key()
    }

    /// All but the default partition.
    pub fn partitions(&self) -> Vec<Partition> {
        spi::query(include_str!("partitions.sql"), &[&self.oid.to_string()])
    }
}
