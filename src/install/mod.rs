//! The steps of `CREATE EXTENSION` and `ALTER EXTENSION … UPDATE` that SQL cannot take. This file
//! checks that our functions would not capture calls that were meant for someone else's.

mod api;

use std::ffi::CStr;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};
use serde::Deserialize;

use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{setting, spi, user, version};

/// A function of another extension or of a user, and the function of ours that would capture its
/// calls. For example, pg_hashids also has an `id_encode`. A program that calls it would keep
/// running, but with different results.
#[derive(Deserialize)]
pub struct CapturedCall {
    pub ours: String,
    pub theirs: String,
}

/// Returns the captured calls under the search path `path`, which is given as the OIDs of its schemas.
pub fn find_captured_calls(extension: Extension, path: &[u32]) -> Vec<CapturedCall> {
    let schema = extension.schema().to_u32().to_string();
    spi::query(include_str!("captured_calls.sql"), &[&spi::json(path), &schema])
}

/// Fails `CREATE EXTENSION` if one of our functions would capture calls under the caller's search
/// path. A restore has an empty search path, and so is never refused.
pub(super) fn refuse_captured_calls(extension: Extension) {
    if let Some(CapturedCall { ours, theirs }) =
        find_captured_calls(extension, &search_path_outside_script()).first()
    {
        Error::new(Code::ERRCODE_DUPLICATE_FUNCTION, format!("cannot install sequencer where it would take the calls of function {theirs}"))
            .detail(format!("Under the present search path, such calls could reach {ours} instead."))
            .hint("Give sequencer a schema of its own, as in CREATE SCHEMA sequencer; CREATE EXTENSION sequencer SCHEMA sequencer.")
            .raise();
    }
}

pub fn search_path() -> Vec<u32> {
    // SAFETY: inside a transaction, `fetch_search_path` returns a new list of OIDs.
    let schemas = unsafe { PgList::<Oid>::from_pg(pg_sys::fetch_search_path(false)) };
    schemas.iter_oid().map(Oid::to_u32).collect()
}

/// Returns the search path of the user who is running an extension script. The script itself runs
/// with a different path and role.
pub fn search_path_outside_script() -> Vec<u32> {
    // SAFETY: the setting exists and is a string. Each entry of its stack has the value that was
    // in force before, and the script's entry is the newest.
    let (path, role) = unsafe {
        let Some(saved) = (*version::find_setting(c"search_path")).stack.as_ref() else {
            return search_path();
        };
        (CStr::from_ptr(saved.prior.val.stringval).to_owned(), pg_sys::GetOuterUserId())
    };
    user::with(role, pg_sys::SECURITY_LOCAL_USERID_CHANGE, || {
        setting::with(&[(c"search_path", &path)], search_path)
    })
}
