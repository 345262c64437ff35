//! sequencer_advance, and the way back from a mistaken one.

use sequencer_tests::{Server, assert_rising};

use crate::NEXTVAL;
use crate::crashes::draw_after_the_mark_in;

/// 2030-01-01.
const START_MS: i64 = 1_893_456_000_000;

#[test]
fn advance_holds_back_every_backend_and_survives_a_crash() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    server.connect().run("CREATE ROLE clerk LOGIN");
    let mut clerk = server.connect_as("clerk", "shop");
    let start_ms = server.clock.freeze();
    clerk.run(NEXTVAL);
    clerk.fails("SELECT sequencer_advance(now())", "42501", "permission denied to");

    owner.run(&format!(
        "BEGIN; SELECT sequencer_advance(to_timestamp({start_ms} / 1000.0) + '1 hour')"
    ));
    clerk.fails(NEXTVAL, "55000", "behind this database's mark");
    owner.run("SELECT sequencer_advance('2020-01-01Z')");
    server.restart("immediate");
    let bound = server
        .connect_as("clerk", "shop")
        .number("SELECT extract(epoch FROM durable_until)::bigint FROM sequencer_status");
    assert_eq!(bound, start_ms / 1000 + 3601);
}

#[test]
fn a_time_long_past_stalls_nobody() {
    let server = Server::start();
    let mut session = server.connect();
    // With the clock frozen and no drift allowed, any wait ends in an error.
    server.clock.freeze_at(START_MS);
    session.run("SET sequencer.max_clock_drift = 0");
    let mut ids = session.numbers(NEXTVAL);
    server.connect().run("SELECT sequencer_advance('2029-12-31 23:59:59Z')");
    ids.push(session.number(NEXTVAL));
    assert!(!server.log().contains("WARNING"));

    server.connect().run("SELECT sequencer_advance('2030-01-01Z')");
    session.fails(NEXTVAL, "55000", "not advancing");
    server.restart("immediate");
    ids.extend(draw_after_the_mark_in(&server, &mut server.connect(), START_MS));
    assert_rising(&ids);
}

#[test]
fn a_time_far_ahead_is_warned_of_and_can_be_taken_back_by_those_who_may_advance() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    server.connect().run("CREATE ROLE clerk LOGIN");
    let mut clerk = server.connect_as("clerk", "shop");
    server.clock.freeze_at(START_MS);
    let mut ids = clerk.numbers(NEXTVAL);

    owner.run("SELECT sequencer_advance('2036-06-01 12:00:00.5Z')");
    let log = server.log();
    assert!(log.contains("WARNING") && log.contains("until 2036-06-01T12:00:01Z"), "{log}");
    assert!(log.contains("sequencer_retreat()"), "{log}");
    clerk.fails(NEXTVAL, "55000", "sequencer_retreat()");
    clerk.fails("SELECT sequencer_retreat()", "42501", "permission denied to");

    server.restart("immediate");
    server.connect_as("shop", "shop").run("BEGIN; SELECT sequencer_retreat()");
    server.restart("immediate");
    ids.extend(draw_after_the_mark_in(&server, &mut server.connect_as("clerk", "shop"), START_MS));
    assert_rising(&ids);
}

#[test]
fn a_mark_that_ids_put_ahead_cannot_be_taken_back() {
    let server = Server::start();
    server.clock.freeze_at(START_MS);
    server.connect().run(NEXTVAL);
    server.clock.jump_ms(-3_600_000);
    server.restart("fast");
    let mut session = server.connect();
    session.run("SELECT sequencer_advance('2020-01-01Z')");
    session.fails("SELECT sequencer_retreat()", "55006", "sequencer_reset_clock()");
    let error = session.fails(NEXTVAL, "55000", "behind this database's mark");
    assert!(!error.to_string().contains("retreat"), "{error}");
}
