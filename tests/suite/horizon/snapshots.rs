//! The horizon belongs to the statement's snapshot.

use std::thread;

use sequencer_tests::eventually;

use super::{HORIZON, INSERT, ISOLATION_LEVELS, first_of_tick, start_frozen};
use crate::{NEXTVAL, time_ms};

#[test]
fn a_commit_between_the_snapshot_and_the_call_holds_it_back() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    writer.run(NEXTVAL);
    for level in ISOLATION_LEVELS {
        for end in [&["COMMIT"][..], &["PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'"]] {
            let id = writer.number(&format!("BEGIN; SAVEPOINT s; {INSERT}"));
            reader.run(&format!("BEGIN ISOLATION LEVEL {level}; DECLARE c CURSOR FOR {HORIZON}"));
            end.iter().for_each(|step| writer.run(step));
            server.clock.jump_ms(1);
            assert_eq!(reader.number("FETCH c; COMMIT"), first_of_tick(id), "{level}, {end:?}");
            assert!(reader.number(HORIZON) > id);
        }
    }
}

#[test]
fn an_imported_snapshot_has_its_own_in_a_session_that_had_not_loaded_the_library() {
    let server = start_frozen();
    let [mut writer, mut exporter, mut importer] = [(); 3].map(|()| server.connect());
    let snapshot = exporter.text("BEGIN; SELECT pg_export_snapshot()");
    let id = writer.number(INSERT);
    server.clock.jump_ms(1);
    importer.run(&format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '{snapshot}'"
    ));
    assert_eq!(importer.number(HORIZON), first_of_tick(id));
}

#[test]
fn it_is_the_same_throughout_a_statement_and_moves_on_with_the_next() {
    let server = start_frozen();
    let mut session = server.connect();
    session.run(&format!(
        "{INSERT};
         CREATE FUNCTION in_a_loop() RETURNS bigint STABLE LANGUAGE plpgsql
             AS 'DECLARE h bigint; BEGIN FOR h IN {HORIZON} LOOP RETURN h; END LOOP; END';
         CREATE FUNCTION afresh() RETURNS bigint VOLATILE LANGUAGE plpgsql
             AS 'BEGIN RETURN ({HORIZON}); END'"
    ));
    for level in ISOLATION_LEVELS {
        session.run(&format!(
            "BEGIN ISOLATION LEVEL {level};
             DECLARE c CURSOR FOR
                 SELECT in_a_loop(), afresh() > 0, snowflake_horizon() FROM generate_series(1, 3)"
        ));
        let first = session.number(HORIZON);
        for _ in 0..3 {
            assert_eq!(session.text("FETCH c"), format!("{first}|t|{first}"), "{level}");
            server.clock.jump_ms(1);
            assert_eq!(time_ms(session.number(HORIZON)), server.clock.now_ms(), "{level}");
        }
        session.run("COMMIT");
    }
}

#[test]
fn a_procedure_that_commits_is_held_back_by_its_present_transaction_only() {
    let server = super::start();
    server.connect().run(
        "DO $$ DECLARE drawn bigint; BEGIN
             FOR round IN 1..3 LOOP
                 INSERT INTO outbox DEFAULT VALUES RETURNING id INTO drawn;
                 PERFORM pg_sleep(0.002);
                 ASSERT snowflake_horizon() = snowflake_min(snowflake_timestamp(drawn));
                 COMMIT;
                 ASSERT snowflake_horizon() > drawn;
             END LOOP;
         END $$",
    );
}

#[test]
fn a_volatile_wrapper_gives_the_horizon_of_the_statement_that_called_it() {
    let server = start_frozen();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    reader.run(&format!(
        "CREATE TABLE seen (horizon bigint);
         CREATE FUNCTION wrapper() RETURNS bigint LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN ({HORIZON}); END';
         CREATE FUNCTION nested() RETURNS SETOF bigint LANGUAGE plpgsql
             AS 'BEGIN RETURN QUERY SELECT wrapper() FROM generate_series(1, 2); END'"
    ));
    for poll in [
        "INSERT INTO seen SELECT wrapper() FROM generate_series(1, 2)",
        "INSERT INTO seen SELECT nested()",
        "DO 'BEGIN INSERT INTO seen SELECT wrapper() FROM generate_series(1, 2); END'",
    ] {
        // The row commits after the poll's snapshot, and before the wrapper's.
        let id = writer.number(&format!("BEGIN; {INSERT}"));
        writer.run("SELECT pg_advisory_xact_lock(1)");
        server.clock.jump_ms(1);
        thread::scope(|scope| {
            scope.spawn(|| reader.run(poll));
            eventually("the poll waits", || {
                writer.number("SELECT count(*) FROM pg_locks WHERE NOT granted") == 1
            });
            writer.run("COMMIT");
        });
        assert_eq!(
            reader.numbers("DELETE FROM seen RETURNING horizon"),
            [first_of_tick(id); 2],
            "{poll}"
        );
    }
}
