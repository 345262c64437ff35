//! What the horizon costs a reader, beside a round trip that does nothing.

use std::time::Instant;

use sequencer_tests::Session;

use crate::measure::{self, compare};
use crate::options::Options;
use crate::report::Scorecard;

const ROUNDS: usize = 51;
const STATEMENTS: u32 = 1000;

pub fn run(options: &Options) {
    let server = measure::server().start();
    server.connect().run("SELECT snowflake_generate()");
    // One backend can be a little faster than another all its life, so each sample has a new one.
    let [horizon, empty] = compare(ROUNDS, ["SELECT snowflake_horizon()", "SELECT 1"], |sql| {
        microseconds_each(&mut server.connect(), sql, options.rows(STATEMENTS))
    });
    let mut card = Scorecard::new();
    card.note("`SELECT snowflake_horizon()` and its round trip, µs", &horizon, 1);
    card.note("the same: time / `SELECT 1`", &horizon.over(&empty), 2);
    card.print();
}

/// Runs a prepared statement `count` times, after once to warm up, each in its own transaction.
fn microseconds_each(Session(client): &mut Session, sql: &str, count: u32) -> f64 {
    let statement = client.prepare(sql).unwrap();
    client.execute(&statement, &[]).unwrap();
    let start = Instant::now();
    for _ in 0..count {
        client.execute(&statement, &[]).unwrap();
    }
    start.elapsed().as_secs_f64() * 1e6 / f64::from(count)
}
