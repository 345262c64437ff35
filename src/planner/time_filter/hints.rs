//! Hints and hidden quals, which are among a table's quals only until its query level's paths are built.
//!
//! Where a qual implies a range of IDs but is not equivalent to it, the qual stays. The planner would
//! treat the two as independent, and expect far too few rows. So we hide the qual from the estimator, in
//! a wrapper that it believes nearly all rows pass. The range is a *hint*: useful for finding rows, but
//! a waste to evaluate again for each of them. Neither changes the query's result.
//!
//! We tag both with `location = -2`, which the parser never produces.

use pgrx::PgList;
use pgrx::pg_sys::{self, NodeTag};

use super::table::Table;
use crate::pg::server;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::tree::Tree;

const TAG_LOCATION: i32 = -2;

/// Tags a new comparison as a hint. The planner keeps only one of two equal quals, whatever their
/// `location`s, so the comparison must call a function that only hints call.
pub fn tag_as_hint(comparison: Tree) -> Tree {
    assert!(comparison.is(NodeTag::T_OpExpr));
    // SAFETY: the tag says what the root is.
    unsafe { (*comparison.as_ptr::<pg_sys::OpExpr>()).location = TAG_LOCATION };
    comparison
}

/// Wraps a qual as `NULLIF(condition, false) IS NOT NULL`.
pub fn hide_from_estimator<'t>(builder: Builder<'t>, condition: Tree<'t>) -> Tree<'t> {
    let hidden = builder.is_not_null(builder.null_if_false(condition));
    // SAFETY: the builder has just made a `NullTest`.
    unsafe { (*hidden.as_ptr::<pg_sys::NullTest>()).location = TAG_LOCATION };
    hidden
}

/// Removes the hints from the table's quals, and unwraps the hidden quals. A path that uses a hint
/// as an index qual keeps it.
pub fn remove(table: Table) {
    // SAFETY: these are the planner's lists, and `without_hints` changes nothing that they share.
    unsafe {
        let rel = table.rel();
        let written = without_hints(table, (*rel).baserestrictinfo);
        if std::mem::replace(&mut (*rel).baserestrictinfo, written) != written {
            for index in PgList::<pg_sys::IndexOptInfo>::from_pg((*rel).indexlist).iter_ptr() {
                (*index).indrestrictinfo = without_hints(table, (*index).indrestrictinfo);
            }
        }
    }
}

/// Returns a copy with hints removed and hidden quals unwrapped, or the same list if it has neither.
///
/// # Safety
/// `restrictions` is one of the planner's lists of `RestrictInfo`.
pub unsafe fn without_hints(table: Table, restrictions: *mut pg_sys::List) -> *mut pg_sys::List {
    let builder = table.builder;
    // SAFETY: the caller's promise. From here on only a `RestrictInfo`'s clause and cost are read.
    unsafe {
        let all = PgList::<pg_sys::RestrictInfo>::from_pg(restrictions);
        let clause = |it: *mut pg_sys::RestrictInfo| builder.take((*it).clause);
        if !all.iter_ptr().filter_map(clause).any(is_tagged) {
            return restrictions;
        }
        builder.nodes(all.iter_ptr().filter_map(|restriction| {
            let written = as_written(builder, clause(restriction)?)?.as_ptr();
            // Keep an unchanged `RestrictInfo`: an index path knows those it serves by their addresses.
            Some(if written == (*restriction).clause {
                restriction
            } else {
                builder.allocate(pg_sys::RestrictInfo { clause: written, ..*restriction })
            })
        }))
    }
}

/// Whether there is a hint or a hidden qual anywhere in a condition.
fn is_tagged(condition: Tree) -> bool {
    match condition.as_any().or(condition.as_all()) {
        Some(parts) => {
            server::check_stack();
            parts.elements().any(is_tagged)
        }
        None => condition.location() == Some(TAG_LOCATION),
    }
}

/// Returns the qual without hints or wrappers. `None` means true, which is what a removed hint leaves.
fn as_written<'t>(builder: Builder<'t>, condition: Tree<'t>) -> Option<Tree<'t>> {
    let each = |parts: Tree<'t>| parts.elements().map(move |part| as_written(builder, part));
    if !is_tagged(condition) {
        Some(condition)
    } else if let Some(arms) = condition.as_any() {
        Some(builder.any(each(arms).collect::<Option<_>>()?))
    } else if let Some(parts) = condition.as_all() {
        let parts: Vec<_> = each(parts).flatten().collect();
        (!parts.is_empty()).then(|| builder.all(parts))
    } else {
        // This is a hidden qual, whose wrapper the planner may have simplified, or else a hint.
        condition.tested_for_null().map(|hidden| hidden.first_of_null_if().unwrap_or(condition))
    }
}
