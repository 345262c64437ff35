//! The current role, and running part of a call as another role or under other security flags.

use pgrx::pg_sys::{self, Oid};

use super::setting;

/// Runs `work` as `role`, with these `SECURITY_*` flags added to those in force.
pub fn with<T>(role: Oid, flags: u32, work: impl FnOnce() -> T) -> T {
    let (mut user, mut context) = (Oid::INVALID, 0);
    // SAFETY: inside a transaction, whose abort would also restore both.
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut user, &mut context);
        pg_sys::SetUserIdAndSecContext(role, context | flags as i32);
        let result = work();
        pg_sys::SetUserIdAndSecContext(user, context);
        result
    }
}

pub fn current() -> Oid {
    // SAFETY: a session has a user before it calls any function.
    unsafe { pg_sys::GetUserId() }
}

/// Whether the current role is `role`, inherits from it, or is a superuser.
pub fn has_rights_of(role: Oid) -> bool {
    // SAFETY: catalog look-ups, inside a transaction.
    unsafe { pg_sys::has_privs_of_role(current(), role) }
}

/// Runs `work`, which may call code that a table's owner has stored, with only the owner's
/// privileges. If the caller is not the owner, this switches to the owner as VACUUM does.
pub fn as_owner<T>(owner: Oid, work: impl FnOnce() -> T) -> T {
    if current() == owner {
        return work();
    }
    let restricted = pg_sys::SECURITY_LOCAL_USERID_CHANGE | pg_sys::SECURITY_RESTRICTED_OPERATION;
    with(owner, restricted, || setting::with(&[(c"search_path", c"pg_catalog, pg_temp")], work))
}
