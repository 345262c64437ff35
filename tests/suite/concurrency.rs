//! Many backends at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use sequencer_tests::{Server, assert_distinct, assert_rising, eventually};

use crate::{NEXTVAL, in_parallel, time_ms};

#[test]
fn eighty_backends_on_thirty_two_slots_keep_the_promises() {
    let server = Server::start();
    let latest_ms = AtomicI64::new(0);
    let drawn = in_parallel(&server, 80, |session| {
        let batch = |_| {
            let floor_ms = latest_ms.load(SeqCst);
            let ids = session.numbers("SELECT snowflake_series(500)");
            assert!(
                time_ms(ids[0]) >= floor_ms,
                "an ID is older than one returned before its call"
            );
            latest_ms.fetch_max(time_ms(ids[499]), SeqCst);
            ids
        };
        (0..20).flat_map(batch).collect::<Vec<_>>()
    });
    drawn.iter().for_each(|ids| assert_rising(ids));
    assert_distinct(drawn.concat());
    assert_eq!(server.connect().number("SELECT issued FROM sequencer_status"), 800_000);
}

#[test]
fn a_value_drawn_after_another_call_returned_is_greater() {
    let server = Server::start();
    for sql in [
        "SELECT ulid_generate_ordered()",
        "SELECT id_encode(snowflake_nextval('cluster'))",
        "SELECT id_encode(snowflake_generate_ordered())",
        "SELECT id_encode(max(snowflake_generate_ordered('time:41 slot:4 sequence:2'))) FROM generate_series(1, 5)",
    ] {
        let highest = Mutex::new(String::new());
        let drawn = in_parallel(&server, 8, |session| {
            let draw = |round| {
                if round % 100 == 0 {
                    server.clock.jump_ms(-5);
                }
                let before = highest.lock().unwrap().clone();
                let value = session.text(sql);
                assert!(value > before, "{value} came after {before}");
                let highest = &mut *highest.lock().unwrap();
                *highest = value.clone().max(std::mem::take(highest));
                value
            };
            (0..500).map(draw).collect::<Vec<_>>()
        });
        assert_distinct(drawn.concat());
    }
}

#[test]
fn values_that_two_connections_draw_in_turn_rise() {
    let server = Server::start();
    let mut sessions = [server.connect(), server.connect()];
    for call in [
        "id_encode(snowflake_generate_ordered())",
        "ulid_generate()",
        "uuidv7_generate()",
        "id_typeid('user')",
    ] {
        let values = Vec::from_iter(
            (0..2000).map(|turn| sessions[turn % 2].text(&format!("SELECT {call}"))),
        );
        assert!(values.is_sorted(), "{call}");
    }
}

#[test]
fn a_backend_borrows_the_slots_above_its_own_and_remainders_are_even_at_a_low_rate() {
    let server = Server::start();
    let [mut first, mut second] = [(); 2].map(|()| server.connect());
    server.clock.freeze();
    let slots = "SELECT string_agg(DISTINCT to_hex(snowflake_slot(id)), '') FROM snowflake_series(3 * 4096) AS id";
    assert_eq!([first.text(slots), second.text(slots)], ["012", "345"]);

    let remainders = (0..32).map(|_| {
        server.clock.jump_ms(1);
        first.number(NEXTVAL) % 16
    });
    assert_eq!(Vec::from_iter(remainders), Vec::from_iter((0..32).map(|it| it % 16)));
}

#[test]
fn reconnecting_within_one_millisecond_repeats_nothing() {
    let server = Server::start();
    server.clock.freeze();
    let draw =
        |_| server.connect().text("SELECT snowflake_nextval(), ulid_generate(), uuidv7_generate()");
    let rows: Vec<_> = (0..150).map(draw).collect();
    assert_distinct(rows.iter().flat_map(|row| row.split('|')));
}

#[test]
fn parallel_workers_draw_different_ulids_with_and_without_preloading() {
    for preload in ["", "sequencer"] {
        let server =
            Server::builder().set(&format!("shared_preload_libraries = '{preload}'")).start();
        let mut session = server.connect();
        session.run(
            "CREATE TABLE t WITH (parallel_workers = 3) AS SELECT generate_series(1, 100000);
             SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET parallel_leader_participation = off;
             SET max_parallel_workers_per_gather = 3",
        );
        server.clock.freeze();
        session.run(NEXTVAL);
        let sql = "SELECT ulid_generate(), ulid_generate_ordered(), uuidv7_generate() FROM t";
        assert!(session.text(&format!("EXPLAIN ANALYZE {sql}")).contains("Workers Launched: 3"));
        assert_distinct(session.lines(sql).iter().flat_map(|row| row.split('|')));
    }
}

#[test]
fn a_slot_is_freed_at_exit_and_reused() {
    let server = Server::start();
    let [mut a, mut b] = [(); 2].map(|()| server.connect());
    assert_eq!(
        [&mut a, &mut b].map(|it| it.number("SELECT snowflake_slot(snowflake_nextval())")),
        [0, 1]
    );
    drop(a);
    eventually("slot 0 is free", || b.text("SELECT slot FROM sequencer_workers") == "1");
    let mut c = server.connect();
    c.run("SELECT snowflake_series(3)");
    let want = format!("0|{}|3\n1|{}|1", c.pid(), b.pid());
    assert_eq!(c.text("SELECT * FROM sequencer_workers"), want);
}

#[test]
fn no_backend_waits_for_a_mark_of_this_run_or_for_an_open_transaction() {
    let server = Server::start();
    // With the clock frozen, any wait for it ends in an error.
    server.clock.freeze();
    let mut open = server.connect();
    open.run("BEGIN; SELECT snowflake_nextval()");
    server.connect().run("CREATE DATABASE other");
    let mut other = server.connect_as("postgres", "other");
    other.run("CREATE EXTENSION sequencer");
    let mut ids = vec![other.number(NEXTVAL), server.connect().number(NEXTVAL)];
    server.clock.jump_ms(10_000);
    ids.extend(server.connect().numbers("SET lock_timeout = '1s'; SELECT snowflake_nextval()"));
    assert_distinct(ids);
}

/// A full lock table keeps the server's spare shared memory for good. It may leave a few bytes,
/// by chance, so those are taken too.
fn use_up_shared_memory(server: &Server) {
    let mut session = server.connect();
    let sql = "SELECT pg_advisory_xact_lock(n) FROM generate_series(1, 1000000) AS n";
    session.fails(sql, "53200", "out of shared memory");
    session.run(&format!(
        "CREATE FUNCTION use_up_shared_memory() RETURNS void LANGUAGE c AS '{}'; SELECT use_up_shared_memory()",
        crate::neighbour(server, 0)
    ));
}

#[test]
fn a_full_lock_table_does_no_harm_to_a_library_that_is_preloaded_or_in_use() {
    for (preload, first_use) in [("sequencer", ""), ("", "TABLE sequencer_status")] {
        let server =
            Server::builder().set(&format!("shared_preload_libraries = '{preload}'")).start();
        server.connect().run(first_use);
        use_up_shared_memory(&server);
        assert_distinct(server.connect().numbers("SELECT snowflake_series(2)"));
    }
}

#[test]
#[ignore = "needs PostgreSQL 17"]
fn from_17_a_full_lock_table_before_the_first_call_does_no_harm() {
    let server = Server::start();
    use_up_shared_memory(&server);
    assert_distinct(server.connect().numbers("SELECT snowflake_series(2)"));
}

/// This is a limit, which docs/installing.md states.
#[test]
#[ignore = "needs a PostgreSQL before 17"]
fn before_17_a_full_lock_table_before_the_first_call_stops_snowflake_ids_until_a_restart() {
    let server = Server::start();
    let mut session = server.connect();
    use_up_shared_memory(&server);
    session.fails(NEXTVAL, "53200", "shared_preload_libraries");
    session.run("SELECT ulid_generate(), uuidv7_generate(), ticket_nextval(ticket_create('t'))");
    server.restart("fast");
    assert_distinct(server.connect().numbers("SELECT snowflake_series(2)"));
}
