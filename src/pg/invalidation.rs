//! Passing on PostgreSQL's word that something in the catalogs has changed.

use pgrx::pg_sys::SysCacheIdentifier::{AUTHMEMROLEMEM, AUTHOID, DATABASEOID};
use pgrx::pg_sys::{self, Datum, Oid};

use crate::snowflake::generator as snowflake;
use crate::ticket::generator as ticket;

/// A backend has ten slots for relcache callbacks, and dies for want of one. This takes one.
pub fn watch() {
    unsafe extern "C-unwind" fn on_relation(_: Datum, changed: Oid) {
        let has_changed = |relation| changed == Oid::INVALID || changed == relation;
        snowflake::forget_mark_if(has_changed);
        ticket::give_up_blocks_if(has_changed);
    }

    /// These caches decide privileges.
    unsafe extern "C-unwind" fn on_roles(_: Datum, _cache: i32, _hash: u32) {
        ticket::give_up_blocks_if(|_| true);
    }

    // SAFETY: the callbacks cannot fail, and the library is never unloaded.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(on_relation), Datum::null());
        for cache in [AUTHOID, AUTHMEMROLEMEM, DATABASEOID] {
            pg_sys::CacheRegisterSyscacheCallback(cache as i32, Some(on_roles), Datum::null());
        }
    }
}
