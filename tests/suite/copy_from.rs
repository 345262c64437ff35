//! COPY batches its inserts under a generator's default, and nothing else changes.

use std::io::Write;

use sequencer_tests::{Server, Session, assert_error};

use crate::neighbour;

const ROWS: i64 = 50;

/// The table `t`, whose column `written` records how many rows had been inserted before each.
fn create_table(session: &mut Session, key: &str, rest: &str) {
    session.run(&format!(
        "DROP TABLE IF EXISTS t CASCADE;
         CREATE OR REPLACE FUNCTION written() RETURNS bigint STABLE LANGUAGE sql AS
             $$ SELECT sum(pg_stat_get_xact_tuples_inserted(oid)) FROM pg_class WHERE relname ~ '^t(_|$)' $$;
         CREATE TABLE t (id {key}, n integer, written bigint DEFAULT written()) {rest}"
    ));
}

/// Over the extended protocol, as drivers do it.
fn try_copy(session: &mut Session) -> Result<u64, postgres::Error> {
    let mut writer = session.0.copy_in("COPY t (n) FROM STDIN")?;
    (1..=ROWS).for_each(|n| writeln!(writer, "{n}").unwrap());
    writer.finish()
}

/// Over the simple protocol, as psql does it.
fn copy_from_program() -> String {
    format!("COPY t (n) FROM PROGRAM 'seq {ROWS}'")
}

/// Checks that every row has an ID of its own, and says whether the rows were batched.
#[track_caller]
fn was_batched(session: &mut Session) -> bool {
    assert_eq!(session.number("SELECT count(DISTINCT id) FROM t"), ROWS);
    session.number("SELECT count(DISTINCT written) FROM t") == 1
}

#[test]
fn every_generator_is_batched_and_gives_each_row_an_id() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "SELECT ticket_create('tickets', block => 7);
         CREATE DOMAIN key AS bigint DEFAULT snowflake_generate() CHECK (VALUE > 0)",
    );
    let keys = [
        "bigserial",
        "bigint DEFAULT snowflake_nextval()",
        "bigint DEFAULT snowflake_generate(layout => 'javascript')",
        "bigint DEFAULT snowflake_generate_ordered()",
        "bigint DEFAULT ticket_nextval('tickets')",
        "bigint DEFAULT ticket_generate('tickets'::text)",
        "ulid DEFAULT ulid_generate()",
        "uuid DEFAULT ulid_generate_ordered()",
        "ulid DEFAULT ulid_generate_at(now())",
        "uuid DEFAULT uuidv7_generate()",
        "uuid DEFAULT uuidv7_generate_at(CURRENT_TIMESTAMP - interval '1 day')",
        "text DEFAULT id_typeid('user')",
        "text DEFAULT id_ksuid()",
        "text DEFAULT lower(id_nanoid())",
        "text DEFAULT id_encode(snowflake_generate())",
        "key",
    ];
    for key in keys {
        create_table(&mut session, key, "");
        try_copy(&mut server.connect()).unwrap();
        assert!(was_batched(&mut session), "{key}, from a driver");
        session.run(&format!("TRUNCATE t; {}", copy_from_program()));
        assert!(was_batched(&mut session), "{key}, from psql");
    }

    let volatile = "SELECT proname FROM pg_proc WHERE provolatile = 'v' AND prosupport = 'sequencer_time_support'::regproc";
    let names = session.lines(volatile);
    assert!(!names.is_empty());
    for name in names {
        assert!(keys.iter().any(|key| key.contains(&format!("{name}("))), "{name} was not tried");
    }
}

#[test]
fn anything_else_that_is_volatile_or_an_intricate_argument_stops_the_batching() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_generate(); END'",
    );
    for key in [
        "bigint DEFAULT wrapped()",
        "ulid DEFAULT ulid_generate_at(clock_timestamp())",
        "ulid DEFAULT ulid_generate_at(CASE WHEN now() > '2000-01-01' THEN now() END)",
        "numeric DEFAULT snowflake_generate() + round(random())::numeric / 2",
    ] {
        create_table(&mut session, key, "");
        try_copy(&mut session).unwrap();
        assert!(!was_batched(&mut session), "{key}");
    }
}

#[test]
fn triggers_checks_and_partitions_see_what_they_do_under_bigserial() {
    const FUNCTIONS: &str = "
        CREATE TABLE seen (n integer, visible bigint);
        CREATE FUNCTION look(integer) RETURNS boolean LANGUAGE plpgsql AS
            'BEGIN INSERT INTO seen SELECT $1, count(*) FROM t; RETURN true; END';
        CREATE FUNCTION on_row() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM look(NEW.n); RETURN NEW; END'";
    const PARTITIONS: &str = "PARTITION BY RANGE (n);
        CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (1) TO (20);
        CREATE TABLE t_high PARTITION OF t DEFAULT;
        CREATE TRIGGER look BEFORE INSERT ON t_high FOR EACH ROW EXECUTE FUNCTION on_row()";
    let server = Server::start();
    let mut session = server.connect();
    session.run(FUNCTIONS);
    for rest in [
        "; CREATE TRIGGER look BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION on_row()",
        "; CREATE TRIGGER look AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION on_row()",
        "; ALTER TABLE t ADD CHECK (look(n))",
        PARTITIONS,
    ] {
        let [serial, snowflake] = ["bigserial", "bigint DEFAULT snowflake_generate()"].map(|key| {
            create_table(&mut session, key, rest);
            session.run(&format!("TRUNCATE seen; {}", copy_from_program()));
            session.holds("SELECT array_agg(n ORDER BY id) = array_agg(n ORDER BY n) FROM t");
            (was_batched(&mut session), session.lines("TABLE seen ORDER BY n"))
        });
        assert!(!serial.1.is_empty(), "{rest}");
        assert_eq!(snowflake, serial, "{rest}");
    }
}

#[test]
fn rows_go_to_the_partitions_of_their_ids_and_a_check_sees_them() {
    let server = Server::start();
    let mut session = server.connect();
    let rest = "PARTITION BY HASH (id);
        CREATE TABLE t_0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE t_1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)";
    create_table(&mut session, "bigint DEFAULT snowflake_generate()", rest);
    try_copy(&mut session).unwrap();
    assert!(was_batched(&mut session));
    session.holds("SELECT bool_and(satisfies_hash_partition('t'::regclass, 2, 1, id)) FROM t_1");

    session.run("TRUNCATE t; ALTER TABLE t ADD CHECK (id < 0)");
    assert_error(&try_copy(&mut session).unwrap_err(), "23514", "violates check constraint");
}

#[test]
fn a_column_that_is_added_during_a_copy_gets_an_id_for_each_row() {
    const ADD: &str =
        "ALTER TABLE other ADD COLUMN IF NOT EXISTS id bigint DEFAULT snowflake_generate()";
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!(
        "CREATE FUNCTION add() RETURNS boolean LANGUAGE sql AS '{ADD}; SELECT true' SET check_function_bodies = off;
         CREATE FUNCTION on_copy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {ADD}; RETURN NEW; END';
         CREATE FUNCTION folded() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN add(); END'"
    ));
    let trigger = |when| format!("; CREATE TRIGGER add {when} EXECUTE FUNCTION on_copy()");
    for rest in [
        trigger("BEFORE INSERT ON t FOR EACH STATEMENT"),
        trigger("BEFORE INSERT ON t FOR EACH ROW"),
        trigger("AFTER INSERT ON t FOR EACH ROW"),
        trigger("AFTER INSERT ON t FOR EACH STATEMENT"),
        "; ALTER TABLE t ADD CHECK (add())".to_owned(),
        // This runs as COPY prepares its defaults, which is when the stable wrapper is put in.
        "; ALTER TABLE t ADD COLUMN flag boolean; ALTER TABLE t ALTER flag SET DEFAULT folded()"
            .to_owned(),
    ] {
        create_table(&mut session, "bigint DEFAULT snowflake_generate()", &rest);
        session
            .run("DROP TABLE IF EXISTS other; CREATE TABLE other AS SELECT generate_series(1, 9)");
        try_copy(&mut session).unwrap();
        assert_eq!(session.number("SELECT count(DISTINCT id) FROM other"), 9, "{rest}");
    }

    session.run(&format!("ALTER TABLE other DROP id; {ADD}"));
    assert_eq!(session.number("SELECT count(DISTINCT id) FROM other"), 9);
}

#[test]
fn an_inlined_function_that_uses_its_argument_twice_gets_one_id() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE FUNCTION pair(x bigint) RETURNS bigint[] IMMUTABLE RETURN ARRAY[x, x]");
    for (operator_cost, can_batch) in [("DEFAULT", true), ("0", false), ("1e308", false)] {
        create_table(&mut session, "bigint[] DEFAULT pair(snowflake_generate())", "");
        session.run(&format!("SET cpu_operator_cost = {operator_cost}"));
        try_copy(&mut session).unwrap();
        session.run("RESET cpu_operator_cost");
        session.holds("SELECT bool_and(id[1] = id[2]) FROM t");
        assert_eq!(was_batched(&mut session), can_batch, "{operator_cost}");
    }
}

#[test]
fn a_trigger_in_c_gets_no_stable_wrapper() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!(
        "CREATE FUNCTION require_volatile_default() RETURNS trigger LANGUAGE c AS '{}'",
        neighbour(&server, 0)
    ));
    let trigger =
        "; CREATE TRIGGER look BEFORE INSERT ON t EXECUTE FUNCTION require_volatile_default()";
    create_table(&mut session, "bigint DEFAULT snowflake_generate()", trigger);
    try_copy(&mut session).unwrap();
    assert!(was_batched(&mut session));

    session.run("ALTER TABLE t ALTER id SET DEFAULT 1");
    session.fails(&copy_from_program(), "39P01", "cannot return a value");
}

#[test]
fn no_statement_can_make_the_stable_wrapper_run() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("SELECT 'sequencer_copy_default(internal)'::regprocedure");
    // Which error it is depends on the minor release.
    for argument in ["'{CONST}'", "'{CONST}'::internal", "1"] {
        let error = session.try_rows(&format!("SELECT sequencer_copy_default({argument}) IS NULL"));
        let code = error.unwrap_err().code().unwrap().code().to_owned();
        assert!(["0A000", "42846", "42883"].contains(&&*code), "{argument}: {code}");
    }

    // It would read this as a tree, if it trusted its argument.
    session.run(
        "CREATE FUNCTION impostor(text) RETURNS bigint STRICT LANGUAGE c
         AS '$libdir/sequencer', 'sequencer_copy_default_wrapper'",
    );
    session.fails("SELECT impostor('{CONST}')", "0A000", "only the planner");
}

#[test]
fn a_domain_that_keeps_the_stable_wrapper_after_a_copy_still_calls_it_for_each_value() {
    let server = Server::start();
    server.connect().run(
        "SELECT ticket_create('checks', block => 1);
         CREATE DOMAIN counted AS integer CHECK (ticket_nextval('checks') > 0);
         CREATE TABLE t (n integer, checked counted DEFAULT 1)",
    );
    let mut session = server.connect();
    try_copy(&mut session).unwrap();
    session
        .run("SET track_functions = 'all'; BEGIN; INSERT INTO t SELECT 0, generate_series(1, 10)");
    let calls =
        "SELECT calls FROM pg_stat_xact_user_functions WHERE funcname = 'sequencer_copy_default'";
    assert_eq!(session.number(calls), 10);
    assert_eq!(session.number("SELECT ticket_nextval('checks')"), ROWS + 11);
}

#[test]
fn privileges_and_refusals_are_the_generators_own() {
    let server = Server::start();
    let mut session = server.connect();
    create_table(&mut session, "bigint DEFAULT snowflake_generate()", "");
    session.run(
        "CREATE ROLE loader LOGIN; GRANT ALL ON t TO loader;
         REVOKE ALL ON FUNCTION snowflake_generate FROM PUBLIC",
    );
    let mut loader = server.connect_as("loader", "postgres");
    assert_error(&try_copy(&mut loader).unwrap_err(), "42501", "function snowflake_generate");

    session.run(
        "GRANT ALL ON FUNCTION snowflake_generate TO loader;
         REVOKE ALL ON FUNCTION sequencer_copy_default FROM PUBLIC",
    );
    try_copy(&mut loader).unwrap();
    assert!(!was_batched(&mut session));

    server.clock.jump_ms(-60_000);
    assert_error(&try_copy(&mut session).unwrap_err(), "55000", "behind");
    assert_eq!(session.number("SELECT count(*) FROM t"), ROWS);
}
