//! Direct look-ups in the system catalogs, for places where SQL would be too slow or cannot be run.

use std::cell::RefCell;
use std::ffi::CStr;
use std::num::NonZeroUsize;

use pgrx::FromDatum;
use pgrx::pg_sys::{self, Oid, htup};

use super::text;

/// pg_constraint.
pub const CONSTRAINTS: Oid = Oid::from_u32(2606);

/// pg_attrdef.
pub const COLUMN_DEFAULTS: Oid = Oid::from_u32(2604);

/// A catalog index whose first two columns are OIDs. The OIDs and column numbers below are written
/// out because pgrx does not bind the headers of these catalogs.
pub struct Index {
    catalog: Oid,
    index: Oid,
    columns: [i16; 2],
}

/// pg_depend by `refclassid` and `refobjid`.
pub const DEPENDENTS: Index =
    Index { catalog: Oid::from_u32(2608), index: Oid::from_u32(2674), columns: [4, 5] };
/// pg_db_role_setting by `setdatabase` and `setrole`.
pub const SETTINGS: Index =
    Index { catalog: Oid::from_u32(2964), index: Oid::from_u32(2965), columns: [1, 2] };

/// A catalog index that is searched only by its first column, an OID.
pub struct ByOid {
    catalog: Oid,
    index: Oid,
    column: i16,
}

/// pg_attrdef by `adrelid`.
pub const DEFAULTS: ByOid =
    ByOid { catalog: COLUMN_DEFAULTS, index: Oid::from_u32(2656), column: 2 };
/// pg_extension by `oid`.
pub const EXTENSIONS: ByOid = ByOid {
    catalog: pg_sys::ExtensionRelationId,
    index: Oid::from_u32(pg_sys::ExtensionOidIndexId),
    column: pg_sys::Anum_pg_extension_oid as i16,
};
/// pg_index by `indexrelid`.
pub const INDEXES: ByOid = ByOid {
    catalog: pg_sys::IndexRelationId,
    index: Oid::from_u32(pg_sys::IndexRelidIndexId),
    column: pg_sys::Anum_pg_index_indexrelid as i16,
};
/// pg_inherits by `inhrelid`.
pub const PARENTS: ByOid =
    ByOid { catalog: Oid::from_u32(2611), index: Oid::from_u32(2680), column: 1 };
/// pg_rewrite by `ev_class`.
pub const RULES: ByOid =
    ByOid { catalog: Oid::from_u32(2618), index: Oid::from_u32(2693), column: 3 };

pub struct Entry {
    tuple: pg_sys::HeapTuple,
    descriptor: pg_sys::TupleDesc,
}

impl Index {
    /// Calls `examine` on the rows with these keys, and returns its first `Some`. The scan sees
    /// what is committed now, and this transaction's own changes.
    pub fn find<T>(&self, values: [Oid; 2], examine: impl Fn(&Entry) -> Option<T>) -> Option<T> {
        let mut keys = [0, 1].map(|place| key(self.columns[place], values[place]));
        scan(self.catalog, self.index, &mut keys, examine)
    }

    /// Like [`Self::find`], but scans the whole catalog.
    pub fn find_in_all<T>(&self, examine: impl Fn(&Entry) -> Option<T>) -> Option<T> {
        scan(self.catalog, Oid::INVALID, &mut [], examine)
    }
}

impl ByOid {
    /// Like [`Index::find`], for the rows whose key is `oid`.
    pub fn find<T>(&self, oid: Oid, examine: impl Fn(&Entry) -> Option<T>) -> Option<T> {
        scan(self.catalog, self.index, &mut [key(self.column, oid)], examine)
    }
}

/// A table that another extension keeps in `pg_catalog`, where only a superuser can put one.
#[derive(Clone, Copy)]
pub struct AddedCatalog(Oid);

impl AddedCatalog {
    pub fn named(name: &CStr) -> Option<Self> {
        // SAFETY: catalog look-ups, inside a transaction.
        unsafe {
            let oid = pg_sys::get_relname_relid(name.as_ptr(), pg_sys::PG_CATALOG_NAMESPACE.into());
            (pg_sys::get_rel_relkind(oid) as u8 == pg_sys::RELKIND_RELATION).then_some(Self(oid))
        }
    }

    pub fn oid(self) -> Oid {
        self.0
    }

    /// Calls `examine` on the table's rows, and returns its first `Some`.
    pub fn find<T>(self, examine: impl Fn(&Entry) -> Option<T>) -> Option<T> {
        scan(self.0, Oid::INVALID, &mut [], examine)
    }
}

fn key(column: i16, value: Oid) -> pg_sys::ScanKeyData {
    let mut key = pg_sys::ScanKeyData::default();
    let (strategy, equal) = (pg_sys::BTEqualStrategyNumber as u16, pg_sys::F_OIDEQ.into());
    // SAFETY: the key is writable, and the function compares OIDs.
    unsafe { pg_sys::ScanKeyInit(&mut key, column, strategy, equal, value.into()) };
    key
}

fn scan<T>(
    table: Oid,
    index: Oid,
    keys: &mut [pg_sys::ScanKeyData],
    examine: impl Fn(&Entry) -> Option<T>,
) -> Option<T> {
    let (lock, snapshot) = (pg_sys::AccessShareLock as i32, std::ptr::null_mut());
    let (has_index, count) = (index != Oid::INVALID, keys.len() as i32);
    // SAFETY: an ordinary catalog scan, inside a transaction.
    unsafe {
        let table = pg_sys::table_open(table, lock);
        let scan =
            pg_sys::systable_beginscan(table, index, has_index, snapshot, count, keys.as_mut_ptr());
        let answer = std::iter::from_fn(|| pg_sys::systable_getnext(scan).as_mut())
            .find_map(|tuple| examine(&Entry { tuple, descriptor: (*table).rd_att }));
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(table, lock);
        answer
    }
}

impl Entry {
    /// # Safety
    /// The column, counting from 1, holds a `T`, and the result does not outlive the row.
    pub unsafe fn get<T: FromDatum>(&self, column: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe {
            let datum =
                pgrx::heap_getattr_raw(self.tuple, NonZeroUsize::new(column)?, self.descriptor)?;
            T::from_datum(datum, false)
        }
    }

    pub fn is_uncommitted(&self) -> bool {
        // SAFETY: the tuple stays valid until the scan moves on.
        unsafe {
            pg_sys::TransactionIdIsCurrentTransactionId(htup::HeapTupleHeaderGetXmin(
                (*self.tuple).t_data,
            ))
        }
    }
}

/// Returns a `CHECK` constraint's table, and its condition as the text of a `pg_node_tree`.
pub fn check_constraint(constraint: Oid) -> Option<(Oid, String)> {
    let cache = pg_sys::SysCacheIdentifier::CONSTROID as i32;
    // SAFETY: `conrelid` is an OID. `conbin` is like `text`, and is copied while the row is pinned.
    unsafe {
        let columns = [c"conrelid", c"conbin"].map(constraint_column);
        let row = pg_sys::SearchSysCache1(cache, constraint.into());
        if row.is_null() {
            return None;
        }
        let [(table, _), (condition, is_null)] = columns.map(|column| {
            let mut is_null = false;
            (pg_sys::SysCacheGetAttr(cache, row, column, &mut is_null), is_null)
        });
        let condition = <&[u8]>::from_datum(condition, is_null).map(text::verbatim);
        pg_sys::ReleaseSysCache(row);
        Oid::from_datum(table, false).zip(condition)
    }
}

/// Returns each column of a table's foreign keys, with the table and the column that it references.
pub fn foreign_keys(table: Oid) -> Vec<(i16, Oid, i16)> {
    let by_table = ByOid {
        catalog: CONSTRAINTS,
        index: Oid::from_u32(2665),
        column: constraint_column(c"conrelid"),
    };
    let [own, other_table, other] =
        [c"conkey", c"confrelid", c"confkey"].map(|it| constraint_column(it) as usize);
    let all = RefCell::new(Vec::new());
    // SAFETY: the columns have these types. Only a foreign key has a `confkey`.
    by_table.find(table, |row| unsafe {
        let (other, own) = (row.get::<Vec<i16>>(other)?, row.get::<Vec<i16>>(own)?);
        let other_table = row.get(other_table)?;
        all.borrow_mut().extend(own.into_iter().zip(other).map(|(a, b)| (a, other_table, b)));
        None::<()>
    });
    all.into_inner()
}

/// Returns the number of a column of pg_constraint, which differs between PostgreSQL versions.
fn constraint_column(name: &CStr) -> i16 {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_attnum(CONSTRAINTS, name.as_ptr()) }
}

/// Whether this database has an enabled subscription with `origin = none`, which 16 introduced.
pub fn has_subscription_without_origin() -> bool {
    const SUBSCRIPTIONS: Oid = Oid::from_u32(6100);
    // SAFETY: the columns have these types. Their numbers differ between PostgreSQL versions.
    let is_such = |row: &Entry| unsafe {
        let column = |name: &CStr| pg_sys::get_attnum(SUBSCRIPTIONS, name.as_ptr()) as usize;
        let is_such = row.get::<Oid>(column(c"subdbid"))? == pg_sys::MyDatabaseId
            && row.get::<bool>(column(c"subenabled"))?
            && row.get::<&[u8]>(column(c"suborigin"))?.eq_ignore_ascii_case(b"none");
        is_such.then_some(())
    };
    pg_sys::PG_MAJORVERSION_NUM >= 16
        && scan(SUBSCRIPTIONS, Oid::INVALID, &mut [], is_such).is_some()
}
