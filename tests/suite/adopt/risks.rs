//! What would break the application blocks the plan, until it is cured or accepted.

use sequencer_tests::{Server, Session};

use super::{OFFLINE, ONLINE, adopt, run, statements};

/// Asserts that exactly these risks block, each given as `risk phase object`.
#[track_caller]
fn assert_blocked_by(session: &mut Session, arguments: &str, expected: &[&str]) {
    let mut found = session.lines(&format!("SELECT concat_ws(' ', risk, phase, object) FROM snowflake_adopt_risks({arguments}) WHERE blocks"));
    found.sort();
    let mut expected = expected.to_vec();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_refusal_lists_its_phases_risks_with_their_cures_and_its_hint_works() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE orders (id serial PRIMARY KEY, total int); CREATE TABLE refunds (order_id int);
         CREATE MATERIALIZED VIEW snapshot AS TABLE orders; CREATE VIEW numbers AS SELECT lpad(id::text, 8, '0') FROM orders",
    );
    let refusal = |owner: &mut Session, call: &str| {
        let error = owner.fails(&format!("SELECT {call}"), "55006", "cannot");
        let risks = error.detail().unwrap().lines().map(|line| line.split(':').next().unwrap());
        (
            Vec::from_iter(risks).join(" "),
            error.detail().unwrap().to_owned(),
            error.hint().unwrap().to_owned(),
        )
    };
    for call in [
        "snowflake_adopt_schema()",
        "snowflake_adopt('orders', 'id')",
        "snowflake_adopt('orders', 'id', false)",
    ] {
        let (risks, detail, hint) = refusal(&mut owner, call);
        assert_eq!(risks, "refresh narrow_column narrow_use");
        assert!(
            detail.contains("pass also => ARRAY['public.refunds.order_id']")
                && hint.contains("snowflake_widen()")
        );
    }
    assert_eq!(
        refusal(&mut owner, "snowflake_widen(online => true, accept => '{refresh}')").0,
        "column_order"
    );
    for (call, expected) in [
        ("snowflake_widen(online => true, ", "column_order refresh"),
        ("snowflake_switch(", "narrow_column narrow_use"),
    ] {
        let (risks, _, hint) = refusal(&mut owner, &format!("{call}skip => NULL)"));
        assert_eq!(risks, expected);
        let accept = hint.split_once("pass ").unwrap().1.split_once(". ").unwrap().0;
        let steps = statements(&mut owner, &format!("{call}{accept})"));
        run(&mut owner, &steps);
    }
    owner.holds("INSERT INTO orders DEFAULT VALUES RETURNING id > 1e15");
    let audit = "SELECT hint FROM sequencer_audit() WHERE object = 'public.refunds.order_id'";
    let hint = owner.text(audit);
    let steps =
        statements(&mut owner, hint.split_once("plan of ").unwrap().1.trim_end_matches('.'));
    run(&mut owner, &steps);
    assert_eq!(owner.text(audit), "");
}

#[test]
fn functions_that_cannot_take_the_ids_block() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE projects (id serial PRIMARY KEY);
         CREATE FUNCTION takes(integer) RETURNS text LANGUAGE sql AS 'SELECT $1::text';
         CREATE FUNCTION holds() RETURNS void LANGUAGE plpgsql AS 'DECLARE n INT; BEGIN SELECT id INTO n FROM PROJECTS; END';
         CREATE FUNCTION gives() RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM projects; END';
         CREATE PROCEDURE reads() LANGUAGE sql AS 'SELECT id FROM projects';
         CREATE FUNCTION locks() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7, coalesce(NEW.id, 0)); RETURN NEW; END';
         CREATE FUNCTION locks_well() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(NEW.id); RETURN NEW; END';
         CREATE FUNCTION pads() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '%', LPAD(NEW.id::text, 8, '0'); END $$;
         CREATE TRIGGER a AFTER INSERT ON projects FOR EACH ROW EXECUTE FUNCTION locks();
         CREATE TRIGGER b AFTER INSERT ON projects FOR EACH ROW EXECUTE FUNCTION locks_well();
         CREATE TRIGGER c AFTER INSERT ON projects FOR EACH ROW EXECUTE FUNCTION pads();
         CREATE FUNCTION unrelated(bigint) RETURNS text LANGUAGE plpgsql AS 'DECLARE n int; BEGIN RETURN ''subprojects''; END'",
    );
    assert_blocked_by(
        &mut owner,
        OFFLINE,
        &[
            "narrow_use widen public.gives()",
            "narrow_use switch public.holds()",
            "narrow_use switch public.pads()",
            "narrow_use widen public.locks()",
        ],
    );
    assert_eq!(
        owner.text("SELECT object FROM snowflake_adopt_risks() WHERE NOT blocks"),
        "public.takes(integer)"
    );
}

#[test]
fn another_roles_function_gets_a_note() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run("CREATE TABLE t (id serial PRIMARY KEY)");
    server.connect_as("postgres", "shop").run(
        "CREATE FUNCTION theirs() RETURNS void LANGUAGE plpgsql AS 'BEGIN DELETE FROM t; END'",
    );
    owner.holds("SELECT bool_or(note LIKE '%its owner runs: ALTER ROUTINE public.theirs() SECURITY INVOKER;') FROM snowflake_widen()");
}

#[test]
fn likely_columns_block_until_they_are_in_also_and_the_others_are_listed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        r#"CREATE TABLE users (id serial PRIMARY KEY); CREATE TABLE page (page_id serial PRIMARY KEY);
           CREATE TABLE queues (id serial PRIMARY KEY); CREATE TABLE categories (id serial PRIMARY KEY);
           CREATE TABLE m (user_id int, "mainCategoryId" int, rev_page int, queue int, creator int, owner_id int, owner_type text,
                           pl_from int, lastupdatedby int, objectid int, objecttype text, wide_user_id bigint, tied_user_id int REFERENCES users)"#,
    );
    let likely = [
        "user_id",
        r#""mainCategoryId""#,
        "rev_page",
        "queue",
        "creator",
        "owner_id",
        "lastupdatedby",
        "objectid",
    ]
    .map(|it| format!("narrow_column switch public.m.{it}"));
    assert_blocked_by(&mut session, "", &likely.each_ref().map(String::as_str));
    let also = "also => ARRAY(SELECT object FROM snowflake_adopt_risks() WHERE blocks)";
    assert_eq!(
        session.text(&format!("SELECT object, blocks FROM snowflake_adopt_risks({also})")),
        "public.m.pl_from|f"
    );
}

#[test]
fn copies_of_a_key_the_tables_that_its_triggers_write_and_other_short_types_block() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE users (id serial PRIMARY KEY); CREATE TABLE users_history (LIKE users); CREATE TABLE codes (id int);
         CREATE SCHEMA audit; CREATE TABLE audit.users (LIKE users); CREATE TABLE audit.log (row_id int, count int);
         CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit.log (row_id) VALUES (NEW.id); END';
         CREATE TRIGGER record AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION record();
         CREATE DOMAIN number AS int;
         CREATE TABLE odd (user_id numeric(20, 2), a_user_id varchar(10), b_user_id number, c_user_id numeric, d_user_id varchar(19), user_ids int[])",
    );
    let likely = [
        "public.users_history.id",
        "audit.users.id",
        "audit.log.row_id",
        "public.odd.user_id",
        "public.odd.a_user_id",
        "public.odd.b_user_id",
        "public.odd.user_ids",
    ];
    let likely = likely.map(|it| format!("narrow_column switch {it}"));
    assert_blocked_by(&mut session, "", &likely.each_ref().map(String::as_str));
}

#[test]
fn what_the_new_ids_do_not_fit_blocks_whether_or_not_the_key_is_wide_yet() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id bigserial, region text) PARTITION BY LIST (region);
         CREATE TABLE closed PARTITION OF t FOR VALUES IN ('a') PARTITION BY RANGE (id);
         CREATE TABLE closed_1 PARTITION OF closed FOR VALUES FROM (MINVALUE) TO (1000);
         CREATE TABLE open PARTITION OF t FOR VALUES IN ('b') PARTITION BY RANGE (id);
         CREATE TABLE open_1 PARTITION OF open FOR VALUES FROM (1) TO (MAXVALUE);
         CREATE TABLE u (id serial PRIMARY KEY CONSTRAINT small CHECK (id < 1000) CONSTRAINT positive CHECK (id > 0));
         CREATE VIEW cut AS SELECT id::smallint FROM u; CREATE VIEW inexact AS SELECT id::float8 FROM u;
         CREATE VIEW plain AS TABLE u; CREATE VIEW padded AS SELECT lpad(id::text, 8, '0') FROM plain;
         CREATE VIEW counted AS SELECT count(id)::int FROM u;
         CREATE TABLE docs (owner int DEFAULT current_setting('app.user')::int REFERENCES u);
         CREATE POLICY own ON docs USING (owner = current_setting('app.user')::int)",
    );
    let expected = [
        "partition switch public.closed",
        "narrow_use switch constraint small on table public.u",
        "narrow_use switch view public.cut",
        "narrow_use switch view public.inexact",
        "narrow_use switch view public.padded",
        "narrow_use switch policy own on table public.docs",
        "narrow_use switch public.docs.owner",
    ];
    assert_blocked_by(&mut session, "", &expected);
    let steps = statements(&mut session, "snowflake_widen()");
    run(&mut session, &steps);
    assert_blocked_by(&mut session, "", &expected);
}

#[test]
fn no_sequence_is_left_frozen_under_its_old_name() {
    for default in [
        "nextval('s')",
        "nextval('s'::text)",
        "nextval('s')::integer",
        "nextval('public.s'::text)::integer",
    ] {
        for (user, object) in [
            (
                "CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $$ SELECT CURRVAL('PUBLIC.s') $$",
                "function public.f()",
            ),
            (
                "CREATE TABLE other (code text PRIMARY KEY, n bigint DEFAULT nextval('s'))",
                "default value for column n of table public.other",
            ),
        ] {
            let server = Server::start();
            let mut session = server.connect();
            session.run(&format!(
                "CREATE SEQUENCE s; CREATE TABLE t (id int PRIMARY KEY DEFAULT {default}); {user}"
            ));
            session.run("INSERT INTO t DEFAULT VALUES");
            let expected =
                [&format!("sequence_use switch {object}"), "sequence_use switch sequence public.s"];
            let cast = default.ends_with("integer").then_some("narrow_use widen public.t.id");
            assert_blocked_by(
                &mut session,
                "",
                &[&expected[..1 + usize::from(default.contains("text"))], cast.as_slice()].concat(),
            );
            adopt(&mut session, OFFLINE);
            session.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 1e15");
            session.fails("SELECT currval('s')", "42P01", "does not exist");
            if object.starts_with("default") {
                session.holds("INSERT INTO other VALUES ('a') RETURNING n = 2");
            }
        }
    }
}

#[test]
fn lastval_and_currval_block_and_then_do_what_the_manual_says() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial); CREATE SEQUENCE other START 77;
         CREATE VIEW v AS SELECT currval(pg_get_serial_sequence('t', 'id'));
         CREATE FUNCTION peek() RETURNS bigint LANGUAGE sql AS 'SELECT last_value FROM t_id_seq';
         CREATE FUNCTION last() RETURNS bigint LANGUAGE sql AS 'SELECT lastval()';
         CREATE FUNCTION current() RETURNS bigint LANGUAGE sql AS $$ SELECT currval(pg_get_serial_sequence('t', 'id')) $$",
    );
    assert_blocked_by(
        &mut session,
        "",
        &[
            "sequence_use switch rule _RETURN on view public.v",
            "sequence_use switch function public.peek()",
            "sequence_use switch function public.current()",
            "sequence_use switch function public.last()",
        ],
    );
    adopt(&mut session, OFFLINE);
    session
        .run("SELECT nextval('other'); TRUNCATE t RESTART IDENTITY; INSERT INTO t DEFAULT VALUES");
    assert_eq!(session.text("SELECT last(), current(), id > 1e15 FROM t"), "77|NULL|t");
}

#[test]
fn columns_that_change_places_and_functions_that_go_by_position_block() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY, n bigint); CREATE TABLE in_place (n bigint, id serial PRIMARY KEY);
         CREATE FUNCTION bare() RETURNS void LANGUAGE sql AS 'INSERT INTO t VALUES (DEFAULT, 7)';
         CREATE FUNCTION typed() RETURNS void LANGUAGE plpgsql AS 'DECLARE r t%ROWTYPE; BEGIN SELECT id, n INTO r FROM t; END';
         CREATE FUNCTION rows() RETURNS SETOF t LANGUAGE sql AS 'SELECT id, n FROM t';
         CREATE FUNCTION copies() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO history SELECT NEW.*; RETURN NEW; END';
         CREATE TRIGGER copies AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION copies();
         CREATE FUNCTION listed() RETURNS void LANGUAGE sql AS 'INSERT INTO t (n) VALUES (7); INSERT INTO t DEFAULT VALUES'",
    );
    let expected = ["t", "bare()", "typed()", "rows()", "copies()"]
        .map(|it| format!("column_order widen public.{it}"));
    assert_blocked_by(&mut session, ONLINE, &expected.each_ref().map(String::as_str));
    assert_blocked_by(&mut session, OFFLINE, &[]);
    session.run(
        "ALTER TABLE in_place ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED, ADD last text",
    );
    assert_blocked_by(&mut session, OFFLINE, &["column_order widen public.in_place"]);
}

#[test]
fn what_surrounds_the_tables_can_block() {
    let server = Server::builder().set("wal_level = logical").start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE wide (id bigserial PRIMARY KEY); CREATE ROLE clerk");
    for (change, expected) in [
        ("CREATE PUBLICATION p FOR TABLE t", &["change_feed widen public.t"][..]),
        ("CREATE TABLE ar_internal_metadata ()", &["framework both ar_internal_metadata"]),
        (
            "CREATE TABLE django_migrations (); CREATE TABLE auth_user (id bigserial PRIMARY KEY)",
            &["framework widen public.t", "framework switch public.auth_user"],
        ),
        (
            "GRANT INSERT ON t TO clerk; REVOKE EXECUTE ON FUNCTION snowflake_generate_ordered FROM PUBLIC",
            &["privilege switch public.t"],
        ),
        ("SET LOCAL snowflake.node = 3", &["node_id switch snowflake.node"]),
        ("INSERT INTO wide VALUES (2e12)", &["serial_times switch public.wide"]),
    ] {
        session.run(&format!("BEGIN; {change}"));
        assert_blocked_by(&mut session, ONLINE, expected);
        session.run("ROLLBACK");
    }
    session.run("SELECT pg_create_logical_replication_slot('feed', 'pgoutput')");
    assert_blocked_by(&mut session, ONLINE, &["change_feed widen feed"]);
    assert_blocked_by(&mut session, OFFLINE, &[]);
}
