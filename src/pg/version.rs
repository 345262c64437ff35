//! Everything that differs between PostgreSQL 14 and 18.

pub use changed_in_16::{find_setting, has_new_storage, may_execute, save_soft_error};
pub use changed_in_17::{attach_segment, reserve_segment_handle};

#[cfg(feature = "pg14")]
pub use pgrx::pg_sys::EmitWarningsOnPlaceholders as reserve_setting_prefix;
#[cfg(not(feature = "pg14"))]
pub use pgrx::pg_sys::MarkGUCPrefixReserved as reserve_setting_prefix;

/// `GUC_ALLOW_IN_PARALLEL`. The headers of older minor releases lack it, and leave its bit unused.
pub const ALLOW_IN_PARALLEL: i32 = if cfg!(feature = "pg14") {
    0x20_0000
} else if cfg!(feature = "pg15") {
    0x40_0000
} else {
    0x8000
};

#[cfg(not(any(feature = "pg14", feature = "pg15")))]
mod changed_in_16 {
    use std::ffi::{CStr, c_int};

    use pgrx::pg_sys::{self, Oid};

    use crate::pg::error::Error;
    use crate::pg::error::raw::{errcode, errdetail, errhint, errmsg};
    use crate::pg::text;

    /// The record of a setting or of its placeholder, or null.
    pub fn find_setting(name: &CStr) -> *mut pg_sys::config_generic {
        // SAFETY: `name` is a C string.
        unsafe { pg_sys::find_option(name.as_ptr(), false, true, pg_sys::WARNING as c_int) }
    }

    pub fn may_execute(function: Oid) -> bool {
        // SAFETY: a catalog look-up, inside a transaction.
        unsafe {
            let mode = pg_sys::ACL_EXECUTE.into();
            pg_sys::object_aclcheck(
                pg_sys::ProcedureRelationId,
                function,
                pg_sys::GetUserId(),
                mode,
            ) == pg_sys::AclResult::ACLCHECK_OK
        }
    }

    /// Whether this transaction has replaced the relation's file, so that a rollback would bring
    /// back the old one.
    pub fn has_new_storage(relation: &pg_sys::RelationData) -> bool {
        relation.rd_firstRelfilelocatorSubid != 0
    }

    /// Hands `error` to an input function's caller, if `context` says that it wants that.
    pub fn save_soft_error(context: *mut pg_sys::Node, error: &Error) -> bool {
        let message = text::encode(&error.message);
        let [detail, hint] =
            [&error.detail, &error.hint].map(|part| part.as_deref().map(text::encode));
        // SAFETY: `context` is null or a node. The rest is what the errsave() macro expands to,
        // in a closure that owns nothing.
        unsafe {
            if !pgrx::is_a(context, pg_sys::NodeTag::T_ErrorSaveContext) {
                return false;
            }
            if pg_sys::errsave_start(context, std::ptr::null()) {
                pg_sys::ffi::pg_guard_ffi_boundary(|| {
                    errcode(error.code as c_int);
                    errmsg(c"%s".as_ptr(), message.as_ptr());
                    if let Some(detail) = &detail {
                        errdetail(c"%s".as_ptr(), detail.as_ptr());
                    }
                    if let Some(hint) = &hint {
                        errhint(c"%s".as_ptr(), hint.as_ptr());
                    }
                });
                pg_sys::errsave_finish(
                    context,
                    c"version.rs".as_ptr(),
                    line!() as c_int,
                    c"sequencer".as_ptr(),
                );
            }
        }
        true
    }
}

#[cfg(any(feature = "pg14", feature = "pg15"))]
mod changed_in_16 {
    use std::ffi::CStr;

    use pgrx::pg_sys::{self, Oid};

    use crate::pg::error::Error;

    pub fn find_setting(name: &CStr) -> *mut pg_sys::config_generic {
        // SAFETY: the array has that many records, and each has a name.
        unsafe {
            let settings = std::slice::from_raw_parts(
                pg_sys::get_guc_variables(),
                pg_sys::GetNumConfigOptions() as usize,
            );
            let is_wanted = |setting: &*mut pg_sys::config_generic| {
                CStr::from_ptr((**setting).name).to_bytes().eq_ignore_ascii_case(name.to_bytes())
            };
            settings.iter().copied().find(is_wanted).unwrap_or_default()
        }
    }

    pub fn may_execute(function: Oid) -> bool {
        // SAFETY: a catalog look-up, inside a transaction.
        unsafe {
            pg_sys::pg_proc_aclcheck(function, pg_sys::GetUserId(), pg_sys::ACL_EXECUTE)
                == pg_sys::AclResult::ACLCHECK_OK
        }
    }

    pub fn has_new_storage(relation: &pg_sys::RelationData) -> bool {
        relation.rd_firstRelfilenodeSubid != 0
    }

    pub fn save_soft_error(_context: *mut pg_sys::Node, _error: &Error) -> bool {
        false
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
