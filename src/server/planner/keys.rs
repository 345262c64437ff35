//! Indexes and partition keys on a decoder. They serve a filter only as it was written.

use std::cell::LazyCell;
use std::collections::HashSet;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::Table;
use crate::server::nodes::{self, Node, OurCall};

/// pg_depend and its index on the referenced object. pgrx does not bind catalog/pg_depend.h.
const PG_DEPEND: Oid = Oid::from_u32(2608);
const PG_DEPEND_REFERENCE_INDEX: Oid = Oid::from_u32(2674);
const REFCLASSID: i16 = 4;
const REFOBJID: i16 = 5;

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
                        && nodes::elements(index.indexprs)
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
            .filter_map(|expressions| Node::new(expressions))
            .any(|expressions| expressions.our_calls().iter().any(|call| call.function == function))
    }
}

/// Whether any table that has an index or partition key which calls `function` is wanted.
fn any_key_calling(function: Oid, is_wanted: impl Fn(Oid) -> bool) -> bool {
    let mut keys = [pg_sys::ScanKeyData::default(); 2];
    // SAFETY: an ordinary catalog scan. A row of pg_depend starts with two OIDs that are not null.
    unsafe {
        for (key, (column, value)) in
            keys.iter_mut().zip([(REFCLASSID, pg_sys::ProcedureRelationId), (REFOBJID, function)])
        {
            pg_sys::ScanKeyInit(
                key,
                column,
                pg_sys::BTEqualStrategyNumber as u16,
                pg_sys::F_OIDEQ.into(),
                value.into(),
            );
        }
        let catalog = pg_sys::table_open(PG_DEPEND, pg_sys::AccessShareLock as i32);
        let scan = pg_sys::systable_beginscan(
            catalog,
            PG_DEPEND_REFERENCE_INDEX,
            true,
            std::ptr::null_mut(),
            2,
            keys.as_mut_ptr(),
        );
        let is_keyed = std::iter::from_fn(|| pg_sys::systable_getnext(scan).as_mut())
            .map(|row| pg_sys::GETSTRUCT(row).cast::<[Oid; 2]>().read())
            .filter(|&[class, _]| class == pg_sys::RelationRelationId)
            .any(|[_, relation]| match pg_sys::IndexGetRelation(relation, true) {
                Oid::INVALID => is_wanted(relation),
                indexed => is_wanted(indexed),
            });
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(catalog, pg_sys::AccessShareLock as i32);
        is_keyed
    }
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
