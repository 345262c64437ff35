//! However the library is first loaded, a configured value is in force or generation is refused.

use sequencer_tests::{Server, Session, eventually};

use crate::{NEXTVAL, NODE};

const CONFIGURATION: &str = "sequencer.node_id = 7\nsequencer.clock_policy = error
    sequencer.max_clock_drift = 10ms\nsequencer.on_copy = ignore\nsequencer.time_filters = off
    sequencer.backfill_delay = 5ms\nsequencer.layout_check = off\nsequencer.lease_nodes = '16-31'";
const SETTINGS: &str =
    "SELECT setting FROM pg_settings WHERE name LIKE 'sequencer.%' ORDER BY name";
const IN_PARALLEL: &str = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0";

fn has_library(session: &mut Session) -> bool {
    session.memory_map().contains("/sequencer.so")
}

#[test]
fn every_way_of_loading_the_library_keeps_every_setting() {
    let server = Server::builder().set(CONFIGURATION).start();
    server.connect().run(
        "CREATE ROLE clerk LOGIN; CREATE ROLE loader LOGIN; ALTER ROLE loader SET sequencer.node_id = 9;
         CREATE TABLE orders AS SELECT n, ulid_generate() AS ref FROM generate_series(1, 20000) AS n;
         CREATE TABLE notes (n int);
         CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM ulid_generate(); RETURN NEW; END';
         CREATE TRIGGER stamp BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION stamp();
         CREATE FUNCTION lazy(int) RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN PERFORM ulid_generate(); RETURN 1; END';
         CREATE FUNCTION definer() RETURNS int SECURITY DEFINER SET sequencer.node_id = 3 LANGUAGE plpgsql AS 'BEGIN RETURN lazy(1); END';
         CREATE FUNCTION refresh() RETURNS void SECURITY DEFINER LANGUAGE sql AS 'REFRESH MATERIALIZED VIEW public.stamps';
         CREATE MATERIALIZED VIEW stamps AS SELECT ulid_generate();
         GRANT ALL ON orders, notes TO PUBLIC; ANALYZE",
    );
    for (way, sql) in [
        ("a type's input", "SELECT '01GV5PA9EQG7D82Q3Y4PKBZSYV'::ulid IS NULL"),
        ("a type's output in a parallel leader", "SELECT * FROM orders WHERE n = 5"),
        ("a function in a parallel leader", "SELECT sum(lazy(n)) FROM orders"),
        ("a support function", "EXPLAIN SELECT FROM orders WHERE ulid_timestamp(ref) > now()"),
        ("a trigger", "INSERT INTO notes VALUES (1)"),
        ("a function with a setting of its own", "SELECT definer()"),
        ("a security-restricted operation", "SELECT refresh()"),
        (
            "a transaction that rolls back",
            "BEGIN; SET LOCAL sequencer.time_filters = on; SELECT lazy(1); ROLLBACK",
        ),
        (
            "a subtransaction that fails",
            "DO 'BEGIN PERFORM 1 / (lazy(1) - 1); EXCEPTION WHEN division_by_zero THEN END'",
        ),
    ] {
        for (role, node_id) in [("clerk", "7"), ("loader", "9")] {
            let mut session = server.connect_as(role, "postgres");
            session.run(IN_PARALLEL);
            assert!(!has_library(&mut session), "{way}");
            session.run(sql);
            assert!(has_library(&mut session), "{way}");
            assert_eq!(
                session.lines(SETTINGS),
                ["5", "error", "off", "16-31", "10", node_id, "ignore", "off"],
                "{way}"
            );
            assert_eq!(session.text(NODE), node_id, "{way}");
        }
    }
    assert!(!server.log().contains("WARNING"), "{}", server.log());
}

#[test]
fn a_parallel_query_keeps_the_sessions_values_in_the_leader_and_its_workers() {
    let server = Server::builder().set(CONFIGURATION).start();
    server.connect().run(
        "CREATE TABLE orders AS SELECT ulid_generate() AS ref FROM generate_series(1, 20000);
         CREATE FUNCTION drift(ulid) RETURNS text PARALLEL SAFE LANGUAGE plpgsql
             AS $$ BEGIN PERFORM ulid_generate(); RETURN current_setting('sequencer.max_clock_drift'); END $$",
    );
    let mut session = server.connect();
    session.run(&format!(
        "{IN_PARALLEL}; SET parallel_leader_participation = off; SET sequencer.max_clock_drift = 20; SET sequencer.node_id = 5"
    ));
    assert_eq!(session.text("SELECT min(drift(ref)), max(drift(ref)) FROM orders"), "20ms|20ms");
    assert!(!has_library(&mut session), "the workers did not run the query");
    session.run("BEGIN; SET LOCAL sequencer.node_id = 6; SELECT ref FROM orders");
    assert_eq!(session.lines(&format!("{NODE}; COMMIT; {NODE}")), ["6", "5"]);
    assert_eq!(session.number(&format!("RESET sequencer.node_id; {NODE}")), 7);
}

#[test]
fn an_apply_worker_generates_under_the_databases_node_id() {
    let (publisher, subscriber) =
        (Server::builder().set("wal_level = logical").start(), Server::start());
    publisher.connect().run("CREATE TABLE t (n int); CREATE PUBLICATION p FOR TABLE t");
    let mut session = subscriber.connect();
    session.run(
        "ALTER DATABASE postgres SET sequencer.node_id = 7;
         CREATE TABLE t (n int, id bigint DEFAULT snowflake_generate())",
    );
    let source = publisher.conninfo();
    session.run(&format!(
        "CREATE SUBSCRIPTION s CONNECTION '{source}' PUBLICATION p WITH (copy_data = false)"
    ));
    publisher.connect().run("INSERT INTO t VALUES (1)");
    eventually("the row arrives", || session.number("SELECT count(*) FROM t") == 1);
    assert_eq!(session.number("SELECT snowflake_node(id) FROM t"), 7);
}

#[test]
fn a_connection_option_that_displaces_a_setting_stops_generation() {
    let server = Server::builder().set(CONFIGURATION).start();
    server.connect().run(
        "CREATE ROLE clerk LOGIN; ALTER DATABASE postgres SET sequencer.lease_nodes = '16-31'",
    );
    for (name, value) in [
        ("node_id", "9"),
        ("clock_policy", "logical"),
        ("max_clock_drift", "1"),
        ("on_copy", "warn"),
    ] {
        let option = format!("-c sequencer.{name}={value}");
        let connect = |user| server.connect_with(|config| _ = config.user(user).options(&option));
        let mut clerk = connect("clerk");
        let error = clerk.fails(NEXTVAL, "55P02", "connection's options");
        assert!(error.to_string().contains(name), "{error}");
        assert_eq!(
            clerk.text("SELECT severity, object FROM sequencer_audit()"),
            format!("error|sequencer.{name}")
        );
        clerk.run("SELECT ulid_generate()");

        let mut admin = connect("postgres");
        admin.run(NEXTVAL);
        assert!(admin.lines(SETTINGS).iter().any(|setting| setting == value), "{name}");
    }
}

#[test]
fn an_invalid_value_stops_generation_until_one_as_strong_replaces_it() {
    for preload in ["", "sequencer"] {
        let server = Server::builder()
            .set(&format!("shared_preload_libraries = '{preload}'\nsequencer.clock_policy = eror"))
            .start();
        let mut session = server.connect();
        session.fails(NEXTVAL, "55P02", "sequencer.clock_policy");
        session.run(&format!("BEGIN; SET LOCAL sequencer.clock_policy = wait; {NEXTVAL}; COMMIT"));
        server.clock.jump_ms(1);
        session.fails(NEXTVAL, "55P02", "sequencer.clock_policy");
        server.configure("sequencer.clock_policy = error");
        server.pg_ctl(&["reload"]);
        eventually("the reload cures it", || session.try_rows(NEXTVAL).is_ok());
    }

    let server = Server::start();
    server.connect().run("ALTER DATABASE postgres SET sequencer.max_clock_drift = '10 msec'");
    let mut session = server.connect();
    session.fails(NEXTVAL, "55P02", "sequencer.max_clock_drift");
    server.configure("sequencer.max_clock_drift = 1min");
    server.pg_ctl(&["reload"]);
    eventually("the reload arrives", || session.text("SHOW sequencer.max_clock_drift") == "1min");
    session.fails(NEXTVAL, "55P02", "sequencer.max_clock_drift");
}
