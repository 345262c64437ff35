//! Messages in PostgreSQL's style.

pub use pgrx::PgSqlErrorCode as Code;
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, pg_sys};

use super::caller::Caller;
use super::{text, version};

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

/// What went wrong, the facts, and the way out.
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

    /// Raises the error, unless an input function's caller has asked to be handed it instead.
    pub fn raise_or_save<T>(self, caller: Caller) -> Option<T> {
        if !version::save_soft_error(caller.context(), &self) {
            self.raise();
        }
        None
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
        report.report(level);
    }
}

#[inline]
pub fn is_read_only() -> bool {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::XactReadOnly }
}

/// Refuses to go on in a read-only transaction, which every transaction on a standby is.
pub fn require_read_write(action: &str) {
    if !is_read_only() {
        return;
    }
    let code = Code::ERRCODE_READ_ONLY_SQL_TRANSACTION;
    // SAFETY: it has no preconditions in a backend.
    if unsafe { pg_sys::RecoveryInProgress() } {
        Error::new(code, format!("cannot {action} on a standby"))
            .detail("A standby is read-only, so it cannot record what it has issued.")
            .hint("Connect to the primary. ULIDs and version 7 UUIDs can be generated anywhere.")
            .raise();
    }
    Error::new(code, format!("cannot {action} in a read-only transaction")).raise();
}
