//! The schemas on the search path, as OIDs.

use std::ffi::CStr;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};

use super::temporary;
use crate::pg::{user, version};

pub fn current() -> Vec<u32> {
    // SAFETY: inside a transaction it returns a new list of OIDs.
    let schemas = unsafe { PgList::<Oid>::from_pg(pg_sys::fetch_search_path(false)) };
    schemas.iter_oid().map(Oid::to_u32).collect()
}

/// The path of whoever is running an extension's script, which has a path and a role of its own.
pub fn outside_script() -> Vec<u32> {
    // SAFETY: the setting exists and is a string. Each entry of its stack has the value that was
    // in force before, and the script's entry is the newest.
    let (path, role) = unsafe {
        let Some(saved) = (*version::find_setting(c"search_path")).stack.as_ref() else {
            return current();
        };
        (CStr::from_ptr(saved.prior.val.stringval).to_owned(), pg_sys::GetOuterUserId())
    };
    user::with(role, pg_sys::SECURITY_LOCAL_USERID_CHANGE, || {
        temporary::with(&[(c"search_path", &path)], current)
    })
}
