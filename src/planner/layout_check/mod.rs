//! Noticing a query that reads a column's IDs in another way than its default makes them.
//!
//! One search serves the planner and the audit. In the planner it looks at each level of a query
//! once its views and constants have been worked in, and before time filters are rewritten. So it
//! sees what the statement asks for, and nothing that a table stores or that the rewrite adds.

pub mod remote_horizon;

use std::ffi::{c_int, c_void};

use pgrx::PgLogLevel;
use pgrx::guc::{GucContext, GucEnum, GucRegistry, GucSetting, PostgresGucEnum};
use pgrx::pg_sys::{self, BOOLOID, INT8OID, Oid, TIMESTAMPTZOID};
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
    // A restore refreshes materialized views and builds indexes, and must get through whatever they hold.
    let (level, code) = if LAYOUT_CHECK.get() == Policy::Error && !user::is_maintaining() {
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

/// The mistake, if it is one to use this decoder or bound on this column.
pub fn judge(builder: Builder, known: KnownCall, column: Column) -> Option<Found> {
    let made = kind_of_column(builder, column)?;
    let reason = known.kind()?.misreads(made)?;
    Some(Found {
        mistake: Mistake { function: known.function.symbol, column: column.full_name()?, reason },
        right_call: right_call(known, column, made)?,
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

static OF_COLUMNS: BackendLocal<Cache<(u32, i16), Option<Kind>>> = BackendLocal(Cache::new());

/// It is `None` unless the default is a generator's call, under casts at most.
pub fn kind_of_column(builder: Builder, column: Column) -> Option<Kind> {
    OF_COLUMNS.get((column.table.to_u32(), column.number), || {
        let known = KnownCall::recognize(column.default(builder)?.uncast().as_call()?)?;
        (known.function.role == Role::Generator).then(|| known.kind())?
    })
}

/// `made` is the kind of the column's default.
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
        // None of PostgreSQL's own types becomes a `ulid` unasked.
        Kind::Ulid if of_type.to_u32() < pg_sys::FirstNormalObjectId => {
            Some(format!("{prefix}ulid_timestamp({name}::{prefix}ulid)"))
        }
        Kind::Ulid => Some(format!("{prefix}ulid_timestamp({name})")),
        Kind::UuidV7 => Some(format!("{prefix}uuidv7_timestamp({name})")),
    }
}
