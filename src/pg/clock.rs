//! The system's clocks, and sleeping.

use pgrx::pg_sys;

/// The longest single sleep, so that a waiting backend soon notices a corrected clock.
const MAX_SLEEP_US: i64 = 10_000;
/// A shorter wait yields the processor instead of sleeping. A backend that uses up a tick with so
/// little of it left needs most of the next tick too, and waking late would waste part of that.
const MIN_SLEEP_US: i64 = 700;

#[inline]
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

#[inline]
pub fn now_ms() -> i64 {
    let now = read(libc::CLOCK_REALTIME);
    now.tv_sec * 1000 + i64::from(now.tv_nsec as u32 / 1_000_000)
}

/// Returns microseconds on the monotonic clock, which all processes count from the same point.
pub fn monotonic_us() -> i64 {
    read_us(libc::CLOCK_MONOTONIC)
}

/// Sleeps for up to `duration_us`, then checks for interrupts such as a cancel or a timeout.
///
/// Waiting on a latch would round up to a millisecond, and so sleep through most of the next tick.
pub fn sleep(duration_us: i64) {
    if duration_us < MIN_SLEEP_US {
        std::thread::yield_now();
        return check_for_cancel();
    }
    // SAFETY: `my_wait_event_info` always points at this backend's own status word.
    unsafe {
        pg_sys::my_wait_event_info.write_volatile(pg_sys::PG_WAIT_EXTENSION);
        pg_sys::pg_usleep(duration_us.min(MAX_SLEEP_US));
        pg_sys::my_wait_event_info.write_volatile(0);
    }
    check_for_cancel();
}

/// Sleeps until `time_us` on the monotonic clock, checking for interrupts meanwhile.
pub fn sleep_until(time_us: i64) {
    while let duration_us @ 1.. = time_us - monotonic_us() {
        sleep(duration_us);
    }
}

pub fn check_for_cancel() {
    pg_sys::check_for_interrupts!();
}
