//! Where the extension is installed.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};

use super::error::{Code, Error};
use super::{function, text};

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

    /// Another of its functions, if this database has it. Parsing a name would need USAGE on the schema.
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

    /// The schema's name, quoted, and a dot.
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

    /// What the session must put before the extension's names. It may be nothing.
    pub fn prefix(self) -> String {
        // SAFETY: a catalog look-up, inside a transaction.
        if unsafe { pg_sys::FunctionIsVisible(self.function) } {
            String::new()
        } else {
            self.qualifier()
        }
    }
}
