//! Locking relations of any kind, including those that `LOCK TABLE` rejects. Nothing here checks
//! privileges, so the caller must.

use std::ffi::CString;

use pgrx::pg_sys::{self, Oid};

use super::{clock, setting};

pub const SHARE_UPDATE_EXCLUSIVE: u32 = pg_sys::ShareUpdateExclusiveLock;
pub const SHARE: u32 = pg_sys::ShareLock;
pub const SHARE_ROW_EXCLUSIVE: u32 = pg_sys::ShareRowExclusiveLock;
pub const ACCESS_EXCLUSIVE: u32 = pg_sys::AccessExclusiveLock;

/// Takes a lock until the transaction ends. Raises `lock_not_available` (55P03) after waiting until
/// `deadline_us` on the monotonic clock, or for one millisecond if that time has passed.
pub fn take(relation: Oid, mode: u32, deadline_us: i64) {
    let timeout_ms = ((deadline_us - clock::monotonic_us()) / 1000).max(1);
    with_timeout(timeout_ms, || wait_for(relation, mode));
}

/// Runs `work` under this `lock_timeout`.
pub fn with_timeout(timeout_ms: i64, work: impl FnOnce()) {
    let timeout = CString::new(timeout_ms.to_string()).expect("digits");
    setting::with(&[(c"lock_timeout", &timeout)], work);
}

/// Like [`take`], but it waits for as long as `lock_timeout` allows.
pub fn wait_for(relation: Oid, mode: u32) {
    // SAFETY: inside a transaction.
    unsafe { pg_sys::LockRelationOid(relation, mode as i32) };
    // If the timeout fired just as the lock was granted, raise it here and not in what runs next.
    clock::check_for_cancel();
}

/// The session's `lock_timeout`, if it has one.
pub fn timeout_ms() -> Option<i64> {
    // SAFETY: only this thread writes the variable.
    Some(i64::from(unsafe { pg_sys::LockTimeout })).filter(|timeout| *timeout > 0)
}
