//! Entry points for the few functions that cost little more than `#[pg_extern]` does.
//!
//! Like pgrx's, they catch whatever unwinds, so the functions have no special duty. But they do so
//! inline and read the arguments directly, and they enter pgrx's guard only to report an error.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use pgrx::pg_guard;
use pgrx::pg_sys::{Datum, FunctionCallInfo};

use super::caller::Caller;
use super::datum::{Argument, Returned};

/// Exports a strict function as `#[pg_extern]` would. It takes nothing, or one argument and a
/// [`Caller`].
macro_rules! fast_path {
    ($function:ident) => {
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_", stringify!($function), "_wrapper"))]
            extern "C" fn calling_convention() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!(stringify!($function), "_wrapper"))]
            unsafe extern "C-unwind" fn entry(fcinfo: FunctionCallInfo) -> Datum {
                // SAFETY: PostgreSQL calls this as `api.sql` declares it.
                unsafe { $crate::pg::fast_path::enter($function, fcinfo) }
            }
        };
    };
}
pub(crate) use fast_path;

/// # Safety
/// PostgreSQL is making this call of `function`, and no frame between here and its own has
/// anything to drop.
#[inline(always)]
pub unsafe fn enter<A>(function: impl Exported<A> + Copy, fcinfo: FunctionCallInfo) -> Datum {
    // SAFETY: the caller's promise.
    unsafe {
        match panic::catch_unwind(AssertUnwindSafe(|| function.call(fcinfo))) {
            Ok(result) => result,
            Err(cause) => report(cause),
        }
    }
}

/// Has pgrx raise what was caught as an error, which jumps over the caller's frame.
#[pg_guard]
#[cold]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
unsafe extern "C-unwind" fn report(cause: Box<dyn Any + Send>) -> Datum {
    panic::resume_unwind(cause)
}

/// A function that [`fast_path!`] can export. `A` is its SQL arguments.
pub trait Exported<A> {
    /// # Safety
    /// `fcinfo` is that of a call with these arguments, and none is null.
    unsafe fn call(self, fcinfo: FunctionCallInfo) -> Datum;
}

impl<F: FnOnce() -> R, R: Returned> Exported<()> for F {
    #[inline(always)]
    unsafe fn call(self, _fcinfo: FunctionCallInfo) -> Datum {
        self().write()
    }
}

impl<F: FnOnce(A, Caller) -> R, A: Argument, R: Returned> Exported<(A,)> for F {
    #[inline(always)]
    unsafe fn call(self, fcinfo: FunctionCallInfo) -> Datum {
        // SAFETY: the caller's promise.
        let (argument, caller) = unsafe {
            let first = (&raw const (*fcinfo).args).cast::<pgrx::pg_sys::NullableDatum>();
            (A::read((*first).value), Caller::new(fcinfo))
        };
        self(argument, caller).write()
    }
}
