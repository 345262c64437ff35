//! Whether speed and memory hold up with more backends and more rows.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use sequencer_tests::{Server, Session};

use crate::cost::NEXTVAL;
use crate::measure::{
    self, DEFAULT_NEXTVAL, MIB, ORDERED, compare, peak_memory_mib, seconds, series,
};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::{AtLeast, AtMost, Under};

const ROUNDS: usize = 21;
const ROWS: u32 = 1_000_000;
const MEMORY_ROWS: u32 = 50_000_000;
/// From 17 on, PostgreSQL makes a segment of this size for its own registry of named segments.
const REGISTRY_BYTES: u64 = 1 << 20;

pub fn run(options: &Options) {
    let server = measure::server().start();
    let rows = options.rows(ROWS);
    let mut sessions = [server.connect(), server.connect()];
    let mut card = Scorecard::new();

    for call in [DEFAULT_NEXTVAL, "ulid_generate()"] {
        let [one, two] = compare(ROUNDS, [1, 2], |&mut backends| {
            ids_per_second(&mut sessions[..backends], call, rows)
        });
        card.judge(&format!("`{call}`: rate of two backends / one"), &two.over(&one), AtLeast(1.7));
    }
    sessions[0].run("CREATE SEQUENCE plain");
    let [ordered, nextval] =
        compare(ROUNDS, [ORDERED, NEXTVAL], |call| ids_per_second(&mut sessions, call, rows));
    card.judge(
        &format!("two backends: rate of `{ORDERED}` / `nextval`"),
        &ordered.over(&nextval),
        AtLeast(2.0),
    );
    for call in [DEFAULT_NEXTVAL, "ulid_generate()"] {
        let [few, many] = compare(ROUNDS, [rows / 2, rows * 5], |&mut rows| {
            seconds(&mut sessions[0], &draw(call, rows)) / f64::from(rows)
        });
        let figure = format!("`{call}`: time a row at ten times the rows / before");
        card.judge(&figure, &many.over(&few), AtMost(1.1));

        let rows = options.rows(MEMORY_ROWS);
        let [few, many] = compare(1, [rows / 10, rows], |&mut rows| {
            let mut session = server.connect();
            session.run(&draw(call, rows));
            peak_memory_mib(&mut session)
        });
        let figure = format!("`{call}`: peak memory for {rows} IDs / a tenth of them");
        card.judge(&figure, &many.over(&few), AtMost(1.05));
    }
    card.judge("shared state, MiB", &(shared_state_bytes() as f64 / MIB).into(), Under(1.0));
    card.print();
}

fn draw(call: &str, rows: u32) -> String {
    format!("SELECT count({call}) FROM {}", series(rows))
}

/// The combined rate when every session draws `rows` IDs at once.
fn ids_per_second(sessions: &mut [Session], call: &str, rows: u32) -> f64 {
    let ids = f64::from(rows) * sessions.len() as f64;
    let start = Instant::now();
    std::thread::scope(|scope| {
        for session in sessions {
            scope.spawn(|| session.run(&draw(call, rows)));
        }
    });
    ids / start.elapsed().as_secs_f64()
}

/// The shared memory that a server's first ID adds, on a server that keeps each segment in a file.
fn shared_state_bytes() -> u64 {
    let server = measure::server().set("dynamic_shared_memory_type = mmap").start();
    server.restart("fast");
    let mut session = server.connect();
    let before = segments(&server);
    session.run("SELECT snowflake_nextval()");
    let mut added = segments(&server);
    added.retain(|file, _| !before.contains_key(file));
    let registry = if server.major_version() >= 17 { REGISTRY_BYTES } else { 0 };
    let total: u64 = added.values().sum();
    assert!(total > registry, "the first ID added no segment of its own: {added:?}");
    total - registry
}

fn segments(server: &Server) -> HashMap<PathBuf, u64> {
    let files = std::fs::read_dir(server.data().join("pg_dynshmem")).unwrap();
    files.map(Result::unwrap).map(|file| (file.path(), file.metadata().unwrap().len())).collect()
}
