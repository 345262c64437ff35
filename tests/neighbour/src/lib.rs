//! Each copy of this library that a backend loads takes one relcache callback slot, as other
//! extensions do.

mod magic;

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn CacheRegisterRelcacheCallback(callback: extern "C" fn(usize, u32), argument: usize);
    fn ShmemAllocNoError(size: usize) -> *mut c_void;
    fn build_column_default(relation: *mut c_void, column: c_int) -> *mut c_void;
    fn expression_planner(expression: *mut c_void) -> *mut c_void;
    fn contain_volatile_functions(expression: *mut c_void) -> bool;
    fn create_index_paths(root: *mut c_void, rel: *mut c_void);
    static mut set_rel_pathlist_hook: Option<ScanHook>;
    static mut enable_indexscan: bool;
}

type ScanHook = unsafe extern "C" fn(*mut c_void, *mut c_void, u32, *mut c_void);

#[unsafe(no_mangle)]
extern "C" fn _PG_init() {
    extern "C" fn ignore(_argument: usize, _relation: u32) {}

    // SAFETY: the callback does nothing, and the library is never unloaded.
    unsafe { CacheRegisterRelcacheCallback(ignore, 0) };
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_use_up_shared_memory() -> &'static c_int {
    &1
}

/// A SQL function that takes whatever is left of the server's spare shared memory.
#[unsafe(no_mangle)]
extern "C" fn use_up_shared_memory(_call: *mut c_void) -> usize {
    // SAFETY: it returns memory that nobody uses, or null.
    while !unsafe { ShmemAllocNoError(1) }.is_null() {}
    0
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_require_volatile_default() -> &'static c_int {
    &1
}

/// A `BEFORE` statement trigger that plans the first column's default as `ADD COLUMN` would, and adds
/// nothing to the context of errors. Unless that is volatile it returns a value, which is an error.
#[unsafe(no_mangle)]
unsafe extern "C" fn require_volatile_default(call: *const [*const [*mut c_void; 2]; 2]) -> usize {
    // SAFETY: the second word of a trigger's call is its `TriggerData`, whose second is the table.
    unsafe {
        let default = build_column_default((*(*call)[1])[1], 1);
        usize::from(!contain_volatile_functions(expression_planner(default)))
    }
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_hint_index_scans() -> &'static c_int {
    &1
}

/// A SQL function that installs a hook like pg_hint_plan's. After the hooks that came before it, that
/// plans each table's index scans again, whatever `enable_indexscan` says.
#[unsafe(no_mangle)]
extern "C" fn hint_index_scans(_call: *mut c_void) -> usize {
    static mut PREVIOUS: Option<ScanHook> = None;

    unsafe extern "C" fn hook(root: *mut c_void, rel: *mut c_void, place: u32, entry: *mut c_void) {
        // SAFETY: the arguments are the planner's, and a backend has one thread.
        unsafe {
            if let Some(previous) = PREVIOUS {
                previous(root, rel, place, entry);
            }
            let was_enabled = (&raw mut enable_indexscan).replace(true);
            create_index_paths(root, rel);
            enable_indexscan = was_enabled;
        }
    }

    // SAFETY: a backend has one thread.
    unsafe { PREVIOUS = (&raw mut set_rel_pathlist_hook).replace(Some(hook)) };
    0
}
