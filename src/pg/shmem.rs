//! A named segment of shared memory that needs no `shared_preload_libraries`. From version 17 on it
//! is in PostgreSQL's DSM registry. Before that, we keep its handle in the main shared memory.

use std::ffi::{CStr, c_void};
use std::panic::AssertUnwindSafe;

pub use changed_in_17::declare;
use pgrx::PgTryBuilder;
use pgrx::pg_sys::panic::CaughtError;

use super::error::{Code, Error};

type Initialize = unsafe extern "C-unwind" fn(*mut c_void);

/// Maps a segment of dynamic shared memory for as long as this backend lives.
/// The first backend to ask creates it, and runs `initialize` before any other sees it.
///
/// # Safety
/// `initialize` is sound for `size` bytes, and cannot fail. Another release may have created the
/// segment with another size, which PostgreSQL checks only from version 17 on.
pub unsafe fn attach_segment(name: &CStr, size: usize, initialize: Initialize) -> *mut c_void {
    // SAFETY: the caller's promise.
    let attach = || unsafe { changed_in_17::attach(name, size, initialize) };
    // The error for a name that is taken with another size has no SQLSTATE of its own, so we
    // recognize it by the function that raised it.
    let explain = |caught| match caught {
        CaughtError::PostgresError(report)
            if matches!(report.function_name(), Some("ShmemInitStruct" | "GetNamedDSMSegment")) =>
        {
            other_library().raise()
        }
        other => CaughtError::rethrow(other),
    };
    PgTryBuilder::new(AssertUnwindSafe(attach))
        .catch_when(Code::ERRCODE_INTERNAL_ERROR, explain)
        .execute()
}

/// Returns the error for a segment that another release of sequencer has created.
pub fn other_library() -> Error {
    Error::new(Code::ERRCODE_OBJECT_IN_USE, "another version of sequencer is in use on this server")
        .detail("Two versions cannot generate IDs side by side.")
        .hint("Restart the server.")
}

#[cfg(any(feature = "pg17", feature = "pg18"))]
mod changed_in_17 {
    use std::ffi::{CStr, c_void};

    use pgrx::pg_sys;

    /// # Safety
    /// As for [`attach_segment`](super::attach_segment).
    pub unsafe fn attach(name: &CStr, size: usize, initialize: super::Initialize) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe { pg_sys::GetNamedDSMSegment(name.as_ptr(), size, Some(initialize), &mut false) }
    }

    /// Does nothing, since the DSM registry needs no room from us in the main shared memory.
    pub fn declare(_name: &'static CStr) {}
}

#[cfg(any(feature = "pg14", feature = "pg15", feature = "pg16"))]
mod changed_in_17 {
    use std::cell::Cell;
    use std::ffi::{CStr, c_void};

    use pgrx::{PgTryBuilder, pg_guard, pg_sys};

    use crate::pg::BackendLocal;
    use crate::pg::error::{Code, Error};

    /// `AddinShmemInitLock`'s index in `MainLWLockArray`. pgrx does not bind the macro.
    const ADDIN_SHMEM_INIT_LOCK: usize = 21;
    const NO_SEGMENT: pg_sys::dsm_handle = 0;
    /// The size of the entry that holds the handle. Releases up to 0.2.0 cannot check the segment's
    /// format, but they ask for 4 bytes, so the different size makes PostgreSQL refuse them.
    const ENTRY_BYTES: usize = 8;

    static PREVIOUS_HOOK: BackendLocal<Cell<pg_sys::shmem_startup_hook_type>> =
        BackendLocal(Cell::new(None));
    static DECLARED: BackendLocal<Cell<&CStr>> = BackendLocal(Cell::new(c""));

    /// # Safety
    /// As for [`attach_segment`](super::attach_segment).
    pub unsafe fn attach(name: &CStr, size: usize, initialize: super::Initialize) -> *mut c_void {
        // SAFETY: the lock guards the handle, which is published only once the segment is
        // initialized and pinned. A pinned segment lasts until shared memory is reset.
        unsafe {
            let lock = &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_SHMEM_INIT_LOCK)).lock;
            pg_sys::LWLockAcquire(lock, pg_sys::LWLockMode::LW_EXCLUSIVE);
            let handle = find_handle(name);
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

    /// If the library is preloaded, allocates the entry for the segment's handle as the server
    /// starts, before the lock table can use up the spare shared memory.
    pub fn declare(name: &'static CStr) {
        #[pg_guard]
        unsafe extern "C-unwind" fn on_startup() {
            // SAFETY: hooks are chained this way, and no other process is running yet.
            unsafe {
                if let Some(previous) = PREVIOUS_HOOK.get() {
                    pg_sys::ffi::pg_guard_ffi_boundary(|| previous());
                }
                find_handle(DECLARED.get());
            }
        }

        DECLARED.set(name);
        // SAFETY: only this thread touches the variables.
        unsafe {
            if pg_sys::process_shared_preload_libraries_in_progress {
                PREVIOUS_HOOK.set(pg_sys::shmem_startup_hook);
                pg_sys::shmem_startup_hook = Some(on_startup);
            }
        }
    }

    /// # Safety
    /// No other process is in this function.
    unsafe fn find_handle(name: &CStr) -> *mut pg_sys::dsm_handle {
        let find = || {
            let mut found = false;
            // SAFETY: `ShmemInitStruct` returns room for a handle, or raises an error.
            unsafe {
                let handle = pg_sys::ShmemInitStruct(name.as_ptr(), ENTRY_BYTES, &mut found)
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
