//! The extension is trusted: whoever installs or uses it gains no rights by that.

use sequencer_tests::{PLANTS, Server, assert_distinct};

use crate::NEXTVAL;

#[test]
fn planted_objects_are_never_run() {
    for plants_first in [true, false] {
        let server = Server::start();
        let mut owner = server.tenant("shop");
        owner.run("DROP EXTENSION sequencer; CREATE SCHEMA app; CREATE TABLE public.t (id serial PRIMARY KEY)");
        let mut steps = [PLANTS, "CREATE EXTENSION sequencer SCHEMA app"];
        if !plants_first {
            steps.reverse();
        }
        steps.into_iter().for_each(|sql| owner.run(sql));
        owner.run(
            "CREATE FUNCTION app.planted() RETURNS app.snowflake_layout IMMUTABLE LANGUAGE plpgsql
                 AS $$ BEGIN ASSERT current_user = 'shop', 'planted code ran'; RETURN 'default'; END $$;
             CREATE TABLE public.u (id bigint DEFAULT app.snowflake_generate(app.planted()));
             CREATE SEQUENCE public.sequencer_mark",
        );

        let mut admin = server.connect_as("postgres", "shop");
        admin.run("SET search_path = public, app, pg_catalog; CREATE TEMP SEQUENCE sequencer_mark");
        admin.run("SELECT snowflake_nextval(), ticket_nextval(ticket_create('tickets')), sequencer_advance('2020-01-01Z')");
        admin.run("TABLE sequencer_status; TABLE snowflake_layouts; SELECT sequencer_advise(); SELECT snowflake_adopt('t', 'id', false)");
        let advised =
            admin.text("SELECT column_sql FROM sequencer_advise() WHERE scheme = 'snowflake'");
        admin.run(&format!("ALTER TABLE t ADD advised {advised}"));
        admin.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 0 AND advised > 0");
        assert_eq!(admin.text("SELECT * FROM sequencer_audit()"), "");
        admin.fails("SELECT snowflake_nextval('default')", "P0001", "planted code ran");
        admin.holds("SELECT NOT (SELECT is_called FROM public.sequencer_mark) AND last_value > 0 FROM app.sequencer_mark");
    }
}

#[test]
fn a_planted_object_with_the_name_of_one_of_ours_stops_the_installation() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run("DROP EXTENSION sequencer; CREATE SCHEMA app");
    for (plant, code) in [
        ("CREATE SEQUENCE app.sequencer_mark", "42P07"),
        ("CREATE FUNCTION app.sequencer_instant(date) RETURNS timestamptz RETURN now()", "42723"),
        ("CREATE DOMAIN app.ulid AS int", "42710"),
    ] {
        owner.fails(
            &format!("{plant}; CREATE EXTENSION sequencer SCHEMA app"),
            code,
            "already exists",
        );
    }
}

#[test]
fn any_role_uses_the_defaults_in_any_schema_with_no_grant() {
    let server = Server::start();
    let mut admin = server.connect();
    admin.run(
        r#"DROP EXTENSION sequencer; CREATE SCHEMA "ID tools"; CREATE EXTENSION sequencer SCHEMA "ID tools";
           CREATE TABLE t (id bigint DEFAULT "ID tools".snowflake_nextval(), ref "ID tools".ulid PRIMARY KEY DEFAULT "ID tools".ulid_generate());
           CREATE ROLE clerk LOGIN; GRANT ALL ON t TO clerk; ALTER SCHEMA "ID tools" RENAME TO ids"#,
    );
    let mut clerk = server.connect_as("clerk", "postgres");
    clerk.run("INSERT INTO t SELECT FROM generate_series(1, 10000); SET enable_seqscan = off");
    let sql =
        "SELECT count(*) FROM t WHERE ref < (SELECT ref FROM t ORDER BY ref OFFSET 9 LIMIT 1)";
    assert_eq!(clerk.number(sql), 9);
    assert!(clerk.text(&format!("EXPLAIN {sql}")).contains("Index Cond"));
}

#[test]
fn one_databases_owner_cannot_make_anothers_calls_fail_or_repeat() {
    let server = Server::start();
    let (mut owner, mut victim) = (server.tenant("shop"), server.connect());
    // With the clock frozen and this policy, any disturbance would be an error.
    victim.run("SET sequencer.clock_policy = error; SET sequencer.max_clock_drift = 0");
    server.clock.freeze_at(1_893_456_000_000);
    let mut ids = victim.numbers(NEXTVAL);
    for (misdeed, fails) in [
        ("SELECT snowflake_nextval('time:41 slot:5 sequence:12 epoch:2000-01-01')", false),
        ("SELECT snowflake_nextval('time:30 sequence:12 epoch:2030-01-01 tick:1s')", false),
        ("SELECT snowflake_nextval('time:41 sequence:12 epoch:2999-01-01')", true),
        (
            "SELECT setval('sequencer_mark', last_value + (1::bigint << 50) + 1) FROM sequencer_mark; SELECT sequencer_advance('2020-01-01Z')",
            false,
        ),
        (NEXTVAL, true),
        ("SELECT setval('sequencer_mark', 9223372036854775806); TABLE sequencer_status", false),
        (NEXTVAL, true),
        ("SELECT setval('sequencer_mark', 0); SELECT snowflake_nextval()", false),
        ("SELECT sequencer_reset_clock()", true),
        ("ALTER DATABASE shop SET sequencer.max_clock_drift = '1d'", true),
        (
            "DROP EXTENSION sequencer; CREATE EXTENSION sequencer; BEGIN; SELECT sequencer_advance('2500-01-01Z')",
            false,
        ),
    ] {
        assert_eq!(owner.try_rows(misdeed).is_err(), fails, "{misdeed}");
        ids.push(victim.number(NEXTVAL));
    }
    assert_distinct(ids);
}

#[test]
fn a_function_is_still_known_after_it_is_given_a_setting() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "ALTER FUNCTION snowflake_generate SET search_path = pg_catalog;
         ALTER FUNCTION snowflake_layout_out SECURITY DEFINER;
         CREATE TABLE t (id bigint DEFAULT snowflake_generate('twitter'), narrow int DEFAULT snowflake_generate('tsid'))",
    );
    session.fails("SELECT snowflake_adopt('t', 'id')", "55006", "cannot move column");
    session.holds("SELECT count(*) = 1 FROM sequencer_audit() WHERE object = 'public.t.narrow'");
}

#[test]
fn functions_are_known_whatever_path_the_library_was_installed_under() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("UPDATE pg_proc SET probin = 'sequencer' WHERE probin = '$libdir/sequencer'");
    session.holds("SELECT count(layout) = 12 FROM snowflake_layouts");
    session.run(
        "CREATE TABLE t (narrow int DEFAULT snowflake_generate()); SELECT snowflake_nextval()",
    );
    session.holds(
        "SELECT last_value > 0 FROM sequencer_claim, sequencer_audit() WHERE object = 'public.t.narrow'",
    );
}
