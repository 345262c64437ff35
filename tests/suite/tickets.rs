//! Tickets.

use sequencer_tests::{Server, Session, assert_distinct, assert_rising};

use crate::{BLOCK, NEXT, in_parallel};

/// Draws in all three ways, in turn.
fn draw(session: &mut Session) -> Vec<i64> {
    (0..50)
        .flat_map(|_| session.numbers(&format!("{BLOCK}; SELECT nextval('t'); {NEXT}")))
        .collect()
}

#[test]
fn two_stripes_never_meet_however_they_are_drawn() {
    let values = [0, 1].map(|stripe| {
        let server = Server::start();
        server.connect().run(&format!(
            "SELECT ticket_create('t', stripe => {stripe}, stripes => 2, block => 7)"
        ));
        let values = in_parallel(&server, 8, draw).concat();
        assert!(values.len() == 8 * 50 * 9 && values.iter().all(|value| value % 2 == stripe));
        values
    });
    assert_distinct(values.concat());
}

#[test]
fn a_crash_after_uncommitted_reserves_repeats_nothing() {
    let server = Server::start();
    server.connect().run("SELECT ticket_create('t', block => 5)");
    let mut values = Vec::new();
    // nextval logs ahead without a flush, so after it the second backend writes no WAL itself.
    // A checkpoint puts the record that was logged ahead out of recovery's reach.
    let checkpointed = format!("{BLOCK}; CHECKPOINT");
    for before in ["", "BEGIN; SELECT nextval('t')", &checkpointed] {
        for sql in [BLOCK, NEXT] {
            let [mut first, mut second] = [(); 2].map(|()| server.connect());
            first.run(before);
            values.extend(second.numbers(&format!("BEGIN; {sql}")));
            server.restart("immediate");
            values.extend(server.connect().numbers("SELECT nextval('t')"));
            server.restart("immediate");
        }
    }
    assert_rising(&values);
}

#[test]
fn a_promoted_standby_carries_on_after_the_last_block() {
    let primary = Server::start();
    primary.connect().run("SELECT ticket_create('t')");
    let standby = primary.standby();
    let mut values = primary.connect().numbers(BLOCK);
    standby.catch_up_with(&primary);
    standby.connect().fails(NEXT, "25006", "on a standby");
    standby.connect().run("SELECT pg_promote()");
    values.push(standby.connect().number(NEXT));
    assert_rising(&values);
}

#[test]
fn a_held_block_goes_with_the_sequence_and_with_the_right_to_use_it() {
    let server = Server::start();
    let mut admin = server.connect();
    let oid = admin.number("CREATE ROLE clerk LOGIN; SELECT ticket_create('t')::oid");
    let mut clerk = server.connect_as("clerk", "postgres");
    clerk.fails(BLOCK, "42501", "sequence t");
    clerk.fails("SELECT ticket_create('pg_catalog.t')", "42501", "permission denied");
    admin.run("GRANT USAGE ON SEQUENCE t TO clerk");
    assert_eq!(clerk.numbers(&format!("{NEXT}; {NEXT}")), [1, 2]);
    admin.run("REVOKE USAGE ON SEQUENCE t FROM clerk");
    clerk.fails(NEXT, "42501", "sequence t");

    admin.run("CREATE ROLE staff ROLE clerk; GRANT USAGE ON SEQUENCE t TO staff");
    assert_eq!(clerk.number(NEXT), 1001);
    admin.run("REVOKE staff FROM clerk");
    clerk.fails(NEXT, "42501", "sequence t");

    assert_eq!(admin.number(NEXT), 2001);
    admin.fails(&format!("SET ROLE clerk; {NEXT}"), "42501", "sequence t");
    admin.fails(&format!("SET TRANSACTION READ ONLY; {NEXT}"), "25006", "read-only");
    server.connect().run("ALTER SEQUENCE t RESTART 50000");
    assert_eq!(admin.number(NEXT), 50_000);
    server.connect().run("DROP SEQUENCE t");
    admin.fails(&format!("SELECT ticket_nextval({oid})"), "42P01", "does not exist");
}

#[test]
fn any_rising_sequence_serves_until_its_end() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE SEQUENCE t INCREMENT 10 MAXVALUE 45 CACHE 3");
    assert_eq!(
        session.text("SELECT * FROM ticket_reserve('t'); SELECT * FROM ticket_reserve('t')"),
        "1|21|10\n31|41|10"
    );
    session.fails(NEXT, "2200H", "maximum value of ticket \"t\" (45)");
    for (options, words) in [("CYCLE", "cycles"), ("INCREMENT -1", "falls")] {
        session.fails(
            &format!("CREATE SEQUENCE s {options}; SELECT ticket_nextval('s')"),
            "22023",
            words,
        );
    }
    session.fails("SELECT ticket_reserve('pg_class')", "42809", "not a sequence");
    assert_eq!(
        session.text("SELECT ticket_nextval(ticket_create('pg_temp.mine', 2, 5, start => 100))"),
        "102"
    );
}

#[test]
fn a_name_is_read_as_regclass_reads_it_and_stays_a_name() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(r#"CREATE SCHEMA "My Shop""#);
    for name in [" Orders ", r#""My Shop" . "a.b""#, r#""x; DROP TABLE y; --""#, r#""é""""#] {
        let oid = session.number(&format!("SELECT ticket_create('{name}')::oid"));
        assert_eq!(session.number(&format!("SELECT '{name}'::regclass::oid")), oid);
    }
    session.fails("SELECT ticket_create('orders')", "42P07", "already exists");
    session.fails("SELECT ticket_create('x; DROP TABLE y')", "42602", "invalid name");
    session.fails("SELECT ticket_create('nowhere.x')", "3F000", "nowhere");
}

#[test]
fn the_columns_of_a_block_never_come_from_separate_calls() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "SELECT ticket_create('t', block => 10); CREATE VIEW v AS SELECT (ticket_reserve('t')).*",
    );
    for sql in [
        "SELECT (ticket_reserve('t')).*",
        "SELECT (ticket_reserve('t')).first, (ticket_reserve('t')).last",
        "TABLE v",
        "DO $$ DECLARE r record; BEGIN SELECT (ticket_reserve('t')).* INTO r; END $$",
    ] {
        session.fails(sql, "0A000", "SELECT * FROM ticket_reserve");
    }
    assert_eq!(
        session.text("SELECT (r).* FROM (SELECT ticket_reserve('t')) AS once (r)"),
        "1|10|1"
    );
    assert_eq!(
        session.text("SELECT (ticket_reserve('t')).first, (ticket_reserve('t')).first"),
        "11|21"
    );
}

#[test]
fn setval_reaches_the_blocks_that_sessions_hold() {
    let server = Server::start();
    let [mut own, mut other, mut third] = [(); 3].map(|()| server.connect());
    own.run("SELECT ticket_create('t')");
    assert_eq!([own.number(NEXT), other.number(NEXT), own.number(NEXT)], [1, 1001, 2]);
    assert_eq!(
        own.numbers(&format!("{NEXT}; SELECT setval('t', 5000); {NEXT}; {NEXT}")),
        [3, 5000, 5001, 5002]
    );
    assert_eq!([third.number(NEXT), other.number(NEXT), own.number(NEXT)], [6001, 7001, 5003]);
}

#[test]
fn a_ticket_that_is_set_outside_its_stripe_is_refused_until_either_hint_is_followed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!("SELECT ticket_create('t', stripe => 1, stripes => 4); {NEXT}"));
    for (cure, next) in
        [("ALTER SEQUENCE public.t RESTART 105", 105), ("ALTER SEQUENCE public.t START 102", 106)]
    {
        session.run("SELECT setval('t', 102)");
        session.fails(NEXT, "55006", cure);
        session.fails(BLOCK, "55006", "outside its stripe");
        session.run(cure);
        assert_eq!(session.number(NEXT), next);
    }
}

#[test]
fn a_copy_obeys_on_copy_though_it_has_only_ever_drawn_tickets() {
    let original = Server::builder().set("sequencer.node_id = 3").start();
    original.connect().run(&format!("SELECT ticket_create('t'); {NEXT}"));
    let copy = original.base_backup(&[]);
    let mut session = copy.connect();
    session.run(BLOCK);
    assert!(copy.log().contains("WARNING:  drawing from tickets on a copy of node 3"));

    session.run("SET sequencer.on_copy = error");
    for sql in [NEXT, BLOCK] {
        session.fails(sql, "55P02", "cannot draw from a ticket on a copy of node 3");
    }
    session.run(&format!("SELECT sequencer_claim(); {NEXT}"));
}

#[test]
fn setval_reaches_a_block_that_a_trigger_holds_in_the_same_transaction() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "SELECT ticket_create('s'); CREATE TABLE t (id bigint PRIMARY KEY);
         CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$
             BEGIN NEW.id := coalesce(NEW.id, ticket_nextval('s')); RETURN NEW; END $$;
         CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()",
    );
    session.run(
        "INSERT INTO t VALUES (NULL), (2), (5000); SELECT setval('s', 5000); INSERT INTO t VALUES (NULL)",
    );
    assert_eq!(session.number("SELECT max(id) FROM t"), 5001);
}
