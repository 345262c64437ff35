//! What is handed out stays handed out, however its sequence is copied, rewritten or replicated.

use std::thread;

use sequencer_tests::{Server, Session, assert_rising, eventually};

use crate::crashes::draw_after_the_mark;
use crate::{BLOCK, NEXT, NEXTVAL};

const MINIMAL_WAL: &str = "wal_level = minimal\nmax_wal_senders = 0";
const CREATE: &str = "SELECT ticket_create('t', block => 5)";

/// Draws before and after `copy` in one session, and again after a crash. Plain `nextval` takes
/// its turn too, since it reads the page that tickets leave.
fn survives_a_copy(settings: &str, copy: &str) {
    for draw in [BLOCK, NEXT, "INSERT INTO kept VALUES (nextval('t')) RETURNING value"] {
        let server = Server::builder().set(settings).start();
        let mut session = server.connect();
        session.run(&format!(
            "CREATE TABLE kept (value bigint); {CREATE}; ALTER SEQUENCE t OWNED BY kept.value"
        ));
        let mut values = session.numbers(BLOCK);
        copy.split(';').for_each(|statement| session.run(statement));
        values.extend(session.numbers(draw));
        server.restart("immediate");
        values.extend(server.connect().numbers(BLOCK));
        assert_rising(&values);
    }
}

#[test]
fn a_rewritten_ticket_repeats_nothing_after_a_crash() {
    survives_a_copy("", "ALTER SEQUENCE t START 5");
    survives_a_copy(MINIMAL_WAL, "ALTER SEQUENCE t START 5");
}

#[test]
#[ignore = "needs PostgreSQL 15"]
fn from_15_a_ticket_that_was_unlogged_repeats_nothing_after_a_crash() {
    survives_a_copy("", "ALTER SEQUENCE t SET UNLOGGED; ALTER SEQUENCE t SET LOGGED");
    survives_a_copy("", "ALTER TABLE kept SET UNLOGGED; ALTER TABLE kept SET LOGGED");
}

#[test]
fn a_ticket_in_a_copied_database_repeats_nothing_after_a_crash() {
    // In the second, the copy keeps its LSN and gets no record.
    for settings in ["", &format!("{MINIMAL_WAL}\nwal_skip_threshold = 0")] {
        let server = Server::builder().set(settings).start();
        server.connect().run(CREATE);
        let mut values = server.connect().numbers(BLOCK);
        server.connect_as("postgres", "template1").run("CREATE DATABASE copy TEMPLATE postgres");
        for _ in 0..2 {
            values.extend(server.connect_as("postgres", "copy").numbers(BLOCK));
            server.restart("immediate");
        }
        assert_rising(&values);
    }
}

#[test]
fn a_ticket_whose_creation_skipped_the_wal_repeats_nothing_after_a_crash() {
    let server = Server::builder().set(MINIMAL_WAL).start();
    let mut session = server.connect();
    session.run(&format!("BEGIN; {CREATE}"));
    let mut values = session.numbers(&format!("{BLOCK}; COMMIT; {BLOCK}"));
    server.restart("immediate");
    values.extend(server.connect().numbers(BLOCK));
    assert_rising(&values);
}

#[test]
fn backends_share_one_record_for_many_blocks_and_use_no_transaction_id() {
    let server = Server::start();
    let mut sessions = [(); 3].map(|()| server.connect());
    sessions[0].run("CREATE EXTENSION pageinspect; CREATE SEQUENCE t");
    let next_xid = "SELECT pg_snapshot_xmax(pg_current_snapshot())";
    let first_xid = sessions[0].number(next_xid);
    let mut records = Vec::new();
    for call in 0..330 {
        sessions[call % 3].run(NEXT);
        records.push(sessions[0].text("SELECT lsn FROM page_header(get_raw_page('t', 0))"));
    }
    records.dedup();
    assert_eq!((records.len(), sessions[0].number(next_xid)), (11, first_xid));
}

/// Whether `sql` waits for a `kind` of event. If it does, it is cancelled, once.
fn waits_for(server: &Server, session: &mut Session, sql: &str, kind: &str) -> bool {
    let (pid, mut admin) = (session.pid(), server.connect());
    let cancel = format!(
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = {pid} AND wait_event = '{kind}'"
    );
    thread::scope(|scope| {
        let call = scope.spawn(|| session.try_rows(sql));
        let mut waited = false;
        eventually("the statement waits or ends", || {
            waited = admin.text(&cancel) == "t";
            waited || call.is_finished()
        });
        let outcome = call.join().unwrap();
        assert!(waited || outcome.is_ok(), "{sql}: {outcome:?}");
        waited
    })
}

#[test]
fn every_commit_that_drew_a_value_waits_for_the_synchronous_standby() {
    let primary = Server::start();
    primary.connect().run(CREATE);
    let standby = primary.standby();
    primary.configure("synchronous_standby_names = '*'");
    primary.restart("fast");
    primary.clock.freeze();
    let mut sessions = [(); 2].map(|()| primary.connect());
    let mut values = sessions[0].numbers(&format!("{BLOCK}; {BLOCK}"));
    values.extend(sessions[1].numbers(BLOCK));
    sessions[1].run("CREATE TABLE log (n int); CREATE TEMP TABLE scratch (n int)");

    standby.stop("fast");
    sessions[0].run("SET synchronous_commit = local; CREATE SEQUENCE u CACHE 5; COMMIT");
    sessions[0].run("RESET synchronous_commit");
    for draw in ["ticket_reserve('u')", "ticket_nextval('u')", "snowflake_nextval()"] {
        sessions[0].run(&format!("BEGIN; SELECT {draw}; ROLLBACK"));
        for session in [0, 1, 0] {
            let sql = format!("SELECT {draw}");
            assert!(waits_for(&primary, &mut sessions[session], &sql, "SyncRep"), "{draw}");
        }
        for table in ["log", "scratch"] {
            let sql = format!("INSERT INTO {table} SELECT 1 FROM {draw}");
            assert!(waits_for(&primary, &mut sessions[1], &sql, "SyncRep"), "{sql}");
        }
        assert!(!waits_for(&primary, &mut sessions[0], "SELECT 1", "SyncRep"), "{draw}");
    }

    primary.stop("immediate");
    standby.launch();
    standby.connect().run("SELECT pg_promote()");
    values.extend(standby.connect().numbers(BLOCK));
    assert_rising(&values);
}

#[test]
fn altering_a_ticket_waits_for_transactions_that_drew_from_a_held_block() {
    let server = Server::start();
    let [mut holder, mut admin] = [(); 2].map(|()| server.connect());
    let restart = "ALTER SEQUENCE t RESTART 3";
    holder.run(CREATE);
    holder.run(NEXT);
    holder.run(&format!("BEGIN; SAVEPOINT s; {NEXT}; ROLLBACK TO s"));
    assert!(waits_for(&server, &mut admin, restart, "relation"));
    holder.run("COMMIT");

    // A transaction that was already open hears of the change when it first draws.
    holder.run("BEGIN; SELECT 1");
    admin.run(restart);
    assert_eq!([holder.number(NEXT), admin.number(NEXT)], [3, 8]);
}

#[test]
fn no_block_is_reserved_that_a_rollback_would_take_back() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!("BEGIN; {CREATE}; {BLOCK}; COMMIT"));
    // A value for a row of the same transaction goes with that row.
    session.run(&format!("BEGIN; ALTER SEQUENCE t CACHE 7; {NEXT}; SAVEPOINT s"));
    session.fails(BLOCK, "55006", "Commit the change first");
    session.run(&format!("ROLLBACK TO s; COMMIT; {BLOCK}"));
}

#[test]
fn a_mark_that_a_rollback_would_take_back_covers_no_id() {
    let server = Server::start();
    let mut session = server.connect();
    // A mark that has been altered is distrusted in the server's first seconds.
    server.clock.jump_ms(10_000);
    let start_ms = server.clock.freeze();
    for sql in [NEXTVAL, "SELECT sequencer_advance(now())", "SELECT sequencer_reset_clock()"] {
        session.run("BEGIN; ALTER SEQUENCE sequencer_mark CACHE 1");
        session.fails(sql, "55006", "altered in this transaction");
        session.run("ROLLBACK");
    }
    session.run("ALTER SEQUENCE sequencer_mark CACHE 1");
    let mut ids = session.numbers(NEXTVAL);
    server.connect().run("ALTER SEQUENCE sequencer_mark START 1");
    ids.push(session.number(NEXTVAL));
    server.restart("immediate");
    ids.extend(draw_after_the_mark(&server, start_ms));
    assert_rising(&ids);
}

#[test]
fn a_claim_that_a_rollback_would_take_back_covers_no_id() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!("{NEXTVAL}; BEGIN; ALTER SEQUENCE sequencer_claim CACHE 1"));
    session.fails(NEXTVAL, "55006", "cannot rely on sequence \"sequencer_claim\"");
}

#[test]
#[ignore = "needs PostgreSQL 15"]
fn from_15_an_unlogged_mark_covers_no_id() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(NEXTVAL);
    server.connect().run("ALTER SEQUENCE sequencer_mark SET UNLOGGED");
    session.fails(NEXTVAL, "55006", "SET LOGGED");
    session.run("ALTER SEQUENCE sequencer_mark SET LOGGED");
    session.run(NEXTVAL);
}
