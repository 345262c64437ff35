//! The extension on real servers.

mod adopt;
mod advisor;
mod audit;
mod bad_input;
mod clock;
mod concurrency;
mod crashes;
mod hardening;
mod monitoring;
mod node_id;
mod restores;
mod stored;
mod tickets;
mod time_filters;

use std::thread;

use sequencer_tests::{Server, Session};

const NEXTVAL: &str = "SELECT snowflake_nextval()";

/// Runs `work` in this many sessions at once, all connected before any starts or ends.
fn in_parallel<T: Send>(
    server: &Server,
    count: usize,
    work: impl Fn(&mut Session) -> T + Sync,
) -> Vec<T> {
    let mut sessions: Vec<_> = (0..count).map(|_| server.connect()).collect();
    thread::scope(|scope| {
        let threads: Vec<_> =
            sessions.iter_mut().map(|session| scope.spawn(|| work(session))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// The Unix milliseconds in an ID of the default layout.
fn time_ms(id: i64) -> i64 {
    (id >> 22) + 1_704_067_200_000
}
