//! What the client's statement is doing.

use std::ffi::c_void;

use pgrx::pg_sys::{self, NodeTag};
use pgrx::{PgList, is_a};

/// Whether it is a COPY FROM, and no trigger or function that this has called is running.
pub fn is_in_copy_from_itself() -> bool {
    is_copy_from() && error_contexts() == 0 && !is_in_trigger()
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

/// SPI, SQL functions and each procedural language add to the context of errors while they run a
/// statement, as does COPY once it reads rows. The extended protocol adds to it for any statement.
pub(super) fn error_contexts() -> usize {
    unsafe extern "C-unwind" {
        /// pgrx's binding is a wrapper, with an address of its own.
        fn ParamsErrorCallback(argument: *mut c_void);
    }

    let of_protocol: unsafe extern "C-unwind" fn(*mut c_void) = ParamsErrorCallback;
    // SAFETY: each entry is in a frame that is still running.
    let entries = std::iter::successors(unsafe { pg_sys::error_context_stack.as_ref() }, |it| {
        // SAFETY: as above.
        unsafe { it.previous.as_ref() }
    });
    entries
        .filter(|entry| !entry.callback.is_some_and(|it| std::ptr::fn_addr_eq(it, of_protocol)))
        .count()
}

/// A trigger in C need not add to the context.
fn is_in_trigger() -> bool {
    // SAFETY: it takes no arguments, and gives an integer.
    unsafe { pgrx::direct_function_call::<i32>(pg_sys::pg_trigger_depth, &[]) != Some(0) }
}
