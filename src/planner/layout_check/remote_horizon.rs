//! Refuses a query that compares the horizon with IDs that another server stores.
//!
//! The horizon belongs to this server's snapshot. The other server reads its rows under a snapshot
//! of its own, and generates its own IDs, so a poller would skip rows.

use pgrx::pg_sys::Oid;

use crate::node::citus;
use crate::pg::error::{Code, Error};
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::functions::KnownCall;
use crate::planner::nodes::level::{self, Level, Origins};
use crate::planner::nodes::relation;
use crate::planner::nodes::tree::Tree;

pub fn refuse_remote_tables<'t>(builder: Builder<'t>, level: &Level<'t>) {
    for operands in level.parts().into_iter().flat_map(Tree::compared_pairs) {
        // Trace every node of each operand: arithmetic or a decoder does not make the comparison safe.
        let [left, right] = operands.map(|operand| {
            Vec::from_iter(operand.parts().into_iter().map(|it| level::trace(builder, level, it)))
        });
        for (ids, bound) in [(&left, &right), (&right, &left)] {
            if bound.iter().any(is_horizon)
                && let Some(column) =
                    ids.iter().flat_map(|it| &it.columns).find(|it| is_remote(it.table))
            {
                let name = column.full_name().unwrap_or_default();
                Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, format!("cannot compare snowflake_horizon() with column {name}"))
                    .detail("Its rows are in a foreign table or a Citus table. This server's horizon does not cover them, so a poll would miss rows.")
                    .hint("Connect to each server that stores the rows, and poll its own table, with a position for each.")
                    .raise();
            }
        }
    }
}

fn is_horizon(value: &Origins) -> bool {
    let mut calls = value.results.iter().flatten().filter_map(|&call| KnownCall::recognize(call));
    calls.any(|known| known.function.is_horizon())
}

fn is_remote(table: Oid) -> bool {
    citus::has_table(table)
        || relation::with_descendants(table).into_iter().any(relation::is_foreign)
}
