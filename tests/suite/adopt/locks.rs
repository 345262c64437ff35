//! Getting the locks without holding writers up.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use sequencer_tests::{Server, Session, eventually};

use super::{OFFLINE, ONLINE, WAITING, adopt, plan, run, swap_in};

const LOCK: &str = "SELECT snowflake_adopt_lock('{t}')";

#[test]
fn writers_pass_while_a_long_transaction_is_waited_for() {
    let server = Server::start();
    let (mut reader, mut writer, mut session) =
        (server.connect(), server.connect(), server.connect());
    reader.run("CREATE TABLE t (id serial PRIMARY KEY)");
    reader.run("BEGIN; TABLE t");

    session.run("SET lock_timeout = '300ms'");
    session.fails(LOCK, "55P03", "could not obtain lock on relation public.t");
    session.run("RESET lock_timeout");
    thread::scope(|scope| {
        scope.spawn(|| adopt(&mut session, ONLINE));
        // Behind a plain wait for the lock, these would time out.
        writer.run("SET lock_timeout = '20s'");
        for statement in ["INSERT INTO t DEFAULT VALUES", "BEGIN; LOCK t IN SHARE MODE; COMMIT"] {
            eventually("the plan waits", || writer.number(WAITING) > 0);
            writer.run(statement);
        }
        reader.run("COMMIT");
    });
    writer.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 1e15");
}

#[test]
fn autovacuum_gives_way() {
    let server = Server::builder().set("autovacuum = on\nautovacuum_naptime = 1").start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial) WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
         INSERT INTO t SELECT FROM generate_series(1, 200000)",
    );
    eventually("autovacuum runs", || {
        session.number("SELECT count(*) FROM pg_stat_progress_vacuum WHERE relid = 't'::regclass")
            > 0
    });
    session.run(&format!("SET lock_timeout = '30s'; {LOCK}"));
    assert!(server.log().contains("canceling autovacuum task"));
}

#[test]
fn only_an_owner_locks_and_a_failure_can_be_caught() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    server.connect_as("postgres", "shop").run("CREATE TABLE t (); GRANT SELECT ON t TO shop");
    owner.fails(LOCK, "42501", "must be owner of relation public.t");
    owner.fails("SELECT snowflake_adopt_lock('{pg_class}')", "42501", "must be owner");

    owner.run("CREATE TABLE own (id serial); CREATE VIEW v AS TABLE own");
    let mut reader = server.connect_as("shop", "shop");
    reader.run("BEGIN; TABLE v");
    owner.run(
        "SET lock_timeout = '50ms';
         DO $$ BEGIN PERFORM snowflake_adopt('own', 'id', false); RAISE 'it got the lock'; EXCEPTION WHEN lock_not_available THEN NULL; END $$",
    );
    reader.run("LOCK own NOWAIT; COMMIT");
    owner.fails("BEGIN READ ONLY; SELECT snowflake_adopt_lock('{own}')", "25006", "read-only");
}

/// Starts the swap of `t` while `obstacle` stands, runs `meanwhile` once it waits, and ends the obstacle.
fn swap_past(schema: &str, obstacle: &str, meanwhile: &str) -> (Server, Result<(), String>) {
    let server = Server::start();
    let (mut session, mut blocker, mut writer) =
        (server.connect(), server.connect(), server.connect());
    session.run(&format!("CREATE TABLE t (id serial PRIMARY KEY); {schema}"));
    let statements = plan(&mut session, &format!("tables => '{{t}}', {ONLINE}"));
    let swap = swap_in(&statements);
    run(&mut session, &statements[..swap]);
    blocker.run(&format!("BEGIN; {obstacle}"));
    let outcome = thread::scope(|scope| {
        let swap = scope.spawn(|| session.try_rows(&statements[swap]));
        eventually("the swap waits", || writer.number(WAITING) > 0);
        let written = writer.try_rows(&format!("SET lock_timeout = '10s'; {meanwhile}"));
        blocker.run("COMMIT");
        written.unwrap();
        swap.join().unwrap()
    });
    (server, outcome.map(drop).map_err(|error| format!("{error:?}")))
}

#[test]
fn the_swap_holds_nothing_while_it_waits_for_a_table_that_is_only_referenced() {
    let schema = "CREATE TABLE staff (id int PRIMARY KEY); CREATE TABLE tasks (id int REFERENCES t REFERENCES staff)";
    swap_past(schema, "TABLE staff", "INSERT INTO t DEFAULT VALUES").1.unwrap();
}

#[test]
fn the_swap_holds_nothing_while_it_waits_for_a_vacuum() {
    let schema =
        "CREATE TABLE child (id int REFERENCES t); CREATE TABLE last (id int REFERENCES t)";
    let meanwhile = "SELECT pg_sleep(0.2); TRUNCATE child";
    swap_past(schema, "LOCK last IN SHARE UPDATE EXCLUSIVE MODE", meanwhile).1.unwrap();
}

#[test]
fn a_grant_that_is_revoked_while_the_swap_waits_stays_revoked() {
    let schema = "CREATE VIEW v AS TABLE t; CREATE ROLE clerk; GRANT SELECT ON v TO clerk";
    let (server, outcome) = swap_past(schema, "TABLE t; REVOKE SELECT ON v FROM clerk", "SELECT");
    assert!(outcome.unwrap_err().contains("changed since"));
    server.connect().holds("SELECT NOT has_table_privilege('clerk', 'v', 'SELECT')");
}

#[test]
fn a_function_that_is_altered_while_the_swap_waits_stays_so() {
    let schema =
        "CREATE FUNCTION f() RETURNS bigint SECURITY DEFINER RETURN (SELECT max(id) FROM t)";
    let (server, outcome) =
        swap_past(schema, "TABLE t; ALTER FUNCTION f SECURITY INVOKER", "SELECT");
    assert!(outcome.unwrap_err().contains("changed since"));
    server.connect().holds("SELECT NOT prosecdef FROM pg_proc WHERE proname = 'f'");
}

#[test]
fn readers_whose_queries_overlap_do_not_starve_the_plan() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES; SET lock_timeout = '60s'");
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        for delay in [0.0, 0.3, 0.6] {
            let (mut reader, is_done) = (server.connect(), &is_done);
            scope.spawn(move || {
                reader.run(&format!("SELECT pg_sleep({delay})"));
                while !is_done.load(SeqCst) {
                    reader.run("SELECT pg_sleep(1) FROM t");
                }
            });
        }
        eventually("all three read", || {
            session.number("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass") == 3
        });
        let outcome = session.try_rows(LOCK);
        is_done.store(true, SeqCst);
        outcome.unwrap();
    });
}

#[test]
fn the_locks_are_counted_about_right_and_too_many_are_refused() {
    let schema = |session: &mut Session| {
        for n in 1..=80 {
            let parent = (n / 2).max(1);
            session.run(&format!(
                "CREATE TABLE t{n} (parent int REFERENCES t{parent}, id serial PRIMARY KEY); CREATE INDEX ON t{n} (parent);
                 CREATE VIEW v{n} AS TABLE t{n}"
            ));
        }
    };
    let small =
        Server::builder().set("max_locks_per_transaction = 10\nmax_connections = 10").start();
    schema(&mut small.connect());
    for mode in [OFFLINE, ONLINE] {
        let error = small.connect().fails(
            &format!("SELECT snowflake_widen({mode})"),
            "55006",
            "cannot widen",
        );
        assert!(error.hint().unwrap().contains("max_locks_per_transaction"));
        let estimate: f64 =
            error.detail().unwrap().split(' ').find_map(|word| word.parse().ok()).unwrap();

        let server = Server::start();
        let mut session = server.connect();
        schema(&mut session);
        let steps = plan(&mut session, mode);
        let end = steps.iter().position(|it| it == "COMMIT");
        if let Some(end) = end {
            run(&mut session, &steps[..end]);
        } else {
            run(&mut session, &steps[..swap_in(&steps)]);
            run(&mut session, &["BEGIN".to_owned(), steps[swap_in(&steps)].clone()]);
        }
        let taken = session.number("SELECT count(DISTINCT (relation, classid, objid, objsubid)) FROM pg_locks WHERE pid = pg_backend_pid()");
        assert!((0.9..1.4).contains(&(estimate / taken as f64)), "{mode}: {estimate} for {taken}");
    }
}
