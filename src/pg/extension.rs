//! The extension as installed in the current database: its schema, version, owner and functions.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};

use super::cache::Cache;
use super::catalog::{self, Entry};
use super::error::{Code, Error};
use super::{BackendLocal, function, text};

/// A release's major, minor and patch number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u32; 3]);

impl Version {
    pub const OF_LIBRARY: Self = Self([
        number(env!("CARGO_PKG_VERSION_MAJOR")),
        number(env!("CARGO_PKG_VERSION_MINOR")),
        number(env!("CARGO_PKG_VERSION_PATCH")),
    ]);
}

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => 0,
    }
}

/// The installed version. An update that changes behaviour also changes a function or a relation,
/// which empties this cache.
static VERSION: BackendLocal<Cache<(), Version>> = BackendLocal(Cache::new());

/// The extension in the current database. Its objects are found from one of its functions, and
/// never through the search path.
#[derive(Clone, Copy)]
pub struct Extension {
    function: Oid,
}

impl Extension {
    #[inline]
    pub fn of(function: Oid) -> Self {
        Self { function }
    }

    pub fn schema(self) -> Oid {
        // SAFETY: a catalog look-up, inside a transaction.
        unsafe { pg_sys::get_func_namespace(self.function) }
    }

    /// Returns the SQL objects' version, which lags the library's until the database is updated.
    pub fn version(self) -> Version {
        VERSION.get((), || {
            // SAFETY: the column is a `text`, which is laid out as `bytea` is.
            let text = Self::in_catalog(|row| unsafe {
                row.get(pg_sys::Anum_pg_extension_extversion as usize).map(text::verbatim)
            });
            let mut numbers = text.split('.').map(number);
            Version([(); 3].map(|()| numbers.next().unwrap_or(0)))
        })
    }

    /// Returns the role that created the extension, or that it has been reassigned to since.
    pub fn owner(self) -> Oid {
        // SAFETY: the column is an OID.
        Self::in_catalog(|row| unsafe { row.get(pg_sys::Anum_pg_extension_extowner as usize) })
    }

    fn in_catalog<T>(read: impl Fn(&Entry) -> Option<T>) -> T {
        // SAFETY: a catalog look-up, which raises an error if the extension is not there.
        let oid = unsafe { pg_sys::get_extension_oid(c"sequencer".as_ptr(), false) };
        catalog::EXTENSIONS.find(oid, read).unwrap_or_else(|| {
            Error::new(Code::ERRCODE_UNDEFINED_OBJECT, "the extension was dropped").raise()
        })
    }

    /// Looks up one of the extension's functions, and returns `None` if this database lacks it.
    /// This reads the syscache, since resolving a qualified name needs USAGE on the schema.
    pub fn find_function(self, name: &CStr, arguments: &[Oid]) -> Option<Oid> {
        // SAFETY: the keys are those of this cache.
        let function = unsafe {
            pg_sys::GetSysCacheOid(
                pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
                pg_sys::Anum_pg_proc_oid as i16,
                name.as_ptr().into(),
                pg_sys::buildoidvector(arguments.as_ptr(), arguments.len() as i32).into(),
                self.schema().into(),
                pg_sys::Datum::null(),
            )
        };
        function::our_name(function).map(|_| function)
    }

    /// Returns the quoted name of the extension's schema, followed by a dot.
    pub fn qualifier(self) -> String {
        // SAFETY: a catalog look-up, which gives null or a C string.
        let name = unsafe {
            let name = pg_sys::get_namespace_name(self.schema());
            (!name.is_null()).then(|| text::from_c(name))
        };
        let name = name.unwrap_or_else(|| {
            Error::new(Code::ERRCODE_INVALID_SCHEMA_NAME, "the extension's schema was dropped")
                .raise()
        });
        text::quote_identifier(&name) + "."
    }

    /// Returns [`Self::qualifier`], or an empty string if the search path finds the extension.
    pub fn prefix(self) -> String {
        // SAFETY: a catalog look-up, inside a transaction.
        if unsafe { pg_sys::FunctionIsVisible(self.function) } {
            String::new()
        } else {
            self.qualifier()
        }
    }
}
