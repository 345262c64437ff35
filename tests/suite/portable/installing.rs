//! Installing and upgrading the SQL edition, and what other roles can do with it. None of this loads the library.

use sequencer_tests::{SQL_EDITION, Server, output};

use super::{empty_tenant, tenant};

#[test]
fn an_owner_installs_it_with_psql_and_again_without_harm() {
    let server = Server::builder().start_empty();
    let mut owner = empty_tenant(&server, "shop");
    let file = server.directory().join("sequencer.sql");
    std::fs::write(&file, SQL_EDITION).unwrap();
    output(
        server
            .tool("psql")
            .args(["--set=ON_ERROR_STOP=1", "--username=shop", "--dbname=shop", "--file"])
            .arg(file),
    );
    owner.run(
        "SELECT sequencer_set_node(3), sequencer_allow_layouts(); REVOKE EXECUTE ON FUNCTION id_encode FROM PUBLIC;
         CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_generate('javascript'), ref uuid DEFAULT ulid_generate());
         CREATE VIEW v AS SELECT snowflake_timestamp(id, 'javascript') FROM t; INSERT INTO t DEFAULT VALUES",
    );
    let dump = || {
        let text = output(server.tool("pg_dump").arg("shop"));
        Vec::from_iter(text.lines().filter(|line| !line.starts_with('\\')).map(str::to_owned))
    };
    let before = dump();
    owner.holds(&format!("BEGIN; {SQL_EDITION} SELECT current_schema() = 'public'"));
    owner.holds("SELECT count(*) = 0 FROM pg_locks WHERE relation = 'sequencer_lock'::regclass AND mode <> 'AccessShareLock'");
    owner.run("COMMIT");
    assert!(dump() == before);
    owner.run("GRANT ALL ON sequencer_mark, sequencer_lock TO pg_monitor");
    owner.run(&format!(
        "{SQL_EDITION} REVOKE SELECT ON sequencer_mark, sequencer_lock FROM pg_monitor"
    ));
    assert!(
        dump()
            .iter()
            .filter(|it| it.starts_with("GRANT"))
            .eq(before.iter().filter(|it| it.starts_with("GRANT")))
    );
    owner.holds("INSERT INTO t DEFAULT VALUES RETURNING snowflake_node(id, 'javascript') = 3");
    assert!(!owner.memory_map().contains("sequencer.so"));
}

#[test]
fn it_replaces_nothing_and_is_installed_only_once() {
    let server = Server::builder().start_empty();
    let mut owner = empty_tenant(&server, "shop");
    for theirs in [
        "CREATE FUNCTION ulid_generate() RETURNS uuid RETURN NULL::uuid",
        "CREATE SEQUENCE sequencer_last_1ms",
        "CREATE TABLE snowflake_layout ()",
    ] {
        owner.fails(&format!("{theirs}; {SQL_EDITION}"), "42710", "cannot install sequencer over");
    }
    owner.fails(&format!("SET search_path = ''; {SQL_EDITION}"), "3F000", "current schema");
    owner.fails(
        &format!(r#"CREATE SCHEMA "a'b"; SET search_path = "a'b"; {SQL_EDITION}"#),
        "3F000",
        "current schema",
    );
    owner.run(&format!(
        r#"CREATE SCHEMA "My IDs"; SET search_path = "My IDs"; {SQL_EDITION} RESET search_path"#
    ));
    owner.holds(r#"SELECT "My IDs".snowflake_timestamp("My IDs".snowflake_generate()) > now() - interval '1 s'"#);
    server.connect().run("CREATE ROLE clerk LOGIN");
    owner.run(r#"CREATE TABLE t (id bigint DEFAULT "My IDs".snowflake_generate('cluster'), u uuid DEFAULT "My IDs".ulid_generate()); GRANT INSERT ON t TO clerk"#);
    server
        .connect_as("clerk", "shop")
        .run("SET standard_conforming_strings = off; INSERT INTO t DEFAULT VALUES");
    owner.fails(SQL_EDITION, "42710", r#"already installed in schema "My IDs""#);
    let as_admin = format!(r#"SET search_path = "My IDs"; {SQL_EDITION}"#);
    server.connect_as("postgres", "shop").fails(&as_admin, "42710", "of role shop");
}

#[test]
fn other_roles_generate_and_can_do_no_harm() {
    let server = Server::builder().start_empty();
    let mut owner = empty_tenant(&server, "shop");
    server.connect().run("CREATE ROLE clerk LOGIN");
    owner.run(&format!(
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO clerk; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO clerk;
         ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC; {SQL_EDITION}
         CREATE SCHEMA own; GRANT ALL ON SCHEMA own TO clerk; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO clerk"
    ));
    let mut clerk = server.connect_as("clerk", "shop");
    clerk.run(
        "CREATE FUNCTION own.trap(bigint, integer) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
         CREATE OPERATOR own.>> (LEFTARG = bigint, RIGHTARG = integer, FUNCTION = own.trap);
         CREATE FUNCTION own.clock_timestamp() RETURNS timestamptz RETURN '2090-01-01'::timestamptz;
         CREATE TEMP SEQUENCE sequencer_last_1ms; CREATE DOMAIN pg_temp.regclass AS text CHECK (false);
         SET search_path = own, pg_catalog, public",
    );
    const IS_TIMELY: &str =
        "SELECT snowflake_timestamp(snowflake_generate()) - now() BETWEEN '-1 s' AND '1 s'";
    clerk.holds(IS_TIMELY);
    for harm in [
        "SELECT sequencer_set_node(1)",
        "SELECT sequencer_advance(now() + interval '1 year')",
        "SELECT sequencer_raise_mark(4e9::bigint, true)",
        "SELECT sequencer_allow_layouts()",
        "SELECT setval('public.sequencer_last_1ms', 0)",
        "BEGIN; LOCK sequencer_lock",
        "SELECT sequencer_wait_for_lock()",
    ] {
        clerk.fails(harm, "42501", "");
        clerk.run("ROLLBACK");
    }
    clerk.fails("SELECT nextval('public.sequencer_last_1ms')", "2200H", "maximum");
    clerk.run("SELECT sequencer_next(jsonb_populate_record(sequencer_parse('default'), '{\"sequence_bits\": -10}'))");
    clerk.fails("SELECT sequencer_next(jsonb_populate_record(sequencer_parse('default'), '{\"tick_ms\": 7}'))", "22023", "fields");
    clerk.run("BEGIN; SELECT snowflake_generate()");
    owner.holds(IS_TIMELY);
}

#[test]
fn a_call_leaves_no_lock_that_matters_and_no_trace_in_lastval() {
    let server = Server::builder().start_empty();
    let mut owner = tenant(&server, "shop");
    owner.run("CREATE SEQUENCE s START 7; SELECT nextval('s'); BEGIN; SELECT snowflake_generate(), sequencer_set_node(1), sequencer_advance('2025-01-01')");
    owner.holds("SELECT lastval() = 7 AND NOT EXISTS (SELECT FROM pg_locks WHERE relation = 'sequencer_lock'::regclass)");
    owner.fails("ROLLBACK; BEGIN READ ONLY; SELECT snowflake_generate()", "25006", "read-only");
}

#[test]
fn other_layouts_are_allowed_only_when_no_call_can_leave_its_layout_out() {
    let server = Server::builder().start_empty();
    let mut owner = tenant(&server, "shop");
    owner.fails("SELECT snowflake_generate('javascript')", "0A000", "sequencer_allow_layouts()");
    owner.run("CREATE TABLE t AS SELECT snowflake_generate('cluster') AS id");
    for stored in [
        "CREATE VIEW v AS SELECT snowflake_timestamp(id) FROM t",
        "CREATE INDEX ON t (snowflake_node(id))",
        "ALTER TABLE t ADD CHECK (id > snowflake_min('2025-01-01'))",
        "CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN SNOWFLAKE_MAX(date_trunc('day', greatest(now(), 'Jan 1, 2025'))); END $$",
    ] {
        owner.fails(
            &format!("{stored}; SELECT sequencer_allow_layouts()"),
            "55006",
            "leave the layout out",
        );
    }
    let mut open = server.connect_as("shop", "shop");
    open.run("PREPARE old AS SELECT snowflake_timestamp(id) FROM t; EXECUTE old; PREPARE bound AS SELECT snowflake_min('2025-01-01'); EXECUTE bound");
    open.run("SELECT snowflake_generate()");
    owner.run("CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN snowflake_max(now(), 'default'); END $$");
    owner.run("SELECT sequencer_allow_layouts()");
    for omitted in
        ["EXECUTE old", "EXECUTE bound", "SELECT snowflake_decode(1)", "SELECT snowflake_worker(1)"]
    {
        open.fails(omitted, "22023", "needs a layout");
    }
    open.holds(
        "SELECT snowflake_generate('javascript') < 2 ^ 53 AND snowflake_generate() > 2 ^ 53",
    );
}

#[test]
fn decoders_and_bounds_fold() {
    let server = Server::builder().start_empty();
    let mut owner = tenant(&server, "shop");
    owner.run("CREATE TABLE t (id bigint PRIMARY KEY); SET enable_seqscan = off");
    let plan = owner.text("EXPLAIN VERBOSE SELECT snowflake_timestamp(id), snowflake_worker(id, 'twitter') FROM t WHERE id >= snowflake_min('2025-01-01')");
    assert!(
        plan.contains("Index Cond: (t.id >= '")
            && !plan.contains("sequencer_")
            && !plan.contains("snowflake_"),
        "{plan}"
    );
}
