//! The WAL flushes that keeping the mark adds, counted where nothing else needs any.

use std::time::{Duration, Instant};

use sequencer_tests::Session;

use crate::measure::{self, compare};
use crate::report::{Scorecard, Target::AtMost};

const ROUNDS: usize = 3;
/// Several raises of the mark, in a quick run too.
const BUSY_TIME: Duration = Duration::from_secs(4);
const QUIET_TIME: Duration = Duration::from_millis(1500);
const DRAW: &str = "SELECT snowflake_nextval()";

pub fn judge(card: &mut Scorecard) {
    let server = measure::server().start();
    let counter = match server.major_version() {
        ..15 => return println!("WAL flushes are left out: counting them needs PostgreSQL 15.\n"),
        15..18 => "SELECT wal_sync FROM pg_stat_wal",
        18.. => "SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal'",
    };
    let mut session = server.connect();
    let cases = [(Some("SELECT 1"), QUIET_TIME), (Some(DRAW), BUSY_TIME), (None, QUIET_TIME)];
    let [bare, busy, idle] = compare(ROUNDS, cases, |&mut (statement, time)| {
        session.run(DRAW);
        let before = count(&mut session, counter);
        let start = Instant::now();
        while start.elapsed() < time {
            match statement {
                Some(sql) => session.run(sql),
                None => std::thread::sleep(time),
            }
        }
        (count(&mut session, counter) - before) as f64 / time.as_secs_f64()
    });
    assert!(busy.median() > 0.0, "the counter missed the mark's flushes");
    card.judge("WAL flushes added a second, busy", &busy.minus(&bare), AtMost(2.0));
    card.judge("WAL flushes a second, idle", &idle, AtMost(0.0));
}

fn count(session: &mut Session, counter: &str) -> i64 {
    session.run("SELECT pg_stat_force_next_flush()");
    session.number(counter)
}
