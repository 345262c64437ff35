//! State that lasts while one statement is planned, including which calls were folded to constants.
//!
//! The library may load half way through planning, and one statement may be planned in the middle
//! of another. So we identify a planner run by its memory context. When that context is reset, we
//! drop the state, which also cleans up after an error.
//!
//! The planner replaces an immutable function of constants by its result before it calls any hook or
//! support function. Only the function itself sees that happen, so it records its call with [`record_if_folded`].

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, MemoryContext, MemoryContextCallback, NodeTag};

use super::tree::{Call, Tree};
use crate::pg::BackendLocal;
use crate::pg::caller::Caller;

/// The planning of one statement with all its subqueries, identified by its `planner_cxt`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Planning(MemoryContext);

impl Planning {
    /// # Safety
    /// `root` is null or valid, and the result does not outlast it.
    #[inline]
    pub unsafe fn of(root: *mut pg_sys::PlannerInfo) -> Option<Self> {
        // SAFETY: the caller's promise. A dummy `PlannerInfo` has a null `planner_cxt`.
        let context = unsafe { root.as_ref() }?.planner_cxt;
        (!context.is_null()).then_some(Self(context))
    }

    /// # Safety
    /// `node` came from `palloc`, and the result does not outlast it.
    pub(super) unsafe fn of_node(node: *mut pg_sys::Node) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { pg_sys::GetMemoryChunkContext(node.cast()) })
    }
}

/// How many entries all [`PerPlanning`]s have together.
static NOTED: BackendLocal<Cell<usize>> = BackendLocal(Cell::new(0));

/// Whether any planning has state. The hooks ask this first, so that other statements pay for no more.
#[inline(always)]
pub fn is_any_noted() -> bool {
    NOTED.get() > 0
}

/// A `T` for each planning that has needed one.
pub struct PerPlanning<T>(RefCell<Vec<(Planning, T)>>);

impl<T: Default> PerPlanning<T> {
    pub const fn new() -> Self {
        Self(RefCell::new(Vec::new()))
    }

    #[inline]
    pub fn has(&self, planning: Planning) -> bool {
        self.0.borrow().iter().any(|(it, _)| *it == planning)
    }

    /// `action` must not call PostgreSQL, which may reset a context at any time.
    pub fn with<R>(&'static self, planning: Planning, action: impl FnOnce(&mut T) -> R) -> R {
        if !self.has(planning) {
            self.forget_on_reset(planning);
        }
        let mut all = self.0.borrow_mut();
        let place = all.iter().position(|(it, _)| *it == planning).unwrap_or_else(|| {
            NOTED.update(|count| count + 1);
            all.push((planning, T::default()));
            all.len() - 1
        });
        action(&mut all[place].1)
    }

    pub fn forget(&self, planning: Planning) {
        let forgotten = self.0.borrow_mut().extract_if(.., |(it, _)| *it == planning).count();
        NOTED.update(|count| count - forgotten);
    }

    fn forget_on_reset(&'static self, planning: Planning) {
        struct Reminder {
            callback: MemoryContextCallback,
            owner: *const c_void,
            forget: unsafe fn(*const c_void, Planning),
            planning: Planning,
        }

        #[pg_guard]
        unsafe extern "C-unwind" fn on_reset(reminder: *mut c_void) {
            // SAFETY: the argument is the `Reminder` below, and a context runs its callbacks before
            // it frees anything.
            unsafe {
                let Reminder { owner, forget, planning, .. } = *reminder.cast();
                forget(owner, planning);
            }
        }

        // SAFETY: the context is alive, the memory is large enough, and `owner` is static.
        unsafe {
            let reminder: *mut Reminder =
                pg_sys::MemoryContextAlloc(planning.0, size_of::<Reminder>()).cast();
            let (func, arg) = (Some(on_reset as _), reminder.cast());
            reminder.write(Reminder {
                callback: MemoryContextCallback { func, arg, ..Default::default() },
                owner: std::ptr::from_ref(self).cast(),
                forget: |owner, planning| (*owner.cast::<Self>()).forget(planning),
                planning,
            });
            pg_sys::MemoryContextRegisterResetCallback(planning.0, &raw mut (*reminder).callback);
        }
    }
}

/// For each folded value, the calls that returned it. They are in the planning's memory context.
static FOLDED_CALLS: BackendLocal<PerPlanning<HashMap<i64, Vec<*mut pg_sys::Node>>>> =
    BackendLocal(PerPlanning::new());

/// Returns `result` unchanged. If the planner is folding the call, records which call returned it.
pub fn record_if_folded(caller: Caller<'_>, result: i64) -> i64 {
    let is_folded = |call: &Call| call.arguments().all(|it| it.is(NodeTag::T_Const));
    if let Some(call) = caller.call().filter(is_folded) {
        let call = call.tree.as_ptr();
        // SAFETY: `evaluate_function` made the node, in the planner's context, and never frees it.
        FOLDED_CALLS.with(unsafe { Planning::of_node(call) }, |notes| {
            let calls = notes.entry(result).or_default();
            if calls.last() != Some(&call) {
                calls.push(call);
            }
        });
    }
    result
}

#[inline]
pub fn has_folded(planning: Planning) -> bool {
    FOLDED_CALLS.has(planning)
}

pub fn forget_folded(planning: Planning) {
    FOLDED_CALLS.forget(planning);
}

/// Returns the recorded calls that may have been folded to `constant`. A literal has none.
pub(super) fn calls_folded_to(planning: Planning, constant: Tree<'_>) -> Vec<Call<'_>> {
    let Some(value) = constant.folded_bigint().filter(|_| has_folded(planning)) else {
        return Vec::new();
    };
    let calls = FOLDED_CALLS.with(planning, |notes| notes.get(&value).cloned().unwrap_or_default());
    // SAFETY: the calls last as long as the planning, and so as long as the constant.
    calls.into_iter().filter_map(|call| unsafe { Tree::new(call) }?.as_call()).collect()
}
