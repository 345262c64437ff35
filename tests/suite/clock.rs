//! Clocks that stop, go back and leap ahead.

use std::thread;
use std::time::Duration;

use sequencer_tests::{Server, Session, assert_distinct, assert_error, assert_rising, eventually};

use crate::{NEXTVAL, time_ms};

#[derive(Clone, Copy, Debug)]
enum Interruption {
    Rollback,
    Cancel,
    Timeout,
}

/// Uses up a millisecond, makes the next call fail as it waits, and checks that this freed nothing.
/// With a rival, another backend moves the same word on in the meantime.
fn fail_a_waiting_call(
    server: &Server,
    policy: &str,
    interruption: Interruption,
    has_rival: bool,
) -> Vec<i64> {
    // The half has two slots of 16 IDs. Every backend starts in the first, and borrows the second.
    const ONE: &str = "SELECT snowflake_generate_ordered('time:41 slot:2 sequence:4')";
    const ALL: &str = "SELECT snowflake_generate_ordered('time:41 slot:2 sequence:4') FROM generate_series(1, 32)";
    // A call that waits books an ID of the next tick, which is lost if it fails.
    const REST: &str = "SELECT snowflake_generate_ordered('time:41 slot:2 sequence:4') FROM generate_series(1, 31)";
    let [mut victim, mut rival, mut admin] = [(); 3].map(|()| server.connect());
    let pid = victim.pid();
    victim.run(&format!("SET sequencer.clock_policy = {policy}"));
    server.clock.jump_ms(10);
    let tick_ms = server.clock.freeze();
    let mut ids = victim.numbers(ALL);

    let waits = admin.number("SELECT exhaustion_waits FROM sequencer_status");
    let timeout_ms = if matches!(interruption, Interruption::Timeout) { 300 } else { 0 };
    victim.run(&format!("SET statement_timeout = {timeout_ms}"));
    let failure = thread::scope(|scope| {
        let call = scope.spawn(|| victim.try_rows(ONE));
        eventually("the call waits", || {
            admin.number("SELECT exhaustion_waits FROM sequencer_status") > waits
        });
        let mut interrupt = || match interruption {
            Interruption::Rollback => server.clock.jump_ms(-60_000),
            Interruption::Cancel => admin.run(&format!("SELECT pg_cancel_backend({pid})")),
            Interruption::Timeout => thread::sleep(Duration::from_millis(timeout_ms)),
        };
        if has_rival {
            // The waiting backend is held, so that it fails before it can issue what it booked.
            server.while_stopped(pid, || {
                server.clock.freeze_at(tick_ms + 1);
                ids.extend(rival.numbers(REST));
                interrupt();
            });
        } else {
            interrupt();
        }
        call.join().unwrap().expect_err("the call got an ID from a used-up millisecond")
    });
    match interruption {
        Interruption::Rollback => assert_error(&failure, "55000", "moved backwards"),
        Interruption::Cancel => assert_error(&failure, "57014", "user request"),
        Interruption::Timeout => assert_error(&failure, "57014", "statement timeout"),
    };

    server.clock.freeze_at(tick_ms + i64::from(has_rival));
    for session in [&mut victim, &mut rival] {
        session.run("RESET statement_timeout; SET sequencer.max_clock_drift = 0");
        session.fails(ONE, "55000", "not advancing");
    }
    server.clock.jump_ms(1);
    ids.extend(victim.numbers(&ALL.replace("32", "29")));
    ids
}

#[test]
fn a_call_that_fails_while_waiting_frees_no_used_id() {
    let server = Server::start();
    let mut ids = Vec::new();
    for policy in ["wait", "error", "logical"] {
        for interruption in [Interruption::Rollback, Interruption::Cancel, Interruption::Timeout] {
            for has_rival in [false, true] {
                ids.extend(fail_a_waiting_call(&server, policy, interruption, has_rival));
            }
        }
    }
    assert_rising(&ids);
}

#[test]
fn each_policy_meets_a_rollback_in_its_own_way() {
    let server = Server::start();
    let mut session = server.connect();
    let highest_ms = server.clock.freeze();
    let mut ids = session.numbers(NEXTVAL);
    server.clock.jump_ms(-300);

    session.run("SET sequencer.clock_policy = error");
    let error = session.fails(NEXTVAL, "55000", "300 ms behind");
    assert!(error.hint().unwrap().contains("Retry in 300 ms"));
    session.run("SET sequencer.clock_policy = logical");
    ids.extend(session.numbers("SELECT snowflake_series(140000)"));
    assert_eq!(time_ms(ids[140_000]), highest_ms + 2);
    session.run("SET sequencer.clock_policy = wait");
    server.clock.run_from(highest_ms - 300);
    ids.push(session.number(NEXTVAL));
    assert!(server.clock.now_ms() >= highest_ms + 2, "the call did not wait");
    assert_rising(&ids);
}

#[test]
fn a_reading_beyond_the_layout_does_not_stop_the_node() {
    let server = Server::start();
    let mut session = server.connect();
    let first = session.number(NEXTVAL);
    let century_ms = 100 * 365 * 86_400_000;
    server.clock.jump_ms(century_ms);
    session.fails(NEXTVAL, "22008", "expired");
    server.clock.jump_ms(-century_ms);
    assert!(session.number(NEXTVAL) > first);
}

#[test]
fn a_clock_that_was_ahead_while_no_id_was_drawn_leaves_no_trace() {
    let year_ms = 365 * 86_400_000;
    let expired = "SELECT snowflake_nextval('time:20 sequence:12')";
    for (first_use, succeeds) in [
        ("TABLE sequencer_status", true),
        ("TABLE sequencer_workers; SELECT sequencer_audit()", true),
        ("SELECT ulid_generate_ordered()", true),
        ("SELECT sequencer_advance('2020-01-01Z')", true),
        (expired, false),
        (&format!("SET sequencer.node_id = 40; {NEXTVAL}"), false),
        (
            &format!(
                "DO $$ BEGIN PERFORM ({expired}); EXCEPTION WHEN OTHERS THEN END $$; SET sequencer.node_id = 2; COMMIT; {expired}"
            ),
            false,
        ),
    ] {
        let server = Server::start();
        let mut session = server.connect();
        let now_ms = server.clock.freeze();
        server.clock.jump_ms(year_ms);
        assert_eq!(session.try_rows(first_use).is_ok(), succeeds, "{first_use}");
        server.clock.run_from(now_ms);
        for session in [&mut session, &mut server.connect()] {
            assert!(time_ms(session.number(NEXTVAL)) <= server.clock.now_ms(), "{first_use}");
        }
    }
}

#[test]
fn a_waiting_call_gets_its_turn_before_another_databases_bulk_load() {
    let server = Server::start();
    let (mut hog, mut victim, mut admin) =
        (server.tenant("hog"), server.connect(), server.connect());
    let (pid, layout) = (victim.pid(), "'time:35 sequence:11 tick:10ms'");
    let start_ms = 1_893_456_000_000;
    server.clock.freeze_at(start_ms);
    hog.run(&format!("SELECT snowflake_series(1024, {layout})"));
    let waits = |admin: &mut Session, count| {
        eventually("the call waits", || {
            admin.number("SELECT exhaustion_waits FROM sequencer_status") == count
        });
    };
    thread::scope(|scope| {
        let call = scope.spawn(|| victim.try_rows("SELECT snowflake_nextval('javascript')"));
        waits(&mut admin, 1);
        // The victim wakes late, when the next tick has been used up too.
        server.while_stopped(pid, || {
            server.clock.freeze_at(start_ms + 10);
            scope.spawn(|| hog.try_rows(&format!("SELECT snowflake_series(1025, {layout})")));
            waits(&mut admin, 2);
        });
        let id = &call.join().unwrap().unwrap()[0][0];
        admin.holds(&format!(
            "SELECT snowflake_timestamp({id}, 'javascript') = '2030-01-01 00:00:00.01Z'"
        ));
        server.clock.jump_ms(10);
    });
}

#[test]
fn a_reset_recovers_from_a_leap_ahead_in_one_database() {
    let server = Server::start();
    let (mut session, mut tenant) = (server.connect(), server.tenant("tenant"));
    let mut ids = session.numbers(NEXTVAL);
    server.clock.jump_ms(3_600_000);
    ids.extend([session.number(NEXTVAL), tenant.number(NEXTVAL)]);
    server.clock.jump_ms(-3_600_000);
    session.fails(NEXTVAL, "55000", "sequencer_reset_clock");

    tenant.fails("SELECT sequencer_reset_clock()", "42501", "superuser");
    server.connect().run("SELECT sequencer_reset_clock()");
    assert!(
        server.log().contains("clock was reset") && server.log().contains("may be issued again")
    );
    ids.push(session.number(NEXTVAL));
    tenant.fails(NEXTVAL, "55000", "behind this database's mark");
    server.restart("immediate");
    ids.push(server.connect().number(NEXTVAL));
    assert_distinct(ids);
}

#[test]
fn ulids_and_uuids_keep_their_time_within_the_drift_and_follow_the_clock_beyond() {
    let server = Server::start();
    let mut session = server.connect();
    for (generate, decode) in [
        ("ulid_generate", "ulid_timestamp"),
        ("ulid_generate_ordered", "ulid_timestamp"),
        ("uuidv7_generate", "uuidv7_timestamp"),
    ] {
        let start_ms = server.clock.freeze();
        let mut values = Vec::new();
        for back_ms in [0, 5000] {
            server.clock.freeze_at(start_ms - back_ms);
            values.extend(
                session.lines(&format!("SELECT {generate}() FROM generate_series(1, 1000)")),
            );
        }
        assert_rising(&values);
        let sql = format!("SELECT (extract(epoch FROM {decode}({generate}())) * 1000)::bigint");
        assert_eq!(session.number(&sql), start_ms);
        server.clock.jump_ms(-1);
        assert_eq!(session.number(&sql), start_ms - 5001);
    }
}

#[test]
#[ignore = "needs PostgreSQL 17"]
fn from_17_each_wait_has_its_own_name() {
    let server = Server::start();
    let mut admin = server.connect();
    type Cause = fn(&Server, &mut Session);
    let causes: [(&str, Cause); 3] = [
        ("SequencerNextTick", |_, session| session.run("SELECT snowflake_series(2048, 'cluster')")),
        ("SequencerClockBehind", |server, _| server.clock.jump_ms(-1000)),
        ("SequencerMark", |server, session| {
            server.clock.jump_ms(1001);
            session.run("SELECT sequencer_advance(clock_timestamp() + interval '1 second')");
        }),
    ];
    server.clock.freeze();
    for (name, cause) in causes {
        let mut session = server.connect();
        cause(&server, &mut session);
        let waiter = format!(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = '{name}'"
        );
        thread::scope(|scope| {
            scope.spawn(|| session.fails("SELECT snowflake_nextval('cluster')", "57014", "cancel"));
            eventually(name, || admin.text(&waiter) == "t");
        });
    }
}
