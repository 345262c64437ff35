//! Each copy of this library that a backend loads takes one relcache callback slot, as other
//! extensions do. It fits every version of PostgreSQL, by passing for that version's PL/pgSQL.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

unsafe extern "C" {
    static pkglib_path: c_char;
    fn CacheRegisterRelcacheCallback(callback: extern "C" fn(usize, u32), argument: usize);
    fn ShmemAllocNoError(size: usize) -> *mut c_void;
}

#[unsafe(no_mangle)]
extern "C" fn Pg_magic_func() -> *const c_void {
    // SAFETY: the path is a C string, and every PostgreSQL has this library and it this function.
    unsafe {
        let directory = CStr::from_ptr(&raw const pkglib_path).to_bytes();
        let path = CString::new([directory, b"/plpgsql.so"].concat()).expect("it has no NUL");
        let plpgsql = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        let magic = libc::dlsym(plpgsql, c"Pg_magic_func".as_ptr());
        std::mem::transmute::<*mut c_void, extern "C" fn() -> *const c_void>(magic)()
    }
}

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
