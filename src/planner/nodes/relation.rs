//! Catalog look-ups for tables, views and their columns. None locks the relation or waits for its lock.

use std::collections::HashSet;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::builder::Builder;
use super::tree::Tree;
use crate::pg::catalog::{self, Entry};
use crate::pg::text;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Column {
    pub table: Oid,
    pub number: i16,
}

impl Column {
    /// Returns the quoted name, or `None` if the column has been dropped.
    pub fn name(self) -> Option<String> {
        // SAFETY: a catalog look-up, which gives null or a C string.
        unsafe { quoted(pg_sys::get_attname(self.table, self.number, true)) }
    }

    /// Like [`name`](Self::name), but returns `table.column`.
    pub fn full_name(self) -> Option<String> {
        // SAFETY: as above.
        let table = unsafe { quoted(pg_sys::get_rel_name(self.table)) }?;
        Some(format!("{table}.{}", self.name()?))
    }

    /// Returns the column's type, or the base type if that is a domain.
    pub fn base_type(self) -> Option<Oid> {
        // SAFETY: a catalog look-up, of a type that exists.
        self.declared_type().map(|it| unsafe { pg_sys::getBaseType(it) })
    }

    /// Returns the column's own default, or else the nearest partitioned parent's, or else its domain's.
    pub fn default(self, builder: Builder<'_>) -> Option<Tree<'_>> {
        let mut line = std::iter::successors(Some(self), |column| column.in_parent());
        // SAFETY: a catalog look-up, of a type that exists. It gives null or a new tree.
        let of_domain = || unsafe { builder.take(pg_sys::get_typdefault(self.declared_type()?)) };
        line.find_map(|column| column.own_default(builder)).or_else(of_domain)
    }

    fn own_default(self, builder: Builder<'_>) -> Option<Tree<'_>> {
        let (adnum, adbin) = (3, 4);
        // SAFETY: `adnum` is an `int2`, and `adbin` is a `pg_node_tree`.
        catalog::DEFAULTS.find(self.table, |row| unsafe {
            (row.get::<i16>(adnum)? == self.number).then(|| stored_tree(builder, row, adbin))?
        })
    }

    fn in_parent(self) -> Option<Self> {
        // SAFETY: catalog look-ups. The second column is `inhparent`, and a name is null or a C string.
        unsafe {
            if !pg_sys::get_rel_relispartition(self.table) {
                return None;
            }
            let table = catalog::PARENTS.find(self.table, |row| row.get(2))?;
            let name = pg_sys::get_attname(self.table, self.number, true);
            (!name.is_null()).then(|| Self { table, number: pg_sys::get_attnum(table, name) })
        }
    }

    fn declared_type(self) -> Option<Oid> {
        // SAFETY: a catalog look-up, inside a transaction.
        Some(unsafe { pg_sys::get_atttype(self.table, self.number) })
            .filter(|&it| it != Oid::INVALID)
    }
}

/// Returns the table and all its partitions and inheritance children, at any depth.
pub fn with_descendants(table: Oid) -> HashSet<Oid> {
    unsafe extern "C-unwind" {
        /// From catalog/pg_inherits.h, which pgrx does not bind.
        fn find_all_inheritors(
            parent: Oid,
            lock: i32,
            parent_counts: *mut *mut pg_sys::List,
        ) -> *mut pg_sys::List;
    }

    // SAFETY: the function locks no table and returns a list of OIDs. The closure owns nothing.
    let family = unsafe {
        PgList::<Oid>::from_pg(pg_sys::ffi::pg_guard_ffi_boundary(|| {
            find_all_inheritors(table, pg_sys::NoLock as i32, std::ptr::null_mut())
        }))
    };
    family.iter_oid().collect()
}

pub fn is_foreign(table: Oid) -> bool {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_rel_relkind(table) as u8 == pg_sys::RELKIND_FOREIGN_TABLE }
}

/// Returns the stored `Query` of a view or materialized view.
pub(super) fn view_query(builder: Builder<'_>, view: Oid) -> Option<Tree<'_>> {
    const ON_SELECT: i8 = b'1'.cast_signed();
    let (ev_type, ev_action) = (4, 8);
    // SAFETY: `ev_type` is a `"char"`, and `ev_action` is a `pg_node_tree`.
    let actions = catalog::RULES.find(view, |row| unsafe {
        (row.get::<i8>(ev_type)? == ON_SELECT).then(|| stored_tree(builder, row, ev_action))?
    });
    actions?.elements().next()
}

/// # Safety
/// The column is a `pg_node_tree`.
unsafe fn stored_tree<'t>(builder: Builder<'t>, row: &Entry, column: usize) -> Option<Tree<'t>> {
    // SAFETY: a `pg_node_tree` is laid out like `bytea`, and the row comes from a catalog.
    unsafe { builder.parse(&text::verbatim(row.get(column)?)) }
}

/// # Safety
/// `name` is null or a C string.
unsafe fn quoted(name: *const std::ffi::c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!name.is_null()).then(|| text::quote_identifier(&unsafe { text::from_c(name) }))
}
