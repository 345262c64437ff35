//! The conditions on an ID that mean what a time filter means.

use std::ffi::CStr;

use pgrx::pg_sys::{self, TIMESTAMPTZOID};
use sequencer_core::id::timeline::Edge;

use super::filter::{Filter, Limit};
use super::table::Table;
use crate::kind::Span;
use crate::pg::datum::Timestamp;
use crate::pg::extension::Extension;
use crate::pg::tree::Tree;
use crate::pg::{operator, version};

/// The conditions, or `None` if the role could not run them, or the filter itself.
pub fn conditions<'t>(table: Table<'t>, filter: &Filter<'t>) -> Option<Vec<Tree<'t>>> {
    let (builder, decoder) = (table.builder, filter.decoder);
    table.depend_on_role();
    if !version::may_execute(decoder.call.function) {
        return None;
    }
    let spans = (decoder.function.kind.spans)(decoder.layout());
    let range_on = |span: &Span| {
        let range = Range { table, filter, span };
        let mut conditions = range.limits()?;
        if span.strays.among || spans.len() == 1 && range.would_be_misjudged_if_closed() {
            conditions.push(builder.is_not_null(decoder.call.tree));
        } else {
            for (edge, end) in range.open_ends() {
                conditions.push(range.compare(edge, builder.timestamp(end))?);
            }
        }
        Some(builder.all(conditions))
    };
    // With constant limits, a range that is empty folds away.
    let ranges = spans.iter().map(range_on).collect::<Option<_>>()?;
    Some(table.prepare(builder.any(ranges)))
}

/// A filter's IDs on one timeline.
struct Range<'a, 't> {
    table: Table<'t>,
    filter: &'a Filter<'t>,
    span: &'a Span,
}

impl<'t> Range<'_, 't> {
    fn limits(&self) -> Option<Vec<Tree<'t>>> {
        let condition = |&Limit { edge, at, .. }| match Tree::result_type(at) {
            TIMESTAMPTZOID => self.compare(edge, at),
            _ => self.compare(edge, self.call(c"sequencer_instant", &[at])?),
        };
        self.filter.limits.iter().map(condition).collect()
    }

    /// The ends of time on those sides that have strays, and no limit to keep them out.
    fn open_ends(&self) -> impl Iterator<Item = (Edge, Timestamp)> {
        let strays = self.span.strays;
        let is_open = |is_upper| self.filter.limits.iter().all(|it| it.edge.is_upper != is_upper);
        [
            (false, strays.below, Timestamp::MINUS_INFINITY),
            (true, strays.above, Timestamp::INFINITY),
        ]
        .into_iter()
        .filter(move |&(is_upper, has_strays, _)| has_strays && is_open(is_upper))
        .map(|(is_upper, _, end)| (Edge { is_upper, is_inclusive: true }, end))
    }

    /// The planner takes any pair of bounds for a narrow range, unless it knows both.
    fn would_be_misjudged_if_closed(&self) -> bool {
        self.open_ends().next().is_some()
            && !self.filter.limits.iter().all(|limit| self.table.can_estimate(limit.at))
    }

    /// `id <= last ID` or `id >= first ID`. Strict operators would keep a partition too many.
    fn compare(&self, edge: Edge, instant: Tree<'t>) -> Option<Tree<'t>> {
        let (builder, &Filter { decoder, column, .. }) = (self.table.builder, self.filter);
        let flags = [&[edge.is_upper, edge.is_inclusive], self.span.flags].concat();
        let mut arguments = vec![instant];
        arguments.extend(flags.into_iter().map(|flag| builder.boolean(flag)));
        arguments.extend(decoder.layout_argument());
        let bound = self.call(decoder.function.kind.bound, &arguments)?;

        let strategy = if edge.is_upper {
            pg_sys::BTLessEqualStrategyNumber
        } else {
            pg_sys::BTGreaterEqualStrategyNumber
        };
        let operator = operator::find(strategy, [column, bound].map(Tree::result_type))
            .filter(|&operator| version::may_execute(operator::function(operator)))?;
        builder.comparison(operator, [column, bound])
    }

    fn call(&self, name: &CStr, arguments: &[Tree<'t>]) -> Option<Tree<'t>> {
        self.table.builder.call(Extension::of(self.filter.decoder.call.function), name, arguments)
    }
}
