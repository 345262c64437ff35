//! snowflake_lease.

mod granting;
mod recovering;

use sequencer_tests::{Server, Session};

const NODES: &str = "sequencer.lease_nodes = '16-31'";
const WORKER: &str = "SELECT node << 5 | slot FROM snowflake_lease()";
const NEXT_WORKER: &str = "SELECT node << 5 | slot FROM snowflake_lease(next => true)";
/// 2030-01-01, where a term starts.
const START_MS: i64 = 1_893_456_000_000;

/// A server whose clock stands a second into a term, and whose database `postgres` has nodes to lease.
fn start(settings: &str) -> Server {
    let server = Server::builder().set(settings).start();
    give_nodes_to(&server, "postgres");
    set_clock(&server, 1);
    server
}

/// Takes the nodes from whichever database has them.
fn give_nodes_to(server: &Server, database: &str) {
    let mut admin = server.connect();
    for holder in
        admin.lines("SELECT datname FROM pg_database JOIN pg_db_role_setting ON setdatabase = oid")
    {
        admin.run(&format!("ALTER DATABASE {holder} RESET sequencer.lease_nodes"));
    }
    admin.run(&format!("ALTER DATABASE {database} SET {NODES}"));
}

fn set_clock(server: &Server, seconds: i64) {
    server.clock.freeze_at(START_MS + seconds * 1000);
}

/// That the present term and the next are refused, and the one after is not. The clock stands at
/// `seconds`, which is a second into a term, and moves on by two terms.
#[track_caller]
fn assert_leaves_a_gap(server: &Server, session: &mut Session, seconds: i64) {
    set_clock(server, seconds);
    session.fails(WORKER, "55000", "may be unrecorded");
    session.fails(NEXT_WORKER, "55000", "Retry in 29000 ms.");
    set_clock(server, seconds + 58);
    session.fails(WORKER, "55000", "Retry in 1000 ms.");
    set_clock(server, seconds + 60);
    session.number(WORKER);
}
