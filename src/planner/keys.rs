//! Indexes and partition keys on a decoder. They serve a filter only as it was written.

use std::cell::LazyCell;
use std::collections::HashSet;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::Table;
use crate::pg::catalog::{self, Row};
use crate::pg::tree::{self, OurCall, Tree};

/// Whether the table has an index that serves the filter as well as the primary key could.
pub fn has_index_on(table: Table, decoder: OurCall) -> bool {
    // SAFETY: the planner has just built this list of indexes.
    !table.has_children
        && unsafe {
            PgList::<pg_sys::IndexOptInfo>::from_pg(table.indexes)
                .iter_ptr()
                .map(|index| &*index)
                .any(|index| {
                    let starts_with_decoder = *index.indexkeys == 0
                        && tree::elements(index.indexprs)
                            .next()
                            .is_some_and(|key| key.equals(decoder.node));
                    starts_with_decoder
                        && index.indpred.is_null()
                        && index.relam == pg_sys::BTREE_AM_OID
                })
        }
}

/// Whether an index or partition key calls `function`, on the table or on any table under it.
pub fn is_keyed_by(table: Table, function: Oid) -> bool {
    if table.has_children {
        let family = LazyCell::new(|| family_of(table.oid));
        return any_key_calling(function, |keyed| family.contains(&keyed));
    }
    // SAFETY: the planner has just built this list of indexes, and their lists of expressions.
    unsafe {
        PgList::<pg_sys::IndexOptInfo>::from_pg(table.indexes)
            .iter_ptr()
            .flat_map(|index| [(*index).indexprs, (*index).indpred])
            .filter_map(|expressions| Tree::new(expressions))
            .any(|expressions| expressions.our_calls().iter().any(|call| call.function == function))
    }
}

/// Whether any table that has an index or partition key which calls `function` is wanted.
fn any_key_calling(function: Oid, is_wanted: impl Fn(Oid) -> bool) -> bool {
    // SAFETY: a row of pg_depend starts with the dependent's catalog and OID.
    let keyed_table = |row: &Row| unsafe {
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
