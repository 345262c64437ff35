//! What PostgreSQL does not tell an extension about its own settings.
//!
//! Noticing a value that is lost as its setting is defined.
//!
//! Until the library loads, a setting is a placeholder that takes any text from any role. Defining
//! it assigns that text again, and if that fails PostgreSQL warns and goes on with the default.
//! Whatever weaker source the text had overridden is gone by then.

pub mod fresh;

use std::cell::Cell;
use std::ffi::CStr;

use pgrx::guc::GucFlags;
use pgrx::pg_sys::{self, GucAction, GucSource};

use super::error::{Code, Error};
use super::version;

/// Refuses any further name that starts with `sequencer.`, so all settings must have been defined.
pub fn reserve_prefix() {
    // SAFETY: it takes a C string.
    unsafe { super::version::reserve_setting_prefix(c"sequencer".as_ptr()) };
}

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
    let (context, source) = (pg_sys::GucContext::PGC_USERSET, GucSource::PGC_S_SESSION);
    let (name, value) = (name.as_ptr(), value.as_ptr());
    // SAFETY: both are C strings, and this is inside a transaction.
    unsafe { pg_sys::set_config_option(name, value, context, source, action, true, 0, false) };
}

/// For the assign hook of a setting that the planner reads, and that cached plans must obey too.
pub fn replan_if(has_changed: bool) {
    if has_changed {
        // SAFETY: it only marks plans, as it does when `session_replication_role` is set.
        unsafe { pg_sys::ResetPlanCache() };
    }
}

/// A setting that generation must not go on without.
pub struct CriticalSetting {
    pub name: &'static CStr,
    /// The source of the value that was lost.
    lost: Cell<Option<GucSource::Type>>,
}

/// A parallel query can be the first to load the library, and would lose every value without this.
pub fn flags() -> GucFlags {
    GucFlags::from_bits_retain(version::ALLOW_IN_PARALLEL)
}

impl CriticalSetting {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, lost: Cell::new(None) }
    }

    pub fn define(&self, define: impl FnOnce(&'static CStr)) {
        let (source, first_source) = self.sources();
        define(self.name);
        let (kept, first_kept) = self.sources();
        // Minor releases from before November 2024 ignore the flag. Otherwise a session's own SET
        // is only lost if it would have been refused, which leaves the right value in force.
        // SAFETY: it has no preconditions.
        if kept < source && unsafe { pg_sys::IsInParallelMode() } {
            self.lost.set(Some(source));
        } else if first_kept < first_source {
            self.lost.set(Some(first_source));
        }
    }

    pub fn source(&self) -> GucSource::Type {
        self.sources().0
    }

    /// Where the present value came from, and where the session's first one did.
    fn sources(&self) -> (GucSource::Type, GucSource::Type) {
        // SAFETY: the record is null or valid, and is not kept.
        unsafe { version::find_setting(self.name).as_ref() }
            .map_or((GucSource::PGC_S_DEFAULT, GucSource::PGC_S_DEFAULT), |record| {
                (record.source, record.reset_source)
            })
    }

    /// Fails if a value was lost, until one from as strong a source has replaced it.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        match self.lost.get() {
            Some(source) if self.source() < source => Err(self.explain(source)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn explain(&self, lost: GucSource::Type) -> Error {
        let name = self.name.to_string_lossy();
        let error = Error::new(
            Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM,
            format!("cannot tell the configured value of \"{name}\""),
        );
        if lost == GucSource::PGC_S_CLIENT {
            error
                .detail("The connection's options replaced it with one that is invalid, or that this role may not set.")
                .hint("Reconnect without that option.")
        } else {
            error
                .detail("PostgreSQL rejected it as the library was loaded, and the server log says why.")
                .hint("A superuser can correct the value where it is set. Then reconnect, or restart the server if it preloads sequencer.")
        }
    }
}
