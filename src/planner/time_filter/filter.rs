//! Recognizes quals on an ID's time, and builds the range of IDs that corresponds to them.

use pgrx::pg_sys::{self, Oid, TIMESTAMPTZOID, TSTZRANGEOID};
use sequencer_core::id::timeline::Edge;

use super::decoded::{Converted, Decoded, Span};
use super::hints;
use super::table::{self, Table};
use crate::pg::clock;
use crate::pg::datum::Timestamp;
use crate::planner::nodes::operator;
use crate::planner::nodes::tree::Tree;

/// All the limits that one list of quals puts on one column's decoded time.
pub struct Filter<'t> {
    pub decoded: Decoded<'t>,
    pub limits: Vec<Limit<'t>>,
}

/// One side of a range of times, and the qual that it came from.
pub struct Limit<'t> {
    pub condition: Tree<'t>,
    pub edge: Edge,
    /// A `timestamptz` that stays the same throughout a scan.
    pub at: Tree<'t>,
    pub fit: Fit<'t>,
}

/// How a qual relates to the limits that were derived from it.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit<'t> {
    /// The limits mean the same as the qual.
    Exact,
    /// The qual compares a date, a local time or a truncated time, and only implies the limits.
    Converted,
    /// The qual compares rows, and implies the limit on their first field. If the second field is
    /// the ID, `tie` is the value that it is compared with, which decides when the times are equal.
    Row { tie: Option<Tree<'t>> },
}

impl<'t> Filter<'t> {
    pub fn find_all(table: Table<'t>, conditions: impl Iterator<Item = Tree<'t>>) -> Vec<Self> {
        let mut filters: Vec<Self> = Vec::new();
        for found in conditions.filter_map(|condition| Self::recognize(table, condition)) {
            clock::check_for_cancel();
            let time = found.decoded.time();
            match filters.iter_mut().find(|filter| filter.decoded.time().equals(time)) {
                Some(filter) => filter.limits.extend(found.limits),
                None => filters.push(found),
            }
        }
        filters
    }

    fn recognize(table: Table<'t>, condition: Tree<'t>) -> Option<Self> {
        let Some((operator, [left, right])) = condition.as_operator() else {
            return Self::of_rows(table, condition);
        };
        match operator.to_u32() {
            pg_sys::OID_RANGE_ELEM_CONTAINED_OP => Self::of_range(table, condition, [left, right]),
            pg_sys::OID_RANGE_CONTAINS_ELEM_OP => Self::of_range(table, condition, [right, left]),
            _ => Self::of_comparison(table, condition),
        }
    }

    fn of_comparison(table: Table<'t>, condition: Tree<'t>) -> Option<Self> {
        let comparison = Comparison::recognize(table, condition.as_operator()?)?;
        let fit = if comparison.time.is_plain() { Fit::Exact } else { Fit::Converted };
        let limits = comparison.edges.iter().map(|&edge| comparison.limit(condition, edge, fit));
        Some(Self { decoded: comparison.time.decoded, limits: limits.collect::<Option<_>>()? })
    }

    fn of_rows(table: Table<'t>, condition: Tree<'t>) -> Option<Self> {
        let mut fields = condition.as_row_comparison()?;
        let first = Comparison::recognize(table, fields.next()?)?;
        let decoded = first.time.decoded;
        let tie = fields.next().and_then(|(operator, mut operands)| {
            operands.rotate_left(first.is_reversed.into());
            let [id, tie] = operands;
            let is_by_id = id.unlabelled().equals(decoded.column)
                && edges(operator, id.result_type(), first.is_reversed) == first.edges;
            Some(tie).filter(|&tie| is_by_id && table.is_constant_in_scan(tie))
        });
        let fit = if first.time.is_plain() { Fit::Row { tie } } else { Fit::Converted };
        let limit = first.limit(condition, Edge::inclusive(first.edges[0].is_upper), fit)?;
        Some(Self { decoded, limits: vec![limit] })
    }

    fn of_range(
        table: Table<'t>,
        condition: Tree<'t>,
        [time, range]: [Tree<'t>; 2],
    ) -> Option<Self> {
        let decoded = Decoded::recognize(table, time)?;
        if range.result_type() != TSTZRANGEOID || !table.is_constant_in_scan(range) {
            return None;
        }
        let limit = |is_upper| {
            let at = decoded
                .call(c"sequencer_range_bound", &[range, table.builder.boolean(is_upper)])?;
            Some(Limit { condition, edge: Edge::inclusive(is_upper), at, fit: Fit::Exact })
        };
        Some(Self { decoded, limits: vec![limit(false)?, limit(true)?] })
    }
}

/// A comparison of a time from the table with a value that is constant during a scan.
struct Comparison<'t> {
    time: Converted<'t>,
    edges: Vec<Edge>,
    at: Tree<'t>,
    is_reversed: bool,
}

impl<'t> Comparison<'t> {
    fn recognize(table: Table<'t>, (operator, operands): (Oid, [Tree<'t>; 2])) -> Option<Self> {
        let (side, time) =
            (0..2).find_map(|side| Some((side, Converted::recognize(table, operands[side])?)))?;
        let (at, is_reversed) = (operands[1 - side], side == 1);
        let edges = edges(operator, TIMESTAMPTZOID, is_reversed);
        let is_served = match edges.len() {
            0 => false,
            1 if time.is_plain() => table.is_constant_in_scan(at),
            // An equality between two tables is worth more as it is, for a hash or merge join. And
            // undoing a conversion for each pair of rows would cost more than it could save.
            _ => table.is_constant_in_query(at),
        };
        (is_served && !table::has_index_on(table, operands[side])).then_some(Self {
            time,
            edges,
            at,
            is_reversed,
        })
    }

    fn limit(&self, condition: Tree<'t>, edge: Edge, fit: Fit<'t>) -> Option<Limit<'t>> {
        let (edge, at) = self.time.undo(edge, self.at)?;
        Some(Limit { condition, edge, at, fit })
    }
}

/// Returns the edges that an operator puts on its left operand, or on its right if `is_reversed`.
fn edges(operator: Oid, of_type: Oid, is_reversed: bool) -> Vec<Edge> {
    let (sides, is_inclusive): (&[bool], _) = match operator::strategy(operator, of_type) {
        pg_sys::BTLessStrategyNumber => (&[true], false),
        pg_sys::BTLessEqualStrategyNumber => (&[true], true),
        pg_sys::BTEqualStrategyNumber => (&[false, true], true),
        pg_sys::BTGreaterEqualStrategyNumber => (&[false], true),
        pg_sys::BTGreaterStrategyNumber => (&[false], false),
        _ => (&[], false),
    };
    sides.iter().map(|&is_upper| Edge { is_upper: is_upper != is_reversed, is_inclusive }).collect()
}

/// Returns the quals on the ID for a filter, or `None` if the role may not execute them. They fully
/// replace the filter's exact limits.
pub fn range_conditions<'t>(filter: &Filter<'t>) -> Option<Vec<Tree<'t>>> {
    let (table, spans) = (filter.decoded.table, filter.decoded.spans());
    let range_on = |span| {
        let range = Range { filter, span, is_alone: spans.len() == 1 };
        Some(table.builder.all([range.limits()?, range.exclude_ids_without_time()?].concat()))
    };
    // With constant limits, a range that is empty folds away.
    let ranges = spans.iter().map(range_on).collect::<Option<_>>()?;
    Some(table.prepare(table.builder.any(ranges)))
}

/// The IDs that a filter selects within one span.
struct Range<'a, 't> {
    filter: &'a Filter<'t>,
    span: &'a Span,
    is_alone: bool,
}

impl<'t> Range<'_, 't> {
    fn limits(&self) -> Option<Vec<Tree<'t>>> {
        let mut conditions = Vec::new();
        for &Limit { edge, at, fit, .. } in &self.filter.limits {
            let condition = self.compare(edge, at)?;
            conditions.push(if fit == Fit::Converted {
                hints::tag_as_hint(condition)
            } else {
                condition
            });
            if let Fit::Row { tie: Some(tie) } = fit {
                conditions.extend(self.compare_with_tie(edge.is_upper, at, tie));
            }
        }
        Some(conditions)
    }

    /// Returns quals that keep out IDs that have no time in this span. An original qual that stays
    /// in the query keeps them out too.
    fn exclude_ids_without_time(&self) -> Option<Vec<Tree<'t>>> {
        let (decoded, builder) = (self.filter.decoded, self.filter.decoded.table.builder);
        if self.is_alone && self.non_hint_limits().next().is_none() {
            Some(Vec::new())
        } else if self.span.ids_without_time.among
            || self.is_alone && self.would_be_misjudged_if_closed()
        {
            Some(vec![builder.is_not_null(decoded.time())])
        } else {
            let close =
                |side| self.compare(Edge::inclusive(side), builder.timestamp(Timestamp::end(side)));
            self.open_sides().map(close).collect()
        }
    }

    /// Returns the limits whose bounds on the ID stay in the plan, because they are not just hints.
    fn non_hint_limits(&self) -> impl Iterator<Item = &Limit<'t>> {
        self.filter.limits.iter().filter(|limit| limit.fit != Fit::Converted)
    }

    /// Returns the sides (`true` is the upper) that have IDs without a time beyond them, and no
    /// limit to keep those out. If there are two spans, limits do not count: each span is always
    /// closed with constants, by which the planner can tell it from the other.
    fn open_sides(&self) -> impl Iterator<Item = bool> {
        [false, true].into_iter().filter(|&is_upper| {
            let is_limited = self.non_hint_limits().any(|it| it.edge.is_upper == is_upper);
            self.span.ids_without_time.lie_beyond(is_upper) && !(self.is_alone && is_limited)
        })
    }

    /// The planner estimates any pair of bounds as a narrow range, unless it knows both values.
    fn would_be_misjudged_if_closed(&self) -> bool {
        self.open_sides().next().is_some()
            && !self.filter.limits.iter().all(|it| self.filter.decoded.table.can_estimate(it.at))
    }

    /// Returns `id <= last ID` or `id >= first ID`. With `<` or `>`, pruning would keep an extra
    /// partition.
    fn compare(&self, edge: Edge, instant: Tree<'t>) -> Option<Tree<'t>> {
        let decoded = self.filter.decoded;
        decoded.compare(Edge::inclusive(edge.is_upper), decoded.bound(self.span, edge, instant)?)
    }

    /// Returns a qual on the ID for a row comparison, which a row passes by its time alone or else
    /// by its ID. This saves a page of keyset pagination from reading the rest of a busy tick.
    fn compare_with_tie(
        &self,
        is_upper: bool,
        instant: Tree<'t>,
        tie: Tree<'t>,
    ) -> Option<Tree<'t>> {
        let decoded = self.filter.decoded;
        let by_time = decoded.bound(self.span, Edge::exclusive(is_upper), instant)?;
        let bound = decoded.table.builder.min_max(is_upper, [by_time, tie])?;
        decoded.compare(Edge::inclusive(is_upper), bound)
    }
}
