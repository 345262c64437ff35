//! Finds the conditions of a query level that mean "older than". Whether one is right depends on
//! its parameters, on the clock and on the column's values, so [`execution`](super::execution)
//! judges it each time that the plan starts.

use std::collections::HashSet;

use pgrx::pg_sys::{self, INT8OID, NodeTag, Oid, RECORDOID, TIMESTAMPTZOID};
use sequencer_core::id::layout::Layout;
use sequencer_rules::{Kind, time_limit};
use serde::{Deserialize, Serialize};

use super::calls;
use crate::pg::{server, version};
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::level::{self, Level};
use crate::planner::nodes::operator;
use crate::planner::nodes::relation::Column;
use crate::planner::nodes::tree::Tree;

/// An upper limit on a column of Snowflake IDs.
#[derive(Serialize, Deserialize)]
pub struct Limit {
    pub(super) column: Column,
    /// The name by which the statement can refer to the column.
    pub(super) name: String,
    pub(super) layout: [u8; 16],
    pub(super) changes_rows: bool,
    pub(super) form: Form,
}

/// Each string is the text of a `pg_node_tree`.
#[derive(Serialize, Deserialize)]
pub(super) enum Form {
    /// A comparison with no lower limit beside it. `test` has a [blank](Builder::blank) in place of
    /// the ID or its time, and is `None` if the rest is not known as the statement starts.
    ByTime { test: Option<String>, is_on_id: bool },
    /// The ID is compared with `value`, which no call of a bound is known to have returned.
    ByNumber { value: String },
}

/// What the levels of one statement have. Each item comes with the depth of its level.
#[derive(Default)]
pub struct Limits {
    upper: Vec<(usize, Limit)>,
    /// The columns that a level limits from below as it reads them from a subquery.
    lower: Vec<(usize, Column)>,
}

impl Limits {
    pub fn of_level<'t>(builder: Builder<'t>, level: &Level<'t>, changes_rows: bool) -> Self {
        let mut search = Search { builder, level, changes_rows, found: Vec::new() };
        let (of_all_rows, of_some_rows) = level.conditions();
        let bounded = search.in_all(&of_all_rows, HashSet::new());
        for conditions in of_some_rows {
            search.in_all(&Vec::from_iter(conditions.elements()), bounded.clone());
        }
        let is_from_subquery = |it: &Reading| matches!(it.source, Source::Entry(place) if level.has_subquery_at(place));
        Self {
            upper: search.found.into_iter().map(|it| (level.depth(), it)).collect(),
            lower: bounded
                .into_iter()
                .filter(is_from_subquery)
                .map(|it| (level.depth(), it.column))
                .collect(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.upper.extend(other.upper);
        self.lower.extend(other.lower);
    }

    /// Returns the limits to judge. The planner may have pushed an upper limit down into a subquery,
    /// and left its lower limit outside. Depths only suggest that, so we rely on them only in a `SELECT`.
    pub fn finish(self) -> Vec<Limit> {
        let has_lower = |(depth, limit): &(usize, Limit)| {
            !limit.changes_rows
                && self.lower.iter().any(|(outer, column)| outer < depth && *column == limit.column)
        };
        self.upper.into_iter().filter(|it| !has_lower(it)).map(|(_, limit)| limit).collect()
    }
}

/// A table's column, as one level reads it. A self-join has two readings of each column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reading {
    column: Column,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// An entry of the range table.
    Entry(i64),
    /// A value of an outer level, or the result of an initplan.
    Parameter(i32),
    Other,
}

impl Source {
    fn of(subject: Tree) -> Self {
        let source = |part: Tree| match (part.as_column(), part.as_parameter()) {
            (Some(column), _) => Some(Self::Entry(column.varno.into())),
            (_, Some(parameter)) => Some(Self::Parameter(parameter.paramid)),
            _ => part.is(NodeTag::T_SubPlan).then_some(Self::Other),
        };
        subject.parts().into_iter().find_map(source).unwrap_or(Self::Other)
    }
}

struct Search<'a, 't> {
    builder: Builder<'t>,
    level: &'a Level<'t>,
    changes_rows: bool,
    found: Vec<Limit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Below,
    Above,
    Equal,
}

/// One operand of a comparison that rises or falls with the time of a column's IDs.
struct Side<'t> {
    comparison: Tree<'t>,
    /// Where the comparison wants the column's IDs to be.
    direction: Direction,
    /// The part of the operand that is the ID or its time.
    subject: Tree<'t>,
    /// The ID, if the statement names it at this level.
    id: Option<Tree<'t>>,
    reading: Reading,
    /// The other operand.
    value: Tree<'t>,
}

impl<'t> Search<'_, 't> {
    /// Searches ANDed conditions. Returns `bounded` with the columns that they limit from below.
    fn in_all(
        &mut self,
        conditions: &[Tree<'t>],
        mut bounded: HashSet<Reading>,
    ) -> HashSet<Reading> {
        server::check_stack();
        bounded.extend(conditions.iter().flat_map(|&it| self.limited_from_below(it)));
        for &condition in conditions {
            if let Some(arms) = condition.as_any() {
                for arm in arms.elements() {
                    let conditions = Vec::from_iter(arm.as_all().unwrap_or(arm).elements());
                    self.in_all(&conditions, bounded.clone());
                }
                continue;
            }
            // The comparison may be inside a `CASE` or the like.
            let sides = condition.parts().into_iter().flat_map(|part| self.sides(part));
            let upper = sides.filter(|side| side.direction == Direction::Below);
            let limits = Vec::from_iter(upper.filter_map(|side| self.limit(&side, &bounded)));
            self.found.extend(limits);
        }
        bounded
    }

    fn limited_from_below(&self, condition: Tree<'t>) -> Vec<Reading> {
        server::check_stack();
        // In `$1 IS NULL OR id >= $1`, a generic plan does not know that the first arm is false. We
        // assume so only for a `SELECT`.
        if let Some(arms) = condition.as_any() {
            let arms = arms.elements().filter(|it| self.changes_rows || !it.is_known_at_start());
            let each = arms.map(|arm| {
                let conditions = arm.as_all().unwrap_or(arm).elements();
                Vec::from_iter(conditions.flat_map(|it| self.limited_from_below(it)))
            });
            let in_both =
                |a: Vec<_>, b: Vec<_>| a.into_iter().filter(|it| b.contains(it)).collect();
            return each.reduce(in_both).unwrap_or_default();
        }
        let is_lower = |side: &Side<'t>| match side.direction {
            // `a.id > b.id` compares two rows, and says nothing of the age of either.
            Direction::Above => {
                !side.value.reads_a_column()
                    || !self.trace(side.value).columns.contains(&side.reading.column)
            }
            Direction::Equal => side.value.is_known_at_start(),
            Direction::Below => false,
        };
        self.sides(condition).into_iter().filter(is_lower).map(|side| side.reading).collect()
    }

    fn limit(&self, side: &Side<'t>, bounded: &HashSet<Reading>) -> Option<Limit> {
        let &Side { comparison, subject, reading, value, .. } = side;
        let (column, is_on_id) = (reading.column, side.id == Some(subject));
        let Kind::Snowflake(layout) = calls::kind_in(self.builder, self.level, column)? else {
            return None;
        };
        let bounds = if is_on_id { self.bounds_in(value) } else { Vec::new() };
        let form = if is_on_id && bounds.is_empty() {
            let is_suspect = self.changes_rows
                && !layout.agrees_on_time(&Layout::default())
                && value.result_type() == INT8OID
                && value.is_known_at_start();
            is_suspect.then(|| Form::ByNumber { value: value.serialize() })?
        } else {
            // The horizon does not stand for an age, and is later than any serial row anyway.
            let is_suspect = !bounded.contains(&reading)
                && !bounds.iter().any(|it| it.function.is_horizon())
                && time_limit::has_passed_serials(&layout)
                && column.base_type() == Some(INT8OID);
            let blank = self.builder.blank(if is_on_id { INT8OID } else { TIMESTAMPTZOID });
            let test = || {
                self.builder.replace(comparison, subject, blank).filter(|it| it.is_known_at_start())
            };
            is_suspect.then(|| Form::ByTime { test: test().map(Tree::serialize), is_on_id })?
        };
        let name = self.level.name_of(self.builder, column, side.id)?;
        Some(Limit {
            column,
            name,
            layout: layout.to_bytes(),
            changes_rows: self.changes_rows,
            form,
        })
    }

    /// Returns the calls of bounds that take part in a value.
    fn bounds_in(&self, value: Tree<'t>) -> Vec<KnownCall<'t>> {
        let results = value.parts().into_iter().flat_map(|it| self.trace(it).results).flatten();
        results
            .filter_map(KnownCall::recognize)
            .filter(|it| it.function.role == Role::Bound)
            .collect()
    }

    /// Returns the sides of `part`, if it is a comparison. Rows are compared by their first fields.
    fn sides(&self, part: Tree<'t>) -> Vec<Side<'t>> {
        let of_rows = || {
            let (operator, operands) = part.as_row_comparison()?.next()?;
            self.builder.comparison(operator, operands)
        };
        let comparison = of_rows().unwrap_or(part);
        let Some((operator, [left, right])) = comparison.as_operator() else { return Vec::new() };
        let operands = [[left, right], [right, left]].into_iter().zip(directions(operator));
        let mut sides = Vec::new();
        for ([operand, value], direction) in operands {
            let Some(direction) = direction else { continue };
            let parts = operand.parts();
            let (subject, id, columns) = parts
                .iter()
                .find_map(|&it| self.as_time(it))
                .unwrap_or_else(|| (operand, Some(operand), self.columns_of_ids(operand)));
            let negations = parts.iter().filter_map(|&it| subtrahend(it));
            let is_falling = negations.filter(|it| it.parts().contains(&subject)).count() % 2 == 1;
            let direction = match direction {
                Direction::Below if is_falling => Direction::Above,
                Direction::Above if is_falling => Direction::Below,
                same => same,
            };
            let readings = columns
                .into_iter()
                .map(|column| Reading { column, source: Source::of(id.unwrap_or(subject)) });
            sides.extend(readings.map(|reading| Side {
                comparison,
                direction,
                subject,
                id,
                reading,
                value,
            }));
        }
        sides
    }

    fn columns_of_ids(&self, operand: Tree<'t>) -> Vec<Column> {
        if operand.result_type() == INT8OID { self.trace(operand).columns } else { Vec::new() }
    }

    /// If `part` is a decoded time, returns it, the ID if that is at this level, and the ID's columns.
    fn as_time(&self, part: Tree<'t>) -> Option<(Tree<'t>, Option<Tree<'t>>, Vec<Column>)> {
        let decoded = |call| KnownCall::recognize(call)?.decoded_id();
        let is_time = || part.result_type() == TIMESTAMPTZOID;
        let whole = part.as_field().filter(|_| is_time()).map_or(part, |(row, _)| row);
        if let Some(id) = whole.as_call().and_then(decoded) {
            return is_time().then(|| (part, Some(id), self.trace(id).columns));
        }
        // The decoder may be in `FROM`, or in a subquery that was not pulled up.
        let leads_elsewhere =
            [NodeTag::T_Var, NodeTag::T_Param, NodeTag::T_SubPlan, NodeTag::T_PlaceHolderVar];
        if !leads_elsewhere.into_iter().any(|tag| whole.is(tag)) || part.result_type() == RECORDOID
        {
            return None;
        }
        let (mut own_id, mut columns) = (None, Vec::new());
        for (level, call) in self.trace(whole).calls {
            let Some(id) = decoded(call) else { continue };
            own_id = (level.depth() == self.level.depth()).then_some(id);
            columns.extend(level::trace(self.builder, &level, id).columns);
        }
        (!columns.is_empty()).then_some((part, own_id, columns))
    }

    fn trace(&self, expression: Tree<'t>) -> level::Origins<'t> {
        level::trace(self.builder, self.level, expression)
    }
}

/// Returns where an operator wants its left operand to be, and its right. We go by its name, since a
/// time may have become a date, an interval or a number before it is compared.
fn directions(operator: Oid) -> [Option<Direction>; 2] {
    use Direction::{Above, Below, Equal};
    match &*operator::name(operator) {
        "<" | "<=" => [Some(Below), Some(Above)],
        ">" | ">=" => [Some(Above), Some(Below)],
        "=" => [Some(Equal); 2],
        // Only its value will tell whether a range has a start.
        "<@" => [Some(Below), None],
        "@>" => [None, Some(Below)],
        _ => [None; 2],
    }
}

/// Returns `b`, if `part` is `a - b` or `age(a, b)`.
fn subtrahend(part: Tree<'_>) -> Option<Tree<'_>> {
    const AGES: [u32; 2] =
        [pg_sys::F_AGE_TIMESTAMPTZ_TIMESTAMPTZ, pg_sys::F_AGE_TIMESTAMP_TIMESTAMP];
    match part.as_operator() {
        Some((operator, [_, right])) => (operator::name(operator) == "-").then_some(right),
        None => part.as_call().filter(|it| AGES.contains(&it.function.to_u32()))?.argument(1),
    }
}

/// Whether the statement that `root` is a level of deletes or updates rows.
///
/// # Safety
/// `root` is the planner's.
#[inline]
pub unsafe fn changes_rows(mut root: *mut pg_sys::PlannerInfo) -> bool {
    // SAFETY: the caller's promise. Only the top level's `WITH` queries can change rows.
    unsafe {
        while !(*root).parent_root.is_null() {
            root = (*root).parent_root;
        }
        let query = (*root).parse;
        version::changes_rows((*query).commandType)
            || (*query).hasModifyingCTE
                && cells::<pg_sys::CommonTableExpr>((*query).cteList).any(|it| {
                    version::changes_rows((*(*it).ctequery.cast::<pg_sys::Query>()).commandType)
                })
    }
}

/// Whether a join tree or a qual may compare `bigint`s by order. Every `DELETE` and `UPDATE` is
/// searched so, whatever it calls, and this therefore avoids PostgreSQL's slower walkers.
///
/// # Safety
/// `node` is a join tree that the planner has preprocessed, or a part of one.
#[inline(always)]
pub unsafe fn may_limit_a_bigint(node: *mut pg_sys::Node) -> bool {
    use pg_sys::{F_INT8GE, F_INT8GT, F_INT8LE, F_INT8LT};

    /// The nodes with parts are kept apart, so that the others cost no call.
    unsafe fn in_parts(node: *mut pg_sys::Node) -> bool {
        // SAFETY: the caller's promise, and each tag says what its node is.
        unsafe {
            let any_of = |list| cells(list).any(|it| may_limit_a_bigint(it));
            match (*node).type_ {
                NodeTag::T_FromExpr => {
                    // By now the quals are a list.
                    let pg_sys::FromExpr { quals, fromlist, .. } = *node.cast();
                    any_of(quals.cast()) || any_of(fromlist)
                }
                NodeTag::T_JoinExpr => {
                    let pg_sys::JoinExpr { quals, larg, rarg, .. } = *node.cast();
                    any_of(quals.cast()) || may_limit_a_bigint(larg) || may_limit_a_bigint(rarg)
                }
                _ => any_of((*node.cast::<pg_sys::BoolExpr>()).args),
            }
        }
    }

    // SAFETY: as above.
    unsafe {
        match (*node).type_ {
            NodeTag::T_OpExpr => {
                let function = (*node.cast::<pg_sys::OpExpr>()).opfuncid.to_u32();
                matches!(function, F_INT8LT | F_INT8GT | F_INT8LE | F_INT8GE)
            }
            NodeTag::T_FromExpr | NodeTag::T_JoinExpr | NodeTag::T_BoolExpr => in_parts(node),
            tag => tag == NodeTag::T_RowCompareExpr,
        }
    }
}

/// # Safety
/// `list` is null or a list of pointers, and outlasts the iterator.
#[inline]
unsafe fn cells<T>(list: *mut pg_sys::List) -> impl Iterator<Item = *mut T> {
    // SAFETY: the caller's promise.
    unsafe {
        let cells =
            list.as_ref().map(|it| std::slice::from_raw_parts(it.elements, it.length as usize));
        cells.unwrap_or_default().iter().map(|cell| cell.ptr_value.cast())
    }
}
