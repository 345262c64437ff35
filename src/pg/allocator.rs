//! Rust's allocator, made to end the session when it fails, and not the server.
//!
//! Rust aborts when memory runs out, which the postmaster takes for a crash. An allocator may not
//! unwind, so an ERROR is out of reach; but a FATAL exits in good order. This is the last resort:
//! whatever a caller sizes is checked against a limit first.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_char, c_int};

use pgrx::pg_sys;

use super::error::{Code, raw};

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: it is the system's allocator, except that it exits where that would return null.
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

    // SAFETY: this is what ereport() expands to. It uses memory that is set aside for errors.
    unsafe {
        errstart(pg_sys::FATAL as c_int, std::ptr::null());
        raw::errcode(Code::ERRCODE_OUT_OF_MEMORY as c_int);
        raw::errmsg(c"out of memory".as_ptr());
        raw::errdetail(c"Failed on request of size %zu in sequencer.".as_ptr(), size);
        errfinish(c"allocator.rs".as_ptr(), line!() as c_int, c"sequencer".as_ptr());
    }
}
