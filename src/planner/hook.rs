//! Rewriting a table's filters as the planner looks the table up.

use std::cell::Cell;
use std::collections::HashSet;

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_guard;
use pgrx::pg_sys::{self, Oid};

use super::filter::Filter;
use super::table::Table;
use super::{keys, range};
use crate::pg::local::BackendLocal;
use crate::pg::setting::placeholder;
use crate::pg::tree::Tree;
use crate::pg::{builder, clock};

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

#[pg_guard]
unsafe extern "C-unwind" fn on_table(
    root: *mut pg_sys::PlannerInfo,
    oid: Oid,
    has_children: bool,
    rel: *mut pg_sys::RelOptInfo,
) {
    // SAFETY: the planner passes valid structures, which outlast the hook.
    unsafe {
        if let Some(previous) = PREVIOUS_HOOK.get() {
            pg_sys::ffi::pg_guard_ffi_boundary(|| previous(root, oid, has_children, rel));
        }
        // Partitions inherit their parent's conditions.
        if TIME_FILTERS.get() && (*rel).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL {
            builder::scope(|builder| {
                let table = Table::new(builder, root, rel, oid, has_children);
                table.edit_conditions(&|conditions| rewrite(table, conditions));
            });
        }
    }
}

/// What to put in place of a list of conditions that must all hold, if anything.
fn rewrite<'t>(table: Table<'t>, conditions: Tree<'t>) -> Option<Vec<Tree<'t>>> {
    let filters = Filter::find_all(table, conditions.elements());
    if filters.is_empty() {
        return None;
    }
    let mut rewritten: Vec<_> = conditions.elements().collect();
    for filter in filters.iter().filter(|filter| !keys::has_index_on(table, filter.decoder.call)) {
        let Some(range) = range::conditions(table, filter) else { continue };
        if !keys::is_keyed_by(table, filter.decoder.call.function) {
            let replaced: HashSet<_> = filter.limits.iter().map(|limit| limit.comparison).collect();
            rewritten.retain(|condition| !replaced.contains(condition));
        }
        for condition in range {
            clock::check_for_cancel();
            if !rewritten.iter().any(|present| present.equals(condition)) {
                rewritten.push(condition);
            }
        }
    }
    Some(rewritten)
}
