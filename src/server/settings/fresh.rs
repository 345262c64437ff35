//! The value that a setting would have in a new session.
//!
//! An open session never hears of `ALTER DATABASE ... SET`, and applies a reload only between
//! statements.

use std::ffi::{CStr, CString};
use std::{iter, ptr};

use pgrx::pg_sys::{self, GucAction, GucContext, GucSource};
use serde::Deserialize;

use crate::server::{spi, text};

/// Makes that value, if there is one, this session's for good, as if it had begun with it.
pub fn take(name: &CStr) {
    let Some((value, source)) = in_catalog(name).or_else(|| in_files(name)) else { return };
    // SAFETY: both are C strings. The context is the one in which a new session applies them.
    unsafe {
        let (context, action) = (GucContext::PGC_SUSET, GucAction::GUC_ACTION_SET);
        pg_sys::set_config_option(
            name.as_ptr(),
            value.as_ptr(),
            context,
            source,
            action,
            true,
            0,
            false,
        );
    }
}

fn in_catalog(name: &CStr) -> Option<(CString, GucSource::Type)> {
    #[derive(Deserialize)]
    struct Row {
        value: String,
        is_for_role: bool,
        is_for_database: bool,
    }

    // SAFETY: both are set once, as the backend starts.
    let [database, role] = unsafe { [pg_sys::MyDatabaseId, pg_sys::GetAuthenticatedUserId()] }
        .map(|oid| oid.to_u32().to_string());
    let row: Row =
        spi::query(include_str!("fresh.sql"), &[&name.to_string_lossy(), &database, &role])
            .pop()?;
    let source = match (row.is_for_role, row.is_for_database) {
        (true, true) => GucSource::PGC_S_DATABASE_USER,
        (true, false) => GucSource::PGC_S_USER,
        (false, true) => GucSource::PGC_S_DATABASE,
        (false, false) => GucSource::PGC_S_GLOBAL,
    };
    Some((text::encode(&row.value), source))
}

/// This does not ask whether a reload is pending: the signal may have reached other backends first.
fn in_files(name: &CStr) -> Option<(CString, GucSource::Type)> {
    let (mut head, mut tail) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: this is how a reload reads them. The list is in the current memory context, and
    // without a syntax error each of its items has a name and a value.
    unsafe {
        let files = [
            (pg_sys::ConfigFileName.cast_const(), true),
            (pg_sys::PG_AUTOCONF_FILENAME.as_ptr(), false),
        ];
        for (file, must_exist) in files {
            let level = pg_sys::DEBUG3 as i32;
            pg_sys::ParseConfigFile(
                file,
                must_exist,
                ptr::null(),
                0,
                0,
                level,
                &mut head,
                &mut tail,
            )
            .then_some(())?;
        }
        let last = iter::successors(head.as_ref(), |item| item.next.as_ref())
            .filter(|item| {
                CStr::from_ptr(item.name).to_bytes().eq_ignore_ascii_case(name.to_bytes())
            })
            .last()?;
        Some((CStr::from_ptr(last.value).to_owned(), GucSource::PGC_S_FILE))
    }
}
