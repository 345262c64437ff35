//! sequencer_audit.

use sequencer_tests::Server;

const FINDINGS: &str = "SELECT severity, object, finding FROM sequencer_audit() WHERE hint <> ''";

#[test]
fn it_is_silent_on_a_healthy_database_and_finds_each_risk() {
    let server = Server::builder().set("wal_level = logical").start();
    let mut session = server.connect();
    session.run(
        r#"CREATE TABLE good (
               id bigint PRIMARY KEY DEFAULT snowflake_generate('twitter'),
               node int DEFAULT snowflake_node(snowflake_generate('cluster'), 'cluster'),
               wide numeric(19) DEFAULT snowflake_generate('cluster'),
               n serial, m bigint GENERATED ALWAYS AS IDENTITY, ref ulid DEFAULT ulid_generate(), u uuid DEFAULT gen_random_uuid(),
               at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(layout => 'twitter', id => id)) STORED,
               code text COLLATE "C" GENERATED ALWAYS AS (id_encode(id)) STORED);
           CREATE SEQUENCE wheel MAXVALUE 10 START 10 CYCLE;
           CREATE SEQUENCE high MINVALUE 1000000 MAXVALUE 1099999;
           SELECT snowflake_nextval(), ticket_create('tickets')"#,
    );
    assert_eq!(session.text(FINDINGS), "");

    for (setup, want) in [
        ("SELECT setval('good_n_seq', 1700000000)", "warning|public.good_n_seq|The sequence has used 79% of its range"),
        ("CREATE SEQUENCE s INCREMENT -1 MINVALUE -100 START -95", "error|public.s|The sequence has used 94%"),
        (
            "CREATE SEQUENCE s START 2100000000; CREATE TABLE t (id int DEFAULT nextval('s'))",
            "error|public.s|The sequence has used 97% of the range of column public.t.id",
        ),
        ("CREATE TABLE t (id int); CREATE SEQUENCE s START 2100000000 OWNED BY t.id", "error|public.s|The sequence has used 97%"),
        (
            "CREATE SEQUENCE s MAXVALUE 100 START 95 CYCLE; CREATE TABLE t (id int PRIMARY KEY DEFAULT nextval('s'))",
            "error|public.s|The sequence has used 94%",
        ),
        (
            "CREATE TABLE t (id serial PRIMARY KEY); ALTER SEQUENCE t_id_seq MINVALUE -2147483648 RESTART -1000",
            "error|public.t_id_seq|The sequence has used 99% of the values below",
        ),
        (
            "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t SELECT FROM generate_series(1, 9); ANALYZE t;
             ALTER SEQUENCE t_id_seq MINVALUE -2147483648 START -2147483648 RESTART -1000",
            "error|public.t_id_seq|The sequence has used 99% of the values below",
        ),
        (
            "CREATE SEQUENCE s START 2100000000; CREATE TABLE t (id int DEFAULT nextval('S'::text))",
            "error|public.s|The sequence has used 97% of the range of column public.t.id",
        ),
        ("CREATE TABLE t (id numeric(12) DEFAULT snowflake_generate())", "error|public.t.id|The default gives"),
        ("CREATE DOMAIN d AS int DEFAULT snowflake_generate(); CREATE TABLE t (id d)", "error|public.t.id|The default gives"),
        ("CREATE TABLE t (id int DEFAULT snowflake_generate())", "error|public.t.id|The default gives Snowflake IDs of 63 bits"),
        ("CREATE TABLE t (parent int REFERENCES good)", "warning|public.t.parent|Foreign key t_parent_fkey is integer"),
        (
            "CREATE TABLE t (id bigint DEFAULT snowflake_generate('time:30 sequence:9'::text)) PARTITION BY RANGE (id);
             CREATE TABLE t1 PARTITION OF t DEFAULT",
            "error|public.t.id|The layout expired",
        ),
        (
            "DO $$ BEGIN EXECUTE format('CREATE TABLE t (id bigint DEFAULT snowflake_generate(%L))',
                                        'time:38 sequence:9 epoch:' || current_date - 2); END $$",
            "warning|public.t.id|The layout expires",
        ),
        ("SET LOCAL sequencer.node_id = 32", "error|public.good.id|The layout cannot hold node ID 32"),
        ("SET LOCAL sequencer.node_id = 'x'", "error|sequencer.node_id|Snowflake generation fails"),
        ("SET LOCAL sequencer.layout_check = off; CREATE INDEX i ON good (snowflake_timestamp(id))", "error|public.i|Its call of snowflake_timestamp() does not match"),
        ("ALTER TABLE good ADD k int GENERATED ALWAYS AS (snowflake_node(id, 'discord')) STORED", "error|public.good.k|It decodes"),
        ("CREATE PUBLICATION p", "warning|sequencer.node_id|The node ID is unset"),
        (
            "CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid()); UPDATE pg_class SET reltuples = 2e6 WHERE relname = 't'",
            "info|public.t.id|About 2000000 rows",
        ),
    ] {
        session.run(&format!("BEGIN; {setup}"));
        let found = session.lines(&format!("{FINDINGS} AND object <> 'session_preload_libraries'"));
        assert!(found.len() == 1 && found[0].starts_with(want), "{setup}: {found:#?}");
        session.run("ROLLBACK; SELECT setval('good_n_seq', 1)");
    }

    server.clock.jump_ms(-600_000);
    assert!(session.text(FINDINGS).starts_with("error|clock|The clock is 5"));
}

#[test]
fn it_reads_as_the_caller_and_keeps_no_lock() {
    let server = Server::start();
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk LOGIN; CREATE TABLE t (id serial); SELECT setval('t_id_seq', 2147483647)");
    let mut clerk = server.connect_as("clerk", "postgres");
    assert_eq!(
        clerk.text(FINDINGS),
        "warning|sequences|This role may not read 1 of them, so these were not checked: public.t_id_seq."
    );

    admin.run("GRANT SELECT ON t_id_seq TO clerk");
    admin.run("BEGIN; LOCK t");
    assert!(
        clerk
            .text(&format!("SET lock_timeout = '5s'; BEGIN; {FINDINGS}"))
            .starts_with("error|public.t_id_seq|")
    );
    assert_eq!(
        clerk.number(
            "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384"
        ),
        0
    );
}

#[test]
fn a_name_that_does_not_convert_to_utf8_is_reported_like_any_other() {
    let server = Server::start();
    for (encoding, bytes, shown) in [
        ("SQL_ASCII", r"\x74e9", r#"public."t\xe9_id_seq""#),
        ("WIN1252", r"\x7481", r#"public."t\x81_id_seq""#),
        ("EUC_JP", r"\x74a9a1", r#"public."t\xa9\xa1_id_seq""#),
        ("LATIN1", r"\x74e9", r#"public."té_id_seq""#),
    ] {
        let database = encoding.to_lowercase();
        server
            .connect()
            .run(&format!("CREATE DATABASE {database} TEMPLATE template0 ENCODING '{encoding}'"));
        let mut session = server.connect_as("postgres", &database);
        let name = format!("convert_from('{bytes}', '{encoding}')");
        session.run(&format!(
            "CREATE EXTENSION sequencer;
             DO $$ BEGIN EXECUTE format('CREATE TABLE %I (id serial)', {name}); END $$;
             SELECT setval(oid, 2147483000) FROM pg_class WHERE relname LIKE '%_id_seq'"
        ));
        assert_eq!(session.text("SELECT object FROM sequencer_audit()"), shown);
        session.run(&format!(
            "SELECT count(*) FROM snowflake_adopt(quote_ident({name}), 'id', false)"
        ));
        assert_eq!(session.text(FINDINGS), "");
        session.holds(&format!("SELECT ticket_create({name} || 's') = ({name} || 's')::regclass"));
    }
}

#[test]
#[ignore = "needs a PostgreSQL built with ICU"]
fn with_icu_it_tries_each_collation_on_the_alphabet_in_use() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        r#"CREATE TABLE t (
               id bigint,
               base62 varchar(11) COLLATE "en-x-icu" DEFAULT id_encode(snowflake_nextval()),
               crockford text COLLATE "en-x-icu" GENERATED ALWAYS AS (id_encode(id, 'crockford')) STORED,
               digest text COLLATE "en-x-icu" GENERATED ALWAYS AS (md5(id_encode(id))) STORED);
           CREATE INDEX czech ON t (id, id_encode(id, 'crockford') COLLATE "cs-x-icu")"#,
    );
    let objects = session.lines("SELECT object FROM sequencer_audit() WHERE hint LIKE '%COLLATE%'");
    assert_eq!(objects, ["public.czech", "public.t.base62"]);
}

#[test]
fn a_published_ulid_is_reported_and_a_uuid_is_not() {
    let server = Server::builder().set("sequencer.node_id = 1").start();
    let mut session = server.connect();
    session.run(
        "CREATE DOMAIN ref AS ulid; CREATE TABLE t (id ulid, r ref, u uuid DEFAULT ulid_generate()); CREATE TABLE private (id ulid);
         CREATE PUBLICATION p FOR TABLE t",
    );
    let mut other = server.connect();
    other.run("BEGIN; LOCK t");
    session.run("SET lock_timeout = '1s'");
    assert_eq!(
        session.lines("SELECT object FROM sequencer_audit() ORDER BY 1"),
        ["public.t.id", "public.t.r"]
    );
}

#[test]
#[ignore = "needs PostgreSQL 15"]
fn from_15_a_publications_schemas_and_column_lists_count() {
    let server = Server::builder().set("sequencer.node_id = 1").start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (shown ulid, hidden ulid); CREATE SCHEMA s; CREATE TABLE s.u (refs ulid[]);
         CREATE PUBLICATION p FOR TABLE t (shown); CREATE PUBLICATION q FOR TABLES IN SCHEMA s",
    );
    assert_eq!(
        session.lines("SELECT object FROM sequencer_audit() ORDER BY 1"),
        ["public.t.shown", "s.u.refs"]
    );
}
