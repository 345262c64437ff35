//! A whole schema moves, and nothing else changes.

use sequencer_tests::{PLANTS, Server, output};

use super::shop::{self, Snapshot};
use super::{ACCEPT_ALL, OFFLINE, ONLINE, adopt, plan, run, statements, swap_in};

/// Records each table that is rewritten.
const WATCH_REWRITES: &str = "
    CREATE FUNCTION pg_catalog.tell() RETURNS event_trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE LOG 'rewriting %;', pg_event_trigger_table_rewrite_oid()::regclass; END $$;
    CREATE EVENT TRIGGER tell ON table_rewrite EXECUTE FUNCTION tell()";

fn rewritten(server: &Server) -> Vec<String> {
    let log = server.log();
    let lines = log.lines().filter_map(|line| line.split_once("LOG:  rewriting "));
    lines.map(|(_, table)| table.to_owned()).collect()
}

#[test]
fn offline_all_is_rebuilt_and_each_table_is_rewritten_once() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    owner.run(
        r#"ALTER TABLE orders ADD code text COLLATE "C" GENERATED ALWAYS AS ('#' || id::text) STORED NOT NULL CHECK (code <> ''),
               ADD CONSTRAINT apart EXCLUDE USING btree (id WITH =) WHERE (customer_id > 1);
           ALTER TABLE events ADD half bigint GENERATED ALWAYS AS (order_id / 2) STORED;
           CREATE UNIQUE INDEX by_code ON orders (code);
           CREATE VIEW codes AS SELECT code FROM orders;
           COMMENT ON COLUMN orders.code IS 'generated'; COMMENT ON CONSTRAINT apart ON orders IS 'exclusive';
           GRANT SELECT (code) ON orders TO clerk; ALTER TABLE orders ALTER code SET STORAGE MAIN"#,
    );
    server.connect_as("postgres", "shop").run(WATCH_REWRITES);
    let before = Snapshot::take(&server);

    adopt(&mut owner, &shop::arguments(OFFLINE));
    let mut tables = rewritten(&server);
    tables.sort();
    // That one inherits a narrow column, and has another of its own.
    let repeated = tables.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| &pair[0]);
    assert_eq!((tables.len(), Vec::from_iter(repeated)), (15, vec![&"order_notes;".to_owned()]));
    before.assert_moved(&server, |_| false);
    assert_eq!(plan(&mut owner, &shop::arguments(OFFLINE)), [""; 0]);
}

#[test]
fn online_all_is_rebuilt_no_trigger_fires_and_no_lock_is_held_over_a_scan() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    server.connect_as("postgres", "shop").run(WATCH_REWRITES);
    let (before, fired) = (Snapshot::take(&server), owner.text("TABLE fired"));

    let steps = owner.try_rows(&format!(
        "SELECT statement, lock FROM snowflake_widen({}, {ACCEPT_ALL}) WHERE statement IS NOT NULL",
        shop::arguments(ONLINE)
    ));
    // The highest key of refunds is read before any writer is blocked. The other two are dropped.
    let rows_read = "SELECT sum(seq_tup_read) FROM pg_stat_xact_user_tables WHERE relname NOT IN ('refunds', 'ranking', 'podium')";
    for step in steps.unwrap() {
        if step[1] == "ACCESS EXCLUSIVE" && !step[0].contains("REFRESH") {
            let start = owner.number(&format!("BEGIN; {rows_read}"));
            owner.run(&step[0]);
            assert_eq!(owner.number(rows_read), start, "{}", step[0]);
            owner.run("COMMIT");
        } else {
            owner.run(&step[0]);
        }
    }
    adopt(&mut owner, &shop::arguments(ONLINE));
    assert_eq!((owner.text("TABLE fired"), rewritten(&server)), (fired, Vec::new()));
    before.assert_moved(&server, |_| true);
    assert_eq!(plan(&mut owner, &shop::arguments(ONLINE)), [""; 0]);
}

#[test]
fn a_session_that_has_run_a_trigger_goes_on_with_the_new_types() {
    for mode in [OFFLINE, ONLINE] {
        let server = Server::start();
        let mut owner = shop::create(&server);
        let mut open = server.connect_as("shop", "shop");
        open.run(shop::APPLICATION);
        adopt(&mut owner, &shop::arguments(mode));
        open.run(shop::APPLICATION);

        // Nothing of this one is rebuilt, so only altering its function tells the session.
        open.run(
            "CREATE TABLE lone (id serial PRIMARY KEY, label text);
             CREATE FUNCTION label() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.label := NEW.id + 1; RETURN NEW; END';
             CREATE TRIGGER label BEFORE INSERT ON lone FOR EACH ROW EXECUTE FUNCTION label();
             INSERT INTO lone DEFAULT VALUES",
        );
        adopt(&mut owner, &format!("tables => '{{lone}}', {mode}"));
        open.holds("INSERT INTO lone DEFAULT VALUES RETURNING label = (id + 1)::text");
    }
}

#[test]
fn planning_changes_nothing_and_keeps_no_lock() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    owner.run("BEGIN READ ONLY");
    for mode in [OFFLINE, ONLINE] {
        assert!(plan(&mut owner, &shop::arguments(mode)).len() > 50);
    }
    owner.holds("SELECT count(*) = 0 FROM pg_locks WHERE relation >= 16384");
}

#[test]
fn a_stored_plan_runs_on_another_copy_whatever_the_sessions_settings() {
    for mode in [OFFLINE, ONLINE] {
        let server = Server::start();
        drop(shop::create(&server));
        let dump = server.directory().join("dump");
        output(
            server
                .tool("pg_dump")
                .args(["--create", "--format=custom", "shop", "--file"])
                .arg(&dump),
        );
        let restore = || {
            output(
                server
                    .tool("pg_restore")
                    .args(["--create", "--clean", "--dbname=postgres"])
                    .arg(&dump),
            )
        };
        restore();
        let statements = plan(&mut server.connect_as("shop", "shop"), &shop::arguments(mode));
        restore();

        let before = Snapshot::take(&server);
        let mut owner = server.connect_as("shop", "shop");
        owner.run("SET search_path = ''; SET timezone = 'Asia/Tokyo'; SET datestyle = 'German'; SET quote_all_identifiers = on; SET default_transaction_isolation = serializable");
        run(&mut owner, &statements);
        before.assert_moved(&server, |_| mode == ONLINE);
    }
}

#[test]
fn a_plan_refuses_a_schema_that_has_changed_since() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial PRIMARY KEY, n int); CREATE VIEW v AS SELECT id FROM t");
    for change in [
        "CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE n > 0",
        "GRANT SELECT ON v TO PUBLIC",
        "COMMENT ON COLUMN t.id IS 'new'",
        "CREATE INDEX ON t (n, id)",
        "ALTER TABLE t ADD CHECK (id > n)",
        "CREATE TABLE child (t_id int REFERENCES t)",
    ] {
        let statements = plan(&mut session, ONLINE);
        let swap = swap_in(&statements);
        run(&mut session, &statements[..swap]);
        session.run(change);
        session.fails(&statements[swap], "55006", "changed since");
    }
    adopt(&mut session, ONLINE);
    session.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 1e15");
}

#[test]
fn offline_a_step_that_psql_rolls_back_takes_all_the_others_with_it() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial); CREATE VIEW v AS TABLE t;
         CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''not today''; END';
         CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('CREATE VIEW') EXECUTE FUNCTION refuse()",
    );
    let script = server.directory().join("adopt.sql");
    std::fs::write(&script, r"SELECT statement FROM snowflake_adopt_schema() ORDER BY step \gexec")
        .unwrap();
    let psql =
        || output(server.tool("psql").args(["--set=ON_ERROR_ROLLBACK=on", "--file"]).arg(&script));
    let state = "SELECT pg_typeof(max(id)) FROM v";

    psql();
    assert_eq!(session.text(state), "integer");
    assert!(server.log().contains("cannot commit a part of a plan"));
    session.run("DROP EVENT TRIGGER refuse");
    psql();
    assert_eq!(session.text(state), "bigint");
}

#[test]
fn offline_so_does_one_that_a_driver_rolls_back_among_savepoints_that_it_keeps() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial); CREATE VIEW v AS TABLE t");
    let statements = statements(&mut session, "snowflake_adopt_schema()");
    session.run("BEGIN");
    for statement in &statements[1..statements.len() - 1] {
        session.run("SAVEPOINT each");
        session.run(statement);
    }
    session.run("ROLLBACK TO each");
    session.fails("COMMIT", "25P02", "a part of a plan");

    // An error that a step catches for itself is no such case.
    session.run("BEGIN; SAVEPOINT each");
    run(&mut session, &statements[1..statements.len() - 1]);
    session
        .run("RELEASE each; DO $$ BEGIN RAISE 'caught'; EXCEPTION WHEN OTHERS THEN END $$; COMMIT");
    session.holds("SELECT pg_typeof(max(id)) = 'bigint'::regtype FROM v");
}

#[test]
fn keys_are_chosen_by_schema_or_table_and_a_forgotten_column_can_follow() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        r#"CREATE TABLE here (id serial); CREATE SCHEMA "App"; SET search_path = "App", public;
           CREATE TABLE keyed (id serial PRIMARY KEY, number serial, "Code" serial UNIQUE);
           CREATE TABLE other (id smallserial, code int REFERENCES keyed ("Code"), "Ref" int);
           CREATE TABLE counted (id bigint PRIMARY KEY DEFAULT ticket_nextval('keyed_number_seq'))"#,
    );
    let keys = |session: &mut _, arguments| {
        let steps = statements(session, &format!("snowflake_adopt_schema({arguments})"));
        let defaults = steps.into_iter().filter(|it| it.contains("SET DEFAULT"));
        let name =
            |it: String| it.split(' ').skip(2).step_by(3).take(2).collect::<Vec<_>>().join(".");
        defaults.map(name).collect::<Vec<_>>().join(" ").replace(r#""App"."#, "")
    };
    assert_eq!(keys(&mut session, ""), r#"keyed.id keyed."Code" other.id"#);
    assert_eq!(keys(&mut session, "'{public}'"), "public.here.id");
    assert_eq!(keys(&mut session, "'{public,public}', '{other,here}'"), "other.id public.here.id");
    assert_eq!(keys(&mut session, "'{}'"), "");

    adopt(&mut session, "");
    for (also, mode) in [(r#" OTHER . "Ref" "#, ONLINE), (r#""App".keyed.number"#, OFFLINE)] {
        adopt(&mut session, &format!("tables => '{{}}', also => ARRAY['{also}'], {mode}"));
    }
    session.holds(r#"SELECT pg_typeof(max("Ref")) = 'int8'::regtype AND pg_typeof(max(number)) = 'int8'::regtype FROM other, keyed"#);
    session.holds("INSERT INTO keyed DEFAULT VALUES RETURNING id > 1e15 AND number = 1");
}

#[test]
fn planted_objects_are_neither_run_nor_bound_to() {
    for mode in [OFFLINE, ONLINE] {
        let server = Server::start();
        let mut admin = server.connect();
        admin.run(
            "DROP EXTENSION sequencer; CREATE SCHEMA app; CREATE EXTENSION sequencer SCHEMA app;
             CREATE TABLE t (id serial PRIMARY KEY CHECK (id > 0), label name); INSERT INTO t DEFAULT VALUES;
             CREATE VIEW v AS SELECT id, format('%s'::text, label) FROM t; CREATE MATERIALIZED VIEW m AS TABLE v",
        );
        admin.run(PLANTS);
        admin.run("SET search_path = public, app, pg_catalog");
        adopt(&mut admin, mode);
        admin.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 1e15");
        assert_eq!(
            admin.text("SELECT count(format) FROM v; SELECT count(*) FROM m; SHOW search_path"),
            "2\n1\npublic, app, pg_catalog"
        );
    }
}

#[test]
fn foreign_keys_are_checked_against_the_rows_that_a_forced_policy_hides() {
    for mode in [OFFLINE, ONLINE] {
        let server = Server::start();
        let mut owner = server.tenant("shop");
        owner.run(
            "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES;
             CREATE TABLE child (t_id int REFERENCES t); INSERT INTO child VALUES (1);
             CREATE TABLE parted (t_id int REFERENCES t, n int) PARTITION BY LIST (n);
             CREATE TABLE part PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1);
             ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        );
        // A new plan must know it too.
        let statements = plan(&mut owner, mode);
        run(&mut owner, &statements[..if mode == ONLINE { swap_in(&statements) + 1 } else { 0 }]);
        adopt(&mut owner, mode);
        owner.holds("SELECT count(*) = 3 FROM pg_constraint WHERE contype = 'f' AND convalidated");
        owner.holds("SELECT count(*) = 0 FROM t");
    }
}

#[test]
fn a_backslash_keeps_its_meaning_or_the_plan_is_refused() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(r"CREATE TABLE t (id serial, code text); CREATE INDEX digits ON t (id) WHERE code ~ '^\d+$'");
    let definition = "SELECT pg_get_indexdef('digits'::regclass)";
    let (before, statements) = (session.text(definition), plan(&mut session, ONLINE));
    let swap = swap_in(&statements);
    session.run("SET standard_conforming_strings = off");
    run(&mut session, &statements[..swap]);
    session.fails(&statements[swap], "55006", "standard_conforming_strings");
    session.run("RESET standard_conforming_strings");
    run(&mut session, &statements[swap..]);
    assert_eq!(session.text(definition), before);
}

#[test]
fn a_plan_that_is_run_again_adds_nothing() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    let (before, statements) =
        (Snapshot::take(&server), plan(&mut owner, &shop::arguments(ONLINE)));
    run(&mut owner, &statements);
    owner.fails(&statements[0], "55006", "wide already");
    statements.iter().for_each(|statement| drop(owner.try_rows(statement)));
    before.assert_moved(&server, |_| true);
}

#[test]
fn shadows_join_no_tables_and_belong_to_no_other_role() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE orders (order_id serial PRIMARY KEY); CREATE TABLE items (order_id int REFERENCES orders);
         INSERT INTO orders DEFAULT VALUES; INSERT INTO items VALUES (1); CREATE ROLE other",
    );
    let statements = plan(&mut session, ONLINE);
    let function = statements[0].split(' ').find(|word| word.contains("sequencer_sync")).unwrap();
    session.run(&format!(
        "CREATE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END'; ALTER FUNCTION {function} OWNER TO other"
    ));
    run(&mut session, &statements[..2]);
    session.holds("SELECT count(*) = 1 FROM orders NATURAL JOIN items");
    session.holds("SELECT count(*) = 0 FROM pg_proc WHERE proowner = 'other'::regrole");
}

#[test]
#[ignore = "needs PostgreSQL 18"]
fn from_18_constraints_that_are_not_valid_stay_so_and_a_new_partition_has_its_foreign_key() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE parted (t_id int REFERENCES t, n int) PARTITION BY LIST (n);
         CREATE TABLE old PARTITION OF parted FOR VALUES IN (1); INSERT INTO parted VALUES (NULL, 1);
         ALTER TABLE parted ADD CONSTRAINT known NOT NULL t_id NOT VALID",
    );
    let statements = plan(&mut session, ONLINE);
    run(&mut session, &statements[..=swap_in(&statements)]);
    session.run("CREATE TABLE new PARTITION OF parted FOR VALUES IN (2)");
    session.fails("INSERT INTO parted (t_id, n) VALUES (5, 2)", "23503", "foreign key");
    adopt(&mut session, ONLINE);
    assert_eq!(
        session.text("SELECT DISTINCT conname FROM pg_constraint WHERE NOT convalidated"),
        "known"
    );
}
