//! A segment of shared memory that needs no preloading. PostgreSQL has a registry for these from
//! version 17 on.

pub use changed_in_17::attach_segment;

pub fn reserve_if_preloading() {
    // SAFETY: only this thread writes the variable.
    if unsafe { pgrx::pg_sys::process_shared_preload_libraries_in_progress } {
        changed_in_17::reserve_segment_handle();
    }
}

#[cfg(any(feature = "pg17", feature = "pg18"))]
mod changed_in_17 {
    use std::ffi::c_void;

    use pgrx::pg_sys;

    /// Maps the extension's segment of dynamic shared memory for as long as this backend lives.
    /// The first backend to ask creates it, and runs `initialize` before any other sees it.
    ///
    /// # Safety
    /// `size` is always the same, and `initialize` is sound for that many bytes and cannot fail.
    pub unsafe fn attach_segment(
        size: usize,
        initialize: unsafe extern "C-unwind" fn(*mut c_void),
    ) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe {
            pg_sys::GetNamedDSMSegment(c"sequencer".as_ptr(), size, Some(initialize), &mut false)
        }
    }

    /// The registry of segments needs no room in the main shared memory.
    pub fn reserve_segment_handle() {}
}

#[cfg(any(feature = "pg14", feature = "pg15", feature = "pg16"))]
mod changed_in_17 {
    use std::cell::Cell;
    use std::ffi::c_void;

    use pgrx::{PgTryBuilder, pg_guard, pg_sys};

    use crate::pg::error::{Code, Error};
    use crate::pg::local::BackendLocal;

    /// `AddinShmemInitLock`'s place in `MainLWLockArray`. pgrx does not bind the macro.
    const ADDIN_SHMEM_INIT_LOCK: usize = 21;
    const NO_SEGMENT: pg_sys::dsm_handle = 0;

    static PREVIOUS_HOOK: BackendLocal<Cell<pg_sys::shmem_startup_hook_type>> =
        BackendLocal(Cell::new(None));

    /// # Safety
    /// As from PostgreSQL 17 on.
    pub unsafe fn attach_segment(
        size: usize,
        initialize: unsafe extern "C-unwind" fn(*mut c_void),
    ) -> *mut c_void {
        // SAFETY: the lock guards the handle, which is published only once the segment is
        // initialized and pinned. A pinned segment lasts until shared memory is reset.
        unsafe {
            let lock = &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_SHMEM_INIT_LOCK)).lock;
            pg_sys::LWLockAcquire(lock, pg_sys::LWLockMode::LW_EXCLUSIVE);
            let handle = find_handle();
            let segment = if *handle == NO_SEGMENT {
                let segment = pg_sys::dsm_create(size, 0);
                initialize(pg_sys::dsm_segment_address(segment));
                pg_sys::dsm_pin_segment(segment);
                *handle = pg_sys::dsm_segment_handle(segment);
                segment
            } else {
                pg_sys::dsm_attach(*handle)
            };
            assert!(!segment.is_null(), "a pinned segment has gone");
            pg_sys::dsm_pin_mapping(segment);
            pg_sys::LWLockRelease(lock);
            pg_sys::dsm_segment_address(segment)
        }
    }

    /// Makes room for the handle as the server starts, before the lock table can take it.
    pub fn reserve_segment_handle() {
        #[pg_guard]
        unsafe extern "C-unwind" fn on_startup() {
            // SAFETY: hooks are chained this way, and no other process is running yet.
            unsafe {
                if let Some(previous) = PREVIOUS_HOOK.get() {
                    pg_sys::ffi::pg_guard_ffi_boundary(|| previous());
                }
                find_handle();
            }
        }

        // SAFETY: only this thread touches the hook.
        unsafe {
            PREVIOUS_HOOK.set(pg_sys::shmem_startup_hook);
            pg_sys::shmem_startup_hook = Some(on_startup);
        }
    }

    /// # Safety
    /// No other process is in this function.
    unsafe fn find_handle() -> *mut pg_sys::dsm_handle {
        let find = || {
            let mut found = false;
            // SAFETY: it returns room for a handle, or raises an error.
            unsafe {
                let size = size_of::<pg_sys::dsm_handle>();
                let handle = pg_sys::ShmemInitStruct(c"sequencer".as_ptr(), size, &mut found)
                    .cast::<pg_sys::dsm_handle>();
                if !found {
                    handle.write(NO_SEGMENT);
                }
                handle
            }
        };
        let explain = |_| {
            Error::new(Code::ERRCODE_OUT_OF_MEMORY, "out of shared memory for sequencer")
                .detail("The server's spare shared memory is used up, most likely by the lock table.")
                .hint("Restart the server. Adding sequencer to shared_preload_libraries keeps this from recurring.")
                .raise()
        };
        PgTryBuilder::new(find).catch_when(Code::ERRCODE_OUT_OF_MEMORY, explain).execute()
    }
}
