//! Looks at the values that a `bigint` column holds.
//!
//! [`may_hold`] and [`lowest_sampled`] are quick, and ignore privileges, row security and visibility.
//! So they may only decide whether to call [`highest`] or [`lowest`], which run a query as the caller.

use std::ops::RangeInclusive;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};
use serde::Deserialize;

use super::relation::{self, Column};
use crate::pg::{clock, server, spi, version};

const LOCK: i32 = pg_sys::AccessShareLock as i32;

/// Returns the highest value in `range` among the rows that the caller sees in the active snapshot.
pub fn highest(column: Column, range: &RangeInclusive<i64>) -> Option<i64> {
    extreme(column, "max", range)
}

pub fn lowest(column: Column, range: &RangeInclusive<i64>) -> Option<i64> {
    extreme(column, "min", range)
}

fn extreme(column: Column, aggregate: &str, range: &RangeInclusive<i64>) -> Option<i64> {
    #[derive(Deserialize)]
    struct Row {
        value: Option<i64>,
    }

    let (table, name) = (relation::qualified_name(column.table)?, column.name()?);
    let (first, last) = (range.start(), range.end());
    let sql = format!(
        "SELECT pg_catalog.{aggregate}({name}::pg_catalog.int8) AS value FROM {table} \
         WHERE {name} OPERATOR(pg_catalog.>=) {first} AND {name} OPERATOR(pg_catalog.<=) {last}"
    );
    spi::query_in_snapshot::<Row>(&sql).pop()?.value
}

/// Whether an index on the column has an entry in `range`, in the table or in any table under it.
/// Returns `None` if one of them has no such index. This waits for no lock, and says true instead.
pub fn may_hold(column: Column, range: &RangeInclusive<i64>) -> Option<bool> {
    let mut answer = Some(false);
    for table in relation::with_descendants(column.table) {
        clock::check_for_cancel();
        let number = column.in_table(table)?.number;
        // SAFETY: `with_open` passes a valid relation.
        match with_open(table, |table| unsafe { in_table(table, number, range) }) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

/// Returns the answer of `examine` for a relation, or true if somebody holds it locked.
fn with_open(oid: Oid, examine: impl FnOnce(pg_sys::Relation) -> Option<bool>) -> Option<bool> {
    // SAFETY: inside a transaction, and the relation is locked while it is open.
    unsafe {
        if !pg_sys::ConditionalLockRelationOid(oid, LOCK) {
            return Some(true);
        }
        let relation = pg_sys::try_relation_open(oid, pg_sys::NoLock as i32);
        let answer = if relation.is_null() { Some(false) } else { examine(relation) };
        if !relation.is_null() {
            pg_sys::relation_close(relation, pg_sys::NoLock as i32);
        }
        pg_sys::UnlockRelationOid(oid, LOCK);
        answer
    }
}

/// # Safety
/// `table` is open.
unsafe fn in_table(
    table: pg_sys::Relation,
    column: i16,
    range: &RangeInclusive<i64>,
) -> Option<bool> {
    // SAFETY: the caller's promise. The list holds the OIDs of the table's indexes.
    unsafe {
        let class = &*(*table).rd_rel;
        let has_rows_here = match class.relpersistence as u8 {
            pg_sys::RELPERSISTENCE_TEMP => (*table).rd_islocaltemp,
            pg_sys::RELPERSISTENCE_UNLOGGED => !server::is_standby(),
            _ => true,
        };
        if !has_rows_here || class.relkind as u8 == pg_sys::RELKIND_PARTITIONED_TABLE {
            return Some(false);
        }
        let indexes = PgList::<Oid>::from_pg(pg_sys::RelationGetIndexList(table));
        indexes
            .iter_oid()
            .find_map(|oid| with_open(oid, |index| in_index(table, index, column, range)))
    }
}

/// Returns `None` unless the index is a B-tree of all rows that starts with the `bigint` column.
///
/// # Safety
/// `table` and its `index` are open.
unsafe fn in_index(
    table: pg_sys::Relation,
    index: pg_sys::Relation,
    column: i16,
    range: &RangeInclusive<i64>,
) -> Option<bool> {
    // SAFETY: the caller's promise. Every index has a first key, and this one's is a `bigint`.
    unsafe {
        let definition = (*index).rd_index;
        let is_usable = (*definition).indisvalid
            && *(*definition).indkey.values.as_ptr() == column
            && *(*index).rd_opfamily == pg_sys::INTEGER_BTREE_FAM_OID
            && *(*index).rd_opcintype == pg_sys::INT8OID
            // `RelationGetIndexPredicate` would run the functions in a predicate.
            && pg_sys::heap_attisnull((*index).rd_indextuple, pg_sys::Anum_pg_index_indpred as i32, std::ptr::null_mut());
        if !is_usable {
            return None;
        }
        let mut keys = [
            (pg_sys::BTGreaterEqualStrategyNumber, pg_sys::F_INT8GE, *range.start()),
            (pg_sys::BTLessEqualStrategyNumber, pg_sys::F_INT8LE, *range.end()),
        ]
        .map(|(strategy, function, value)| {
            let mut key = pg_sys::ScanKeyData::default();
            pg_sys::ScanKeyInit(&mut key, 1, strategy as u16, function.into(), value.into());
            key
        });
        let scan = version::begin_index_scan(table, index, &raw mut pg_sys::SnapshotAnyData, 2);
        pg_sys::index_rescan(scan, keys.as_mut_ptr(), 2, std::ptr::null_mut(), 0);
        let entry = pg_sys::index_getnext_tid(scan, pg_sys::ScanDirection::ForwardScanDirection);
        pg_sys::index_endscan(scan);
        Some(!entry.is_null())
    }
}

/// Returns the lowest value in the column's statistics, if they hold any.
pub fn lowest_sampled(column: Column) -> Option<i64> {
    let cache = pg_sys::SysCacheIdentifier::STATRELATTINH as i32;
    // SAFETY: the keys are those of this cache, and a slot of `bigint` values holds them by value.
    unsafe {
        let row = [true, false].into_iter().find_map(|with_children| {
            let (table, number) = (column.table.into(), column.number.into());
            Some(pg_sys::SearchSysCache3(cache, table, number, with_children.into()))
                .filter(|it| !it.is_null())
        })?;
        let kinds = [pg_sys::STATISTIC_KIND_MCV, pg_sys::STATISTIC_KIND_HISTOGRAM];
        let lowest = kinds.into_iter().filter_map(|kind| {
            let (mut slot, flags) =
                (pg_sys::AttStatsSlot::default(), pg_sys::ATTSTATSSLOT_VALUES as i32);
            // This leaves the slot empty if there are no statistics of that kind.
            pg_sys::get_attstatsslot(&mut slot, row, kind as i32, Oid::INVALID, flags);
            let lowest =
                (0..slot.nvalues as usize).map(|at| (*slot.values.add(at)).value() as i64).min();
            pg_sys::free_attstatsslot(&mut slot);
            lowest
        });
        let lowest = lowest.min();
        pg_sys::ReleaseSysCache(row);
        lowest
    }
}
