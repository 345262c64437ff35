//! When the planner's queries are searched: each level once, and only in a statement that has
//! been seen to call a decoder or a bound.

use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::c_void;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, Oid, PlannerInfo, RelOptInfo, UpperRelationKind};
use sequencer_rules::audit::Mistake;

use super::remote_horizon;
use crate::pg::BackendLocal;
use crate::planner::nodes::builder;
use crate::planner::nodes::level::Level;
use crate::planner::nodes::planning::{self, PerPlanning, Planning};
use crate::planner::sightings;

#[derive(Default)]
struct Progress {
    searched: HashSet<*mut PlannerInfo>,
    reported: HashSet<Mistake>,
}

static PROGRESS: BackendLocal<PerPlanning<Progress>> = BackendLocal(PerPlanning::new());
static PREVIOUS_ON_TABLE: BackendLocal<Cell<pg_sys::get_relation_info_hook_type>> =
    BackendLocal(Cell::new(None));
static PREVIOUS_ON_STAGE: BackendLocal<Cell<pg_sys::create_upper_paths_hook_type>> =
    BackendLocal(Cell::new(None));

/// Must follow the planner's own `init`, so that these hooks run before those.
pub fn init() {
    super::define();
    // SAFETY: only this thread touches the hooks.
    unsafe {
        PREVIOUS_ON_TABLE.set(pg_sys::get_relation_info_hook);
        pg_sys::get_relation_info_hook = Some(on_table);
        PREVIOUS_ON_STAGE.set(pg_sys::create_upper_paths_hook);
        pg_sys::create_upper_paths_hook = Some(on_stage);
    }
}

/// A level's first table is the last chance to see its conditions as they were written.
unsafe extern "C-unwind" fn on_table(
    root: *mut PlannerInfo,
    oid: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes valid structures, which outlast the hook. An error may jump over
    // this frame, which holds nothing to drop.
    unsafe {
        if Planning::of(root).is_some_and(is_concerned) {
            check(root);
        }
        if let Some(previous) = PREVIOUS_ON_TABLE.get() {
            previous(root, oid, has_children, rel);
        }
    }
}

/// The last stage catches a level with no table, and one whose only bound is in a subquery that
/// was planned after its tables were looked up.
unsafe extern "C-unwind" fn on_stage(
    root: *mut PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    // SAFETY: as above.
    unsafe {
        if let Some(previous) = PREVIOUS_ON_STAGE.get() {
            previous(root, stage, input, output, extra);
        }
        if stage == UpperRelationKind::UPPERREL_FINAL
            && let Some(planning) = Planning::of(root).filter(|&it| is_concerned(it))
        {
            check(root);
            if sightings::has_horizon(planning) {
                check_horizon(root);
            }
            // The next statement may be planned in the same memory.
            if (*root).parent_root.is_null() {
                PROGRESS.forget(planning);
                planning::forget_folded(planning);
                sightings::forget(planning);
            }
        }
    }
}

#[inline]
fn is_concerned(planning: Planning) -> bool {
    sightings::any_in(planning) || planning::has_folded(planning)
}

/// # Safety
/// `root` is the planner's, and its expressions have been simplified.
#[pg_guard]
unsafe extern "C-unwind" fn check(root: *mut PlannerInfo) {
    // SAFETY: the caller's promise.
    let Some(planning) = (unsafe { Planning::of(root) }) else { return };
    if !super::is_on() || !PROGRESS.with(planning, |it| it.searched.insert(root)) {
        return;
    }
    let all = builder::scope(|builder| {
        // SAFETY: the caller's promise.
        let level = unsafe { Level::of_planner(builder, root) };
        level.map(|level| super::in_level(builder, &level))
    });
    for found in all.into_iter().flatten() {
        if PROGRESS.with(planning, |it| it.reported.insert(found.mistake.clone())) {
            super::report(found);
        }
    }
}

/// `sequencer.layout_check` does not turn this off.
///
/// # Safety
/// As for [`check`].
#[pg_guard]
unsafe extern "C-unwind" fn check_horizon(root: *mut PlannerInfo) {
    builder::scope(|builder| {
        // SAFETY: the caller's promise.
        if let Some(level) = unsafe { Level::of_planner(builder, root) } {
            remote_horizon::refuse_remote_tables(builder, &level);
        }
    });
}
