//! A global allocator that ends only the session, and not the server, when memory runs out.
//!
//! By default Rust aborts the process, which the postmaster treats as a crash. An allocator may not
//! unwind, so it cannot raise an ERROR, but it can exit cleanly with a FATAL. This is a last
//! resort: any size that a caller controls is checked against a limit first.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_char, c_int};

use pgrx::pg_sys;

use super::error::{Code, raw};

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: this is the system allocator, except that it exits instead of returning null.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.realloc(old, layout, size) }, size)
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline]
fn or_exit(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        exit(size);
    }
    memory
}

#[cold]
fn exit(size: usize) {
    // pgrx's bindings could unwind, which an allocator must not.
    unsafe extern "C" {
        fn errstart(level: c_int, domain: *const c_char) -> bool;
        fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    }

    // SAFETY: this is what ereport() expands to. It allocates in ErrorContext, which has a reserve.
    unsafe {
        errstart(pg_sys::FATAL as c_int, std::ptr::null());
        raw::errcode(Code::ERRCODE_OUT_OF_MEMORY as c_int);
        raw::errmsg(c"out of memory".as_ptr());
        raw::errdetail(c"Failed on request of size %zu in sequencer.".as_ptr(), size);
        errfinish(c"allocator.rs".as_ptr(), line!() as c_int, c"sequencer".as_ptr());
    }
}
