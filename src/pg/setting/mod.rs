//! What PostgreSQL does not tell an extension about its own settings.

pub mod fresh;
pub mod placeholder;
pub mod replanning;
pub mod search_path;
pub mod temporary;

/// Refuses any further name that starts with `sequencer.`, so all settings must have been defined.
pub fn reserve_prefix() {
    // SAFETY: it takes a C string.
    unsafe { super::version::reserve_setting_prefix(c"sequencer".as_ptr()) };
}
