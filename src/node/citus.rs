//! Whether Citus is installed, which tables it manages, and which Citus group this node is in.

use std::cell::Cell;

use pgrx::pg_sys::Oid;

use crate::pg::BackendLocal;
use crate::pg::cache::Change;
use crate::pg::catalog::{AddedCatalog, Entry};

/// The table that this backend last read its group from.
static READ_FROM: BackendLocal<Cell<Option<AddedCatalog>>> = BackendLocal(Cell::new(None));

fn group_table() -> Option<AddedCatalog> {
    AddedCatalog::named(c"pg_dist_local_group")
}

/// Whether Citus manages the table, and so keeps its rows in shards.
pub fn has_table(table: Oid) -> bool {
    // SAFETY: the first column of pg_dist_partition is a regclass.
    let is_wanted = |row: &Entry| unsafe { row.get::<Oid>(1) }.filter(|&it| it == table);
    AddedCatalog::named(c"pg_dist_partition").and_then(|it| it.find(is_wanted)).is_some()
}

pub fn is_installed() -> bool {
    group_table().is_some()
}

/// Returns this node's Citus group ID, which is 0 on the coordinator. Returns `None` without Citus,
/// and from pg_upgrade until `citus_finish_pg_upgrade()`, while the table is empty.
pub fn group() -> Option<u32> {
    READ_FROM.set(group_table());
    // SAFETY: the first column of pg_dist_local_group is an integer.
    let group: i32 = READ_FROM.get()?.find(|row| unsafe { row.get(1) })?;
    group.try_into().ok()
}

/// Whether `change` invalidates pg_dist_local_group. A Citus trigger sends such an invalidation
/// whenever the table's row is updated.
pub(super) fn may_change_group(change: Change) -> bool {
    READ_FROM.get().is_some_and(|table| change.is_to(table.oid()))
}
