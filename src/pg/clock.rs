//! The system's clocks, and sleeping.

use std::cell::OnceCell;
use std::ffi::CStr;

use pgrx::pg_sys;

use super::{BackendLocal, version};

/// The longest single sleep, so that a waiting backend soon notices a corrected clock.
const MAX_SLEEP_US: i64 = 10_000;
/// A shorter wait yields the processor instead of sleeping. A backend that uses up a tick with so
/// little of it left needs most of the next tick too, and waking late would waste part of that.
const MIN_SLEEP_US: i64 = 700;

#[inline(always)]
fn read(clock: libc::clockid_t) -> libc::timespec {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable. The call cannot fail for the two clocks used here.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now
}

#[inline]
fn read_us(clock: libc::clockid_t) -> i64 {
    let now = read(clock);
    now.tv_sec * 1_000_000 + i64::from(now.tv_nsec as u32 / 1000)
}

/// Returns the time in Unix microseconds. On Linux this needs no system call.
#[inline]
pub fn now_us() -> i64 {
    read_us(libc::CLOCK_REALTIME)
}

#[inline(always)]
pub fn now_ms() -> i64 {
    now_ms_and_ns().0
}

/// Returns the time in Unix milliseconds, and the nanoseconds into that millisecond.
#[inline(always)]
pub fn now_ms_and_ns() -> (i64, u32) {
    let now = read(libc::CLOCK_REALTIME);
    let ns = now.tv_nsec as u32;
    (now.tv_sec * 1000 + i64::from(ns / 1_000_000), ns % 1_000_000)
}

/// Returns microseconds on the monotonic clock, which all processes count from the same point.
pub fn monotonic_us() -> i64 {
    read_us(libc::CLOCK_MONOTONIC)
}

/// The name under which `pg_stat_activity` shows a sleep, from PostgreSQL 17 on.
pub struct WaitEvent {
    name: &'static CStr,
    info: BackendLocal<OnceCell<u32>>,
}

impl WaitEvent {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, info: BackendLocal(OnceCell::new()) }
    }
}

/// Sleeps for up to `duration_us`, then checks for interrupts such as a cancel or a timeout.
///
/// Waiting on a latch would round up to a millisecond, and so sleep through most of the next tick.
pub fn sleep(duration_us: i64, event: &WaitEvent) {
    let info = *event.info.get_or_init(|| version::wait_event(event.name));
    // SAFETY: `my_wait_event_info` always points at this backend's own status word.
    unsafe {
        pg_sys::my_wait_event_info.write_volatile(info);
        if duration_us < MIN_SLEEP_US {
            std::thread::yield_now();
        } else {
            pg_sys::pg_usleep(duration_us.min(MAX_SLEEP_US));
        }
        pg_sys::my_wait_event_info.write_volatile(0);
    }
    check_for_cancel();
}

/// Sleeps until `time_us` on the monotonic clock, checking for interrupts meanwhile.
pub fn sleep_until(time_us: i64, event: &WaitEvent) {
    while let duration_us @ 1.. = time_us - monotonic_us() {
        sleep(duration_us, event);
    }
}

pub fn check_for_cancel() {
    pg_sys::check_for_interrupts!();
}
