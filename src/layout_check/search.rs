//! Finding the decoders and comparisons in a query that get a column's times wrong.

use pgrx::pg_sys::{BOOLOID, Oid, TIMESTAMPTZOID};
use sequencer_core::audit::formats::Mistake;

use super::{format, remedy};
use crate::functions::{KnownCall, Role};
use crate::pg::builder::Builder;
use crate::pg::level::Level;
use crate::pg::lineage::{self, Origins};
use crate::pg::relation::Column;
use crate::pg::tree::{Call, Tree};

pub struct Found {
    pub mistake: Mistake,
    /// What to write in the call's place.
    pub right_call: String,
}

/// Those in a view's own query and its subqueries. The views that it reads answer for theirs.
pub fn in_view(builder: Builder, view: Oid) -> Vec<Found> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(Level::of_view(builder, view)));
    while let Some(level) = pending.pop() {
        found.extend(in_level(builder, &level));
        pending.extend(level.parts().into_iter().filter_map(|part| level.inner(part)));
    }
    found
}

/// Those in one level of a query, whose columns and bounds may come from any other.
pub fn in_level<'t>(builder: Builder<'t>, level: &Level<'t>) -> Vec<Found> {
    let trace = |expression| lineage::trace(builder, level, expression);
    let mut found = Vec::new();
    for part in level.parts() {
        if let Some((decoder, id)) = as_decoder(part) {
            found
                .extend(trace(id).columns.into_iter().filter_map(|it| judge(builder, decoder, it)));
        }
        for operands in compared_in(part) {
            let [left, right] = operands.map(trace);
            found.extend(in_comparison(builder, &left, &right));
            found.extend(in_comparison(builder, &right, &left));
        }
    }
    found
}

/// The mistake, if it is one to use this decoder or bound on this column.
pub fn judge(builder: Builder, known: KnownCall, column: Column) -> Option<Found> {
    let made = format::of_column(builder, column)?;
    let reason = format::of_call(known)?.misreads(made)?;
    Some(Found {
        mistake: Mistake { function: known.function.symbol, column: column.full_name()?, reason },
        right_call: remedy::right_call(known, column, made)?,
    })
}

/// The call and its ID, if `part` decodes a time.
fn as_decoder(part: Tree<'_>) -> Option<(KnownCall<'_>, Tree<'_>)> {
    let known = KnownCall::recognize(part.as_call()?)?;
    matches!(known.function.role, Role::Time | Role::Whole)
        .then_some((known, known.call.argument(0)?))
}

/// The pairs of values that `part` compares, if they could be IDs.
fn compared_in(part: Tree<'_>) -> impl Iterator<Item = [Tree<'_>; 2]> {
    let single = part.as_operator().filter(|_| part.result_type() == BOOLOID);
    let pairs = single.into_iter().chain(part.as_row_comparison().into_iter().flatten());
    pairs.map(|(_, operands)| operands).filter(|[left, _]| left.result_type() != TIMESTAMPTZOID)
}

fn in_comparison(builder: Builder, ids: &Origins, bounds: &Origins) -> Vec<Found> {
    let pairs =
        ids.columns.iter().flat_map(|&it| bounds.results.iter().map(move |calls| (it, calls)));
    pairs.filter_map(|(column, calls)| judge_bound(builder, calls, column)).collect()
}

/// Layouts can give the same number, as they do before their epochs. It is then wrong only if
/// every call that it may have been is.
fn judge_bound(builder: Builder, calls: &[Call], column: Column) -> Option<Found> {
    let verdicts = calls.iter().map(|&call| {
        let bound = KnownCall::recognize(call).filter(|it| it.function.role == Role::Bound)?;
        judge(builder, bound, column)
    });
    verdicts.collect::<Option<Vec<_>>>()?.into_iter().next()
}
