//! Indexes and partition keys on a decoder. They serve a filter only as it was written.

use std::cell::LazyCell;
use std::collections::HashSet;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::table::Table;
use crate::pg::catalog::{self, Entry};
use crate::pg::tree::{Call, Tree};

/// Whether the table has an index that serves the filter as well as the primary key could.
pub fn has_index_on<'t>(table: Table<'t>, decoder: Call<'t>) -> bool {
    !table.has_children
        && table.indexes().into_iter().any(|index| {
            let first = index.expressions.and_then(|keys| keys.elements().next());
            index.is_btree
                && index.predicate.is_none()
                && index.starts_with_expression
                && first.is_some_and(|key| key.equals(decoder.tree))
        })
}

/// Whether an index or partition key calls `function`, on the table or on any table under it.
pub fn is_keyed_by(table: Table, function: Oid) -> bool {
    if table.has_children {
        let family = LazyCell::new(|| family_of(table.oid));
        return any_key_calling(function, |keyed| family.contains(&keyed));
    }
    let lists = table.indexes().into_iter().flat_map(|it| [it.expressions, it.predicate]);
    lists.flatten().flat_map(Tree::calls).any(|call| call.function == function)
}

/// Whether any table that has an index or partition key which calls `function` is wanted.
fn any_key_calling(function: Oid, is_wanted: impl Fn(Oid) -> bool) -> bool {
    // SAFETY: a row of pg_depend starts with the dependent's catalog and OID.
    let keyed_table = |row: &Entry| unsafe {
        let relation = row.get(2).filter(|_| row.get(1) == Some(pg_sys::RelationRelationId))?;
        let indexed = pg_sys::IndexGetRelation(relation, true);
        Some(if indexed == Oid::INVALID { relation } else { indexed })
    };
    let function = [pg_sys::ProcedureRelationId, function];
    catalog::DEPENDENTS.find(function, |row| keyed_table(row).filter(|&it| is_wanted(it))).is_some()
}

/// The table and all those under it.
fn family_of(table: Oid) -> HashSet<Oid> {
    unsafe extern "C-unwind" {
        /// From catalog/pg_inherits.h, which pgrx does not bind.
        fn find_all_inheritors(
            parent: Oid,
            lock: i32,
            parent_counts: *mut *mut pg_sys::List,
        ) -> *mut pg_sys::List;
    }

    // SAFETY: it takes no lock on the tables and returns a list of OIDs. The closure owns nothing.
    let family = unsafe {
        PgList::<Oid>::from_pg(pg_sys::ffi::pg_guard_ffi_boundary(|| {
            find_all_inheritors(table, pg_sys::NoLock as i32, std::ptr::null_mut())
        }))
    };
    family.iter_oid().collect()
}
