//! Indexes, partition keys and `CHECK` constraints on a decoder. They serve a filter only as it was written.

use std::cell::LazyCell;

use pgrx::pg_sys::{self, Oid};

use super::table::Table;
use crate::pg::catalog::{self, Entry};
use crate::pg::relation;
use crate::pg::tree::Tree;

/// Whether the table has an index that serves a comparison of `operand` as well as the primary key could.
pub fn has_index_on<'t>(table: Table<'t>, operand: Tree<'t>) -> bool {
    !table.has_children()
        && table.indexes().into_iter().any(|index| {
            let first = index.expressions.and_then(|keys| keys.elements().next());
            index.is_btree
                && index.predicate.is_none()
                && index.starts_with_expression
                && first.is_some_and(|key| key.equals(operand))
        })
}

/// Whether any of them calls `function`, on the table or on any table under it.
pub fn is_keyed_by(table: Table, function: Oid) -> bool {
    if table.has_children() || table.may_be_excluded() {
        let family = LazyCell::new(|| relation::family_of(table.oid()));
        let is_wanted = |row: &Entry| keyed_table(table, row).filter(|it| family.contains(it));
        return catalog::DEPENDENTS
            .find([pg_sys::ProcedureRelationId, function], is_wanted)
            .is_some();
    }
    let lists = table.indexes().into_iter().flat_map(|it| [it.expressions, it.predicate]);
    lists.flatten().flat_map(Tree::calls).any(|call| call.function == function)
}

/// The table whose index, partition key or constraint a row of pg_depend is about.
fn keyed_table(table: Table, row: &Entry) -> Option<Oid> {
    // SAFETY: the row starts with the dependent's catalog and OID. The condition is a catalog's.
    unsafe {
        match (row.get(1)?, row.get(2)?) {
            (pg_sys::RelationRelationId, relation) => {
                let indexed = pg_sys::IndexGetRelation(relation, true);
                Some(if indexed == Oid::INVALID { relation } else { indexed })
            }
            (catalog::CONSTRAINTS, constraint) if table.may_be_excluded() => {
                let (checked, condition) = catalog::check_constraint(constraint)?;
                // That an ID has a time rules out no range of them.
                table.builder.parse(&condition)?.tested_for_null().is_none().then_some(checked)
            }
            _ => None,
        }
    }
}
