//! Finds a decoder or a bound that reads a column's IDs in another layout, or as another kind of ID,
//! than the column holds.
//!
//! The planner and the audit share this search. In the planner it runs on each query level after
//! views are expanded and constants folded, and before time filters are rewritten. So it sees what
//! the statement asks for, but no expression that a table stores or that our rewrite adds.

use pgrx::pg_sys::{BYTEAOID, INT8OID, Oid, TIMESTAMPTZOID};
use sequencer_rules::Kind;
use sequencer_rules::audit::Mistake;

use super::policy::{self, Gravity};
use crate::pg::extension::Extension;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::column_kind::{self, Lineage};
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::level::{self, Level, Origins};
use crate::planner::nodes::relation::Column;
use crate::planner::nodes::tree::{Call, Tree};

pub struct Found {
    pub mistake: Mistake,
    /// The SQL to write instead of the wrong call.
    pub right_call: String,
    /// Whether the call has its layout written out, so that its author may know better.
    names_layout: bool,
    /// Whether the call has a layout argument at all. In a planned statement every call has one.
    has_argument: bool,
    /// Whether the call is in the statement's own text, and not in a view.
    is_in_statement: bool,
}

impl Found {
    pub fn key(&self) -> (Mistake, bool) {
        (self.mistake.clone(), self.names_layout)
    }

    pub fn report_in_statement(self, changes_rows: bool) {
        let gravity = match (changes_rows, self.names_layout) {
            (true, _) => Gravity::Destructive,
            (false, true) => Gravity::Doubtful,
            (false, false) => Gravity::Wrong,
        };
        self.report(gravity);
    }

    pub(super) fn report(self, gravity: Gravity) {
        let error = policy::mistake(self.mistake.summary()).detail(self.mistake.reason);
        let way_out = match gravity {
            Gravity::Wrong | Gravity::Destructive if self.names_layout => {
                " If these rows do hold IDs of the other layout, set sequencer.layout_check to warn for this statement."
            }
            _ => "",
        };
        policy::report(error.hint(format!("Use {}.{way_out}", self.right_call)), gravity);
    }
}

/// Returns the mistakes in a view's query and subqueries. Views that it reads are checked separately.
pub fn in_view(builder: Builder, view: Oid) -> Vec<Found> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(Level::of_view(builder, view)));
    while let Some(level) = pending.pop() {
        found.extend(in_level(builder, &level));
        pending.extend(level.parts().into_iter().filter_map(|part| level.inner(part)));
    }
    found
}

/// Returns the mistakes in one level of a statement that is being planned.
pub fn in_planned_level<'t>(builder: Builder<'t>, level: &Level<'t>) -> Vec<Found> {
    let mut all = in_level(builder, level);
    // Only a view's stored query still shows whether its `'default'` was written out.
    for found in all.iter_mut().filter(|it| !it.names_layout && !it.is_in_statement) {
        let stored = level.views().flat_map(|view| in_view(builder, view));
        let same = Vec::from_iter(stored.filter(|it| it.mistake == found.mistake));
        found.names_layout = !same.is_empty() && same.iter().all(|it| it.has_argument);
    }
    all
}

/// Returns the mistakes in one query level. The columns and bounds may come from other levels.
fn in_level<'t>(builder: Builder<'t>, level: &Level<'t>) -> Vec<Found> {
    let trace = |expression| level::trace(builder, level, expression);
    let mut found = Vec::new();
    for part in level.parts() {
        if let Some(decoder) = part.as_call().and_then(KnownCall::recognize)
            && let Some(id) = decoder.decoded_id()
        {
            let columns = trace(id).columns.into_iter();
            found.extend(columns.filter_map(|it| {
                misreading(decoder, it, kind_in(builder, level, it)?, || {
                    level.name_of(builder, it, Some(id))
                })
            }));
        }
        for operands in compared_in(part) {
            let [left, right] = operands.map(trace);
            found.extend(in_comparison(builder, level, &left, &right));
            found.extend(in_comparison(builder, level, &right, &left));
        }
    }
    found
}

/// Returns the kind of ID in a column, and ties the level's plan to the tables that decided it.
pub(super) fn kind_in(builder: Builder, level: &Level, column: Column) -> Option<Kind> {
    let lineage = Lineage::of(builder, column);
    level.depend_on(lineage.tables().skip(1));
    lineage.kind
}

/// Returns a mistake if `known` decodes a column of `table` wrongly, in an expression that the table stores.
pub fn in_stored_call(builder: Builder, known: KnownCall, table: Oid) -> Option<Found> {
    let column = Column { table, number: known.decoded_id()?.uncast().as_column()?.varattno };
    misreading(known, column, column_kind::of(builder, column)?, || None)
}

/// Returns a mistake if a decoder or bound does not match the IDs that a column holds. `name` gives
/// the statement's own name for the column.
fn misreading(
    known: KnownCall,
    column: Column,
    held: Kind,
    name: impl FnOnce() -> Option<String>,
) -> Option<Found> {
    let reason = known.kind()?.misreads(held)?;
    Some(Found {
        mistake: Mistake { function: known.function.symbol, column: column.full_name()?, reason },
        right_call: right_call(
            known,
            &name().or_else(|| column.name())?,
            column.base_type()?,
            held,
        ),
        names_layout: !known.may_lack_layout(),
        has_argument: known.layout_argument().is_some(),
        is_in_statement: known.call.tree.has_location(),
    })
}

/// Returns the pairs of values that `part` compares, if they could be IDs.
fn compared_in(part: Tree<'_>) -> impl Iterator<Item = [Tree<'_>; 2]> {
    part.compared_pairs().filter(|[left, _]| left.result_type() != TIMESTAMPTZOID)
}

fn in_comparison(builder: Builder, level: &Level, ids: &Origins, bounds: &Origins) -> Vec<Found> {
    let pairs =
        ids.columns.iter().flat_map(|&it| bounds.results.iter().map(move |calls| (it, calls)));
    pairs.filter_map(|(column, calls)| judge_bound(builder, level, calls, column)).collect()
}

/// Different layouts can give the same bound, as they do before their epochs. So a folded bound is
/// a mistake only if every call that may have produced it is one.
fn judge_bound(builder: Builder, level: &Level, calls: &[Call], column: Column) -> Option<Found> {
    let verdicts = calls.iter().map(|&call| {
        let bound = KnownCall::recognize(call).filter(|it| it.function.role == Role::Bound)?;
        misreading(bound, column, kind_in(builder, level, column)?, || None)
    });
    verdicts.collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// Returns the SQL to suggest instead of `wrong`, for a column of this name and type that holds `held`.
fn right_call(wrong: KnownCall, name: &str, of_type: Oid, held: Kind) -> String {
    let (prefix, function) = (Extension::of(wrong.call.function).prefix(), wrong.function.symbol);
    match held {
        Kind::Snowflake(layout) if wrong.function.layout == Some(0) => {
            format!("{prefix}{function}('{}')", layout.name())
        }
        Kind::Snowflake(layout) => {
            let first = match wrong.function.role {
                Role::Bound => {
                    wrong.call.argument(0).and_then(Tree::to_sql).unwrap_or("...".into())
                }
                _ if of_type == INT8OID => name.to_owned(),
                _ => format!("{name}::bigint"),
            };
            format!("{prefix}{function}({first}, '{}')", layout.name())
        }
        Kind::Ulid if of_type == BYTEAOID => {
            format!("{prefix}ulid_timestamp({name}::{prefix}ulid)")
        }
        Kind::Ulid => format!("{prefix}ulid_timestamp({name})"),
        Kind::UuidV7 => format!("{prefix}uuidv7_timestamp({name})"),
    }
}
