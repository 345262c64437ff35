//! Looking up functions in `pg_proc`. We identify them by C symbol, which survives a rename.

use std::rc::Rc;

use pgrx::FromDatum;
use pgrx::pg_sys::SysCacheIdentifier::PROCOID;
use pgrx::pg_sys::{self, Oid};

use super::cache::Cache;
use super::{BackendLocal, text};

static OUR_NAMES: BackendLocal<Cache<u32, Option<Rc<str>>>> = BackendLocal(Cache::new());

/// If the function is one of ours, returns its Rust name in `api.rs`. Only a superuser could make
/// another function pass for one of ours.
pub fn our_name(function: Oid) -> Option<Rc<str>> {
    if function.to_u32() < pg_sys::FirstNormalObjectId {
        return None;
    }
    OUR_NAMES.get(function.to_u32(), || {
        let [library, symbol] = library_and_symbol(function)?;
        let is_ours = library.rsplit('/').next() == Some("sequencer");
        Some(symbol.strip_suffix("_wrapper").filter(|_| is_ours)?.into())
    })
}

/// Returns the library and the symbol of a C-language function. `fmgr_symbol` would not report them
/// for a function that has a SET clause or is SECURITY DEFINER.
pub(super) fn library_and_symbol(function: Oid) -> Option<[String; 2]> {
    // SAFETY: both columns are `text`, which is laid out as `bytea` is. They are copied while the
    // row is pinned.
    unsafe {
        let row = pg_sys::SearchSysCache1(PROCOID as i32, function.into());
        if row.is_null() {
            return None;
        }
        let read = |column: u32| {
            let mut is_null = false;
            let value = pg_sys::SysCacheGetAttr(PROCOID as i32, row, column as i16, &mut is_null);
            <&[u8]>::from_datum(value, is_null).map(text::verbatim)
        };
        // Only a function in C has a library.
        let found = read(pg_sys::Anum_pg_proc_probin)
            .and_then(|library| Some([library, read(pg_sys::Anum_pg_proc_prosrc)?]));
        pg_sys::ReleaseSysCache(row);
        found
    }
}

/// For a function in language `internal`, returns the name of the built-in C function that it runs.
pub fn built_in_name(function: Oid) -> Option<String> {
    let (mut library, mut symbol) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: `fmgr_symbol` sets each pointer to null or to a C string.
    unsafe {
        pg_sys::fmgr_symbol(function, &mut library, &mut symbol);
        (library.is_null() && !symbol.is_null()).then(|| text::from_c(symbol))
    }
}

pub fn is_volatile(function: Oid) -> bool {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::func_volatile(function) as u8 == pg_sys::PROVOLATILE_VOLATILE }
}
