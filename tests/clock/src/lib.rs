//! Preloaded into a test server, this replaces its wall clock and leaves the monotonic one alone.
//!
//! The file named by `STEERED_CLOCK` holds one word: microseconds, shifted left by one. If the
//! low bit is clear they are added to the real time; if it is set they are the time, frozen.
//! A frozen time does not reach `gettimeofday`, by which the server's timeouts would never expire.
//!
//! The host's name is the content of the file named by `STEERED_HOST_NAME`.

use std::ffi::{c_char, c_int, c_void};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

type ClockGettime = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> c_int;

fn real_clock_gettime() -> ClockGettime {
    static REAL: OnceLock<ClockGettime> = OnceLock::new();
    // SAFETY: the C library has this function, with this signature.
    *REAL.get_or_init(|| unsafe {
        std::mem::transmute::<*mut c_void, ClockGettime>(libc::dlsym(
            libc::RTLD_NEXT,
            c"clock_gettime".as_ptr(),
        ))
    })
}

fn word() -> i64 {
    static WORD: OnceLock<&AtomicI64> = OnceLock::new();
    let map = || {
        let file =
            std::fs::File::open(std::env::var_os("STEERED_CLOCK").expect("STEERED_CLOCK is set"))
                .expect("its file opens");
        // SAFETY: the file has 8 bytes, which are only accessed atomically, and stays mapped.
        unsafe {
            &*libc::mmap(
                std::ptr::null_mut(),
                8,
                libc::PROT_READ,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            )
            .cast()
        }
    };
    WORD.get_or_init(map).load(SeqCst)
}

fn steered_us(may_freeze: bool) -> i64 {
    let word = word();
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable.
    unsafe { real_clock_gettime()(libc::CLOCK_REALTIME, &mut now) };
    let real_us = now.tv_sec * 1_000_000 + now.tv_nsec / 1000;
    match word & 1 {
        0 => real_us + (word >> 1),
        _ if may_freeze => word >> 1,
        _ => real_us,
    }
}

/// # Safety
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> c_int {
    if clock != libc::CLOCK_REALTIME {
        // SAFETY: the caller's promise.
        return unsafe { real_clock_gettime()(clock, time) };
    }
    let now_us = steered_us(true);
    // SAFETY: the caller's promise.
    unsafe {
        time.write(libc::timespec {
            tv_sec: now_us / 1_000_000,
            tv_nsec: now_us % 1_000_000 * 1000,
        })
    };
    0
}

/// # Safety
/// As for the C library's, and `time` is not null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gettimeofday(time: *mut libc::timeval, _zone: *mut c_void) -> c_int {
    let now_us = steered_us(false);
    // SAFETY: the caller's promise.
    unsafe {
        time.write(libc::timeval { tv_sec: now_us / 1_000_000, tv_usec: now_us % 1_000_000 })
    };
    0
}

/// # Safety
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gethostname(name: *mut c_char, length: usize) -> c_int {
    let file = std::env::var_os("STEERED_HOST_NAME").expect("STEERED_HOST_NAME is set");
    let mut steered = std::fs::read(file).expect("its file opens");
    steered.resize(length, 0);
    // SAFETY: the caller's promise.
    unsafe { name.copy_from(steered.as_ptr().cast(), length) };
    0
}
