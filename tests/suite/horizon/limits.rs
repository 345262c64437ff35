//! When there is no horizon to give.

use super::{HORIZON, INSERT, start, start_frozen};

/// More commits than the server remembers.
const LAP: &str = "
    DO $$ BEGIN
        FOR n IN 1..8192 LOOP PERFORM snowflake_nextval(), pg_current_xact_id(); COMMIT; END LOOP;
    END $$";

#[test]
fn it_is_zero_for_a_snapshot_that_misses_a_forgotten_transaction() {
    let server = start();
    let [mut long, mut writer, mut reader] = [(); 3].map(|()| server.connect());
    long.run("BEGIN; INSERT INTO outbox VALUES (1)");
    writer.run(&format!("BEGIN; {INSERT}; PREPARE TRANSACTION 'p'"));
    reader.run(&format!("BEGIN; DECLARE c CURSOR FOR {HORIZON}"));
    assert!(reader.number(HORIZON) > 0);
    writer.run(LAP);
    assert_eq!(reader.number(HORIZON), 0);

    writer.run("COMMIT PREPARED 'p'");
    assert_eq!(reader.number("FETCH c"), 0);
    let id = writer.number(INSERT);
    server.clock.jump_ms(1);
    assert!(reader.number(HORIZON) > id, "a transaction with no ID held it back");
}

#[test]
fn it_is_zero_while_a_transaction_from_before_a_restart_is_prepared() {
    let server = start_frozen();
    let id = server.connect().number(&format!("BEGIN; {INSERT}; PREPARE TRANSACTION 'p'"));
    server.restart("immediate");
    server.pass_the_mark();
    let [mut writer, mut reader] = [(); 2].map(|()| server.connect());
    assert_eq!(reader.number(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {HORIZON}")), 0);
    writer.run("COMMIT PREPARED 'p'");
    assert_eq!(reader.number(&format!("{HORIZON}; COMMIT")), 0);
    assert!(reader.number(HORIZON) > id);
}

#[test]
fn a_standby_has_none_and_nor_has_its_snapshot_after_promotion() {
    let primary = start();
    let id = primary.connect().number(&format!("BEGIN; {INSERT}; PREPARE TRANSACTION 'p'"));
    primary.connect().run(INSERT);
    let standby = primary.standby();
    let [mut admin, mut reader] = [(); 2].map(|()| standby.connect());
    admin.fails(HORIZON, "25006", "on a standby");

    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE outbox");
    admin.holds("SELECT pg_promote()");
    assert_eq!(admin.number(HORIZON), 0);
    admin.run("COMMIT PREPARED 'p'");
    assert_eq!(reader.number(&format!("{HORIZON}; COMMIT")), 0);
    assert!(reader.number(HORIZON) > id);
}

#[test]
fn it_is_never_compared_with_the_ids_of_a_foreign_table() {
    let server = start();
    let mut session = server.connect();
    session.run(&format!(
        "CREATE EXTENSION postgres_fdw; SET sequencer.layout_check = off;
         CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{}', dbname 'postgres');
         CREATE USER MAPPING FOR postgres SERVER here;
         CREATE TABLE shards (id bigint) PARTITION BY LIST (id); CREATE TABLE near PARTITION OF shards FOR VALUES IN (1);
         CREATE FOREIGN TABLE far PARTITION OF shards DEFAULT SERVER here OPTIONS (table_name 'outbox');
         CREATE VIEW both_ AS TABLE outbox UNION ALL TABLE far",
        server.directory().display()
    ));
    for table in ["far", "shards", "both_"] {
        for bound in [
            "snowflake_horizon()",
            "snowflake_horizon() - 1",
            "(SELECT least(snowflake_horizon(), 9))",
        ] {
            let poll = format!(
                "WITH batch AS (SELECT id FROM {table} WHERE id < {bound} ORDER BY id LIMIT 9) TABLE batch"
            );
            session.fails(&poll, "0A000", "poll its own table");
        }
    }
    session.fails(
        "SELECT FROM far WHERE snowflake_timestamp(id) < snowflake_timestamp(snowflake_horizon())",
        "0A000",
        "poll its own table",
    );
    session.run("SELECT FROM near JOIN far ON far.id > 0 WHERE near.id < snowflake_horizon()");
}

#[test]
fn no_transaction_of_another_database_holds_it_back() {
    let server = start();
    let [mut open, mut prepared] = [server.tenant("shop"), server.connect_as("shop", "shop")];
    open.run("BEGIN; SELECT snowflake_generate()");
    prepared.run("BEGIN; SELECT snowflake_generate(); PREPARE TRANSACTION 'p'");
    let mut reader = server.connect();
    for forget in ["", LAP] {
        prepared.run(forget);
        server.clock.jump_ms(1);
        let id = reader.number(INSERT);
        server.clock.jump_ms(1);
        assert!(reader.number(HORIZON) > id);
    }
}

#[test]
fn the_audit_names_whoever_holds_it_back() {
    const FINDINGS: &str = "SELECT object, finding LIKE '% is 0.' FROM sequencer_audit()";
    let server = start();
    let [mut open, mut prepared, mut reader] = [(); 3].map(|()| server.connect());
    let mut elsewhere = server.tenant("shop");
    elsewhere.run("BEGIN; SELECT snowflake_generate()");
    open.run(&format!("BEGIN; {INSERT}"));
    prepared.run(&format!("BEGIN; {INSERT}; PREPARE TRANSACTION 'p'"));
    server.clock.jump_ms(5000);
    assert_eq!(
        reader.lines(FINDINGS),
        ["prepared transaction 'p'|f".to_owned(), format!("session {}|f", open.pid())]
    );

    open.run(&format!("COMMIT; {INSERT}"));
    open.run(LAP);
    assert_eq!(
        (reader.number(HORIZON), &*reader.text(FINDINGS)),
        (0, "prepared transaction 'p'|t")
    );
    reader.run("COMMIT PREPARED 'p'");
    assert_eq!(reader.text(FINDINGS), "");
}

#[test]
fn resetting_the_clock_says_that_pollers_must_go_back() {
    let server = start();
    server.connect().run("SELECT sequencer_reset_clock()");
    assert!(server.log().contains("Set the position of each poller back"));
}

#[test]
fn it_moves_within_a_procedure_that_returns_a_row() {
    let server = start();
    let mut session = server.connect();
    session.run(
        "CREATE PROCEDURE watch(OUT has_moved boolean) LANGUAGE plpgsql AS $$
         DECLARE first bigint := snowflake_horizon(); later bigint;
         BEGIN
             PERFORM pg_sleep(0.02);
             FOR later IN SELECT snowflake_horizon() LOOP has_moved := least(later, snowflake_horizon()) > first; END LOOP;
         END $$",
    );
    session.run("SELECT snowflake_generate()");
    session.holds("CALL watch(NULL)");
}
