//! A time limit for each test, so that a broken guard fails its test instead of hanging the run.

use std::io::Write;
use std::process::{self, Command};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// How long a test may keep one server.
const LIMIT: Duration = Duration::from_secs(300);
/// How long the test then has to notice that its server is gone.
const GRACE: Duration = Duration::from_secs(90);

/// Dropping it cancels the deadline.
pub struct Deadline {
    _cancel: Sender<()>,
}

impl Deadline {
    /// The usual limit, extended by `SOAK_SECONDS` for the tests that run that long.
    pub fn limit() -> Duration {
        let soak = std::env::var("SOAK_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
        LIMIT + Duration::from_secs(soak)
    }

    /// Runs `stop` after `limit`. Stopping the server fails whatever waits for it. If the test still
    /// goes on, the process exits, since Rust cannot end one thread.
    pub fn start(limit: Duration, mut stop: Command) -> Self {
        let test = thread::current().name().unwrap_or("a test").to_owned();
        let (cancel, cancelled) = mpsc::channel();
        thread::spawn(move || {
            let outlasts = |time| cancelled.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if outlasts(limit) {
                eprintln!("{test} is past its deadline of {limit:?}, so its server is stopped");
                // It fails if the server is not running, which is as good.
                let _ = stop.output();
                if outlasts(GRACE) {
                    // The test runner would keep `eprintln!` to itself until the test ended.
                    let _ = writeln!(std::io::stderr(), "error: {test} hangs");
                    process::exit(101);
                }
            }
        });
        Self { _cancel: cancel }
    }
}
