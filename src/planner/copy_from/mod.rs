//! Letting COPY batch its inserts, as it does for a serial column.
//!
//! COPY inserts row by row if a default is volatile, in case it reads the table. It makes an
//! exception for `nextval` alone. So while COPY prepares its defaults, a generator's call is sealed
//! inside that of a STABLE twin, which makes it for each row all the same.
//!
//! PostgreSQL believes that it may call the twin less often than that, or more:
//!
//! - `ADD COLUMN` would call it once, and give every row that ID. SQL cannot make its argument, so
//!   no user can write it, and it is not offered to anything that a COPY runs in turn. That counts
//!   on C code to run its statements through SPI, or in a trigger.
//! - A SQL function around it would be inlined with a call for each use of the parameter. Its
//!   `COST` prevents that, and it is not offered under settings that cancel the cost.
//!
//! COPY's `WHERE` and a statement trigger's `WHEN` get it too, as does a domain's `CHECK` that COPY
//! is the session's first to plan. Each calls it once for each value. The domain keeps it for the
//! rest of the session, so a later role there needs `EXECUTE` on it.
//!
//! An expression inside a constant, where the planner does not look.
//!
//! [`Builder::seal`](super::nodes::builder::Builder::seal) makes the constant. Its value is the
//! expression's `nodeToString`, so that a copy of it is whole. Its type is `internal` with the
//! length of a C string, which no constant from SQL has.

use pgrx::pg_sys::{self, Datum, NodeTag};
use pgrx::{PgList, PgMemoryContexts, is_a};

use super::nodes::builder::{Builder, C_STRING_LENGTH};
use super::nodes::tree::{Call, Tree};
use crate::pg::caller::Caller;
use crate::pg::datum::result;
use crate::pg::error;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;

/// For a generator's call that is being simplified outside any query.
pub fn simplify<'t>(builder: Builder<'t>, call: Call<'t>) -> Option<Tree<'t>> {
    // An argument might read the table, or need something that only COPY's own executor has.
    let is_harmless = |argument: Tree| argument.stands_alone() && !argument.is_volatile();
    (is_in_copy_from_itself() && call.arguments().all(is_harmless)).then_some(())?;
    let twin = builder.seal(Extension::of(call.function), c"sequencer_copy_default", call)?;
    twin.is_too_dear_to_repeat().then_some(twin)
}

/// Whether it is a COPY FROM, and no trigger or function that this has called is running.
pub fn is_in_copy_from_itself() -> bool {
    is_copy_from() && error::context_depth() == 0 && !is_in_trigger()
}

fn is_copy_from() -> bool {
    // SAFETY: the active portal is null or valid, and its statements are planned ones.
    unsafe {
        let Some(portal) = pg_sys::ActivePortal.as_ref() else { return false };
        let first = PgList::<pg_sys::PlannedStmt>::from_pg(portal.stmts).head();
        first.map(|statement| (*statement).utilityStmt).is_some_and(|utility| {
            is_a(utility, NodeTag::T_CopyStmt) && (*utility.cast::<pg_sys::CopyStmt>()).is_from
        })
    }
}

/// A trigger in C need not add to the context.
fn is_in_trigger() -> bool {
    // SAFETY: it takes no arguments, and gives an integer.
    unsafe { pgrx::direct_function_call::<i32>(pg_sys::pg_trigger_depth, &[]) != Some(0) }
}

/// A value of whatever type the expression has.
pub struct AnyValue(Datum);

result!(AnyValue, |AnyValue(datum)| datum);

/// The expression, made ready to run.
struct Prepared {
    state: *mut pg_sys::ExprState,
    context: *mut pg_sys::ExprContext,
}

/// Evaluates the caller's argument in the current memory context. The first call from a place
/// prepares it for the rest.
#[inline]
pub fn evaluate(caller: Caller<'_>) -> Option<AnyValue> {
    let place = caller.place();
    let mut is_null = false;
    // SAFETY: the place's `fn_extra` is ours to use. The call is what `ExecEvalExpr` expands to,
    // and the closure owns nothing.
    let datum = unsafe {
        if (*place).fn_extra.is_null() {
            (*place).fn_extra = prepare(caller).cast();
        }
        let Prepared { state, context } = (*place).fn_extra.cast::<Prepared>().read();
        let evaluate = (*state).evalfunc.expect("it is ready to run");
        pg_sys::ffi::pg_guard_ffi_boundary(|| evaluate(state, context, &mut is_null))
    };
    (!is_null).then_some(AnyValue(datum))
}

/// PostgreSQL checks here that the role may call the expression's functions.
#[cold]
fn prepare(caller: Caller<'_>) -> *mut Prepared {
    // Older minor releases let SQL pass other values of type `internal`.
    let sealed = (caller.call().and_then(|call| call.argument(0)?.constant_root()))
        .filter(|it| (it.consttype, it.constlen) == (pg_sys::INTERNALOID, C_STRING_LENGTH))
        .unwrap_or_else(|| {
            let message = "cannot call a function that only the planner may use";
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, message).raise()
        });
    // SAFETY: the text is that of a planned expression, which needs no row and no parameter. The
    // memory lasts as long as the place.
    unsafe {
        PgMemoryContexts::For((*caller.place()).fn_mcxt).switch_to(|memory| {
            let expression = pg_sys::stringToNode(sealed.constvalue.cast_mut_ptr());
            let prepared = memory.palloc_struct::<Prepared>();
            prepared.write(Prepared {
                state: pg_sys::ExecInitExpr(expression.cast(), std::ptr::null_mut()),
                context: pg_sys::CreateStandaloneExprContext(),
            });
            prepared
        })
    }
}
