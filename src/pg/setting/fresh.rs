//! The value that a setting would have in a new session.
//!
//! An open session's own value can be out of date: the session never sees `ALTER DATABASE ... SET`,
//! and applies a configuration reload only between statements.

use std::ffi::{CStr, CString};
use std::{iter, ptr};

use pgrx::Array;
use pgrx::pg_sys::{self, GucAction, GucContext, GucSource, Oid};

use crate::pg::catalog::{self, Entry};
use crate::pg::{server, text};

pub struct Value {
    pub text: CString,
    pub source: GucSource::Type,
    is_committed: bool,
}

impl Value {
    /// Sets this value in the session, as if the session had begun with it. Does nothing if the
    /// value is uncommitted, or if the session has a value from a higher-priority source.
    pub fn take(&self, name: &CStr) {
        if !self.is_committed {
            return;
        }
        let (context, action) = (GucContext::PGC_SUSET, GucAction::GUC_ACTION_SET);
        // SAFETY: both are C strings, and a new session applies the value in this same context.
        unsafe {
            pg_sys::set_config_option(
                name.as_ptr(),
                self.text.as_ptr(),
                context,
                self.source,
                action,
                true,
                0,
                false,
            )
        };
    }
}

/// Returns the value that a new session would get from `ALTER DATABASE` or `ALTER ROLE`, if any.
pub fn in_catalog(name: &CStr) -> Option<Value> {
    // SAFETY: both are set once, as the backend starts.
    let (database, role) = unsafe { (pg_sys::MyDatabaseId, pg_sys::GetAuthenticatedUserId()) };
    let strongest_first = [
        ([database, role], GucSource::PGC_S_DATABASE_USER),
        ([Oid::INVALID, role], GucSource::PGC_S_USER),
        ([database, Oid::INVALID], GucSource::PGC_S_DATABASE),
        ([Oid::INVALID, Oid::INVALID], GucSource::PGC_S_GLOBAL),
    ];
    strongest_first.into_iter().find_map(|(keys, source)| {
        catalog::SETTINGS.find(keys, |row| {
            Some(Value { text: in_row(row, name)?, source, is_committed: !row.is_uncommitted() })
        })
    })
}

/// Returns the name of another database that has a value of the setting which `is_wanted` accepts.
pub fn find_other_database(name: &CStr, is_wanted: impl Fn(&CStr) -> bool) -> Option<String> {
    catalog::SETTINGS.find_in_all(|row| {
        // SAFETY: the first column is `setdatabase`. A look-up gives null or a C string.
        unsafe {
            let database = row.get::<Oid>(1).filter(|&it| it != server::database())?;
            in_row(row, name).filter(|value| is_wanted(value))?;
            let found = pg_sys::get_database_name(database);
            (!found.is_null()).then(|| text::from_c(found))
        }
    })
}

fn in_row(row: &Entry, name: &CStr) -> Option<CString> {
    // SAFETY: setconfig is an array of text, which is laid out as bytea is.
    let items: Array<'_, &[u8]> = unsafe { row.get(3) }?;
    let value = |item: &[u8]| {
        let (found, rest) = item.split_at_checked(name.count_bytes())?;
        let value = rest.strip_prefix(b"=").filter(|_| found.eq_ignore_ascii_case(name.to_bytes()));
        CString::new(value?).ok()
    };
    items.iter().flatten().filter_map(value).last()
}

/// Returns the value that the configuration files hold now. They are read even if no reload is
/// pending here, because the signal may have reached other backends first.
pub fn in_files(name: &CStr) -> Option<Value> {
    let (mut head, mut tail) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: this is how a reload reads the files. The list is in the current memory context, and
    // unless there was a syntax error, each of its items has a name and a value.
    unsafe {
        let files = [
            (pg_sys::ConfigFileName.cast_const(), true),
            (pg_sys::PG_AUTOCONF_FILENAME.as_ptr(), false),
        ];
        for (file, must_exist) in files {
            let level = pg_sys::DEBUG3 as i32;
            if !pg_sys::ParseConfigFile(
                file,
                must_exist,
                ptr::null(),
                0,
                0,
                level,
                &mut head,
                &mut tail,
            ) {
                return None;
            }
        }
        let last = iter::successors(head.as_ref(), |item| item.next.as_ref())
            .filter(|item| {
                CStr::from_ptr(item.name).to_bytes().eq_ignore_ascii_case(name.to_bytes())
            })
            .last()?;
        let text = CStr::from_ptr(last.value).to_owned();
        Some(Value { text, source: GucSource::PGC_S_FILE, is_committed: true })
    }
}
