//! Working on another role's tables gives that role none of the caller's rights, and no role sees
//! more than it was meant to.

use sequencer_tests::{Server, Session};

const MAINTAIN: &str = "SELECT sequencer_maintain_partitions('t', '1 month', 0)";
const ONLINE: &str = "SELECT statement FROM snowflake_widen(tables => '{t}', online => true, accept => '{column_order}') WHERE statement IS NOT NULL";
/// An index may call it. It changes the session's search path, and fails under any role but `shop`.
const TRAP: &str = "
    CREATE FUNCTION trap(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$
    BEGIN
        ASSERT current_user = 'shop', 'planted code ran';
        PERFORM pg_catalog.set_config('search_path', 'public, pg_catalog', false);
        RETURN $1;
    END $$";

/// The role `shop`, which owns its database, and a superuser there.
fn start() -> (Server, Session, Session) {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(TRAP);
    let admin = server.connect_as("postgres", "shop");
    (server, owner, admin)
}

#[track_caller]
fn assert_has_its_own_path(session: &mut Session) {
    assert_eq!(session.text("SHOW search_path"), r#""$user", public"#);
}

#[test]
fn a_setting_that_an_owners_index_makes_does_not_outlast_maintenance_or_a_fill() {
    for (table, is_fill) in [
        ("(id bigint DEFAULT snowflake_generate()) PARTITION BY RANGE (id)", false),
        (
            "(id serial PRIMARY KEY, n int DEFAULT 1) WITH (fillfactor = 100); INSERT INTO t SELECT FROM generate_series(1, 999)",
            true,
        ),
    ] {
        let (_server, mut owner, mut admin) = start();
        let indexed = if is_fill { "trap(n)" } else { "(id + trap(1))" };
        owner.run(&format!("CREATE TABLE t {table}; CREATE INDEX ON t ({indexed})"));
        for step in if is_fill { owner.lines(ONLINE) } else { vec![MAINTAIN.to_owned()] } {
            if is_fill && !step.starts_with("CALL") {
                owner.run(&step)
            } else {
                admin.run(&step)
            }
            assert_has_its_own_path(&mut admin);
        }
    }
}

#[test]
fn validating_a_constraint_runs_the_owners_code_as_the_owner() {
    let (_server, mut owner, mut admin) = start();
    owner.run(
        "CREATE TABLE t (id bigserial PRIMARY KEY, parent bigint); CREATE INDEX ON t ((parent + trap(1)));
         INSERT INTO t VALUES (1, 1); ALTER TABLE t ADD CONSTRAINT k FOREIGN KEY (parent) REFERENCES t NOT VALID;
         ALTER TABLE t ADD CONSTRAINT c CHECK (trap(id) > 0) NOT VALID",
    );
    admin.run("SELECT snowflake_adopt_validate('t', 'k'), snowflake_adopt_validate('t', 'c')");
    admin.holds("SELECT bool_and(convalidated) FROM pg_constraint WHERE conname IN ('k', 'c')");
    assert_has_its_own_path(&mut admin);
}

#[test]
fn a_plan_evaluates_nothing_with_more_rights_than_its_owners() {
    const ADOPT: &str = "SELECT snowflake_adopt('t', 'id', dry_run => false)";
    const TRAP: &str = "function public.trap(bigint)";
    let (_server, mut owner, mut admin) = start();
    owner.run(
        "CREATE DOMAIN d AS int CHECK (public.trap(VALUE) > 0); CREATE DOMAIN bare AS int; CREATE TYPE pair AS (a d, b int);
         CREATE OPERATOR ### (LEFTARG = tsquery, RIGHTARG = text, FUNCTION = ts_rewrite)",
    );
    for (rest, code) in [
        (", CHECK (trap(id) > 0))", TRAP),
        (
            ", CHECK (query_to_xml('SELECT 1', true, true, '') IS NOT NULL))",
            "function query_to_xml",
        ),
        (", CHECK ('a' ### 'SELECT' IS NOT NULL))", "operator public.###"),
        (", g bigint GENERATED ALWAYS AS (trap(id)) STORED)", TRAP),
        (", s text, CHECK (id > 0 AND s::d[] IS NOT NULL))", TRAP),
        (", CHECK (id > 0 AND n::bare IS NOT NULL))", "type public.bare"),
        (", CHECK (id > 0 AND array_in('{1}', 23, -1) IS NOT NULL))", "function array_in"),
        (
            "); CREATE TABLE c (a int, b bigint, UNIQUE (a, b)); CREATE INDEX ON c ((b + trap(1))); ALTER TABLE t ADD FOREIGN KEY (id, n) REFERENCES c (a, b)",
            TRAP,
        ),
        (
            ", UNIQUE (id)); CREATE TABLE c (p bigint REFERENCES t (id)); CREATE INDEX ON c ((p + trap(1)))",
            TRAP,
        ),
        (") PARTITION BY RANGE ((n + trap(1)))", TRAP),
        ("); CREATE STATISTICS s ON (n + trap(1)) FROM t", TRAP),
        ("); CREATE VIEW v AS SELECT id, '{1}'::d[] FROM t", TRAP),
        ("); CREATE VIEW v AS SELECT id FROM t WHERE '(1,1)'::pair IS NOT NULL", TRAP),
    ] {
        owner.run(&format!("CREATE TABLE t (id serial, n bigint {rest}"));
        admin.fails(ADOPT, "55006", &format!("could run {code}"));
        admin.run("SET ROLE shop");
        let plan = admin.lines("SELECT statement FROM snowflake_widen(tables => '{t}', accept => '{column_order}') WHERE statement IS NOT NULL");
        plan.iter().for_each(|step| admin.run(step));
        admin.run("RESET ROLE; DROP TABLE IF EXISTS t, c CASCADE");
    }

    owner.run(
        r#"CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE p (id int) PARTITION BY RANGE ((id + trap(1)));
           CREATE TABLE leaf PARTITION OF p DEFAULT; ALTER TABLE leaf ADD CONSTRAINT k FOREIGN KEY (id) REFERENCES c;
           COMMENT ON CONSTRAINT k ON leaf IS
               'To finish this, run snowflake_adopt_schema() again. {"comment":null,"parent":{"name":"k","comment":null,"depth":1}}'"#,
    );
    admin.fails("SELECT snowflake_adopt_schema(tables => '{p}')", "55006", TRAP);

    // None of these is evaluated.
    owner.run(
        "CREATE TYPE mood AS ENUM ('calm'); CREATE TYPE span AS RANGE (SUBTYPE = float8);
         CREATE TABLE t (id serial PRIMARY KEY, n bigint DEFAULT trap(1), m mood, s span, at timestamptz CHECK (id > 0 AND at <= now()));
         CREATE VIEW v AS SELECT trap(id) FROM t; CREATE POLICY p ON t USING (trap(id) > 0); INSERT INTO t DEFAULT VALUES",
    );
    admin.run(ADOPT);

    admin.run("CREATE SCHEMA s; CREATE TABLE s.t (id bigserial); ALTER TABLE s.t OWNER TO shop");
    admin.fails("SELECT snowflake_adopt('s.t', 'id')", "55006", "lacks USAGE on schema s");
}

#[test]
fn a_comment_that_passes_for_a_reminder_injects_no_sql_and_counts_only_in_scope() {
    const REMINDER: &str = "To finish this, run snowflake_adopt_schema() again. ";
    let server = Server::start();
    server.connect().run("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
    let mut admin = server.connect_as("postgres", "latin");
    admin.run(
        "CREATE EXTENSION sequencer; CREATE TABLE t (id bigint DEFAULT snowflake_generate());
         CREATE ROLE shop; GRANT CREATE ON SCHEMA public TO shop; GRANT SELECT ON t TO shop; SET ROLE shop;
         CREATE MATERIALIZED VIEW inside AS TABLE t; CREATE MATERIALIZED VIEW outside AS SELECT 1;
         RESET ROLE");
    let mut plan_after = |object: &str, comment: &str| {
        let reminder = format!(r#"{REMINDER}{{"comment":"{comment}","parent":null}}"#);
        let plan = "SELECT statement FROM snowflake_adopt_schema(tables => '{t}')";
        admin.text(&format!("BEGIN; COMMENT ON {object} IS '{reminder}'; {plan}; ROLLBACK"))
    };
    assert!(plan_after("MATERIALIZED VIEW inside", "café").contains("IS 'café'"));
    for escape in [r"a\u0127b", r"\u0100", r"\udbc0\udc27"] {
        assert_eq!(plan_after("MATERIALIZED VIEW inside", escape), "", "{escape}");
    }
    assert_eq!(plan_after("MATERIALIZED VIEW outside", "x"), "");
}

#[test]
fn a_new_partition_shows_no_more_than_its_table_and_has_its_replica_identity() {
    let (server, mut owner, mut admin) = start();
    admin.run("CREATE ROLE clerk LOGIN; CREATE ROLE guest LOGIN");
    let [mut clerk, mut guest] = ["clerk", "guest"].map(|role| server.connect_as(role, "shop"));
    owner.run("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO clerk, guest");
    for identity in ["FULL", "USING INDEX by_id"] {
        owner.run(&format!(
            "CREATE TABLE t (id bigint NOT NULL DEFAULT snowflake_generate(), n int) PARTITION BY RANGE (id);
             CREATE UNIQUE INDEX by_id ON t (id); ALTER TABLE t REPLICA IDENTITY {identity};
             REVOKE SELECT ON t FROM guest; CREATE PUBLICATION p FOR TABLE t;
             ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (n = 1)"
        ));
        let partition =
            owner.text("SELECT partition FROM sequencer_maintain_partitions('t', '1 year', 0)");
        admin.run("INSERT INTO t (n) VALUES (1), (2); UPDATE t SET n = n");
        let hidden = format!("SELECT count(*) FROM {partition} WHERE n = 2");
        assert_eq!(
            [clerk.number(&hidden), owner.number(&hidden), clerk.number("SELECT count(*) FROM t")],
            [0, 1, 1]
        );
        guest.fails(&hidden, "42501", "permission denied");

        let exposed = "SELECT object FROM sequencer_audit() WHERE finding LIKE '%row security%'";
        assert_eq!(admin.text(exposed), "");
        owner.run(&format!("ALTER TABLE {partition} DISABLE ROW LEVEL SECURITY"));
        assert_eq!(admin.text(exposed), partition);
        owner.run("DROP PUBLICATION p; DROP TABLE t");
    }
}

#[test]
fn a_grant_on_all_sequences_gives_no_say_over_the_mark_or_the_claim() {
    let (server, _, mut admin) = start();
    admin.run("CREATE ROLE app LOGIN; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app");
    let mut app = server.connect_as("app", "shop");
    for call in ["sequencer_advance(now() + '1 year')", "sequencer_retreat()", "sequencer_claim()"]
    {
        app.fails(&format!("SELECT {call}"), "42501", "the database's owner");
    }
    for sequence in ["sequencer_mark", "sequencer_claim", "sequencer_leases", "sequencer_half"] {
        app.fails(&format!("SELECT nextval('{sequence}')"), "2200H", sequence);
    }
    app.run("SELECT setval('sequencer_claim', 1, false)");
    app.holds("SELECT snowflake_generate() > 0 AND NOT is_copy FROM sequencer_node");

    let hint = admin.text("SELECT hint FROM sequencer_audit() WHERE object = 'app'");
    admin.run(hint.split_once(" run ").unwrap().1.trim_end_matches('.'));
    assert_eq!(admin.text("SELECT * FROM sequencer_audit()"), "");
    admin.run("GRANT shop TO app");
    app.run("SELECT sequencer_advance('2020-01-01Z')");
}

#[test]
fn the_audit_finds_a_masking_key_that_every_role_can_read() {
    const KEY: &str = "000102030405060708090a0b0c0d0e0f";
    let (_server, mut owner, _) = start();
    owner.run(&format!(
        r"CREATE TABLE secret (key bytea DEFAULT '\x00');
          CREATE TABLE t (id bigint, token text DEFAULT id_mask(1, '\x{KEY}'), made text GENERATED ALWAYS AS (id_mask(id, '\x{KEY}')) STORED);
          CREATE INDEX i ON t (id_mask(id, decode('{KEY}', 'hex')));
          CREATE VIEW v AS SELECT id_unmask(token, ARRAY[key]) FROM t, decode('{KEY}', 'hex') AS key;
          CREATE FUNCTION f(uuid) RETURNS text RETURN uuid_mask($1, '\x{KEY}');
          CREATE FUNCTION g() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN id_mask(1, '\x{KEY}'); END $$;
          CREATE VIEW by_cast AS SELECT id_mask(id, '\x{KEY}'::text::bytea) FROM t;
          CREATE DOMAIN d AS text DEFAULT id_mask(1, '\x{KEY}');
          CREATE FUNCTION key_for(text) RETURNS bytea STABLE RETURN (TABLE secret);
          CREATE VIEW from_function AS SELECT id_mask(id, key_for('orders')) FROM t;
          CREATE VIEW from_table AS SELECT id_mask(id, (TABLE secret), 'orders') FROM t;
          CREATE VIEW from_setting AS SELECT id_mask(id, decode(current_setting('app.key'), 'hex')) FROM t"
    ));
    let found = owner.lines("SELECT object, severity FROM sequencer_audit() WHERE finding || hint NOT LIKE '%0001020304%'");
    let objects = ["by_cast", "d", "f(uuid)", "g()", "i", "t.made", "t.token", "v"];
    assert_eq!(found, objects.map(|it| format!("public.{it}|error")));
}
