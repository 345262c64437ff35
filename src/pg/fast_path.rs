//! An entry point for a function so cheap that `#[pg_extern]` adds a tenth to its cost.
//!
//! Like pgrx's, it catches whatever unwinds, so the function has no duty not to panic or fail. But
//! it does so inline, reads the argument directly, and enters pgrx's guard only to report an error.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use pgrx::pg_guard;
use pgrx::pg_sys::{Datum, FunctionCallInfo, NullableDatum};

use super::caller::Caller;
use super::datum::Argument;

/// Exports a strict function of one argument and a [`Caller`], which gives a `bigint`.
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
/// PostgreSQL is making this call, with an `A` that is not null, and no frame between here and its
/// own has anything to drop.
#[inline(always)]
pub unsafe fn enter<A: Argument>(
    function: impl FnOnce(A, Caller) -> i64 + Copy,
    fcinfo: FunctionCallInfo,
) -> Datum {
    // SAFETY: the caller's promise.
    unsafe {
        let first = (&raw const (*fcinfo).args).cast::<NullableDatum>();
        let call = || function(A::read((*first).value), Caller::new(fcinfo));
        match panic::catch_unwind(AssertUnwindSafe(call)) {
            Ok(result) => result.into(),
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
