//! Who holds the horizon back, and that nobody draws below it later.

use sequencer_tests::eventually;

use super::{HORIZON, INSERT, first_of_tick, start_frozen};
use crate::{NEXTVAL, time_ms};

#[test]
fn a_transaction_holds_it_back_from_its_first_id_to_its_end() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    for (draw, steps) in [
        (INSERT, &["COMMIT"][..]),
        (INSERT, &["ROLLBACK"]),
        (INSERT, &["PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'"]),
        (INSERT, &["PREPARE TRANSACTION 'p'", "ROLLBACK PREPARED 'p'"]),
        // These have no XID, and may yet store the ID.
        (NEXTVAL, &["COMMIT"]),
        ("SELECT snowflake_series(1)", &["COMMIT"]),
        ("SAVEPOINT s; SELECT snowflake_nextval()", &["ROLLBACK TO s", NEXTVAL, "COMMIT"]),
    ] {
        // The ID follows another in its millisecond, and so needs no checks.
        let id = writer.numbers(&format!("{NEXTVAL}; COMMIT; BEGIN; {draw}"))[1];
        for step in steps {
            server.clock.jump_ms(1);
            assert_eq!(reader.number(HORIZON), first_of_tick(id), "{draw}, before {step}");
            writer.run(step);
        }
        assert_eq!(time_ms(reader.number(HORIZON)), server.clock.now_ms(), "{draw}, {steps:?}");
    }
}

#[test]
fn a_transaction_that_draws_no_id_does_not_hold_it_back() {
    let server = start_frozen();
    let [mut older_than_the_run, mut prepared, mut session] = [(); 3].map(|()| server.connect());
    older_than_the_run.run("BEGIN; INSERT INTO outbox VALUES (1)");
    prepared.run(NEXTVAL);
    prepared.run("BEGIN; INSERT INTO outbox VALUES (2); PREPARE TRANSACTION 'p'");
    let id = session.number(INSERT);
    server.clock.jump_ms(1);
    assert!(session.number(HORIZON) > id);
}

#[test]
fn nor_do_its_savepoints_after_a_restart() {
    let server = start_frozen();
    let id = server.connect().number(INSERT);
    server.restart("fast");
    server.pass_the_mark();
    let [mut open, mut reader] = [(); 2].map(|()| server.connect());
    open.run("BEGIN; SAVEPOINT s; INSERT INTO outbox VALUES (1)");
    assert!(reader.number(HORIZON) > id);
}

#[test]
fn a_commit_since_the_snapshot_holds_it_back_in_a_later_xid_epoch() {
    let server = start_frozen();
    server.stop("fast");
    assert!(
        server
            .tool("pg_resetwal")
            .arg("--epoch=3")
            .arg(server.data())
            .output()
            .unwrap()
            .status
            .success()
    );
    server.launch();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    reader.run(INSERT);
    let id = writer.number("BEGIN; CREATE TABLE t (); SELECT snowflake_nextval()");
    reader.run(&format!("{INSERT}; COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT"));
    writer.run("COMMIT");
    server.clock.jump_ms(1);
    assert_eq!(reader.number(&format!("{HORIZON}; COMMIT")), first_of_tick(id));
    assert!(reader.number(HORIZON) > id);
}

#[test]
fn an_open_transaction_does_not_hold_back_earlier_rows() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    writer.run(INSERT);
    server.clock.jump_ms(100);
    let id = writer.number(&format!("BEGIN; {INSERT}"));
    assert_eq!(reader.number(HORIZON), first_of_tick(id));
}

#[test]
fn a_backend_that_is_ended_in_the_middle_of_a_call_lets_go() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    let (pid, id) = (writer.pid(), writer.number(&format!("BEGIN; {INSERT}")));
    writer.run("SET sequencer.max_clock_drift = '1min'");
    server.clock.jump_ms(-1);
    std::thread::scope(|scope| {
        scope.spawn(|| writer.try_rows(NEXTVAL).expect_err("it did not wait for the clock"));
        eventually("it waits", || reader.number("SELECT rollback_waits FROM sequencer_status") > 0);
        reader.holds(&format!("SELECT pg_terminate_backend({pid}, 60000)"));
    });
    server.clock.jump_ms(2);
    assert!(reader.number(HORIZON) > id);
}

#[test]
fn a_parallel_worker_has_none_and_lets_go_if_it_tries_to_draw() {
    let server = start_frozen();
    let mut session = server.connect();
    let id = session.number(INSERT);
    session.run(
        "CREATE FUNCTION mislabelled() RETURNS bigint PARALLEL SAFE LANGUAGE plpgsql
             AS 'BEGIN RETURN snowflake_nextval(); END';
         CREATE FUNCTION wrapped() RETURNS bigint PARALLEL SAFE LANGUAGE plpgsql
             AS 'BEGIN RETURN snowflake_horizon(); END';
         SELECT set_config(name, 'on', false) FROM pg_settings
         WHERE name IN ('force_parallel_mode', 'debug_parallel_query')",
    );
    session.fails("SELECT mislabelled()", "25000", "parallel operation");
    session.fails("SELECT wrapped()", "25000", "in a parallel worker");
    server.clock.jump_ms(1);
    assert!(session.number(HORIZON) > id);
}

#[test]
fn on_an_idle_node_it_passes_the_last_id_of_every_layout() {
    let server = start_frozen();
    let mut session = server.connect();
    assert_eq!(session.number(HORIZON), 0);
    server.clock.jump_ms(1000);
    for layout in session.lines("SELECT name FROM snowflake_layouts") {
        let horizon = format!("SELECT snowflake_horizon('{layout}')");
        let id = session.number(&format!("SELECT snowflake_nextval('{layout}')"));
        assert!(session.number(&horizon) <= id, "{layout}");
        server.clock.jump_ms(3_600_000);
        assert!(session.number(&horizon) > id, "{layout}");
    }
}

#[test]
fn a_clock_that_goes_back_brings_no_id_below_it() {
    let server = start_frozen();
    let mut session = server.connect();
    session.run(&format!("SET sequencer.clock_policy = logical; {INSERT}"));
    server.clock.jump_ms(500);
    let horizon = session.number(HORIZON);
    server.clock.jump_ms(-400);
    assert!(session.number(INSERT) >= horizon);
}

#[test]
fn under_a_wild_clock_it_stops_at_the_mark_which_is_all_that_writers_wait_for() {
    let server = start_frozen();
    let mut session = server.connect();
    session.run(INSERT);
    server.clock.jump_ms(3_600_000);
    session
        .holds("SELECT snowflake_horizon() = snowflake_min(durable_until) FROM sequencer_status");
    let horizon = session.number(HORIZON);
    server.clock.jump_ms(-3_600_000);
    session.fails(&format!("SET LOCAL sequencer.clock_policy = error; {INSERT}"), "55000", "clock");
    server.clock.jump_ms(2000);
    assert!(session.number(INSERT) >= horizon);
}

#[test]
fn the_mark_that_it_relies_on_survives_a_crash() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    writer.run(INSERT);
    // A raise that was cancelled before its flush leaves the mark like this.
    writer.run("BEGIN; SELECT setval('sequencer_mark', last_value + (60::bigint << 29)) FROM sequencer_mark");
    server.clock.jump_ms(30_000);
    let horizon = reader.number(HORIZON);
    assert_eq!(time_ms(horizon), server.clock.now_ms());
    server.clock.jump_ms(-30_000);
    server.restart("immediate");
    server.pass_the_mark();
    assert!(server.connect().number(INSERT) >= horizon);
}
