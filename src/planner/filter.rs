//! Recognizing time filters.

use pgrx::pg_sys::{self, NodeTag, TIMESTAMPTZOID};
use sequencer_core::id::timeline::Edge;

use super::table::Table;
use crate::functions::{KnownCall, Role};
use crate::pg::tree::Tree;
use crate::pg::{clock, operator};

/// All the comparisons, in one list of conditions, of one column's decoded time.
pub struct Filter<'t> {
    pub decoder: KnownCall<'t>,
    pub column: Tree<'t>,
    pub limits: Vec<Limit<'t>>,
}

/// One side of a range of times, and where it lies.
pub struct Limit<'t> {
    pub comparison: Tree<'t>,
    pub edge: Edge,
    /// A `timestamptz`, `timestamp` or `date` that stays the same throughout a scan.
    pub at: Tree<'t>,
}

impl<'t> Filter<'t> {
    pub fn find_all(table: Table<'t>, conditions: impl Iterator<Item = Tree<'t>>) -> Vec<Self> {
        let mut filters: Vec<Self> = Vec::new();
        for found in conditions.filter_map(|condition| Self::recognize(table, condition)) {
            clock::check_for_cancel();
            let decoder = found.decoder.call.tree;
            match filters.iter_mut().find(|filter| filter.decoder.call.tree.equals(decoder)) {
                Some(filter) => filter.limits.extend(found.limits),
                None => filters.push(found),
            }
        }
        filters
    }

    fn recognize(table: Table<'t>, comparison: Tree<'t>) -> Option<Self> {
        let (operator, [left, right]) = comparison.as_operator()?;
        let (mut filter, at, is_reversed) = match Self::on_column(table, left) {
            Some(filter) => (filter, right, false),
            None => (Self::on_column(table, right)?, left, true),
        };
        let (sides, is_inclusive): (&[bool], _) = match operator::strategy(operator, TIMESTAMPTZOID)
        {
            pg_sys::BTLessStrategyNumber => (&[true], false),
            pg_sys::BTLessEqualStrategyNumber => (&[true], true),
            // Between two tables an equality is worth more as it is, for a hash or merge join.
            pg_sys::BTEqualStrategyNumber if table.reads_no_table(at) => (&[false, true], true),
            pg_sys::BTGreaterEqualStrategyNumber => (&[false], true),
            pg_sys::BTGreaterStrategyNumber => (&[false], false),
            _ => return None,
        };
        let edges =
            sides.iter().map(|&is_upper| Edge { is_upper: is_upper != is_reversed, is_inclusive });
        filter.limits = edges.map(|edge| Limit { comparison, edge, at }).collect();
        table.is_steady(at).then_some(filter)
    }

    /// A filter without limits, if `operand` decodes the time in one of the table's columns.
    fn on_column(table: Table<'t>, operand: Tree<'t>) -> Option<Self> {
        let call = operand.as_call().filter(|call| call.result_type == TIMESTAMPTZOID)?;
        let decoder = KnownCall::recognize(call).filter(|it| it.function.role == Role::Time)?;
        let column = call.argument(0)?.unlabelled();
        let has_layout = decoder.function.layout.is_none() || is_given(decoder.layout_argument()?);
        (has_layout && table.has_column(column)).then(|| Self {
            decoder,
            column,
            limits: Vec::new(),
        })
    }
}

/// Whether a layout is a constant or a parameter. Working one out ahead of the scan could fail
/// where the query as written would not.
fn is_given(layout: Tree) -> bool {
    layout.is(NodeTag::T_Const) || layout.uncast().is(NodeTag::T_Param)
}
