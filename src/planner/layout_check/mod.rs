//! Detects a query that reads a column's IDs in another layout, or as another kind of ID, than the
//! column's default generates. This file also defines `sequencer.layout_check`.
//!
//! The planner and the audit share this search. In the planner it runs on each query level after
//! views are expanded and constants folded, and before time filters are rewritten. So it sees what
//! the statement asks for, but no expression that a table stores or that our rewrite adds.

pub mod remote_horizon;

use std::ffi::{c_int, c_void};

use pgrx::PgLogLevel;
use pgrx::guc::{GucContext, GucEnum, GucRegistry, GucSetting, PostgresGucEnum};
use pgrx::pg_sys::{self, INT8OID, Oid, TIMESTAMPTZOID};
use sequencer_rules::Kind;
use sequencer_rules::audit::Mistake;

use super::nodes::builder::Builder;
use super::nodes::functions::{KnownCall, Role};
use super::nodes::level::{self, Level, Origins};
use super::nodes::relation::Column;
use super::nodes::tree::{Call, Tree};
use crate::pg::cache::Cache;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{BackendLocal, setting, user};

#[derive(Clone, Copy, PartialEq, Eq, PostgresGucEnum)]
enum Policy {
    #[name = c"warn"]
    Warn,
    #[name = c"error"]
    Error,
    #[name = c"off"]
    Off,
}

static LAYOUT_CHECK: GucSetting<Policy> = GucSetting::<Policy>::new(Policy::Warn);

pub fn define() {
    unsafe extern "C-unwind" fn on_assign(value: c_int, _extra: *mut c_void) {
        setting::replan_if(value != LAYOUT_CHECK.get().to_ordinal());
    }

    // SAFETY: the hook cannot fail.
    unsafe {
        GucRegistry::define_enum_guc_with_hooks(
c"sequencer.layout_check",
c"Sets what a query does that reads a column's IDs in another layout than its default's.",
c"It warns, fails, or goes on in silence.",
&LAYOUT_CHECK,
GucContext::Userset,
setting::flags(),
None,
Some(on_assign),
None,
);
    }
}

pub fn is_on() -> bool {
    LAYOUT_CHECK.get() != Policy::Off
}

pub fn report(Found { mistake, right_call }: Found) {
    // A restore refreshes materialized views and builds indexes, and must not fail on their mistakes.
    let (level, code) = if LAYOUT_CHECK.get() == Policy::Error && !user::in_restricted_operation() {
        (PgLogLevel::ERROR, Code::ERRCODE_INVALID_PARAMETER_VALUE)
    } else {
        (PgLogLevel::WARNING, Code::ERRCODE_WARNING)
    };
    Error::new(code, mistake.summary())
        .detail(mistake.reason)
        .hint(format!("Use {right_call}."))
        .report(level);
}

pub struct Found {
    pub mistake: Mistake,
    /// The SQL to write instead of the wrong call.
    pub right_call: String,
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

/// Returns the mistakes in one query level. The columns and bounds may come from other levels.
pub fn in_level<'t>(builder: Builder<'t>, level: &Level<'t>) -> Vec<Found> {
    let trace = |expression| level::trace(builder, level, expression);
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

/// Returns a mistake if this decoder or bound does not match the column's default.
pub fn judge(builder: Builder, known: KnownCall, column: Column) -> Option<Found> {
    let made = kind_of_column(builder, column)?;
    let reason = known.kind()?.misreads(made)?;
    Some(Found {
        mistake: Mistake { function: known.function.symbol, column: column.full_name()?, reason },
        right_call: right_call(known, column, made)?,
    })
}

/// Returns the call and its ID argument, if `part` decodes an ID's time.
fn as_decoder(part: Tree<'_>) -> Option<(KnownCall<'_>, Tree<'_>)> {
    let known = KnownCall::recognize(part.as_call()?)?;
    matches!(known.function.role, Role::Time | Role::AllFields)
        .then_some((known, known.call.argument(0)?))
}

/// Returns the pairs of values that `part` compares, if they could be IDs.
fn compared_in(part: Tree<'_>) -> impl Iterator<Item = [Tree<'_>; 2]> {
    part.compared_pairs().filter(|[left, _]| left.result_type() != TIMESTAMPTZOID)
}

fn in_comparison(builder: Builder, ids: &Origins, bounds: &Origins) -> Vec<Found> {
    let pairs =
        ids.columns.iter().flat_map(|&it| bounds.results.iter().map(move |calls| (it, calls)));
    pairs.filter_map(|(column, calls)| judge_bound(builder, calls, column)).collect()
}

/// Different layouts can give the same bound, as they do before their epochs. So a folded bound is
/// a mistake only if every call that may have produced it is one.
fn judge_bound(builder: Builder, calls: &[Call], column: Column) -> Option<Found> {
    let verdicts = calls.iter().map(|&call| {
        let bound = KnownCall::recognize(call).filter(|it| it.function.role == Role::Bound)?;
        judge(builder, bound, column)
    });
    verdicts.collect::<Option<Vec<_>>>()?.into_iter().next()
}

static OF_COLUMNS: BackendLocal<Cache<(u32, i16), Option<Kind>>> = BackendLocal(Cache::new());

/// Returns the kind of ID that the column's default generates, or `None` unless the default is a
/// generator's call, with or without casts.
pub fn kind_of_column(builder: Builder, column: Column) -> Option<Kind> {
    OF_COLUMNS.get((column.table.to_u32(), column.number), || {
        let known = KnownCall::recognize(column.default(builder)?.uncast().as_call()?)?;
        (known.function.role == Role::Generator).then(|| known.kind())?
    })
}

/// Returns the SQL to suggest instead of `wrong`. `made` is the kind that the default generates.
pub fn right_call(wrong: KnownCall, column: Column, made: Kind) -> Option<String> {
    let prefix = Extension::of(wrong.call.function).prefix();
    let (name, of_type) = (column.name()?, column.base_type()?);
    match made {
        Kind::Snowflake(layout) if wrong.function.layout == Some(0) => {
            Some(format!("{prefix}{}('{}')", wrong.function.symbol, layout.name()))
        }
        Kind::Snowflake(layout) => {
            let first = match wrong.function.role {
                Role::Bound => {
                    wrong.call.argument(0).and_then(Tree::to_sql).unwrap_or("...".into())
                }
                _ if of_type == INT8OID => name,
                _ => format!("{name}::bigint"),
            };
            Some(format!("{prefix}{}({first}, '{}')", wrong.function.symbol, layout.name()))
        }
        // No built-in type has an implicit cast to `ulid`.
        Kind::Ulid if of_type.to_u32() < pg_sys::FirstNormalObjectId => {
            Some(format!("{prefix}ulid_timestamp({name}::{prefix}ulid)"))
        }
        Kind::Ulid => Some(format!("{prefix}ulid_timestamp({name})")),
        Kind::UuidV7 => Some(format!("{prefix}uuidv7_timestamp({name})")),
    }
}
