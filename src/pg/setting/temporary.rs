//! Settings that hold for a part of a call, or for the rest of a transaction.

use std::ffi::CStr;

use pgrx::pg_sys::{self, GucAction, GucContext, GucSource};

/// Runs `work` under these settings, and then takes back both them and any that it has made.
pub fn with<T>(settings: &[(&CStr, &CStr)], work: impl FnOnce() -> T) -> T {
    // SAFETY: inside a transaction, whose abort would also take them back.
    let level = unsafe { pg_sys::NewGUCNestLevel() };
    for (name, value) in settings {
        set(name, value, GucAction::GUC_ACTION_SAVE);
    }
    let result = work();
    // Ending the level as an abort also undoes a plain SET, which `work` may have run for another role.
    // SAFETY: this is the innermost level again.
    unsafe { pg_sys::AtEOXact_GUC(false, level) };
    result
}

/// What `SET LOCAL` does.
pub fn set_local(name: &CStr, value: &CStr) {
    set(name, value, GucAction::GUC_ACTION_LOCAL);
}

fn set(name: &CStr, value: &CStr, action: GucAction::Type) {
    let (context, source) = (GucContext::PGC_USERSET, GucSource::PGC_S_SESSION);
    let (name, value) = (name.as_ptr(), value.as_ptr());
    // SAFETY: both are C strings, and this is inside a transaction.
    unsafe { pg_sys::set_config_option(name, value, context, source, action, true, 0, false) };
}
