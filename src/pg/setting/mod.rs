//! Settings (GUCs): changing them temporarily, helpers for defining ours, and detecting a value
//! that PostgreSQL discarded when the library loaded.

pub mod fresh;

use std::cell::Cell;
use std::ffi::CStr;

use pgrx::guc::GucFlags;
use pgrx::pg_sys::{self, GucAction, GucSource};

use super::error::{Code, Error};
use super::{text, version};

/// Reserves the prefix `sequencer.`. Call it only after all of our settings have been defined.
pub fn reserve_prefix() {
    // SAFETY: the argument is a C string.
    unsafe { super::version::reserve_setting_prefix(c"sequencer".as_ptr()) };
}

/// Runs `work` with these settings, and then undoes both them and any that `work` has changed.
pub fn with<T>(settings: &[(&CStr, &CStr)], work: impl FnOnce() -> T) -> T {
    // SAFETY: inside a transaction, whose abort would also restore the settings.
    let level = unsafe { pg_sys::NewGUCNestLevel() };
    for (name, value) in settings {
        set(name, value, GucAction::GUC_ACTION_SAVE);
    }
    let result = work();
    // End the level as an abort, to undo even a plain SET that `work` ran as another role.
    // SAFETY: this is the innermost level again.
    unsafe { pg_sys::AtEOXact_GUC(false, level) };
    result
}

/// Changes a setting as `SET LOCAL` does.
pub fn set_local(name: &CStr, value: &CStr) {
    set(name, value, GucAction::GUC_ACTION_LOCAL);
}

fn set(name: &CStr, value: &CStr, action: GucAction::Type) {
    let (context, source) = (pg_sys::GucContext::PGC_USERSET, GucSource::PGC_S_SESSION);
    let (name, value) = (name.as_ptr(), value.as_ptr());
    // SAFETY: both are C strings, and this is inside a transaction.
    unsafe { pg_sys::set_config_option(name, value, context, source, action, true, 0, false) };
}

/// Invalidates all cached plans if `has_changed`. Call it from the assign hook of a setting that
/// the planner reads, so that cached plans obey the new value too.
pub fn replan_if(has_changed: bool) {
    if has_changed {
        // SAFETY: the call only marks plans invalid, as setting `session_replication_role` does.
        unsafe { pg_sys::ResetPlanCache() };
    }
}

/// Whether `check_function_bodies` is off, as it is while a dump is restored.
pub fn is_restoring() -> bool {
    // SAFETY: only this thread writes the variable.
    unsafe { !pg_sys::check_function_bodies }
}

/// Whether a setting loads this library into every session like the current one.
pub fn is_preloaded() -> bool {
    // SAFETY: only this thread writes the variables, and each is a C string.
    let lists = unsafe {
        [
            pg_sys::shared_preload_libraries_string,
            pg_sys::session_preload_libraries_string,
            pg_sys::local_preload_libraries_string,
        ]
        .map(|list| text::from_c(list))
    };
    lists.iter().flat_map(|list| list.split([',', ' ', '"', '/', '.'])).any(|it| it == "sequencer")
}

/// A setting whose configured value must not be lost: if it is, ID generation stops.
///
/// Until the library loads, a setting is a placeholder that accepts any text from any role.
/// Defining the setting assigns that text again. If that fails, PostgreSQL only warns and uses the
/// default, and any value from a lower-priority source that the text had overridden is gone too.
pub struct CriticalSetting {
    pub name: &'static CStr,
    /// The source of the value that was lost.
    lost: Cell<Option<GucSource::Type>>,
}

/// Returns `GUC_ALLOW_IN_PARALLEL`. A parallel query can be the first to load the library, and
/// without this flag every placeholder's value would then be lost.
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
        // Minor releases from before November 2024 ignore `GUC_ALLOW_IN_PARALLEL`, so any value can
        // be lost in parallel mode. Elsewhere only the reset value matters: a session's own SET is
        // lost only if it would have been refused, which leaves the right value in force.
        // SAFETY: this call has no preconditions.
        if kept < source && unsafe { pg_sys::IsInParallelMode() } {
            self.lost.set(Some(source));
        } else if first_kept < first_source {
            self.lost.set(Some(first_source));
        }
    }

    pub fn source(&self) -> GucSource::Type {
        self.sources().0
    }

    /// Returns the source of the current value, and the source of the reset value.
    fn sources(&self) -> (GucSource::Type, GucSource::Type) {
        // SAFETY: the record is null or valid, and is not kept.
        unsafe { version::find_setting(self.name).as_ref() }
            .map_or((GucSource::PGC_S_DEFAULT, GucSource::PGC_S_DEFAULT), |record| {
                (record.source, record.reset_source)
            })
    }

    /// Fails if a value was lost, until a source of equal or higher priority replaces it.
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
