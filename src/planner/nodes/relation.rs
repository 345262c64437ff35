//! Catalog look-ups for tables, views and their columns. None locks the relation or waits for its lock.

use std::collections::HashSet;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::tree::Tree;
use crate::pg::catalog::{self, Entry};
use crate::pg::{text, user, version};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        // SAFETY: a catalog look-up, of a type that exists. It gives null or a new tree.
        let of_domain = || unsafe { builder.take(pg_sys::get_typdefault(self.declared_type()?)) };
        self.and_ancestors().find_map(|column| column.own_default(builder)).or_else(of_domain)
    }

    pub fn own_default(self, builder: Builder<'_>) -> Option<Tree<'_>> {
        let (adnum, adbin) = (3, 4);
        // SAFETY: `adnum` is an `int2`, and `adbin` is a `pg_node_tree`.
        catalog::DEFAULTS.find(self.table, |row| unsafe {
            (row.get::<i16>(adnum)? == self.number).then(|| stored_tree(builder, row, adbin))?
        })
    }

    /// Returns this column, and then the same column of each table that this one is a partition of.
    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |column| {
            // SAFETY: catalog look-ups. The second column is `inhparent`.
            let parent = unsafe {
                pg_sys::get_rel_relispartition(column.table)
                    .then(|| catalog::PARENTS.find(column.table, |row| row.get(2)))
            };
            column.in_table(parent??)
        })
    }

    /// Returns the column that has the same name in a parent or child table.
    pub fn in_table(self, table: Oid) -> Option<Self> {
        // SAFETY: catalog look-ups. A name is null or a C string.
        unsafe {
            let name = pg_sys::get_attname(self.table, self.number, true);
            (!name.is_null()).then(|| Self { table, number: pg_sys::get_attnum(table, name) })
        }
    }

    /// Returns the columns that this column's foreign keys reference.
    pub(super) fn referenced(self) -> Vec<Self> {
        let keys = catalog::foreign_keys(self.table).into_iter();
        let of_this = keys.filter(|&(number, _, _)| number == self.number);
        of_this.map(|(_, table, number)| Self { table, number }).collect()
    }

    /// Whether the current role may select this column by the relation's own name.
    pub fn is_readable(self) -> bool {
        let (role, mode) = (user::current(), pg_sys::ACL_SELECT as pg_sys::AclMode);
        let is_allowed = |result| result == pg_sys::AclResult::ACLCHECK_OK;
        // SAFETY: catalog look-ups. With `is_missing` given, a dropped relation is no error.
        unsafe {
            (is_allowed(pg_sys::pg_class_aclcheck_ext(self.table, role, mode, &mut false))
                || is_allowed(pg_sys::pg_attribute_aclcheck_ext(
                    self.table,
                    self.number,
                    role,
                    mode,
                    &mut false,
                )))
                && version::may_use_schema(pg_sys::get_rel_namespace(self.table))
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
    kind(table) == pg_sys::RELKIND_FOREIGN_TABLE
}

pub fn is_materialized_view(relation: Oid) -> bool {
    kind(relation) == pg_sys::RELKIND_MATVIEW
}

fn kind(relation: Oid) -> u8 {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_rel_relkind(relation) as u8 }
}

/// Returns the views that a range table names. An expanded view keeps an entry there, for its locks
/// and privileges.
pub fn views_in(range_table: Tree<'_>) -> impl Iterator<Item = Oid> {
    let relations = range_table.elements().filter_map(|it| Some(it.as_entry()?.relid));
    relations.filter(|&it| kind(it) == pg_sys::RELKIND_VIEW)
}

/// Whether a view has `FOR UPDATE` or the like, so that a read-only query cannot use it.
pub fn locks_rows(builder: Builder, view: Oid) -> bool {
    view_query(builder, view).and_then(Tree::as_query).is_some_and(|it| it.hasForUpdate)
}

/// Whether row security applies to the current role's queries on the table.
pub fn hides_rows(table: Oid) -> bool {
    // SAFETY: catalog look-ups, inside a transaction.
    let result = unsafe { pg_sys::check_enable_rls(table, Oid::INVALID, true) };
    result == pg_sys::CheckEnableRlsResult::RLS_ENABLED as i32
}

/// Returns the relation's quoted name with its schema, or `None` if it has been dropped.
pub fn qualified_name(relation: Oid) -> Option<String> {
    // SAFETY: catalog look-ups, which give null or a C string.
    unsafe {
        let schema = quoted(pg_sys::get_namespace_name(pg_sys::get_rel_namespace(relation)))?;
        Some(format!("{schema}.{}", quoted(pg_sys::get_rel_name(relation))?))
    }
}

/// Returns the table of a valid or unfinished index, and the index's expressions and predicate.
pub fn index_definition(builder: Builder<'_>, index: Oid) -> Option<(Oid, Vec<Tree<'_>>)> {
    let trees = [pg_sys::Anum_pg_index_indexprs, pg_sys::Anum_pg_index_indpred];
    // SAFETY: `indrelid` is an OID, and the other two columns are `pg_node_tree`s.
    catalog::INDEXES.find(index, |row| unsafe {
        let trees = trees.iter().filter_map(|&it| stored_tree(builder, row, it as usize));
        Some((row.get(pg_sys::Anum_pg_index_indrelid as usize)?, trees.collect()))
    })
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
