//! Time filters on a `UNION ALL`, whose branches may each decode another column in another way.
//!
//! The planner copies the whole's conditions to a branch, simplifies them and prunes the branch's
//! partitions, with no hook in between. So the conditions become the argument of a function, and
//! simplifying that function rewrites them.

use pgrx::PgList;
use pgrx::pg_sys::{self, RelOptKind, RestrictInfo};

use super::table::Table;
use crate::pg::extension::Extension;
use crate::pg::function;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::tree::{Call, Tree};

/// Has the conditions of the `UNION ALL` above a table, if there is one, rewritten for each branch.
pub fn wrap_conditions(table: Table) -> Option<()> {
    let (builder, (whole, columns)) = (table.builder, union_above(table)?);
    // SAFETY: the structures are the planner's. Of a restriction it copies only the clause and the flags.
    unsafe {
        // Before 16 the planner stores this a little too late for `simplify` to find the table by.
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
                    .is_some_and(|it| matches!(it.function.role, Role::Time | Role::Prefixer))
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

/// The conditions under a wrapper, rewritten if they are now a table's.
///
/// # Safety
/// `root` is null, or that of the planner which is simplifying the call.
pub unsafe fn simplify<'t>(
    builder: Builder<'t>,
    root: *mut pg_sys::PlannerInfo,
    call: Call<'t>,
) -> Option<Tree<'t>> {
    let conditions = call.argument(0)?;
    // SAFETY: the caller's promise.
    let table = unsafe { Table::read_by(builder, root, conditions) };
    let rewritten =
        table.and_then(|it| super::all_of(it, conditions.as_all().unwrap_or(conditions)));
    Some(rewritten.map_or(conditions, |parts| builder.all(parts)))
}

/// Lets a partitioned branch be pruned as the query runs, which goes by the whole's conditions alone.
/// The whole gets those that read this branch's columns, and so say nothing of another's partitions.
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

/// The `UNION ALL` that has the table for a branch, and the list of what the table gives for its columns.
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
