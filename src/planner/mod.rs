//! Time filters: comparisons of an ID's time become the range of IDs that means exactly the same.
//!
//! The decoders have a support function that does nothing for them, so that the planner loads this
//! library as it folds constants. By the time it looks up a table, the hook is in place, and the
//! query's conditions are still plain lists that can be edited.
//!
//! The comparison is replaced rather than joined by the range. Rows are then estimated as for a
//! range written by hand, and nothing is left to check on each of them.

mod api;
mod comparisons;
mod filter;
mod keys;
mod range;

use std::cell::Cell;
use std::collections::HashSet;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, NodeTag, Oid};

use crate::pg::clock;
use crate::pg::datum::{Date, Timestamp};
use crate::pg::local::BackendLocal;
use crate::pg::setting::placeholder;
use crate::pg::tree::{self, Tree};
pub use comparisons::support;
use filter::Filter;
use pgrx::guc::{GucContext, GucRegistry, GucSetting};

static TIME_FILTERS: GucSetting<bool> = GucSetting::<bool>::new(true);
static PREVIOUS_HOOK: BackendLocal<Cell<pg_sys::get_relation_info_hook_type>> =
    BackendLocal(Cell::new(None));

pub fn init() {
    GucRegistry::define_bool_guc(
        c"sequencer.time_filters",
        c"Lets the planner turn a filter on an ID's time into a range of IDs.",
        c"The primary key can then serve the filter, and partitions can be pruned.",
        &TIME_FILTERS,
        GucContext::Userset,
        placeholder::flags(),
    );
    // SAFETY: only this thread touches the hook.
    unsafe {
        PREVIOUS_HOOK.set(pg_sys::get_relation_info_hook);
        pg_sys::get_relation_info_hook = Some(on_table);
    }
}

/// The table that the planner is looking up.
#[derive(Clone, Copy)]
struct Table {
    root: *mut pg_sys::PlannerInfo,
    oid: Oid,
    /// Its place in the query's range table.
    index: u32,
    indexes: *mut pg_sys::List,
    has_children: bool,
}

#[pg_guard]
unsafe extern "C-unwind" fn on_table(
    root: *mut pg_sys::PlannerInfo,
    oid: Oid,
    has_children: bool,
    rel: *mut pg_sys::RelOptInfo,
) {
    // SAFETY: the planner passes valid structures, and the query is its own copy.
    unsafe {
        if let Some(previous) = PREVIOUS_HOOK.get() {
            pg_sys::ffi::pg_guard_ffi_boundary(|| previous(root, oid, has_children, rel));
        }
        // Partitions inherit their parent's conditions. CREATE INDEX plans with no join tree.
        if !TIME_FILTERS.get() || (*rel).reloptkind != pg_sys::RelOptKind::RELOPT_BASEREL {
            return;
        }
        let Some(join_tree) = Tree::new((*(*root).parse).jointree) else { return };
        let table =
            Table { root, oid, index: (*rel).relid, indexes: (*rel).indexlist, has_children };
        rewrite_joins(table, join_tree);

        let policies = (**(*root).simple_rte_array.add(table.index as usize)).securityQuals;
        for level in 0..policies.as_ref().map_or(0, |list| list.length as usize) {
            rewrite(table, &mut *(&raw mut (*(*policies).elements.add(level)).ptr_value).cast());
        }
    }
}

fn rewrite_joins(table: Table, node: Tree) {
    // SAFETY: the tag says what the node is, and nothing else refers to its conditions just now.
    unsafe {
        if node.is(NodeTag::T_FromExpr) {
            let from = &mut *node.as_ptr::<pg_sys::FromExpr>();
            rewrite(table, &mut from.quals);
            tree::elements(from.fromlist).for_each(|item| rewrite_joins(table, item));
        } else if node.is(NodeTag::T_JoinExpr) {
            let join = &mut *node.as_ptr::<pg_sys::JoinExpr>();
            rewrite(table, &mut join.quals);
            [join.larg, join.rarg]
                .into_iter()
                .filter_map(|side| Tree::new(side))
                .for_each(|side| rewrite_joins(table, side));
        }
    }
}

/// Rewrites a list of conditions that must all hold.
///
/// # Safety
/// `conditions` is null or a valid node.
unsafe fn rewrite(table: Table, conditions: &mut *mut pg_sys::Node) {
    // SAFETY: the caller's promise.
    let Some(list) = unsafe { Tree::new(*conditions) }.filter(|node| node.is(NodeTag::T_List))
    else {
        return;
    };
    // SAFETY: it is a list of expressions.
    let filters = Filter::find_all(table, unsafe { tree::elements(list.as_ptr()) });
    if filters.is_empty() {
        return;
    }
    let mut rewritten = list.flatten();
    for filter in filters.iter().filter(|filter| !keys::has_index_on(table, filter.decoder)) {
        let Some(range) = range::conditions(table, filter) else { continue };
        if !keys::is_keyed_by(table, filter.decoder.function) {
            let replaced: HashSet<_> = filter.edges.iter().map(|edge| edge.comparison).collect();
            rewritten.retain(|condition| !replaced.contains(condition));
        }
        for condition in range {
            clock::check_for_cancel();
            if !rewritten.iter().any(|present| present.equals(condition)) {
                rewritten.push(condition);
            }
        }
    }
    *conditions = tree::list(rewritten).cast();
}

/// The `timestamptz` that compares with finite times as a `date` does.
pub fn date_as_instant(date: Date) -> Timestamp {
    // SAFETY: with somewhere to report an overflow, it raises no error and returns an infinity.
    Timestamp(unsafe { pg_sys::date2timestamptz_opt_overflow(date.0, &mut 0) })
}

/// The same for a `timestamp`.
pub fn local_time_as_instant(local: Timestamp) -> Timestamp {
    // SAFETY: as above.
    Timestamp(unsafe { pg_sys::timestamp2timestamptz_opt_overflow(local.0, &mut 0) })
}
