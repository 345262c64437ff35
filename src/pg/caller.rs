//! The SQL function that is being called, which tells where the extension is installed.

use std::ffi::CStr;
use std::ptr;

use pgrx::callconv::{Arg, ArgAbi};
use pgrx::pg_sys::{self, FunctionCallInfo, Oid};

use super::text;

/// A last argument that SQL does not pass.
#[derive(Clone, Copy)]
pub struct Caller<'call>(&'call pg_sys::FunctionCallInfoBaseData);

pgrx::impl_sql_translatable!(Caller<'_>, "internal");

// SAFETY: it takes no SQL argument, and borrows the call's data for no longer than the call.
unsafe impl<'call> ArgAbi<'call> for Caller<'call> {
    #[inline]
    unsafe fn unbox_arg_unchecked(arg: Arg<'_, 'call>) -> Self {
        // SAFETY: PostgreSQL never passes a null `fcinfo`.
        Self(unsafe { &*FunctionCallInfo::unbox_arg_unchecked(arg) })
    }

    fn is_virtual_arg() -> bool {
        true
    }
}

impl Caller<'_> {
    #[inline]
    pub fn extension(self) -> Extension {
        // SAFETY: a function that is called by its OID, as ours are, has an `flinfo`.
        Extension { function: unsafe { (*self.0.flinfo).fn_oid } }
    }

    pub fn context(self) -> *mut pg_sys::Node {
        self.0.context
    }
}

/// The extension in the current database. Its objects are found from one of its functions, and
/// never through the search path.
#[derive(Clone, Copy)]
pub struct Extension {
    pub function: Oid,
}

impl Extension {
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
        our_function(function).map(|_| function)
    }

    /// The schema's name, quoted, and a dot.
    pub fn qualifier(self) -> String {
        // SAFETY: the schema exists, since it holds the function.
        let name = unsafe { text::from_c(pg_sys::get_namespace_name(self.schema())) };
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

/// The name in `api` of the function with this OID, if it is one of ours. Only a superuser could
/// make another function pass for one.
pub fn our_function(function: Oid) -> Option<&'static str> {
    if function.to_u32() < pg_sys::FirstNormalObjectId {
        return None;
    }
    let (mut library, mut symbol) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: it sets both for a function in C, to strings in the current memory context, which
    // outlives every use that the planner and the audit make of them.
    unsafe {
        pg_sys::fmgr_symbol(function, &mut library, &mut symbol);
        let is_ours = !library.is_null() && CStr::from_ptr(library) == c"$libdir/sequencer";
        is_ours.then(|| CStr::from_ptr(symbol).to_str().ok()?.strip_suffix("_wrapper"))?
    }
}

/// The name of PostgreSQL's own code that a function in language `internal` runs.
pub fn built_in_code(function: Oid) -> Option<String> {
    let (mut library, mut symbol) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: it sets each to null or to a C string.
    unsafe {
        pg_sys::fmgr_symbol(function, &mut library, &mut symbol);
        (library.is_null() && !symbol.is_null()).then(|| text::from_c(symbol))
    }
}
