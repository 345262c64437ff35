//! Putting ranges of IDs in the place of time filters, or beside them.

use std::collections::HashMap;

use super::filter::{Filter, Fit, Limit};
use super::table::Table;
use super::{equalities, hints, keys, lookups, range};
use crate::pg::tree::Tree;
use crate::pg::{clock, server};

/// What to put in place of a list of conditions that must all hold, if anything.
pub fn all_of<'t>(table: Table<'t>, conditions: Tree<'t>) -> Option<Vec<Tree<'t>>> {
    // A guard stops a scan before it begins, but partitions are pruned earlier than that.
    let table = table.guarded_if(
        table.has_children() && (has_guard(conditions) || table.conditions_around().any(has_guard)),
    );
    // One that reads another table too may be served by that table's index.
    all_but(table, conditions, &|it| {
        !table.is_only_one_in(it) || equalities::is_relied_on(table, it)
    })
}

/// The same, where a condition that `stays` gets its range beside it, and is left as it was written.
fn all_but<'t>(
    table: Table<'t>,
    conditions: Tree<'t>,
    stays: &dyn Fn(Tree<'t>) -> bool,
) -> Option<Vec<Tree<'t>>> {
    let (mut replacements, mut ranges) = (HashMap::new(), Vec::new());
    for condition in conditions.elements() {
        replacements.extend(any_of(table, condition).map(|parts| (condition, parts)));
        if let Some(lookup) = lookups::recognize(table, condition) {
            ranges.push(lookup.by_key);
            if !stays(condition) && !keys::is_keyed_by(table, lookup.encoder) {
                replacements.insert(condition, Vec::new());
            }
        }
    }
    for filter in Filter::find_all(table, conditions.elements()) {
        let Some(range) = range::conditions(&filter) else { continue };
        ranges.extend(range);
        if !keys::is_keyed_by(table, filter.decoded.decoder.call.function) {
            let replaced = filter.limits.iter().filter(|limit| !stays(limit.condition));
            replacements.extend(replaced.map(|limit| (limit.condition, rest_of(table, limit))));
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

/// What must still be checked of a limit's condition, beside its range.
fn rest_of<'t>(table: Table<'t>, limit: &Limit<'t>) -> Vec<Tree<'t>> {
    match limit.fit {
        Fit::Exact => Vec::new(),
        // Its wrapper sorts the conditions out before a veil could be lifted.
        _ if table.is_foreign() => vec![limit.condition],
        _ => vec![hints::veil(table.builder, limit.condition)],
    }
}

/// What to put in place of an `OR`. No `NOT` is above it, so it does not matter which arms are false and which null.
fn any_of<'t>(table: Table<'t>, condition: Tree<'t>) -> Option<Vec<Tree<'t>>> {
    let (arms, builder) = (condition.as_any()?, table.builder);
    server::check_stack();
    let table = table.guarded_if(table.has_children() || has_guard(arms));
    let rewrite = |arm: Tree<'t>| {
        let conditions = arm.as_all().unwrap_or(arm);
        let table = table.guarded_if(has_guard(conditions));
        Some(builder.all(all_but(table, conditions, &|_| false)?))
    };
    let rewritten: Vec<_> = arms.elements().map(|arm| rewrite(arm).unwrap_or(arm)).collect();
    // No index serves an `OR` across tables.
    let is_better =
        arms.elements().ne(rewritten.iter().copied()) && table.is_only_one_in(condition);
    is_better.then(|| table.prepare(builder.any(rewritten)))
}

/// Whether one of the conditions reads no column, as a test of a parameter does.
fn has_guard(conditions: Tree) -> bool {
    conditions.elements().any(|it| !it.reads_a_column())
}
