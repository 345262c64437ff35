//! Judges a plan's [`Limit`]s each time that the plan starts, before it reads a row. So a cached plan
//! relies on no parameter's value, and on nothing that a table held when the plan was made.
//!
//! A `PlannedStmt` has no field for an extension's data. We store the limits as the `enrname` of an
//! extra `RTE_RESULT` entry in the range table, which is copied with the plan and which no node reads.

use std::cell::Cell;
use std::ffi::{CStr, c_int};

use pgrx::pg_sys::{self, INT8OID, NodeTag, RTEKind};
use pgrx::{PgList, PgMemoryContexts, pg_guard};
use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::Iso;
use sequencer_rules::time_limit::{self, SERIAL_LIMIT, Serials};

use super::limits::{Form, Limit};
use super::policy::{self, Gravity};
use crate::pg::datum::Timestamp;
use crate::pg::error::{Code, Error};
use crate::pg::{BackendLocal, clock, spi, subtransaction, text};
use crate::planner::nodes::builder::{self, Builder};
use crate::planner::nodes::column_kind::Lineage;
use crate::planner::nodes::relation::{self, Column};
use crate::planner::nodes::tree::Tree;
use crate::planner::nodes::{level, values};

const ENTRY_NAME: &CStr = c"*sequencer*";

static PREVIOUS_HOOK: BackendLocal<Cell<Option<pg_sys::ExecutorStart_hook_type>>> =
    BackendLocal(Cell::new(None));
/// Set while limits are judged. The queries that this runs can have limits too, in a view or a policy.
static IS_JUDGING: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(false));

/// # Safety
/// `root` is the top level's, and has all its paths.
pub unsafe fn attach(builder: Builder, root: *mut pg_sys::PlannerInfo, limits: &[Limit]) {
    // SAFETY: the caller's promise, and only this thread touches the hook. It is set only now, so
    // that it costs other sessions nothing.
    unsafe {
        let entry = builder.allocate(pg_sys::RangeTblEntry {
            type_: NodeTag::T_RangeTblEntry,
            rtekind: RTEKind::RTE_RESULT,
            eref: pg_sys::makeAlias(ENTRY_NAME.as_ptr(), std::ptr::null_mut()),
            enrname: pg_sys::pstrdup(text::encode(&spi::json(limits)).as_ptr()),
            ..Default::default()
        });
        let query = (*root).parse;
        (*query).rtable = pg_sys::lappend((*query).rtable, entry.cast());
        if PREVIOUS_HOOK.get().is_none() {
            PREVIOUS_HOOK.set(Some(pg_sys::ExecutorStart_hook));
            pg_sys::ExecutorStart_hook = Some(on_executor_start);
        }
    }
}

unsafe extern "C-unwind" fn on_executor_start(query: *mut pg_sys::QueryDesc, flags: c_int) {
    unsafe extern "C-unwind" {
        /// Declared here without pgrx's guard, since this frame has none to catch an error.
        fn standard_ExecutorStart(query: *mut pg_sys::QueryDesc, flags: c_int);
    }

    // SAFETY: the arguments are the executor's, and this frame holds nothing to drop.
    unsafe {
        PREVIOUS_HOOK.get().flatten().unwrap_or(standard_ExecutorStart)(query, flags);
        if flags & pg_sys::EXEC_FLAG_EXPLAIN_ONLY as c_int != 0 {
            return;
        }
        let entries = PgList::<pg_sys::RangeTblEntry>::from_pg((*(*query).plannedstmt).rtable);
        let ours = entries.iter_ptr().find(|&it| {
            (*it).rtekind == RTEKind::RTE_RESULT
                && !(*it).enrname.is_null()
                && CStr::from_ptr((*(*it).eref).aliasname) == ENTRY_NAME
        });
        if let Some(entry) = ours {
            judge_all(query, entry);
        }
    }
}

/// # Safety
/// `query` has been started, and `entry` is the one that [`attach`] made for its plan.
#[pg_guard]
unsafe extern "C-unwind" fn judge_all(
    query: *mut pg_sys::QueryDesc,
    entry: *mut pg_sys::RangeTblEntry,
) {
    struct Judging;
    impl Drop for Judging {
        fn drop(&mut self) {
            IS_JUDGING.set(false);
        }
    }

    // A function under a parallel query can start no subtransaction, and change no row.
    // SAFETY: this call has no preconditions.
    if unsafe { pg_sys::IsInParallelMode() } || IS_JUDGING.replace(true) {
        return;
    }
    let _judging = Judging;
    // SAFETY: the caller's promise. No tree leaves the scope.
    unsafe {
        let limits: Vec<Limit> =
            serde_json::from_str(&text::from_c((*entry).enrname)).expect("attach wrote it");
        PgMemoryContexts::new("sequencer limits").switch_to(|_| {
            builder::scope(|builder| {
                let range_table =
                    builder.take((*(*query).plannedstmt).rtable).expect("it has our entry");
                let start = Start { builder, range_table, parameters: (*query).params };
                limits.iter().for_each(|limit| start.judge(limit));
            });
        });
    }
}

/// A plan that is about to run.
struct Start<'t> {
    builder: Builder<'t>,
    range_table: Tree<'t>,
    parameters: pg_sys::ParamListInfo,
}

impl<'t> Start<'t> {
    fn judge(&self, limit: &Limit) {
        let layout = Layout::from_bytes(&limit.layout);
        let mistake = match &limit.form {
            Form::ByNumber { value } => self.judge_number(limit, layout, value),
            Form::ByTime { test, is_on_id } => {
                self.judge_time(limit, layout, test.as_deref(), *is_on_id)
            }
        };
        if let Some(mistake) = mistake {
            policy::report(
                mistake,
                if limit.changes_rows { Gravity::Destructive } else { Gravity::Wrong },
            );
        }
    }

    fn judge_number(&self, limit: &Limit, layout: Layout, value: &str) -> Option<Error> {
        let bound = self.evaluate(self.parse(value)?)?.value() as i64;
        let meant_ms = time_limit::meant_in_default(bound, &layout, clock::now_ms())?;
        let (column, own) = (limit.column.full_name()?, layout.name());
        Some(
            policy::mistake(format!("bound {bound} does not match the IDs in column {column}"))
                .detail(format!(
                    "The bound is {} in layout 'default', but is above all IDs of the column's layout '{own}'.",
                    Iso(meant_ms)
                ))
                .hint(format!("Compute it with snowflake_min({}, '{own}').", Iso(meant_ms).to_sql())),
        )
    }

    fn judge_time(
        &self,
        limit: &Limit,
        layout: Layout,
        test: Option<&str>,
        is_on_id: bool,
    ) -> Option<Error> {
        let Limit { column, changes_rows, ref name, .. } = *limit;
        // A role that cannot read the IDs must not learn from us what they are. So its answer is the
        // same whatever the table holds.
        let readable = self.find_readable(column);
        let serials = match readable[..] {
            [] if changes_rows => Serials { layout, last_serial: 0, oldest_generated: None },
            [] => return None,
            _ => self.find_serials(limit, layout, &readable)?,
        };
        let (builder, test) = (self.builder, test.and_then(|it| self.parse(it)));
        let reaches = |time_ms| {
            let just_before = if is_on_id {
                builder.bigint(layout.min_id(time_ms) - 1)
            } else {
                builder.timestamp(Timestamp::from_ms(time_ms).next(false))
            };
            let test =
                builder.replace(test?, builder.blank(just_before.result_type()), just_before)?;
            Some(self.evaluate(test).is_some_and(|it| it.value() != 0))
        };
        // SAFETY: this call has no preconditions.
        let now_ms = Timestamp(unsafe { pg_sys::GetCurrentTransactionStartTimestamp() }).ms();
        if !serials.are_misjudged(changes_rows, now_ms, reaches) {
            return None;
        }
        let finding = match readable[..] {
            [] => "This role cannot read it to see whether it holds serial values",
            _ => "It holds serial values",
        };
        let end = Iso(layout.decode(SERIAL_LIMIT)?.time_ms + layout.tick().ms()).to_sql();
        Some(
            policy::mistake(format!("cannot tell the age of every row from column {}", column.full_name()?))
                .detail(format!(
                    "{finding}, which decode to a time before {end} whatever their age. The condition would take in those rows."
                ))
                .hint(format!(
                    "Add AND {name} >= {SERIAL_LIMIT} right after the comparison to leave them out, or AND {name} >= 0 to take them in. A lower limit on the time also lets the statement run."
                )),
        )
    }

    /// Returns the places where the caller can read the column's values: the column itself, and
    /// unless that shows them all, the columns of the statement's views.
    fn find_readable(&self, column: Column) -> Vec<Column> {
        let mut places = Vec::from_iter(column.is_readable().then_some(column));
        if places.is_empty() || relation::hides_rows(column.table) {
            let views = relation::views_in(self.range_table)
                .filter(|&it| !relation::locks_rows(self.builder, it));
            let shown = level::shown_by(self.builder, views, column);
            places.extend(shown.filter(|it| it.base_type() == Some(INT8OID) && it.is_readable()));
        }
        places
    }

    fn find_serials(&self, limit: &Limit, layout: Layout, readable: &[Column]) -> Option<Serials> {
        let (column, serial, generated) =
            (limit.column, 0..=SERIAL_LIMIT - 1, SERIAL_LIMIT..=i64::MAX);
        // Without an index the queries below scan the table. That is worth it only to protect rows, and
        // only if the keys that the column references, or else its statistics, suggest serial values.
        let without_index = || {
            let lineage = Lineage::of(self.builder, column);
            (lineage.columns.iter().skip(1).filter_map(|&key| values::may_hold(key, &serial)).max())
                .or_else(|| Some(values::lowest_sampled(column)? < SERIAL_LIMIT))
                .unwrap_or(true)
        };
        if !values::may_hold(column, &serial)
            .unwrap_or_else(|| limit.changes_rows && without_index())
        {
            return None;
        }
        let last_serial = readable.iter().filter_map(|&it| values::highest(it, &serial)).max()?;
        let oldest_generated =
            readable.iter().filter_map(|&it| values::lowest(it, &generated)).min();
        Some(Serials { layout, last_serial, oldest_generated })
    }

    fn parse(&self, stored: &str) -> Option<Tree<'t>> {
        // SAFETY: the text came from `nodeToString`.
        unsafe { self.builder.parse(stored) }
    }

    /// Returns the value of a `bigint` or `boolean` expression that [is known](Tree::is_known_at_start),
    /// or `None` if it is null. A data exception also gives `None`, since the statement may have a
    /// guard that keeps it from evaluating the expression. If not, it will raise the error itself.
    fn evaluate(&self, expression: Tree<'t>) -> Option<pg_sys::Datum> {
        const CATEGORY: c_int = (1 << 12) - 1;
        let is_about_data =
            |code: Code| code as c_int & CATEGORY == Code::ERRCODE_DATA_EXCEPTION as c_int;
        // SAFETY: the expression needs no plan around it, and its result is passed by value.
        let run = || unsafe {
            let (state, mut is_null) = (pg_sys::CreateExecutorState(), false);
            (*state).es_param_list_info = self.parameters;
            let program = pg_sys::ExecPrepareExpr(expression.as_ptr(), state);
            let context = pg_sys::MakePerTupleExprContext(state);
            let value = pg_sys::ExecEvalExprSwitchContext(program, context, &mut is_null);
            pg_sys::FreeExecutorState(state);
            (!is_null).then_some(value)
        };
        subtransaction::catching(is_about_data, run).ok()?
    }
}
