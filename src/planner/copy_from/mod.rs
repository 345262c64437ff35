//! Lets COPY batch its inserts when a default calls a generator, as it does for a serial column.
//!
//! COPY inserts row by row if a default is volatile, in case the default reads the table. It makes
//! an exception only for `nextval`. So while COPY prepares its defaults, we replace a generator's
//! call with a call of a STABLE wrapper, `sequencer_copy_default`. The wrapper's argument is an
//! opaque constant that holds the original call, which the wrapper evaluates for each row.
//!
//! Elsewhere, PostgreSQL may call a STABLE function less or more often than once for each row:
//!
//! - `ADD COLUMN` would call the wrapper once, and give every row the same ID. So the constant is
//!   one that SQL cannot write: it has type `internal` with the `typlen` of a C string. Nor do we
//!   use the wrapper in a statement nested in a COPY. Detecting such a statement relies on C code
//!   running it through SPI, or in a trigger.
//! - Inlining a SQL function that takes the wrapper as an argument would repeat the call for each
//!   use of the parameter. The wrapper's `COST` prevents that, and we do not use the wrapper under
//!   settings that cancel the cost.
//!
//! COPY's `WHERE` and a statement trigger's `WHEN` get the wrapper too, as does a domain's `CHECK`
//! if COPY is the session's first statement to plan it. Each calls the wrapper once for each value.
//! The domain keeps the wrapper for the rest of the session, so a role that uses the domain later
//! in that session needs `EXECUTE` on the wrapper.

use pgrx::pg_sys::{self, INTERNALOID, NodeTag, Oid};
use pgrx::{PgList, is_a};

use super::nodes::builder::Builder;
use super::nodes::tree::{Call, Tree};
use crate::pg::caller::Caller;
use crate::pg::datum::{InContext, result};
use crate::pg::error::{self, Code, Error};
use crate::pg::extension::Extension;

/// The `typlen` of a type whose values end with a zero byte.
const C_STRING_LENGTH: i32 = -2;

/// Returns the wrapper call to replace a generator call that is simplified outside any query.
pub fn simplify<'t>(builder: Builder<'t>, call: Call<'t>) -> Option<Tree<'t>> {
    // An argument might read the table, or need something that only COPY's own executor has.
    let inner = call.tree;
    if !is_in_copy_from_itself()
        || !inner.is_self_contained()
        || call.arguments().any(Tree::is_volatile)
    {
        return None;
    }
    // SAFETY: the constant's value is a C string, so copying the `Const` copies all of it. The
    // wrapper is declared to return "any", which we narrow to the type of the original call.
    let wrapper = unsafe {
        pg_sys::fix_opfuncids(inner.as_ptr());
        let text = pg_sys::nodeToString(inner.as_ptr()).into();
        let opaque_expr =
            pg_sys::makeConst(INTERNALOID, -1, Oid::INVALID, C_STRING_LENGTH, text, false, false);
        let wrapper = builder.call(
            Extension::of(call.function),
            c"sequencer_copy_default",
            &[builder.take(opaque_expr)?],
        )?;
        let root = wrapper.as_ptr::<pg_sys::FuncExpr>();
        (*root).funcresulttype = inner.result_type();
        (*root).funccollid = pg_sys::exprCollation(inner.as_ptr());
        wrapper
    };
    wrapper.is_too_costly_to_inline().then_some(wrapper)
}

/// Whether the current statement is a COPY FROM, and no trigger or function that it called is running.
fn is_in_copy_from_itself() -> bool {
    is_copy_from() && error::context_depth() == 0 && !is_in_trigger()
}

fn is_copy_from() -> bool {
    // SAFETY: the active portal is null or valid, and its statements are `PlannedStmt`s.
    unsafe {
        let Some(portal) = pg_sys::ActivePortal.as_ref() else { return false };
        let first = PgList::<pg_sys::PlannedStmt>::from_pg(portal.stmts).head();
        first.map(|statement| (*statement).utilityStmt).is_some_and(|utility| {
            is_a(utility, NodeTag::T_CopyStmt) && (*utility.cast::<pg_sys::CopyStmt>()).is_from
        })
    }
}

/// `context_depth` can miss a trigger in C, which need not push an error context.
fn is_in_trigger() -> bool {
    // SAFETY: `pg_trigger_depth` takes no arguments, and returns an integer.
    unsafe { pgrx::direct_function_call::<i32>(pg_sys::pg_trigger_depth, &[]) != Some(0) }
}

/// A value of whatever type the expression has.
pub struct AnyValue(InContext);

result!(AnyValue, |AnyValue(value)| value.into_datum());

/// The original call, made ready to run.
#[derive(Clone, Copy)]
struct Prepared {
    state: *mut pg_sys::ExprState,
    context: *mut pg_sys::ExprContext,
}

/// Evaluates the call that the wrapper's argument holds, in the current memory context.
#[inline]
pub fn evaluate(caller: Caller<'_>) -> Option<AnyValue> {
    let (Prepared { state, context }, mut is_null) = (caller.state(|| prepare(caller)), false);
    // SAFETY: this is what `ExecEvalExpr` expands to, and the closure owns nothing.
    let datum = unsafe {
        let evaluate = (*state).evalfunc.expect("it is ready to run");
        pg_sys::ffi::pg_guard_ffi_boundary(|| evaluate(state, context, &mut is_null))
    };
    (!is_null).then(|| AnyValue(InContext::new(datum)))
}

/// PostgreSQL checks here that the role may call the expression's functions.
#[cold]
fn prepare(caller: Caller<'_>) -> Prepared {
    // Older minor releases let SQL pass other values of type `internal`.
    let opaque_expr = (caller.call().and_then(|call| call.argument(0)?.constant_root()))
        .filter(|it| (it.consttype, it.constlen) == (INTERNALOID, C_STRING_LENGTH))
        .unwrap_or_else(|| {
            let message = "cannot call a function that only the planner may use";
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, message).raise()
        });
    // SAFETY: `simplify` made the text from an expression that needs no row and no parameter.
    unsafe {
        let expression = pg_sys::stringToNode(opaque_expr.constvalue.cast_mut_ptr());
        Prepared {
            state: pg_sys::ExecInitExpr(expression.cast(), std::ptr::null_mut()),
            context: pg_sys::CreateStandaloneExprContext(),
        }
    }
}
