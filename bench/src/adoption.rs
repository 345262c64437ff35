//! Moving a large table and its child to Snowflake IDs among writers, and planning for many tables.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use sequencer_tests::{Server, Session};

use crate::measure::{self, Samples, interleave, seconds, series};
use crate::options::Options;
use crate::report::{Scorecard, Target};

const ROUNDS: usize = 3;
const WRITERS: u64 = 8;
/// What a writer rests after each transaction. Flat out, the eight would leave the move no processor.
const REST: Duration = Duration::from_millis(5);

struct Move {
    seconds: f64,
    longest_wait_ms: f64,
    /// The longest that a write took before its commit, which waits only for the disk.
    longest_statement_ms: f64,
    writes: u64,
    failures: u64,
    rewrites: usize,
}

struct Write {
    statement_ms: f64,
    whole_ms: f64,
    is_ok: bool,
}

pub fn run(options: &Options) {
    let rows = options.rows(10_000_000);
    let mut cases = [(rows, true), (rows / 10, true), (rows, false)];
    let outcomes =
        interleave(ROUNDS, &mut cases, |&mut (rows, is_online)| time_move(rows, is_online));
    let [online, tenth, offline] = [0, 1, 2].map(|case| &outcomes[case]);
    let time = |moves: &[Move]| Samples::of(moves, |it| it.seconds);
    let worst = |samples: Samples| Samples::from(samples.quantile(1.0));

    let mut card = Scorecard::new();
    card.note("online: s", &time(online), 1);
    card.note("offline, with writes blocked: s", &time(offline), 1);
    card.judge("online: time / offline", &time(online).over(&time(offline)), Target::AtMost(5.0));
    card.note(
        "online: write transactions a second",
        &Samples::of(online, |it| it.writes as f64 / it.seconds),
        0,
    );
    let failures = Samples::of(online, |it| it.failures as f64);
    card.judge("online: failed writes, worst round", &worst(failures), Target::AtMost(0.0));
    for (what, read) in [
        ("statement", (|it| it.longest_statement_ms) as fn(&Move) -> f64),
        ("write with its commit", |it| it.longest_wait_ms),
    ] {
        let [all, tenth] = [online, tenth].map(|moves| worst(Samples::of(moves, read)));
        card.judge(
            &format!("online: longest {what}, worst round, ms"),
            &all,
            Target::AtMost(250.0),
        );
        card.note("the same, with a tenth of the rows", &tenth, 0);
    }
    let rewrites = Samples::of(offline, |it| it.rewrites as f64 / 2.0);
    card.judge("offline: rewrites of each table", &rewrites, Target::AtMost(1.0));
    let tables = options.rows(1_000);
    card.judge(
        &format!("an online plan for {tables} tables: s"),
        &time_planning(tables),
        Target::Under(5.0),
    );
    card.print();
}

fn time_move(rows: u32, is_online: bool) -> Move {
    // PostgreSQL's own settings, autovacuum among them, but for room for the WAL.
    let server =
        Server::builder().realistic().set("shared_buffers = 1GB\nmax_wal_size = 8GB").start();
    let mut session = server.connect();
    session.run(&format!(
        "CREATE TABLE orders (id serial, total int NOT NULL DEFAULT 0, placed timestamptz DEFAULT now());
         CREATE TABLE items (id serial, order_id int NOT NULL);
         INSERT INTO orders SELECT FROM {all};
         INSERT INTO items (order_id) SELECT n FROM {all};
         ALTER TABLE orders ADD PRIMARY KEY (id);
         ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders;
         CREATE INDEX ON items (order_id);
         CREATE VIEW totals AS SELECT orders.id, total, count(*) FROM orders JOIN items ON order_id = orders.id GROUP BY 1;
         CREATE FUNCTION tell() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE LOG ''rewriting''; END';
         CREATE EVENT TRIGGER tell ON table_rewrite EXECUTE FUNCTION tell()",
        all = series(rows)
    ));
    session.run("VACUUM ANALYZE");
    session.run("CHECKPOINT");

    let is_done = AtomicBool::new(false);
    let (seconds, outcomes) = thread::scope(|scope| {
        let writer = |number| {
            let (session, is_done) = (server.connect(), &is_done);
            scope.spawn(move || write(session, number, rows.into(), is_done))
        };
        let writers: Vec<_> = (0..WRITERS).map(writer).collect();
        let start = Instant::now();
        let run = || {
            for call in [
                format!("snowflake_widen(online => {is_online}, accept => '{{column_order}}')"),
                "snowflake_switch()".to_owned(),
            ] {
                let plan = session.lines(&format!(
                    "SELECT statement FROM {call} WHERE statement IS NOT NULL ORDER BY step"
                ));
                plan.iter().for_each(|statement| session.run(statement));
            }
        };
        let outcome = catch_unwind(AssertUnwindSafe(run));
        let seconds = start.elapsed().as_secs_f64();
        is_done.store(true, Relaxed);
        outcome.expect("a step failed");
        (seconds, Vec::from_iter(writers.into_iter().flat_map(|it| it.join().unwrap())))
    });
    session.holds("INSERT INTO orders DEFAULT VALUES RETURNING id > 1e15");
    Move {
        seconds,
        longest_wait_ms: outcomes.iter().map(|it| it.whole_ms).fold(0.0, f64::max),
        longest_statement_ms: outcomes.iter().map(|it| it.statement_ms).fold(0.0, f64::max),
        writes: outcomes.len() as u64,
        failures: outcomes.iter().filter(|it| !it.is_ok).count() as u64,
        rewrites: server.log().matches("LOG:  rewriting").count(),
    }
}

fn write(mut session: Session, writer: u64, rows: u64, is_done: &AtomicBool) -> Vec<Write> {
    let transact = |turn: u64| {
        // Rows all over the table, and never another writer's.
        let id = (turn * 1_000_003 % (rows / WRITERS)) * WRITERS + writer + 1;
        let sql = match turn % 4 {
            0 => "WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items (order_id) TABLE new".to_owned(),
            1 => format!("UPDATE orders SET total = total + 1 WHERE id = {id}; INSERT INTO items (order_id) VALUES ({id})"),
            2 => format!("INSERT INTO items (order_id) VALUES ({id})"),
            _ => format!("DELETE FROM items WHERE order_id = {id}"),
        };
        thread::sleep(REST);
        let start = Instant::now();
        let [(is_written, statement_ms), (is_committed, whole_ms)] =
            [&format!("BEGIN; {sql}"), "COMMIT"]
                .map(|sql| (session.try_rows(sql).is_ok(), start.elapsed().as_secs_f64() * 1000.0));
        Write { statement_ms, whole_ms, is_ok: is_written && is_committed }
    };
    (0..).take_while(|_| !is_done.load(Relaxed)).map(transact).collect()
}

/// Each table references another and has a second index. One in ten has a view and a function.
fn time_planning(tables: u32) -> Samples {
    let server = measure::server().set("max_locks_per_transaction = 1024").start();
    let mut session = server.connect();
    for number in 1..=tables {
        let parent = (number / 2).max(1);
        session.run(&format!(
            "CREATE TABLE t{number} (id serial PRIMARY KEY, parent int REFERENCES t{parent}); CREATE INDEX ON t{number} (parent)"
        ));
        if number % 10 == 0 {
            session.run(&format!(
                "CREATE VIEW v{number} AS TABLE t{number};
                 CREATE FUNCTION f{number}() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(id) FROM t{number}); END'"
            ));
        }
    }
    let plan = "SELECT count(*) FROM snowflake_widen(online => true, accept => '{narrow_use}')";
    Samples::of(&[(); ROUNDS], |()| seconds(&mut server.connect(), plan))
}
