//! The steps of `CREATE EXTENSION` and `ALTER EXTENSION … UPDATE` that SQL cannot take.
//!
//! Functions of other extensions, or of users, whose calls one of ours would take.
//!
//! pg_hashids has an `id_encode` too. A program that calls it would go on running, with other results.

mod api;

use std::ffi::CStr;

use pgrx::PgList;
use pgrx::pg_sys::{self, Oid};
use serde::Deserialize;

use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{setting, spi, user, version};

#[derive(Deserialize)]
pub struct Takeover {
    pub ours: String,
    pub theirs: String,
}

/// Those on a search path, which is given as the OIDs of its schemas.
pub fn find_takeovers(extension: Extension, path: &[u32]) -> Vec<Takeover> {
    let schema = extension.schema().to_u32().to_string();
    spi::query(include_str!("takeovers.sql"), &[&spi::json(path), &schema])
}

/// Fails `CREATE EXTENSION` if it would change what its caller's calls mean. A restore has an empty
/// search path, and so is never refused.
pub(super) fn refuse_takeovers(extension: Extension) {
    if let Some(Takeover { ours, theirs }) =
        find_takeovers(extension, &search_path_outside_script()).first()
    {
        Error::new(Code::ERRCODE_DUPLICATE_FUNCTION, format!("cannot install sequencer where it would take the calls of function {theirs}"))
            .detail(format!("Under the present search path, such calls could reach {ours} instead."))
            .hint("Give sequencer a schema of its own, as in CREATE SCHEMA sequencer; CREATE EXTENSION sequencer SCHEMA sequencer.")
            .raise();
    }
}

pub fn search_path() -> Vec<u32> {
    // SAFETY: inside a transaction it returns a new list of OIDs.
    let schemas = unsafe { PgList::<Oid>::from_pg(pg_sys::fetch_search_path(false)) };
    schemas.iter_oid().map(Oid::to_u32).collect()
}

/// The path of whoever is running an extension's script, which has a path and a role of its own.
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
