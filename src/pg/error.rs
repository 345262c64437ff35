//! Raising errors and other messages in PostgreSQL's style, and reading the error context stack.

use std::ffi::c_void;

use pgrx::PgLogLevel;
pub use pgrx::PgSqlErrorCode as Code;
use pgrx::pg_sys;
use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::panic::ErrorReport;

use super::text;

/// The parts of `ereport()`, for the messages that pgrx cannot raise.
#[cfg_attr(any(feature = "pg14", feature = "pg15"), allow(dead_code, reason = "no soft errors"))]
pub mod raw {
    use std::ffi::{c_char, c_int};

    unsafe extern "C-unwind" {
        pub fn errcode(code: c_int) -> c_int;
        pub fn errmsg(format: *const c_char, ...) -> c_int;
        pub fn errdetail(format: *const c_char, ...) -> c_int;
        pub fn errhint(format: *const c_char, ...) -> c_int;
    }
}

/// A report at any level. The message names the problem, the detail gives the facts, and the hint
/// says how to fix it.
#[derive(Debug)]
#[must_use]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: text::printable(message.to_string()), detail: None, hint: None }
    }

    pub fn detail(self, detail: impl ToString) -> Self {
        Self { detail: Some(text::printable(detail.to_string())), ..self }
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(text::printable(hint.to_string())), ..self }
    }

    #[cold]
    #[track_caller]
    pub fn raise(self) -> ! {
        self.report(PgLogLevel::ERROR);
        unreachable!("an ERROR does not return")
    }

    #[track_caller]
    pub fn report(self, level: PgLogLevel) {
        let mut report = ErrorReport::new(self.code, self.message, "sequencer");
        if let Some(detail) = self.detail {
            report = report.set_detail(detail);
        }
        if let Some(hint) = self.hint {
            report = report.set_hint(hint);
        }
        if level >= PgLogLevel::ERROR {
            return report.report(level);
        }
        // errfinish() checks for interrupts, so even a warning can raise an error, which must
        // unwind through our caller.
        // SAFETY: pgrx has dropped the report by then, and nothing else is in the closure.
        unsafe { pg_guard_ffi_boundary(|| report.report(level)) }
    }
}

/// Unwraps an argument, or raises an error if it is null. A strict function would do nothing
/// instead, and the caller would take that for success.
pub fn required<T>(argument: Option<T>, name: &str) -> T {
    let message = format!("{name} must not be null");
    argument.unwrap_or_else(|| Error::new(Code::ERRCODE_NULL_VALUE_NOT_ALLOWED, message).raise())
}

/// Returns the number of entries on `error_context_stack`. SPI, SQL functions and each procedural
/// language add one while they run a statement, as does COPY once it reads rows. The entry that the
/// extended query protocol adds for every statement is not counted.
pub fn context_depth() -> usize {
    unsafe extern "C-unwind" {
        /// Declared here for its address: pgrx's binding is a wrapper, which has a different one.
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
