//! A dump moves between the editions by the commands in the manual.

use std::fs;

use sequencer_tests::{SQL_EDITION, Server, output};

use crate::time_ms;

const PAGE: &str = include_str!("../../../docs/sql-edition.md");
const SCHEMA: &str = "
    CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate(), ref uuid DEFAULT ulid_generate(), u uuid DEFAULT uuidv7_generate());
    CREATE TABLE sequencer_tracks AS SELECT 1 AS n; CREATE FUNCTION snowflake_export() RETURNS int RETURN 1; REVOKE ALL ON FUNCTION snowflake_export FROM PUBLIC;
    CREATE TABLE js (id bigint DEFAULT snowflake_generate('javascript'));
    CREATE TABLE small (id bigint DEFAULT snowflake_generate('cluster'));
    CREATE VIEW timed AS SELECT id_encode(id), snowflake_timestamp(id, 'default'), ulid_timestamp(ref) FROM orders;
    CREATE INDEX ON small (snowflake_node(id, 'cluster'));
    INSERT INTO orders SELECT FROM generate_series(1, 100); INSERT INTO small DEFAULT VALUES";

/// Runs the manual's commands under `heading`, and checks the new database with its clock set back.
fn move_to(from: &Server, heading: &str, settle: &str) -> Server {
    let commands = PAGE
        .split_once(heading)
        .unwrap()
        .1
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh\n")
        .unwrap();
    let to = Server::builder().start_empty();
    fs::copy(from.dump("old.dump"), to.directory().join("app.dump")).unwrap();
    fs::write(to.directory().join("sequencer.sql"), SQL_EDITION).unwrap();
    let script = format!("PATH=$0:$PATH; new=postgres; schema=public\n{commands}");
    output(to.tool("/bin/sh").args(["-ec", &script]).arg(to.bindir()));

    let rows = "TABLE orders ORDER BY id; TABLE timed ORDER BY 1; TABLE sequencer_tracks; SELECT has_function_privilege('public', 'snowflake_export()', 'EXECUTE')";
    assert_eq!(to.connect().lines(rows), from.connect().lines(rows));
    to.connect().run(settle);
    let mut session = to.connect();
    let highest = session.number("SELECT max(id) FROM orders");
    to.clock.run_from(time_ms(highest) - 500);
    session.holds(&format!(
        "INSERT INTO orders DEFAULT VALUES RETURNING id > {highest} AND snowflake_node(id, 'default') = 7"
    ));
    session.holds("INSERT INTO small DEFAULT VALUES RETURNING snowflake_node(id, 'cluster') = 7");
    to
}

#[test]
fn from_the_extension_and_back() {
    let extension = Server::builder().set("sequencer.node_id = 7").start();
    extension.connect().run(SCHEMA);
    let portable = move_to(&extension, "### From the extension", "");
    assert!(!portable.connect().memory_map().contains("sequencer.so"));
    portable.connect().fails(
        "DELETE FROM js WHERE id < snowflake_min(now())",
        "22023",
        "needs a layout",
    );
    move_to(&portable, "### To the extension", "ALTER DATABASE postgres SET sequencer.node_id = 7");
}

#[test]
fn to_the_extension_which_asks_for_the_node_id_and_checks_layouts() {
    let portable = Server::builder().start_with_sql_edition();
    portable.connect().run(&format!("SELECT sequencer_set_node(7); {SCHEMA}"));
    let settle = "DO $$ BEGIN PERFORM snowflake_generate(); RAISE 'it generated as node 0'; EXCEPTION WHEN cant_change_runtime_param THEN NULL; END $$;
                  ALTER DATABASE postgres SET sequencer.node_id = 7";
    let extension = move_to(&portable, "### To the extension", settle);
    let mut session = extension.connect();
    session.fails("DELETE FROM js WHERE snowflake_timestamp(id) < now()", "22023", "'javascript'");
    let fresh = Server::start();
    fresh.connect().run(SCHEMA);
    let objects =
        "SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'public'::regnamespace
                   UNION SELECT relname FROM pg_class WHERE relname ~ '^sequencer' ORDER BY 1";
    assert_eq!(session.lines(objects), fresh.connect().lines(objects));
}
