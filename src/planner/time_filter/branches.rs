//! Time filters on a `UNION ALL`, whose branches may each decode a different column in their own way.
//!
//! The planner copies the parent's quals to a branch, simplifies them and prunes the branch's
//! partitions, with no hook in between. So we wrap the quals in a call of `sequencer_per_branch`,
//! whose support function rewrites them when the planner simplifies that call.

use pgrx::PgList;
use pgrx::pg_sys::{self, RelOptKind, RestrictInfo};

use super::table::Table;
use crate::pg::extension::Extension;
use crate::pg::function;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::tree::{Call, Tree};

/// If the table is a branch of a `UNION ALL`, wraps the parent's quals in `sequencer_per_branch`.
pub fn wrap_conditions(table: Table) -> Option<()> {
    let (builder, (whole, columns)) = (table.builder, union_above(table)?);
    // SAFETY: the structures are the planner's. It copies only a `RestrictInfo`'s clause and flags
    // to a branch.
    unsafe {
        // Before PostgreSQL 16 the planner sets this too late for `simplify` to find the table.
        *(*table.root()).simple_rel_array.add(table.rti() as usize) = table.rel();
        let all = PgList::<RestrictInfo>::from_pg((*whole).baserestrictinfo);
        let first = *all.iter_ptr().find(|&it| !(*it).pseudoconstant)?;
        let (alike, others): (Vec<_>, Vec<_>) = all
            .iter_ptr()
            .partition(|&it| !(*it).pseudoconstant && (*it).security_level == first.security_level);
        let conditions =
            builder.all(alike.iter().filter_map(|&it| builder.take((*it).clause)).collect());
        if conditions.as_call().is_some_and(is_wrapper) {
            return None;
        }
        let decoder =
            columns.into_iter().chain([conditions]).flat_map(Tree::calls).find(|&call| {
                KnownCall::recognize(call)
                    .is_some_and(|it| matches!(it.function.role, Role::Time | Role::TypeIdEncoder))
            })?;
        table.depend_on_role();
        let wrapper = builder.call(
            Extension::of(decoder.function),
            c"sequencer_per_branch",
            &[conditions],
        )?;
        let wrapped =
            RestrictInfo { clause: wrapper.as_ptr(), orclause: std::ptr::null_mut(), ..first };
        (*whole).baserestrictinfo =
            builder.nodes([builder.allocate(wrapped)].into_iter().chain(others));
    }
    Some(())
}

/// Returns the quals inside a `sequencer_per_branch` call, rewritten if they now read a single table.
///
/// # Safety
/// `root` is null, or the `PlannerInfo` under which the call is being simplified.
pub unsafe fn simplify<'t>(
    builder: Builder<'t>,
    root: *mut pg_sys::PlannerInfo,
    call: Call<'t>,
) -> Option<Tree<'t>> {
    let conditions = call.argument(0)?;
    // SAFETY: the caller's promise.
    let table = unsafe { Table::read_by(builder, root, conditions) };
    let rewritten =
        table.and_then(|it| super::rewrite_and(it, conditions.as_all().unwrap_or(conditions)));
    Some(rewritten.map_or(conditions, |parts| builder.all(parts)))
}

/// Enables run-time pruning of a partitioned branch, which uses only the top parent's quals. We add the
/// quals that read only this branch's columns, so they cannot prune another branch's partitions.
pub fn share_conditions(table: Table) -> Option<()> {
    let (builder, (parent, _)) = (table.builder, union_above(table)?);
    // SAFETY: the structures are the planner's, and every branch has its conditions by now.
    unsafe {
        let restrictions = |of: *mut pg_sys::RelOptInfo| {
            Vec::from_iter(PgList::<RestrictInfo>::from_pg((*of).baserestrictinfo).iter_ptr())
        };
        let clause = |it: *mut RestrictInfo| builder.take((*it).clause);
        let first = clause(*restrictions(parent).first()?)?;
        if !first.as_call().is_some_and(is_wrapper) || pg_sys::is_dummy_rel(table.rel()) {
            return None;
        }

        let mut own = restrictions(table.rel());
        own.retain(|&it| clause(it).is_some_and(|it| table.is_only_one_in(it)));
        let top = pg_sys::bms_singleton_member((*table.rel()).top_parent_relids);
        let whole = pg_sys::find_base_rel(table.root(), top);
        (*whole).baserestrictinfo =
            pg_sys::list_concat_copy((*whole).baserestrictinfo, builder.nodes(own));
    }
    Some(())
}

/// Returns the `UNION ALL` that has the table as a branch, and the branch's `translated_vars`.
fn union_above(table: Table<'_>) -> Option<(*mut pg_sys::RelOptInfo, Option<Tree<'_>>)> {
    // SAFETY: the structures are the planner's, which links every member to its parent.
    unsafe {
        if (*table.rel()).reloptkind != RelOptKind::RELOPT_OTHER_MEMBER_REL {
            return None;
        }
        let link = *(*table.root()).append_rel_array.add(table.rti() as usize);
        let parent = *(*table.root()).simple_rel_array.add((*link).parent_relid as usize);
        ((*parent).rtekind == pg_sys::RTEKind::RTE_SUBQUERY)
            .then(|| (parent, table.builder.take((*link).translated_vars)))
    }
}

pub fn is_wrapper(call: Call) -> bool {
    call.result_type == pg_sys::BOOLOID
        && function::our_name(call.function).is_some_and(|name| &*name == "sequencer_per_branch")
}
