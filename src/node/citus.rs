//! This node's place in a Citus cluster.

use std::cell::Cell;
use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};

use crate::pg::cache::Change;
use crate::pg::{BackendLocal, catalog};

/// The table that this backend last read its group from.
static READ_FROM: BackendLocal<Cell<Option<Oid>>> = BackendLocal(Cell::new(None));

fn group_table() -> Option<Oid> {
    catalog_table(c"pg_dist_local_group")
}

fn catalog_table(name: &CStr) -> Option<Oid> {
    // SAFETY: a catalog look-up, inside a transaction.
    Some(unsafe { pg_sys::get_relname_relid(name.as_ptr(), pg_sys::PG_CATALOG_NAMESPACE.into()) })
        .filter(|&it| it != Oid::INVALID)
}

/// Whether Citus manages the table, and so keeps its rows in shards.
pub fn has_table(table: Oid) -> bool {
    // SAFETY: only a superuser can put a table in pg_catalog, and Citus's has a regclass first.
    let is_wanted = |row: &catalog::Entry| unsafe { row.get::<Oid>(1) }.filter(|&it| it == table);
    catalog_table(c"pg_dist_partition").and_then(|it| catalog::find(it, is_wanted)).is_some()
}

pub fn is_installed() -> bool {
    group_table().is_some()
}

/// 0 on the coordinator. The table is empty from pg_upgrade until `citus_finish_pg_upgrade()`.
pub fn group() -> Option<u32> {
    READ_FROM.set(group_table());
    // SAFETY: only a superuser can put a table in pg_catalog, and Citus's has an integer first.
    let group: i32 = catalog::find(READ_FROM.get()?, |row| unsafe { row.get(1) })?;
    group.try_into().ok()
}

/// A trigger of Citus's announces a change to the table whenever its row is updated.
pub(super) fn may_change_group(change: Change) -> bool {
    READ_FROM.get().is_some_and(|table| change.is_to(table))
}
