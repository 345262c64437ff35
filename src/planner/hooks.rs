//! Where the planner calls in: as it looks a table up, once it has found ways to scan it, and as it
//! finishes a level of the query.

use std::cell::Cell;
use std::ffi::c_void;

use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_guard;
use pgrx::pg_sys::{self, Oid, PlannerInfo, RelOptInfo};

use super::nodes::builder;
use super::nodes::planning::{PerPlanning, Planning};
use super::time_filter::table::Table;
use super::time_filter::{self, branches, hints};
use super::{order, sightings};
use crate::pg::{BackendLocal, setting};

static TIME_FILTERS: GucSetting<bool> = GucSetting::<bool>::new(true);
static PREVIOUS_ON_TABLE: BackendLocal<Cell<pg_sys::get_relation_info_hook_type>> =
    BackendLocal(Cell::new(None));
static PREVIOUS_ON_SCANS: BackendLocal<Cell<pg_sys::set_rel_pathlist_hook_type>> =
    BackendLocal(Cell::new(None));

static PREVIOUS_ON_STAGE: BackendLocal<Cell<pg_sys::create_upper_paths_hook_type>> =
    BackendLocal(Cell::new(None));
/// The tables that still have their hints. Another extension's hook may plan a table's scans again
/// after ours has run, as pg_hint_plan's does, and needs the hints to find the index.
static HINTED: BackendLocal<PerPlanning<Vec<(*mut PlannerInfo, *mut RelOptInfo)>>> =
    BackendLocal(PerPlanning::new());

pub fn init() {
    unsafe extern "C-unwind" fn on_assign(value: bool, _extra: *mut c_void) {
        setting::replan_if(value != TIME_FILTERS.get());
    }

    // SAFETY: the setting's hook cannot fail, and only this thread touches the planner's.
    unsafe {
        GucRegistry::define_bool_guc_with_hooks(
            c"sequencer.time_filters",
            c"Lets the planner turn a filter on an ID's time into a range of IDs.",
            c"The primary key can then serve the filter or an order by that time, and partitions can be pruned.",
            &TIME_FILTERS,
            GucContext::Userset,
            setting::flags(),
            None,
            Some(on_assign),
            None,
        );
        PREVIOUS_ON_STAGE.set(pg_sys::create_upper_paths_hook);
        pg_sys::create_upper_paths_hook = Some(on_stage);
        PREVIOUS_ON_TABLE.set(pg_sys::get_relation_info_hook);
        pg_sys::get_relation_info_hook = Some(on_table);
        PREVIOUS_ON_SCANS.set(pg_sys::set_rel_pathlist_hook);
        pg_sys::set_rel_pathlist_hook = Some(on_scans);
    }
}

unsafe extern "C-unwind" fn on_table(
    root: *mut PlannerInfo,
    oid: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes valid structures, which outlast the hook. An error may jump over
    // this frame, which holds nothing to drop.
    unsafe {
        if let Some(previous) = PREVIOUS_ON_TABLE.get() {
            previous(root, oid, has_children, rel);
        }
        if Planning::of(root).is_some_and(is_concerned) {
            edit_conditions(root, rel);
        }
    }
}

unsafe extern "C-unwind" fn on_scans(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    place: pg_sys::Index,
    entry: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: as above.
    unsafe {
        if let Some(previous) = PREVIOUS_ON_SCANS.get() {
            previous(root, rel, place, entry);
        }
        let is_table = (*entry).rtekind == pg_sys::RTEKind::RTE_RELATION;
        if is_table && Planning::of(root).is_some_and(is_concerned) {
            edit_scans(root, rel);
        }
    }
}

unsafe extern "C-unwind" fn on_stage(
    root: *mut PlannerInfo,
    stage: pg_sys::UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    // SAFETY: as above.
    unsafe {
        if let Some(previous) = PREVIOUS_ON_STAGE.get() {
            previous(root, stage, input, output, extra);
        }
        if stage == pg_sys::UpperRelationKind::UPPERREL_FINAL
            && Planning::of(root).is_some_and(|it| HINTED.has(it))
        {
            remove_hints(root);
        }
    }
}

#[inline]
fn is_concerned(planning: Planning) -> bool {
    sightings::any_in(planning) && TIME_FILTERS.get()
}

/// # Safety
/// Both are the planner's.
#[pg_guard]
unsafe extern "C-unwind" fn edit_conditions(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the caller's promise.
    builder::scope(|builder| unsafe {
        let table = Table::new(builder, root, rel);
        // Partitions inherit their parent's conditions.
        if (*rel).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL {
            time_filter::edit_conditions(table, &|conditions| {
                time_filter::all_of(table, conditions)
            });
        } else {
            branches::wrap_conditions(table);
        }
    });
}

/// # Safety
/// Both are the planner's.
#[pg_guard]
unsafe extern "C-unwind" fn edit_scans(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the caller's promise.
    builder::scope(|builder| unsafe {
        let table = Table::new(builder, root, rel);
        if table.is_stored_here() {
            order::add_scans(table);
            if let Some(planning) = Planning::of(root) {
                HINTED.with(planning, |tables| tables.push((root, rel)));
            }
        } else if !(*rel).part_scheme.is_null() {
            branches::share_conditions(table);
        }
    });
}

/// # Safety
/// `root` is the planner's.
#[pg_guard]
unsafe extern "C-unwind" fn remove_hints(root: *mut PlannerInfo) {
    // SAFETY: the caller's promise. The tables are of this planning, which has not freed them.
    builder::scope(|builder| unsafe {
        let tables = Planning::of(root).and_then(|planning| HINTED.take(planning));
        for (root, rel) in tables.into_iter().flatten() {
            hints::remove(Table::new(builder, root, rel));
        }
    });
}
