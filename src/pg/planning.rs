//! State that lasts while one statement is planned.
//!
//! The library may load half way through that, and one statement may be planned in the midst of
//! another. So a planning is known by its memory context, whose reset also clears up after an error.

use std::cell::RefCell;
use std::ffi::c_void;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, MemoryContext, MemoryContextCallback};

/// The planning of one statement, with all its subqueries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Planning(MemoryContext);

impl Planning {
    /// # Safety
    /// `root` is null or valid, and the result does not outlast it.
    #[inline]
    pub unsafe fn of(root: *mut pg_sys::PlannerInfo) -> Option<Self> {
        // SAFETY: the caller's promise. What stands in for a planner has no context.
        let context = unsafe { root.as_ref() }?.planner_cxt;
        (!context.is_null()).then_some(Self(context))
    }

    /// # Safety
    /// `node` came from `palloc`, and the result does not outlast it.
    pub(super) unsafe fn that_made(node: *mut pg_sys::Node) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { pg_sys::GetMemoryChunkContext(node.cast()) })
    }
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
            all.push((planning, T::default()));
            all.len() - 1
        });
        action(&mut all[place].1)
    }

    pub fn take(&self, planning: Planning) -> Option<T> {
        let mut all = self.0.borrow_mut();
        let place = all.iter().position(|(it, _)| *it == planning)?;
        Some(all.swap_remove(place).1)
    }

    pub fn forget(&self, planning: Planning) {
        self.take(planning);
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
            // SAFETY: it is the one below, and a context calls back before it frees anything.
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
