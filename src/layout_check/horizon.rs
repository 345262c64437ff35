//! Refusing to compare the horizon with IDs that another server stores.
//!
//! The horizon belongs to this server's snapshot. The other server reads its rows under a snapshot
//! of its own, and draws its own IDs, so a poller would skip rows.

use pgrx::pg_sys::Oid;

use super::search::compared_in;
use crate::functions::KnownCall;
use crate::node::citus;
use crate::pg::builder::Builder;
use crate::pg::error::{Code, Error};
use crate::pg::level::Level;
use crate::pg::lineage::{self, Origins};
use crate::pg::relation;

pub fn refuse_remote_tables<'t>(builder: Builder<'t>, level: &Level<'t>) {
    for operands in level.parts().into_iter().flat_map(compared_in) {
        let [left, right] = operands.map(|it| lineage::trace(builder, level, it));
        for (ids, bound) in [(&left, &right), (&right, &left)] {
            if is_horizon(bound)
                && let Some(column) = ids.columns.iter().find(|it| is_remote(it.table))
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
    citus::has_table(table) || relation::family_of(table).into_iter().any(relation::is_foreign)
}
