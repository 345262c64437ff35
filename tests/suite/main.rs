//! The extension on real servers.

mod adopt;
mod advancing;
mod advisor;
mod audit;
mod bad_input;
mod claims;
mod clock;
mod concurrency;
mod copies;
mod copy_from;
mod crashes;
mod durability;
mod formats;
mod halves;
mod hardening;
mod harness;
mod horizon;
mod installing;
mod layout_check;
mod leases;
mod limits;
mod monitoring;
mod names;
mod node_id;
mod other_roles;
mod partitions;
mod portable;
mod restores;
mod retention;
mod settings;
mod sources;
mod stored;
mod tickets;
mod time_filters;
mod ulid_keys;

use std::thread;

use sequencer_tests::{Server, Session, variable};

const NEXTVAL: &str = "SELECT snowflake_nextval()";
const NODE: &str = "SELECT snowflake_node(snowflake_nextval())";
const CLAIM: &str = "SELECT last_value FROM sequencer_claim";
/// Both draw from the ticket `t`.
const BLOCK: &str = "SELECT generate_series(first, last, step) FROM ticket_reserve('t')";
const NEXT: &str = "SELECT ticket_nextval('t')";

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

/// The path of a copy of `tests/neighbour` that the server can load.
fn neighbour(server: &Server, number: i32) -> String {
    let copy = server.directory().join(format!("neighbour_{number}.so"));
    if !copy.exists() {
        std::fs::copy(variable("NEIGHBOUR_LIBRARY"), &copy).unwrap();
    }
    copy.display().to_string()
}

/// The Unix milliseconds in an ID of the default layout.
fn time_ms(id: i64) -> i64 {
    (id >> 22) + 1_704_067_200_000
}
