//! The test's end of the clock that `tests/clock` gives a server.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::SystemTime;

pub struct Clock(&'static AtomicI64);

fn real_us() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as i64
}

impl Clock {
    pub(crate) fn create(path: &Path) -> Self {
        let file = File::create_new(path).unwrap();
        file.set_len(8).unwrap();
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the file has 8 bytes, which are only accessed atomically, and stays mapped.
        unsafe {
            let word =
                libc::mmap(std::ptr::null_mut(), 8, access, libc::MAP_SHARED, file.as_raw_fd(), 0);
            assert_ne!(word, libc::MAP_FAILED);
            Self(&*word.cast())
        }
    }

    pub fn now_ms(&self) -> i64 {
        let word = self.0.load(SeqCst);
        ((word >> 1) + if word & 1 == 0 { real_us() } else { 0 }) / 1000
    }

    /// Stops the clock at the start of the next millisecond, and returns that.
    pub fn freeze(&self) -> i64 {
        let time_ms = self.now_ms() + 1;
        self.freeze_at(time_ms);
        time_ms
    }

    pub fn freeze_at(&self, time_ms: i64) {
        self.0.store((time_ms * 1000) << 1 | 1, SeqCst);
    }

    /// Sets the clock, and lets it run.
    pub fn run_from(&self, time_ms: i64) {
        self.0.store((time_ms * 1000 - real_us()) << 1, SeqCst);
    }

    /// Moves the clock, whether it is frozen or running.
    pub fn jump_ms(&self, by_ms: i64) {
        self.0.fetch_add((by_ms * 1000) << 1, SeqCst);
    }
}
