//! The planner's entry points into the extension: the support function and all our planner hooks.
//!
//! The library needs no preloading, because the extension's functions have a support function. The
//! planner calls it while simplifying a query's expressions, which loads the library and sets the
//! hooks before the query's tables are looked up. The hooks skip every statement that calls none of
//! our decoders or bounds, nor `id_typeid_encode`, unless it deletes or updates a range of `bigint`s.

use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::c_void;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, Oid, PlannerInfo, RelOptInfo, UpperRelationKind};
use sequencer_rules::audit::Mistake;

use super::layout_check::limits::{self, Limits};
use super::layout_check::{self, calls, definitions, execution, remote_horizon};
use super::nodes::SupportRequest;
use super::nodes::builder::{self, Builder};
use super::nodes::functions::KnownCall;
use super::nodes::level::Level;
use super::nodes::planning::{self, PerPlanning, Planning};
use super::nodes::tree::Tree;
use super::time_filter::table::Table;
use super::time_filter::{self, branches, hints};
use super::{copy_from, order, uuid_operators};
use crate::pg::{BackendLocal, function, version};

/// What the hooks remember while one statement is planned.
#[derive(Default)]
struct Statement {
    /// Whether the statement calls a decoder, a bound or `id_typeid_encode`. A call that was folded
    /// to a constant does not count.
    uses_our_functions: bool,
    uses_horizon: bool,
    checked_levels: HashSet<*mut PlannerInfo>,
    reported: HashSet<(Mistake, bool)>,
    limits: Limits,
    /// The tables whose hints have not been removed yet. Another extension's hook, such as
    /// pg_hint_plan's, may rebuild a table's paths after ours has run, and needs the hints to find
    /// the index.
    hinted: Vec<(*mut PlannerInfo, *mut RelOptInfo)>,
}

static STATEMENTS: BackendLocal<PerPlanning<Statement>> = BackendLocal(PerPlanning::new());

static PREVIOUS_RELATION_INFO: BackendLocal<Cell<pg_sys::get_relation_info_hook_type>> =
    BackendLocal(Cell::new(None));
static PREVIOUS_REL_PATHLIST: BackendLocal<Cell<pg_sys::set_rel_pathlist_hook_type>> =
    BackendLocal(Cell::new(None));
static PREVIOUS_UPPER_PATHS: BackendLocal<Cell<pg_sys::create_upper_paths_hook_type>> =
    BackendLocal(Cell::new(None));

pub fn init() {
    time_filter::define();
    layout_check::define();
    // SAFETY: only this thread touches the hooks.
    unsafe {
        PREVIOUS_RELATION_INFO.set(pg_sys::get_relation_info_hook);
        pg_sys::get_relation_info_hook = Some(on_relation_info);
        PREVIOUS_REL_PATHLIST.set(pg_sys::set_rel_pathlist_hook);
        pg_sys::set_rel_pathlist_hook = Some(on_rel_pathlist);
        PREVIOUS_UPPER_PATHS.set(pg_sys::create_upper_paths_hook);
        pg_sys::create_upper_paths_hook = Some(on_upper_paths);
    }
}

/// Implements `sequencer_time_support`. Existing catalogs name this one support function for all
/// our functions, so besides loading the library it does a different job for each kind of function.
pub fn on_support_request<'t>(builder: Builder<'t>, request: &SupportRequest) -> Option<Tree<'t>> {
    // SAFETY: the requests and the root are the planner's.
    unsafe {
        if let Some(request) = request.for_index_conditions() {
            return uuid_operators::index_conditions(builder, &mut *request);
        }
        let (call, root) = request.to_simplify(builder)?;
        if function::is_volatile(call.function) {
            // The call is a generator's. COPY simplifies its defaults with no `PlannerInfo`.
            root.is_null().then(|| copy_from::simplify(builder, call))?
        } else if let Some(known) = KnownCall::recognize(call) {
            // A decoder, a bound or `id_typeid_encode`. Note the statement for the hooks.
            if root.is_null() {
                definitions::note(known);
            }
            STATEMENTS.with(Planning::of(root)?, |statement| {
                statement.uses_our_functions = true;
                statement.uses_horizon |= known.function.is_horizon();
            });
            None
        } else if branches::is_wrapper(call) {
            branches::simplify(builder, root, call)
        } else {
            // An operator of `ulid`.
            uuid_operators::simplify(builder, call)
        }
    }
}

// The three hooks have no `#[pg_guard]`, which would slow every query a little. An error may
// `longjmp` over their frames, which hold nothing to drop.

/// Runs when the planner has looked a table up. The quals are still plain lists in the `Query`.
unsafe extern "C-unwind" fn on_relation_info(
    root: *mut PlannerInfo,
    oid: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    // SAFETY: the planner passes valid structures, which outlast the hook.
    unsafe {
        let call_previous =
            || PREVIOUS_RELATION_INFO.get().map_or((), |it| it(root, oid, has_children, rel));
        if !is_ours(root) {
            return call_previous();
        }
        check_layouts(root);
        call_previous();
        if wants_time_filters(root) {
            edit_conditions(root, rel);
        }
    }
}

/// Runs when the planner has built its own paths for a relation.
unsafe extern "C-unwind" fn on_rel_pathlist(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    rti: pg_sys::Index,
    entry: *mut pg_sys::RangeTblEntry,
) {
    // SAFETY: as above.
    unsafe {
        if let Some(previous) = PREVIOUS_REL_PATHLIST.get() {
            previous(root, rel, rti, entry);
        }
        let is_table = (*entry).rtekind == pg_sys::RTEKind::RTE_RELATION;
        if is_ours(root) && is_table && wants_time_filters(root) {
            edit_scans(root, rel);
        }
    }
}

/// Runs when the planner has finished an upper relation of one query level.
unsafe extern "C-unwind" fn on_upper_paths(
    root: *mut PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    // SAFETY: as above.
    unsafe {
        if let Some(previous) = PREVIOUS_UPPER_PATHS.get() {
            previous(root, stage, input, output, extra);
        }
        if stage == UpperRelationKind::UPPERREL_FINAL
            && (is_ours(root) || may_change_rows_below_a_number(root))
        {
            // `on_relation_info` misses a level with no table, or with a bound only in a subquery planned late.
            check_layouts(root);
            finish_level(root);
        }
    }
}

/// # Safety
/// `root` is the planner's.
#[inline(always)]
unsafe fn is_ours(root: *mut PlannerInfo) -> bool {
    #[cold]
    fn is_noted(planning: Planning) -> bool {
        STATEMENTS.has(planning) || planning::has_folded(planning)
    }

    // SAFETY: the caller's promise.
    planning::is_any_noted() && unsafe { Planning::of(root) }.is_some_and(is_noted)
}

/// A bound that is a bare number has no call by which the support function could note the statement.
///
/// # Safety
/// `root` is the planner's.
#[inline]
unsafe fn may_change_rows_below_a_number(root: *mut PlannerInfo) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let query = &*(*root).parse;
        limits::changes_rows(root)
            && (limits::may_limit_a_bigint(query.jointree.cast())
                || version::is_merge(query.commandType))
    }
}

/// # Safety
/// `root` is the planner's.
#[inline(never)]
unsafe fn wants_time_filters(root: *mut PlannerInfo) -> bool {
    // SAFETY: the caller's promise.
    let planning = unsafe { Planning::of(root) }.filter(|&it| STATEMENTS.has(it));
    planning.is_some_and(|it| STATEMENTS.with(it, |it| it.uses_our_functions))
        && time_filter::is_on()
}

/// Runs the layout check once for each query level, and reports each mistake once.
///
/// # Safety
/// `root` is the planner's, and its expressions have been simplified.
#[pg_guard]
#[inline(never)]
unsafe extern "C-unwind" fn check_layouts(root: *mut PlannerInfo) {
    // SAFETY: the caller's promise.
    let Some(planning) = (unsafe { Planning::of(root) }) else { return };
    if !layout_check::is_on() || !STATEMENTS.with(planning, |it| it.checked_levels.insert(root)) {
        return;
    }
    builder::scope(|builder| {
        // SAFETY: the caller's promise.
        let (level, changes_rows) =
            unsafe { (Level::of_planner(builder, root), limits::changes_rows(root)) };
        let Some(level) = level else { return };
        for found in calls::in_planned_level(builder, &level) {
            if STATEMENTS.with(planning, |it| it.reported.insert(found.key())) {
                found.report_in_statement(changes_rows);
            }
        }
        let limits = Limits::of_level(builder, &level, changes_rows);
        STATEMENTS.with(planning, |it| it.limits.add(limits));
    });
}

/// # Safety
/// `root` and `rel` are the planner's.
#[pg_guard]
#[inline(never)]
unsafe extern "C-unwind" fn edit_conditions(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the caller's promise.
    builder::scope(|builder| unsafe {
        let table = Table::new(builder, root, rel);
        // Partitions inherit their parent's quals, so only a base relation's are rewritten.
        if (*rel).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL {
            time_filter::edit_conditions(table, &|conditions| {
                time_filter::rewrite_and(table, conditions)
            });
        } else {
            branches::wrap_conditions(table);
        }
    });
}

/// # Safety
/// `root` and `rel` are the planner's.
#[pg_guard]
#[inline(never)]
unsafe extern "C-unwind" fn edit_scans(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the caller's promise.
    builder::scope(|builder| unsafe {
        let table = Table::new(builder, root, rel);
        if table.is_stored_here() {
            order::add_scans(table);
            if let Some(planning) = Planning::of(root) {
                STATEMENTS.with(planning, |it| it.hinted.push((root, rel)));
            }
        } else if !(*rel).part_scheme.is_null() {
            branches::share_conditions(table);
        }
    });
}

/// # Safety
/// `root` is the planner's.
#[pg_guard]
#[inline(never)]
unsafe extern "C-unwind" fn finish_level(root: *mut PlannerInfo) {
    // SAFETY: the caller's promise. The tables belong to this statement, which has not freed them.
    builder::scope(|builder| unsafe {
        let Some(planning) = Planning::of(root) else { return };
        let (hinted, uses_horizon) =
            STATEMENTS.with(planning, |it| (std::mem::take(&mut it.hinted), it.uses_horizon));
        for (root, rel) in hinted {
            hints::remove(Table::new(builder, root, rel));
        }
        // `sequencer.layout_check` does not turn this off.
        if uses_horizon && let Some(level) = Level::of_planner(builder, root) {
            remote_horizon::refuse_remote_tables(builder, &level);
        }
        if (*root).parent_root.is_null() {
            let limits = STATEMENTS.with(planning, |it| std::mem::take(&mut it.limits)).finish();
            if !limits.is_empty() {
                execution::attach(builder, root, &limits);
            }
            // Forget this statement, because the next one may be planned in the same memory context.
            STATEMENTS.forget(planning);
            planning::forget_folded(planning);
        }
    });
}
