//! What is in a table's conditions only until its scans are planned.
//!
//! Where a range of IDs only follows from a condition, the condition stays. The planner would take
//! the two for independent, and expect far too few rows. So the condition goes behind a *veil*,
//! which it believes that nearly all rows pass. The range is a *hint*: good for finding rows, and a
//! waste to work out again for each of them. A query means the same with either or without.
//!
//! Both are known by a place in the query's text that nothing else has.

use pgrx::PgList;
use pgrx::pg_sys::{self, NodeTag};

use super::table::Table;
use crate::pg::server;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::tree::Tree;

const MARK: i32 = -2;

/// Makes a hint of a new comparison. Of two equal conditions the planner keeps one, whatever their
/// places, so it must call a function that only hints call.
pub fn mark(comparison: Tree) -> Tree {
    assert!(comparison.is(NodeTag::T_OpExpr));
    // SAFETY: the tag says what the root is.
    unsafe { (*comparison.as_ptr::<pg_sys::OpExpr>()).location = MARK };
    comparison
}

/// `NULLIF(condition, false) IS NOT NULL`.
pub fn hide_from_estimator<'t>(builder: Builder<'t>, condition: Tree<'t>) -> Tree<'t> {
    let hidden = builder.is_not_null(builder.null_if_false(condition));
    // SAFETY: that is what the builder has made.
    unsafe { (*hidden.as_ptr::<pg_sys::NullTest>()).location = MARK };
    hidden
}

/// Leaves the table's scans with the conditions that the query wrote, besides those of their indexes.
pub fn remove(table: Table) {
    // SAFETY: these are the planner's lists, and `without` changes nothing that they share.
    unsafe {
        let rel = table.rel();
        let written = without(table, (*rel).baserestrictinfo);
        if std::mem::replace(&mut (*rel).baserestrictinfo, written) != written {
            for index in PgList::<pg_sys::IndexOptInfo>::from_pg((*rel).indexlist).iter_ptr() {
                (*index).indrestrictinfo = without(table, (*index).indrestrictinfo);
            }
        }
    }
}

/// A copy with no hint or veil, or the list itself if it has none.
///
/// # Safety
/// It is one of the planner's lists of `RestrictInfo`.
pub unsafe fn without(table: Table, restrictions: *mut pg_sys::List) -> *mut pg_sys::List {
    let builder = table.builder;
    // SAFETY: the caller's promise. From here on only a restriction's clause and cost are read.
    unsafe {
        let all = PgList::<pg_sys::RestrictInfo>::from_pg(restrictions);
        let clause = |it: *mut pg_sys::RestrictInfo| builder.take((*it).clause);
        if !all.iter_ptr().filter_map(clause).any(is_marked) {
            return restrictions;
        }
        builder.nodes(all.iter_ptr().filter_map(|restriction| {
            let written = as_written(builder, clause(restriction)?)?.as_ptr();
            // An index knows the restrictions that it serves by their addresses.
            Some(if written == (*restriction).clause {
                restriction
            } else {
                builder.allocate(pg_sys::RestrictInfo { clause: written, ..*restriction })
            })
        }))
    }
}

/// Whether there is a hint or veil anywhere in a condition.
fn is_marked(condition: Tree) -> bool {
    match condition.as_any().or(condition.as_all()) {
        Some(parts) => {
            server::check_stack();
            parts.elements().any(is_marked)
        }
        None => condition.location() == Some(MARK),
    }
}

/// `None` stands for true, which is what a hint leaves.
fn as_written<'t>(builder: Builder<'t>, condition: Tree<'t>) -> Option<Tree<'t>> {
    let each = |parts: Tree<'t>| parts.elements().map(move |part| as_written(builder, part));
    if !is_marked(condition) {
        Some(condition)
    } else if let Some(arms) = condition.as_any() {
        Some(builder.any(each(arms).collect::<Option<_>>()?))
    } else if let Some(parts) = condition.as_all() {
        let parts: Vec<_> = each(parts).flatten().collect();
        (!parts.is_empty()).then(|| builder.all(parts))
    } else {
        // A veil, which the planner may have simplified, or else a hint.
        condition.tested_for_null().map(|hidden| hidden.first_of_null_if().unwrap_or(condition))
    }
}
