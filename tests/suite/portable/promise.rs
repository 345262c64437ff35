//! No ID of a row that the database still has is issued again, and IDs rise. None of this loads the library.

use std::thread;
use std::time::Duration;

use sequencer_tests::{
    SQL_EDITION, Server, Session, assert_distinct, assert_rising, eventually, output,
};

use crate::{NEXTVAL, in_parallel, time_ms};

/// Four IDs a millisecond, with the default layout's times.
const SCARCE: &str = "snowflake_generate('time:41 node:20 sequence:2')";
/// Calls use its ticks up faster than the clock moves, so each ID follows from the last one and not from the clock.
const CROWDED: &str = "snowflake_generate('time:40 sequence:15 tick:1s')";
const SLEEPING: &str = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

fn start() -> Server {
    let server = Server::builder().start_with_sql_edition();
    server.connect().run("SELECT sequencer_allow_layouts(); CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_generate())");
    server
}

/// Asserts that the next ID is above all stored ones, although the clock is behind them.
#[track_caller]
fn assert_waits_for_its_rows(server: &Server) {
    let mut session = server.connect();
    let highest = session.number("SELECT max(id) FROM t");
    server.clock.run_from(time_ms(highest) - 60_000);
    session.fails(NEXTVAL, "55000", "clock is behind");
    server.clock.run_from(time_ms(highest) - 300);
    assert!(session.number(NEXTVAL) > highest);
}

#[test]
fn many_backends_in_layouts_that_share_a_tick_repeat_nothing() {
    let server = start();
    let calls = [
        "snowflake_generate()",
        SCARCE,
        "snowflake_generate('javascript')",
        "snowflake_generate('sonyflake')",
    ];
    let draw = |session: &mut Session| {
        calls.map(|call| session.numbers(&format!("SELECT {call} FROM generate_series(1, 300)")))
    };
    let drawn = in_parallel(&server, 12, draw);
    for layout in 0..calls.len() {
        drawn.iter().for_each(|ids| assert_rising(&ids[layout]));
        assert_distinct(drawn.iter().flat_map(|ids| &ids[layout]));
    }
}

#[test]
fn backends_that_race_in_one_tick_repeat_nothing() {
    let draw = format!("SELECT {CROWDED} FROM generate_series(1, 8000)");
    assert_distinct(in_parallel(&start(), 8, |session| session.numbers(&draw)).concat());
}

#[test]
fn ids_rise_across_sessions_and_have_even_remainders() {
    let server = start();
    let mut sessions = [(); 2].map(|()| server.connect());
    let ids = Vec::from_iter((0..400).map(|turn| sessions[turn % 2].number(NEXTVAL)));
    assert_rising(&ids);
    let lowered = "SELECT sequencer_set_node(3); SELECT snowflake_generate('time:40 node:5 sequence:15 tick:1s');";
    let lines = sessions[0]
        .lines(&format!("{lowered} {}", lowered.replace("(3)", "(0)")))
        .into_iter()
        .filter_map(|it| it.parse().ok());
    assert_rising(&Vec::<i64>::from_iter(lines));
    assert!((0..16).all(|remainder| ids.iter().any(|id| id % 16 == remainder)));
}

#[test]
fn an_id_from_the_first_instant_of_a_tick_is_in_that_tick() {
    let server = start();
    let mut session = server.connect();
    // The server's own clock cannot be frozen.
    session.run(&SQL_EDITION.replace("clock_timestamp()", "current_setting('x.now')::timestamptz"));
    // Floating point would round some of these times down.
    for ms in 0..50 {
        session.run(&format!("SET x.now = '2038-06-01 00:00:00.{ms:03}Z'"));
        session.holds("SELECT snowflake_timestamp(snowflake_generate(), 'default') = current_setting('x.now')::timestamptz");
    }
}

#[test]
fn a_clock_that_is_set_back_during_the_wait_for_the_next_tick_repeats_nothing() {
    let server = start();
    let (mut session, mut watcher) = (server.connect(), server.connect());
    const DRAW: &str = "SELECT snowflake_generate('time:40 sequence:2 epoch:1970-01-01 tick:1s')";
    let mut ids = vec![session.number(DRAW)];
    while ids[ids.len() - 1] % 4 != 3 {
        ids.push(session.number(DRAW));
    }
    let (last, tick_ms) = (ids[ids.len() - 1], ids[ids.len() - 1] / 4 * 1000);
    server.clock.run_from(tick_ms);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| session.number(DRAW));
        eventually("the call waits", || watcher.number(SLEEPING) == 1);
        watcher
            .holds("SELECT count(*) = 0 FROM pg_locks WHERE relation = 'sequencer_lock'::regclass");
        server.clock.run_from(tick_ms - 500);
        let later = [watcher.number(DRAW), waiter.join().unwrap()];
        assert!(
            later.iter().all(|&id| id > last && id / 4 * 1000 <= server.clock.now_ms()),
            "{later:?}"
        );
        assert_distinct(later);
    });
}

#[test]
fn a_cancel_at_any_point_leaves_no_lock_and_no_repeat() {
    let server = start();
    let (mut victim, mut other) = (server.connect(), server.connect());
    victim.run("BEGIN");
    let mut ids = Vec::new();
    for _ in 0..300 {
        victim.run("SAVEPOINT s; SET LOCAL statement_timeout = 1");
        victim.fails("SELECT count(snowflake_generate()) FROM (SELECT generate_series(1, 1e9::int)) AS series", "57014", "timeout");
        // The timeout can hit this statement too.
        while victim.try_rows("ROLLBACK TO s").is_err() {}
        ids.extend([&mut other, &mut victim].map(|it| it.number(NEXTVAL)));
    }
    assert_rising(&ids);
}

#[test]
fn a_call_that_waits_for_a_lock_times_out_or_ends_a_deadlock() {
    let server = start();
    let (mut writer, mut owner) = (server.connect(), server.connect());
    writer.run("SET statement_timeout = '30s'; SET lock_timeout = 10");
    for object in ["VIEW sequencer_lock", "SEQUENCE sequencer_last_1ms"] {
        owner.run(&format!("BEGIN; ALTER {object} OWNER TO pg_monitor"));
        writer.fails(NEXTVAL, "55P03", "lock timeout");
        owner.run("ROLLBACK");
    }

    // REASSIGN OWNED takes its locks in this order.
    writer.run("RESET lock_timeout; BEGIN; LOCK t IN ROW EXCLUSIVE MODE");
    owner.run("BEGIN; SET LOCAL deadlock_timeout = '1h'; LOCK sequencer_lock");
    thread::scope(|scope| {
        scope.spawn(|| owner.run("LOCK t"));
        let mut watcher = server.connect();
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
        eventually("the owner waits", || watcher.number(waiting) == 1);
        writer.fails("INSERT INTO t DEFAULT VALUES", "40P01", "deadlock");
    });
}

#[test]
fn a_backend_that_stalls_at_any_point_repeats_nothing() {
    let server = start();
    let (mut stalled, mut other) = (server.connect(), server.connect());
    let (pid, mut ids) = (stalled.pid(), Vec::new());
    let draw = |count| format!("SELECT {CROWDED} FROM generate_series(1, {count})");
    thread::scope(|scope| {
        let drawn = scope.spawn(|| stalled.numbers(&draw(60_000)));
        while !drawn.is_finished() {
            thread::sleep(Duration::from_millis(2));
            // If it stopped with the lock, the other waits until it goes on.
            thread::scope(|scope| {
                let (other, ids, draw) = (&mut other, &mut ids, &draw);
                server.while_stopped(pid, || {
                    scope.spawn(move || ids.extend(other.numbers(&draw(5))));
                    thread::sleep(Duration::from_millis(2));
                });
            });
        }
        ids.extend(drawn.join().unwrap());
    });
    assert_distinct(ids);
}

#[test]
fn a_crash_or_a_failover_repeats_no_stored_id() {
    let server = start();
    let standby = server.standby();
    server.connect().run("INSERT INTO t SELECT FROM generate_series(1, 1000)");
    standby.catch_up_with(&server);
    server.restart("immediate");
    assert_waits_for_its_rows(&server);

    standby.connect().fails(NEXTVAL, "25006", "");
    standby.pg_ctl(&["promote"]);
    assert_waits_for_its_rows(&standby);
}

#[test]
fn a_dump_keeps_the_node_and_repeats_no_stored_id() {
    let server = start();
    server.connect().run("SELECT sequencer_set_node(5); INSERT INTO t DEFAULT VALUES");
    let dump = server.dump("all");
    let other = Server::builder().start_empty();
    output(other.tool("pg_restore").args(["--exit-on-error", "--dbname=postgres"]).arg(dump));
    assert_waits_for_its_rows(&other);
    other.connect().holds("SELECT snowflake_node(snowflake_generate(), 'default') = 5");
}

#[test]
fn advancing_covers_rows_that_came_without_the_mark() {
    let server = start();
    server.connect().run(
        "INSERT INTO t VALUES (snowflake_max(now() + interval '1 hour', 'default')); SELECT snowflake_generate();
         SELECT sequencer_advance(snowflake_timestamp(max(id), 'default')) FROM t",
    );
    assert_waits_for_its_rows(&server);
}
