//! Which statements call a decoder or a bound of the extension's. The planner's hooks leave all others
//! alone, before pgrx's guard has cost them anything.

use pgrx::pg_sys::PlannerInfo;

use super::nodes::functions::KnownCall;
use super::nodes::planning::{PerPlanning, Planning};
use super::nodes::tree::Call;
use crate::pg::BackendLocal;

/// Whether one of the calls is of `snowflake_horizon`.
type HasHorizon = bool;

static SEEN: BackendLocal<PerPlanning<HasHorizon>> = BackendLocal(PerPlanning::new());

/// For a call that is being simplified, as each is before the tables of its query are looked up.
///
/// # Safety
/// `root` is null or valid.
pub unsafe fn notice(root: *mut PlannerInfo, call: Call) {
    // SAFETY: the caller's promise.
    if let Some(planning) = unsafe { Planning::of(root) }
        && let Some(known) = KnownCall::recognize(call)
    {
        SEEN.with(planning, |has_horizon| *has_horizon |= known.function.is_horizon());
    }
}

pub fn has_horizon(planning: Planning) -> bool {
    SEEN.has(planning) && SEEN.with(planning, |has_horizon| *has_horizon)
}

#[inline]
pub fn any_in(planning: Planning) -> bool {
    SEEN.has(planning)
}

pub fn forget(planning: Planning) {
    SEEN.forget(planning);
}
