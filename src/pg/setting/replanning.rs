//! Settings that are read as a statement is planned, and that cached plans must obey too.

use std::ffi::{CStr, c_int, c_void};

use pgrx::guc::{GucContext, GucEnum, GucRegistry, GucSetting};
use pgrx::pg_sys;

use super::placeholder;

/// The values of one such setting, which any role may set.
pub trait Replanning: GucEnum + 'static {
    fn setting() -> &'static GucSetting<Self>;

    fn define(name: &'static CStr, summary: &'static CStr, detail: &'static CStr) {
        unsafe extern "C-unwind" fn on_assign<T: Replanning>(value: c_int, _extra: *mut c_void) {
            replan_if(value != T::setting().get().to_ordinal());
        }

        // SAFETY: the hook cannot fail.
        unsafe {
            GucRegistry::define_enum_guc_with_hooks(
                name,
                summary,
                detail,
                Self::setting(),
                GucContext::Userset,
                placeholder::flags(),
                None,
                Some(on_assign::<Self>),
                None,
            );
        }
    }
}

/// For the assign hook of such a setting.
pub fn replan_if(has_changed: bool) {
    if has_changed {
        // SAFETY: it only marks plans, as it does when `session_replication_role` is set.
        unsafe { pg_sys::ResetPlanCache() };
    }
}
