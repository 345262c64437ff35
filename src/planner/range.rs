//! The conditions on an ID that mean what a time filter means.

use std::ffi::CStr;

use pgrx::pg_sys::{self, BOOLOID, Datum, Oid, TIMESTAMPTZOID};
use sequencer_core::id::time;

use super::Table;
use super::filter::{Edge, Filter, Kind, btree_family};
use crate::pg::datum::Timestamp;
use crate::pg::extension::Extension;
use crate::pg::tree::{self, Tree};
use crate::pg::version;

/// The conditions, or `None` if the role could not run them, or the filter itself.
pub fn conditions(table: Table, filter: &Filter) -> Option<Vec<Tree>> {
    // SAFETY: `root` is the planner's.
    unsafe { (*(*table.root).glob).dependsOnRole = true };
    if !version::may_execute(filter.decoder.function) {
        return None;
    }
    let range = Range { table, filter };
    let has_time = is_not_null(filter.decoder.node);
    let condition = match filter.kind {
        Kind::Ulid => all(range.edges(None)?),
        Kind::UuidV7 => all([range.edges(None)?, vec![has_time]].concat()),
        Kind::Snowflake => match filter.decoder.layout().filter(|layout| layout.bits() < 64) {
            Some(layout) => {
                let needs_upper = layout.max_id(time::MAX_MS) < i64::MAX;
                let is_open = range.is_open(false) || needs_upper && range.is_open(true);
                // The planner takes any pair of bounds for a narrow range, unless it knows both.
                if is_open && !filter.edges.iter().all(|edge| range.can_estimate(edge.bound)) {
                    all([range.edges(Some(false))?, vec![has_time]].concat())
                } else {
                    all(range.closed(false, needs_upper)?)
                }
            }
            // The latest times may be negative IDs. With a constant bound that half folds away.
            None => combine(
                pg_sys::BoolExprType::OR_EXPR,
                vec![all(range.closed(false, true)?), all(range.closed(true, true)?)],
            ),
        },
    };
    // SAFETY: the tree is a valid boolean expression. This is how the planner prepares its own.
    unsafe {
        let folded = pg_sys::eval_const_expressions(table.root, condition.as_ptr());
        Some(
            tree::elements(pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(
                folded.cast(),
                false,
            )))
            .collect(),
        )
    }
}

struct Range<'a> {
    table: Table,
    filter: &'a Filter,
}

impl Range<'_> {
    /// A condition for each edge. Snowflake IDs are taken one sign at a time.
    fn edges(&self, negative: Option<bool>) -> Option<Vec<Tree>> {
        let condition = |edge: &Edge| {
            let instant = match edge.bound_type {
                TIMESTAMPTZOID => edge.bound,
                other => self.call(c"sequencer_instant", &[(edge.bound, other)])?,
            };
            self.compare(instant, edge.is_upper, edge.is_inclusive, negative)
        };
        self.filter.edges.iter().map(condition).collect()
    }

    /// The edges, and on a side that has none, the last ID there that has a time.
    fn closed(&self, negative: bool, needs_upper: bool) -> Option<Vec<Tree>> {
        let mut conditions = self.edges(Some(negative))?;
        for (is_upper, end) in [(false, Timestamp::MINUS_INFINITY), (true, Timestamp::INFINITY)] {
            if self.is_open(is_upper) && (needs_upper || !is_upper) {
                conditions.push(self.compare(
                    constant(TIMESTAMPTZOID, 8, end.0.into()),
                    is_upper,
                    true,
                    Some(negative),
                )?);
            }
        }
        Some(conditions)
    }

    fn is_open(&self, is_upper: bool) -> bool {
        self.filter.edges.iter().all(|edge| edge.is_upper != is_upper)
    }

    fn can_estimate(&self, bound: Tree) -> bool {
        // SAFETY: the tree is valid. The planner would evaluate it for the filter's estimate too.
        built(unsafe { pg_sys::estimate_expression_value(self.table.root, bound.as_ptr()) })
            .as_constant()
            .is_some()
    }

    /// `id <= last ID` or `id >= first ID`. Strict operators would keep a partition too many.
    fn compare(
        &self,
        instant: Tree,
        is_upper: bool,
        is_inclusive: bool,
        negative: Option<bool>,
    ) -> Option<Tree> {
        let flag = |value: bool| (constant(BOOLOID, 1, value.into()), BOOLOID);
        let mut arguments = vec![(instant, TIMESTAMPTZOID), flag(is_upper), flag(is_inclusive)];
        let bound = if let Some(negative) = negative {
            let layout = self.filter.decoder.argument(1)?;
            arguments.extend([flag(negative), (layout, type_of(layout))]);
            self.call(c"sequencer_snowflake_bound", &arguments)?
        } else {
            arguments.push(flag(self.filter.kind == Kind::UuidV7));
            self.call(c"sequencer_uuid_bound", &arguments)?
        };
        let strategy = if is_upper {
            pg_sys::BTLessEqualStrategyNumber
        } else {
            pg_sys::BTGreaterEqualStrategyNumber
        };
        let column = self.filter.column;
        // SAFETY: catalog look-ups, and a node whose operands have the operator's types.
        unsafe {
            let id_type = pg_sys::getBaseType(type_of(column));
            let operator = pg_sys::get_opfamily_member(
                btree_family(id_type),
                id_type,
                type_of(bound),
                strategy as i16,
            );
            (operator != Oid::INVALID).then_some(())?;
            may_run(pg_sys::get_opcode(operator))?;
            Some(tree::comparison(operator, [column, bound]))
        }
    }

    /// A call of one of the extension's functions.
    fn call(&self, name: &CStr, arguments: &[(Tree, Oid)]) -> Option<Tree> {
        let types: Vec<_> = arguments.iter().map(|&(_, of_type)| of_type).collect();
        let function = Extension::of(self.filter.decoder.function).find_function(name, &types)?;
        may_run(function)?;
        // SAFETY: the arguments have the function's types.
        unsafe {
            let (none, form) = (Oid::INVALID, pg_sys::CoercionForm::COERCE_EXPLICIT_CALL);
            let arguments = tree::list(arguments.iter().map(|&(argument, _)| argument));
            Some(built(pg_sys::makeFuncExpr(
                function,
                pg_sys::get_func_rettype(function),
                arguments,
                none,
                none,
                form,
            )))
        }
    }
}

fn may_run(function: Oid) -> Option<()> {
    version::may_execute(function).then_some(())
}

/// Wraps what one of PostgreSQL's node constructors returned. Nothing else may be passed.
fn built<T>(node: *mut T) -> Tree {
    // SAFETY: they return valid nodes in the planner's memory context.
    unsafe { Tree::new(node) }.expect("a new node is not null")
}

fn type_of(expression: Tree) -> Oid {
    // SAFETY: the tree is a valid expression.
    unsafe { pg_sys::exprType(expression.as_ptr()) }
}

fn constant(of_type: Oid, length: i32, value: Datum) -> Tree {
    // SAFETY: both types used here are passed by value.
    built(unsafe { pg_sys::makeConst(of_type, -1, Oid::INVALID, length, value, false, true) })
}

fn all(conditions: Vec<Tree>) -> Tree {
    combine(pg_sys::BoolExprType::AND_EXPR, conditions)
}

fn combine(how: pg_sys::BoolExprType::Type, conditions: Vec<Tree>) -> Tree {
    // SAFETY: they are boolean expressions.
    built(unsafe { pg_sys::makeBoolExpr(how, tree::list(conditions), -1) })
}

fn is_not_null(expression: Tree) -> Tree {
    let test = pg_sys::NullTest {
        xpr: pg_sys::Expr { type_: pg_sys::NodeTag::T_NullTest },
        arg: expression.as_ptr(),
        nulltesttype: pg_sys::NullTestType::IS_NOT_NULL,
        argisrow: false,
        location: -1,
    };
    // SAFETY: `test` is a valid node, and is copied before it goes out of scope.
    built(unsafe { pg_sys::copyObjectImpl((&raw const test).cast()) })
}
