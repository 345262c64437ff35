//! Telling functions by the code that they run, which no renaming changes.

use std::ffi::c_char;
use std::ptr;

use pgrx::pg_sys::{self, Oid};

use super::text;

/// The name in an `api.rs` of the function with this OID, if it is one of ours. Only a superuser
/// could make another function pass for one.
pub fn our_name(function: Oid) -> Option<String> {
    if function.to_u32() < pg_sys::FirstNormalObjectId {
        return None;
    }
    let [library, symbol] = library_and_symbol(function);
    library.filter(|library| library == "$libdir/sequencer")?;
    Some(symbol?.strip_suffix("_wrapper")?.to_owned())
}

/// The name of PostgreSQL's own code that a function in language `internal` runs.
pub fn built_in_name(function: Oid) -> Option<String> {
    let [library, symbol] = library_and_symbol(function);
    symbol.filter(|_| library.is_none())
}

fn library_and_symbol(function: Oid) -> [Option<String>; 2] {
    let (mut library, mut symbol) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: it sets each to null or to a C string.
    unsafe {
        pg_sys::fmgr_symbol(function, &mut library, &mut symbol);
        [library, symbol].map(|name: *mut c_char| (!name.is_null()).then(|| text::from_c(name)))
    }
}
