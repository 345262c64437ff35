//! Rewrites quals on an ID's time or TypeID into quals on the ID, for indexes and pruning to use.
//!
//! - An exact comparison of the time is replaced by a range of IDs.
//! - A comparison of a date or a local time stays, and gets a range of IDs beside it. See [`hints`].
//! - A TypeID that is compared with an encoded `uuid` column is decoded, and compared with the column.
//!
//! The original qual also stays wherever the planner has another use for it. This file finds the
//! lists of quals to rewrite in the join tree and the policies, and defines `sequencer.time_filters`.

pub mod branches;
pub mod calendar;
pub mod decoded;
mod filter;
pub mod hints;
pub mod table;

use std::collections::HashMap;
use std::ffi::c_void;

use filter::{Filter, Fit, Limit};
use pgrx::guc::{GucContext, GucRegistry, GucSetting};
use pgrx::pg_sys::{self, JoinType, NodeTag, OpExpr, TIMESTAMPTZOID};
use sequencer_core::id::typeid::TypeId;
use table::Table;

use super::nodes::functions::{KnownCall, Role};
use super::nodes::operator;
use super::nodes::tree::Tree;
use crate::pg::extension::Extension;
use crate::pg::setting;
use crate::pg::{clock, server, version};

static TIME_FILTERS: GucSetting<bool> = GucSetting::<bool>::new(true);

pub fn define() {
    unsafe extern "C-unwind" fn on_assign(value: bool, _extra: *mut c_void) {
        setting::replan_if(value != TIME_FILTERS.get());
    }

    // SAFETY: the hook cannot fail.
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
    }
}

pub fn is_on() -> bool {
    TIME_FILTERS.get()
}

/// Returns the quals to replace an implicitly ANDed list, or `None` if there is nothing to rewrite.
pub fn rewrite_and<'t>(table: Table<'t>, conditions: Tree<'t>) -> Option<Vec<Tree<'t>>> {
    // A guard (see `has_guard`) stops a scan before it begins, but partitions are pruned even earlier.
    let table = table.guarded_if(
        table.has_children() && (has_guard(conditions) || table.conditions_around().any(has_guard)),
    );
    // A qual that also reads another table stays, because that table's index may serve it.
    rewrite_and_keeping(table, conditions, &|it| {
        !table.is_only_one_in(it) || is_relied_on(table, it)
    })
}

/// Like [`rewrite_and`], but a qual for which `stays` is true is kept as written, beside its range.
fn rewrite_and_keeping<'t>(
    table: Table<'t>,
    conditions: Tree<'t>,
    stays: &dyn Fn(Tree<'t>) -> bool,
) -> Option<Vec<Tree<'t>>> {
    let (mut replacements, mut ranges) = (HashMap::new(), Vec::new());
    for condition in conditions.elements() {
        replacements.extend(rewrite_or(table, condition).map(|parts| (condition, parts)));
        if let Some(lookup) = recognize_lookup(table, condition) {
            ranges.push(lookup.by_key);
            if !stays(condition) && !table::has_index_or_constraint_on(table, lookup.encoder) {
                replacements.insert(condition, Vec::new());
            }
        }
    }
    for filter in Filter::find_all(table, conditions.elements()) {
        let Some(range) = filter::range_conditions(&filter) else { continue };
        ranges.extend(range);
        if !table::has_index_or_constraint_on(table, filter.decoded.decoder.call.function) {
            let replaced = filter.limits.iter().filter(|limit| !stays(limit.condition));
            replacements
                .extend(replaced.map(|limit| (limit.condition, residual_quals(table, limit))));
        }
    }
    if replacements.is_empty() && ranges.is_empty() {
        return None;
    }
    let replace = |condition| replacements.get(&condition).cloned().unwrap_or(vec![condition]);
    let mut rewritten: Vec<_> = conditions.elements().flat_map(replace).collect();
    for condition in ranges {
        clock::check_for_cancel();
        if !rewritten.iter().any(|present| present.equals(condition)) {
            rewritten.push(condition);
        }
    }
    Some(rewritten)
}

/// Returns what must still be checked of a limit's original qual, once the range has been added.
fn residual_quals<'t>(table: Table<'t>, limit: &Limit<'t>) -> Vec<Tree<'t>> {
    match limit.fit {
        Fit::Exact => Vec::new(),
        // A foreign data wrapper picks the quals to push down before we can unwrap this one.
        _ if table.is_foreign() => vec![limit.condition],
        _ => vec![hints::hide_from_estimator(table.builder, limit.condition)],
    }
}

/// Returns the quals to replace an `OR`. No `NOT` is above it, so an arm may turn from null to
/// false or back.
fn rewrite_or<'t>(table: Table<'t>, condition: Tree<'t>) -> Option<Vec<Tree<'t>>> {
    let (arms, builder) = (condition.as_any()?, table.builder);
    server::check_stack();
    let table = table.guarded_if(table.has_children() || has_guard(arms));
    let rewrite = |arm: Tree<'t>| {
        let conditions = arm.as_all().unwrap_or(arm);
        let table = table.guarded_if(has_guard(conditions));
        Some(builder.all(rewrite_and_keeping(table, conditions, &|_| false)?))
    };
    let rewritten: Vec<_> = arms.elements().map(|arm| rewrite(arm).unwrap_or(arm)).collect();
    // No index serves an `OR` across tables.
    let is_better =
        arms.elements().ne(rewritten.iter().copied()) && table.is_only_one_in(condition);
    is_better.then(|| table.prepare(builder.any(rewritten)))
}

/// Whether one of the quals is a guard: a qual that reads no column, such as a test of a parameter.
fn has_guard(conditions: Tree) -> bool {
    conditions.elements().any(|it| !it.reads_a_column())
}

/// A callback that takes an implicitly ANDed list of quals, and may return quals to replace them.
type Edit<'e, 't> = &'e dyn Fn(Tree<'t>) -> Option<Vec<Tree<'t>>>;

/// Applies `edit` to each list of quals that restricts the table, in the join tree and its policies.
pub fn edit_conditions<'t>(table: Table<'t>, edit: Edit<'_, 't>) {
    // SAFETY: the `Query` is the planner's own copy, and each element of `securityQuals` is a list.
    unsafe {
        // CREATE INDEX plans with no join tree.
        let Some(joins) = table.builder.take((*(*table.root()).parse).jointree) else { return };
        edit_joins(table, joins, edit);

        let policies = (*table.entry()).securityQuals;
        for level in 0..policies.as_ref().map_or(0, |list| list.length as usize) {
            edit_list(table, (&raw mut (*(*policies).elements.add(level)).ptr_value).cast(), edit);
        }
    }
}

/// Edits the quals in `joins`. Returns whether the table is in `joins`, and not on the nullable side of
/// an outer join there. Quals from higher up are checked on such a side only after the join.
fn edit_joins<'t>(table: Table<'t>, joins: Tree<'t>, edit: Edit<'_, 't>) -> bool {
    // SAFETY: the tag says what the root is, and a part of a valid tree is valid.
    unsafe {
        let is_in = |part: *mut pg_sys::Node| {
            table
                .builder
                .take(part)
                .is_some_and(|it| it.elements().any(|it| edit_joins(table, it, edit)))
        };
        if joins.is(NodeTag::T_FromExpr) {
            let from = joins.as_ptr::<pg_sys::FromExpr>();
            let is_found = is_in((*from).fromlist.cast());
            if is_found {
                edit_list(table, &raw mut (*from).quals, edit);
            }
            is_found
        } else if joins.is(NodeTag::T_JoinExpr) {
            let join = joins.as_ptr::<pg_sys::JoinExpr>();
            let (is_left, is_right) = (is_in((*join).larg), is_in((*join).rarg));
            // An outer join's quals do not restrict its preserved side. Right joins are left joins
            // by now.
            let (is_narrowed, is_intact) = match (*join).jointype {
                JoinType::JOIN_INNER | JoinType::JOIN_SEMI => {
                    (is_left || is_right, is_left || is_right)
                }
                JoinType::JOIN_LEFT | JoinType::JOIN_ANTI => (is_right, is_left),
                _ => (false, false),
            };
            if is_narrowed {
                edit_list(table, &raw mut (*join).quals, edit);
            }
            is_intact
        } else {
            joins.is(NodeTag::T_RangeTblRef)
                && (*joins.as_ptr::<pg_sys::RangeTblRef>()).rtindex as u32 == table.rti()
        }
    }
}

/// # Safety
/// `conditions` points to a field of the `Query` that holds null or a tree.
unsafe fn edit_list<'t>(table: Table<'t>, conditions: *mut *mut pg_sys::Node, edit: Edit<'_, 't>) {
    // SAFETY: the caller's promise.
    unsafe {
        let list = table.builder.take(*conditions).filter(|tree| tree.is(NodeTag::T_List));
        if let Some(edited) = list.and_then(edit) {
            *conditions = table.builder.list(edited).cast();
        }
    }
}

pub struct TypeIdLookup<'t> {
    pub encoder: pg_sys::Oid,
    /// An equality on the `uuid` column that is true for the same rows as the original qual.
    pub by_key: Tree<'t>,
}

/// Returns `None` unless the qual is `id_typeid_encode('prefix', column) = text`, in either order.
pub fn recognize_lookup<'t>(table: Table<'t>, condition: Tree<'t>) -> Option<TypeIdLookup<'t>> {
    let (operator, [left, right]) = condition.as_operator()?;
    if operator.to_u32() != pg_sys::TextEqualOperator || !condition.is(NodeTag::T_OpExpr) {
        return None;
    }
    let lookup =
        match_operands(table, left, right).or_else(|| match_operands(table, right, left))?;
    // Under a nondeterministic collation, texts with different bytes can be equal.
    // SAFETY: the tag says what the root is, and its collation exists.
    let is_by_bytes = unsafe {
        let collation = (*condition.as_ptr::<OpExpr>()).inputcollid;
        collation != pg_sys::InvalidOid && pg_sys::get_collation_isdeterministic(collation)
    };
    is_by_bytes.then_some(lookup)
}

fn match_operands<'t>(
    table: Table<'t>,
    shown: Tree<'t>,
    wanted: Tree<'t>,
) -> Option<TypeIdLookup<'t>> {
    let KnownCall { call, .. } = KnownCall::recognize(shown.unlabelled().as_call()?)
        .filter(|it| it.function.role == Role::TypeIdEncoder)?;
    let (prefix, column) = (call.argument(0)?, call.argument(1)?.unlabelled());
    // An invalid prefix must still raise its error, so such a qual is left alone.
    TypeId::new(&prefix.text()?, 0).ok()?;
    // A join qual is left alone: with a second beside it, the planner would expect almost no rows.
    if !table.has_column(column) || !table.is_constant_in_query(wanted) {
        return None;
    }
    table.depend_on_role();

    let key = table.builder.call(
        Extension::of(call.function),
        c"sequencer_typeid_key",
        &[wanted, prefix],
    )?;
    let types = [column, key].map(Tree::result_type);
    let equals = operator::find(pg_sys::BTEqualStrategyNumber, types)?;
    if ![call.function, operator::function(equals)].into_iter().all(version::may_execute) {
        return None;
    }
    let by_key = table.builder.comparison(equals, [column, table.fold(key)])?;
    Some(TypeIdLookup { encoder: call.function, by_key })
}

/// Whether a qual is an equality on a time or text that the query also joins, sorts or groups by.
///
/// The planner draws conclusions from such a qual, and so must see it. From `day = $1` it learns
/// that `day = other.day` fixes `other.day` too, and that sorting or grouping by `day` is no work.
pub fn is_relied_on<'t>(table: Table<'t>, condition: Tree<'t>) -> bool {
    let Some(pinned) = operands(condition).into_iter().flatten().find(|it| it.reads_a_column())
    else {
        return false;
    };
    // SAFETY: the query is the planner's.
    let (outputs, joins) = unsafe {
        let query = (*table.root()).parse;
        (table.builder.take((*query).targetList), table.builder.take((*query).jointree))
    };
    let keys = outputs.into_iter().flat_map(Tree::elements).filter_map(Tree::sorted_by);
    let equalities = joins.into_iter().flat_map(Tree::parts).filter_map(operands);
    let joined = equalities.filter(|sides| sides.iter().all(|it| it.reads_a_column())).flatten();
    keys.chain(joined).any(|it| it.equals(pinned))
}

/// Returns the operands, if the qual is an equality of times, or of texts such as TypeIDs.
fn operands(condition: Tree<'_>) -> Option<[Tree<'_>; 2]> {
    let (operator, operands) = condition.as_operator()?;
    let is_of_times = operator::strategy(operator, TIMESTAMPTZOID) == pg_sys::BTEqualStrategyNumber;
    (is_of_times || operator.to_u32() == pg_sys::TextEqualOperator).then_some(operands)
}
