//! Defines `sequencer.layout_check`, and decides whether a mistake is an error or a warning.

use std::ffi::{c_int, c_void};

use pgrx::PgLogLevel;
use pgrx::guc::{GucContext, GucEnum, GucRegistry, GucSetting, PostgresGucEnum};

use crate::pg::error::{Code, Error};
use crate::pg::setting;

#[derive(Clone, Copy, PartialEq, Eq, PostgresGucEnum)]
enum Policy {
    #[name = c"auto"]
    Auto,
    #[name = c"warn"]
    Warn,
    #[name = c"error"]
    Error,
    #[name = c"off"]
    Off,
}

static LAYOUT_CHECK: GucSetting<Policy> = GucSetting::<Policy>::new(Policy::Auto);

pub fn define() {
    unsafe extern "C-unwind" fn on_assign(value: c_int, _extra: *mut c_void) {
        setting::replan_if(value != LAYOUT_CHECK.get().to_ordinal());
    }

    // SAFETY: the hook cannot fail.
    unsafe {
        GucRegistry::define_enum_guc_with_hooks(
            c"sequencer.layout_check",
            c"Sets what a statement does that would get the times of a column's IDs wrong.",
            c"With auto it fails, unless it only reads and names a layout.",
            &LAYOUT_CHECK,
            GucContext::Userset,
            setting::flags(),
            None,
            Some(on_assign),
            None,
        );
    }
    // A plan that was made before the library loaded may have a bound that was never checked.
    setting::replan_if(true);
}

pub fn is_on() -> bool {
    LAYOUT_CHECK.get() != Policy::Off
}

/// How much a mistake matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gravity {
    /// The statement may be right, as when it reads imported IDs in their own layout.
    Doubtful,
    /// The statement returns or stores wrong results.
    Wrong,
    /// The statement deletes or updates the wrong rows.
    Destructive,
}

/// Returns the start of a mistake's report, to which the caller adds a detail and a hint.
pub fn mistake(message: impl ToString) -> Error {
    Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, message)
}

pub fn report(mistake: Error, gravity: Gravity) {
    let is_error = match LAYOUT_CHECK.get() {
        Policy::Off => return,
        Policy::Warn => false,
        // A restore builds indexes and refreshes materialized views, and must not fail on their mistakes.
        _ if gravity != Gravity::Destructive && setting::is_restoring() => false,
        Policy::Auto => gravity != Gravity::Doubtful,
        Policy::Error => true,
    };
    if is_error {
        mistake.raise();
    }
    Error { code: Code::ERRCODE_WARNING, ..mistake }.report(PgLogLevel::WARNING);
}
