//! Which calls the layout check finds, and the audit's use of it. The servers here only warn.

use std::sync::mpsc::{self, Receiver};

use postgres::error::DbError;
use sequencer_tests::{Server, Session};

/// `js` and `refs` are misread by the plain calls, `plain` is not, and `bare` has no default.
const TABLES: &str = "
    CREATE TABLE js (id bigint PRIMARY KEY DEFAULT snowflake_nextval('javascript'), n int);
    CREATE TABLE refs (id uuid PRIMARY KEY DEFAULT ulid_generate(), n int);
    CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT snowflake_generate(), n int);
    CREATE TABLE bare (id bigint, n int);
    INSERT INTO js (n) SELECT generate_series(1, 100);
    INSERT INTO refs (n) SELECT generate_series(1, 100)";
const OLD_BY_TIME: &str =
    "DELETE FROM js WHERE snowflake_timestamp(id) < now() - interval '1 year'";
const OLD_BY_BOUND: &str = "DELETE FROM js WHERE id < snowflake_min(now() - interval '1 year')";
const OLD_BY_CONSTANT: &str = "DELETE FROM js WHERE id < snowflake_min('2025-01-01 00:00+00')";
const RECENT: &str = "SELECT n FROM refs WHERE uuidv7_timestamp(id) > now() - interval '1 day'";
/// Bounds that the planner leaves for later, and that it works out at once.
const BOUNDS: [&str; 2] = ["snowflake_min(now())", "snowflake_max('2025-01-01 00:00+00')"];
const FINDINGS: &str =
    "SELECT severity, object, finding, hint FROM sequencer_audit() WHERE severity <> 'info'";

fn start(more: &str) -> Server {
    let server = Server::builder().set("timezone = 'UTC'\nsequencer.layout_check = warn").start();
    server.connect().run(&format!("{TABLES}; {more}"));
    server
}

/// A new session, which has not loaded the library, and what it is told.
struct Listener(Session, Receiver<DbError>);

impl Listener {
    fn new(server: &Server) -> Self {
        let (sender, notices) = mpsc::channel();
        let session = server.connect_with(|config| {
            config.notice_callback(move |notice| sender.send(notice).unwrap());
        });
        Self(session, notices)
    }

    /// Runs `sql` and undoes it.
    #[track_caller]
    fn warnings(&mut self, sql: &str) -> Vec<DbError> {
        self.0.run(&format!("BEGIN; {sql}; ROLLBACK"));
        self.1.try_iter().collect()
    }

    /// The column that each warning names.
    #[track_caller]
    fn columns(&mut self, sql: &str) -> Vec<String> {
        let column = |it: &DbError| it.message().rsplit(' ').next().unwrap().to_owned();
        self.warnings(sql).iter().map(column).collect()
    }
}

#[test]
fn a_forgotten_layout_warns_in_a_sessions_first_statement_and_the_hint_is_the_right_call() {
    let server = start("");
    let layouts = "The column's IDs have layout 'javascript', but the call uses 'default'.";
    for (sql, message, detail, hint) in [
        (
            OLD_BY_TIME,
            "snowflake_timestamp() does not match the IDs in column js.id",
            layouts,
            "Use snowflake_timestamp(id, 'javascript').",
        ),
        (
            OLD_BY_BOUND,
            "snowflake_min() does not match the IDs in column js.id",
            layouts,
            "Use snowflake_min((now() - '1 year'::interval), 'javascript').",
        ),
        (
            OLD_BY_CONSTANT,
            "snowflake_min() does not match the IDs in column js.id",
            layouts,
            "Use snowflake_min('2025-01-01 00:00:00+00'::timestamp with time zone, 'javascript').",
        ),
        (
            RECENT,
            "uuidv7_timestamp() does not match the IDs in column refs.id",
            "The column holds ULIDs, and few of those pass for version 7 UUIDs.",
            "Use ulid_timestamp(id).",
        ),
        (
            "SELECT FROM js WHERE id < snowflake_horizon()",
            "snowflake_horizon() does not match the IDs in column js.id",
            layouts,
            "Use snowflake_horizon('javascript').",
        ),
        (
            "SELECT snowflake_decode(id) FROM js",
            "snowflake_decode() does not match the IDs in column js.id",
            layouts,
            "Use snowflake_decode(id, 'javascript').",
        ),
    ] {
        let mut listener = Listener::new(&server);
        assert!(!listener.0.memory_map().contains("sequencer.so"));
        let [warning] = &listener.warnings(sql)[..] else { panic!("not one warning for {sql}") };
        assert_eq!(
            (warning.severity(), warning.message(), warning.detail(), warning.hint()),
            ("WARNING", message, Some(detail), Some(hint))
        );
    }

    let mut listener = Listener::new(&server);
    for (wrong, pattern, rows) in [
        (OLD_BY_TIME, "js WHERE {} < now() - interval '1 year'", 0),
        (OLD_BY_BOUND, "js WHERE id < {}", 0),
        (OLD_BY_CONSTANT, "js WHERE id < {}", 0),
        (RECENT, "refs WHERE {} > now() - interval '1 day'", 100),
    ] {
        let warnings = listener.warnings(wrong);
        let call = warnings[0].hint().unwrap().trim_start_matches("Use ").trim_end_matches('.');
        let right = format!("SELECT count(*) FROM {}", pattern.replace("{}", call));
        assert_eq!(listener.0.number(&right), rows, "{right}");
        assert_eq!(listener.columns(&right), [""; 0], "{right}");
    }
}

#[test]
fn any_role_can_make_it_an_error_that_spares_every_row_or_turn_it_off() {
    let server = start(
        "CREATE ROLE clerk LOGIN; GRANT ALL ON js, refs TO clerk;
         CREATE SEQUENCE touched; GRANT ALL ON touched TO clerk",
    );
    for sql in [OLD_BY_TIME, OLD_BY_BOUND, OLD_BY_CONSTANT, RECENT] {
        for filters in ["on", "off"] {
            let mut clerk = server.connect_as("clerk", "postgres");
            clerk.run(&format!(
                "SET sequencer.layout_check = error; SET sequencer.time_filters = {filters}"
            ));
            clerk.fails(
                &format!("{sql} AND nextval('touched') > 0"),
                "22023",
                "does not match the IDs",
            );
            // Nothing of the failed statement is held against the next.
            assert_eq!(clerk.number("SELECT count(*) FROM js WHERE id > 0"), 100);
        }
        let off = format!("SET LOCAL sequencer.layout_check = off; {sql}");
        assert_eq!(Listener::new(&server).columns(&off), [""; 0]);
    }
    server.connect().holds("SELECT NOT is_called FROM touched");
}

#[test]
fn a_column_is_followed_to_its_table_by_the_planner_and_by_the_audit() {
    let server = start(
        "CREATE VIEW open AS SELECT n, id FROM js;
         CREATE VIEW closed WITH (security_barrier) AS SELECT n, id FROM open;
         CREATE VIEW mixed AS SELECT id FROM plain UNION ALL SELECT id FROM js",
    );
    let mut listener = Listener::new(&server);
    let mut queries = vec![
        "SELECT FROM js WHERE {id}",
        "SELECT {id} FROM js",
        "SELECT FROM js WHERE n = 1 OR NOT {id}",
        "SELECT FROM js WHERE {id} AND n > 0 ORDER BY {id}",
        "UPDATE js SET n = 0 WHERE {id}",
        "UPDATE plain SET n = 0 FROM js WHERE {js.id}",
        "DELETE FROM open WHERE {id}",
        "INSERT INTO js DEFAULT VALUES RETURNING {id}",
        "INSERT INTO js DEFAULT VALUES ON CONFLICT (id) DO UPDATE SET n = 0 WHERE {js.id}",
        "SELECT FROM closed WHERE {id}",
        "SELECT FROM mixed WHERE {id}",
        "SELECT FROM (SELECT n, id AS key FROM js) AS s WHERE {key}",
        "SELECT FROM (SELECT n, id AS key FROM js LIMIT 5) AS s WHERE {key}",
        "SELECT FROM (SELECT id FROM js GROUP BY id LIMIT 5) AS s WHERE {id}",
        "SELECT FROM (SELECT id FROM bare UNION SELECT id FROM js) AS s WHERE {id}",
        "SELECT FROM (SELECT id FROM js EXCEPT SELECT id FROM bare) AS s WHERE {id}",
        "SELECT FROM (SELECT id FROM js JOIN bare USING (id) LIMIT 5) AS s WHERE {id}",
        "SELECT FROM js FULL JOIN bare USING (id) WHERE {id}",
        "SELECT FROM plain LEFT JOIN js ON {js.id}",
        "SELECT FROM js, LATERAL (SELECT FROM bare WHERE {js.id} LIMIT 1) AS s",
        "SELECT (SELECT count(*) FROM bare WHERE {js.id}) FROM js",
        "SELECT FROM bare WHERE EXISTS (SELECT FROM js WHERE {id} AND js.n = bare.n) OR n = 1",
        "SELECT FROM js GROUP BY n HAVING {max(id)}",
        "SELECT {id} FROM js GROUP BY id",
        "SELECT {(SELECT min(id) FROM js)}",
        "SELECT * FROM (SELECT {id} FROM js UNION ALL SELECT {id} FROM plain) AS s",
        "WITH c AS (SELECT id FROM js) SELECT FROM c WHERE {id}",
        "WITH c AS MATERIALIZED (SELECT id FROM js) SELECT FROM (SELECT FROM c WHERE {id} LIMIT 1) AS s",
        "WITH c AS (DELETE FROM js RETURNING n, id) SELECT FROM c WHERE {id}",
        "WITH RECURSIVE c AS (SELECT id FROM js UNION SELECT id FROM c) SELECT FROM c WHERE {id}",
    ];
    if server.major_version() >= 15 {
        queries
            .push("MERGE INTO js USING bare ON js.n = bare.n WHEN MATCHED AND {js.id} THEN DELETE");
        queries.push("MERGE INTO js USING bare ON {js.id} WHEN MATCHED THEN DELETE");
    }
    let by_bound = BOUNDS.map(|bound| ["(".to_owned(), format!(" < {bound})")]);
    let by_time = ["(snowflake_timestamp(", ") < now())"].map(str::to_owned);
    for [before, after] in by_bound.into_iter().chain([by_time]) {
        for query in &queries {
            let sql = query.replace('{', &before).replace('}', &after);
            assert_eq!(listener.columns(&sql), ["js.id"], "{sql}");
            if query.starts_with("SELECT") || query.starts_with("WITH") && !query.contains("DELETE")
            {
                listener
                    .0
                    .run(&format!("CREATE OR REPLACE VIEW audited AS SELECT FROM ({sql}) AS q"));
                let found = listener.0.lines(FINDINGS);
                assert!(
                    found.len() == 1 && found[0].starts_with("error|public.audited|"),
                    "{sql}: {found:#?}"
                );
            }
        }
    }
}

#[test]
fn a_bound_is_followed_to_its_call() {
    let server = start("");
    for bound in BOUNDS {
        for query in [
            "SELECT FROM js WHERE {} >= id",
            "SELECT FROM js WHERE id BETWEEN {} AND {}",
            "SELECT FROM js WHERE (id, n) > ({}, 1)",
            "SELECT FROM js WHERE id >= greatest(n, {})",
            "SELECT FROM js WHERE id < (SELECT {})",
            "SELECT FROM js WHERE id < (SELECT {} FROM bare WHERE bare.n = js.n)",
            "SELECT FROM js, {} AS cutoff WHERE id < cutoff",
            "SELECT FROM js, (SELECT {} AS cutoff LIMIT 1) AS s WHERE id < cutoff",
            "SELECT FROM js, (VALUES (1), ({})) AS s (cutoff) WHERE id < cutoff",
            "WITH c AS (SELECT {} AS cutoff) DELETE FROM js USING c WHERE id < cutoff",
            "WITH c AS MATERIALIZED (SELECT {} AS cutoff) DELETE FROM js WHERE id < (TABLE c)",
            "SELECT min(id) FROM js WHERE id > (SELECT {})",
            "CREATE FUNCTION plans() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM bare); END';
             SELECT FROM js WHERE id < {} AND n > plans()",
        ] {
            let sql = query.replace("{}", bound);
            assert_eq!(Listener::new(&server).columns(&sql), ["js.id"], "{sql}");
        }
    }
}

#[test]
fn a_default_may_be_a_domains_or_a_parents_and_the_hint_suits_the_column() {
    let server = start(
        r#"CREATE DOMAIN key AS bigint DEFAULT snowflake_generate('time:40 sequence:9');
           CREATE TABLE by_domain ("Key" key);
           CREATE TABLE parent (id bigint DEFAULT snowflake_generate('twitter'), n int) PARTITION BY RANGE (id);
           CREATE TABLE attached (n int, id bigint); ALTER TABLE parent ATTACH PARTITION attached DEFAULT;
           CREATE TABLE wide (id numeric DEFAULT snowflake_generate('tsid'));
           CREATE TABLE ulids (id ulid DEFAULT ulid_generate_ordered())"#,
    );
    let mut listener = Listener::new(&server);
    for (sql, call) in [
        (
            r#"SELECT snowflake_timestamp("Key") FROM by_domain"#,
            r#"snowflake_timestamp("Key", 'time:40 sequence:9 epoch:2024-01-01 tick:1ms')"#,
        ),
        ("SELECT snowflake_timestamp(id) FROM parent", "snowflake_timestamp(id, 'twitter')"),
        ("SELECT snowflake_timestamp(id) FROM attached", "snowflake_timestamp(id, 'twitter')"),
        (
            "SELECT snowflake_timestamp(id::bigint) FROM wide",
            "snowflake_timestamp(id::bigint, 'tsid')",
        ),
        ("SELECT uuidv7_timestamp(id) FROM ulids", "ulid_timestamp(id)"),
        (
            "SELECT snowflake_timestamp(layout => 'discord', id => id) FROM plain",
            "snowflake_timestamp(id, 'default')",
        ),
        ("SELECT FROM js, snowflake_decode(id)", "snowflake_decode(js.id, 'javascript')"),
        (
            "SELECT FROM js WHERE id < snowflake_min(to_timestamp(n))",
            "snowflake_min(..., 'javascript')",
        ),
        (
            "SET LOCAL search_path = ''; SELECT public.uuidv7_timestamp(id) FROM public.refs",
            "public.ulid_timestamp(id)",
        ),
    ] {
        let warnings = listener.warnings(sql);
        assert_eq!(
            Vec::from_iter(warnings.iter().flat_map(DbError::hint)),
            [format!("Use {call}.")],
            "{sql}"
        );
    }
}

#[test]
fn what_is_right_or_cannot_be_known_passes() {
    let server = start(
        "CREATE TABLE v7 (id uuid DEFAULT uuidv7_generate());
         CREATE TABLE shifted (id bigint DEFAULT snowflake_generate('javascript') << 7);
         CREATE TABLE stored (id bigint DEFAULT snowflake_generate('javascript') CHECK (id < snowflake_min('2090-01-01')),
                              at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
         CREATE INDEX ON stored (snowflake_timestamp(id)) WHERE id < snowflake_min('2080-01-01')",
    );
    let mut listener = Listener::new(&server);
    let number = listener.0.number("SELECT snowflake_min('2025-01-01')");
    for (case, sql) in [
        (
            "the same layout",
            "SELECT snowflake_timestamp(id, 'javascript') FROM js WHERE id > snowflake_min(now(), 'javascript')",
        ),
        (
            "the same times",
            "SELECT snowflake_timestamp(id, 'cluster') FROM plain WHERE id > snowflake_min('2025-01-01', 'pg_snowid')",
        ),
        (
            "no default",
            "SELECT snowflake_timestamp(id, 'twitter') FROM bare WHERE id > snowflake_min(now())",
        ),
        ("a default that is more than a call", "SELECT snowflake_timestamp(id) FROM shifted"),
        ("arithmetic", "SELECT snowflake_timestamp(id << 7), id - snowflake_min(now()) FROM js"),
        (
            "a layout for each row",
            "SELECT snowflake_timestamp(id, layout) FROM js, snowflake_layouts",
        ),
        (
            "a UUID has a ULID's time",
            "SELECT ulid_timestamp(id::ulid), uuidv7_timestamp(id) FROM v7",
        ),
        (
            "rows that are only taken away",
            "SELECT snowflake_timestamp(id) FROM (SELECT id FROM plain EXCEPT SELECT id FROM js) AS s",
        ),
        (
            "each its own",
            "SELECT FROM js, plain WHERE js.id > snowflake_min('2025-01-01', 'javascript') AND plain.id > snowflake_min('2025-01-01')",
        ),
        (
            "both give 0",
            "SELECT FROM js, plain WHERE js.id > snowflake_min('2000-01-01', 'javascript') AND plain.id > snowflake_min('2000-01-01')",
        ),
        (
            "the rewrite gives 0 too",
            "SELECT FROM js, plain WHERE snowflake_timestamp(js.id, 'javascript') >= '2000-01-01' AND plain.id > snowflake_min('2000-01-01')",
        ),
        (
            "a number as written",
            &format!(
                "SELECT FROM js, plain WHERE js.id < {number} AND plain.id > snowflake_min('2025-01-01')"
            ),
        ),
        (
            "a function with a syntax of its own is no cast",
            "SELECT snowflake_timestamp(substring(id::text FROM 1 FOR 10)::bigint) FROM js",
        ),
        (
            "an earlier statement's bound",
            "DO 'BEGIN PERFORM snowflake_min(''2000-01-01''); PERFORM FROM js WHERE id > 0::bigint; END'",
        ),
        (
            "what a table stores",
            "SET LOCAL constraint_exclusion = on; INSERT INTO stored DEFAULT VALUES; SELECT snowflake_min(now()) FROM stored WHERE id > 0",
        ),
    ] {
        assert_eq!(listener.columns(sql), [""; 0], "{case}");
    }
}

#[test]
fn a_cached_plan_obeys_a_new_setting_and_a_new_default() {
    let server = start("");
    let mut listener = Listener::new(&server);
    listener.0.run("PREPARE custom (timestamptz, snowflake_layout) AS SELECT FROM js WHERE id < snowflake_min($1, $2)");
    assert_eq!(listener.columns("EXECUTE custom (now(), 'javascript')"), [""; 0]);
    assert_eq!(listener.columns("EXECUTE custom (now(), 'default')"), ["js.id"]);

    listener.0.run(
        "SET plan_cache_mode = force_generic_plan;
         PREPARE wrong (timestamptz) AS SELECT FROM js WHERE id < snowflake_min($1);
         PREPARE sound AS SELECT snowflake_timestamp(id) FROM plain; EXECUTE sound",
    );
    assert_eq!(listener.columns("EXECUTE wrong (now()); EXECUTE wrong (now())"), ["js.id"]);
    listener.0.run("SET sequencer.layout_check = error");
    listener.0.fails("EXECUTE wrong (now())", "22023", "js.id");
    listener
        .0
        .run("EXECUTE sound; ALTER TABLE plain ALTER id SET DEFAULT snowflake_generate('tsid')");
    listener.0.fails("EXECUTE sound", "22023", "plain.id");
}

#[test]
fn a_session_forgets_a_columns_layout_when_another_changes_it() {
    let server = start(
        "CREATE DOMAIN key AS bigint DEFAULT snowflake_generate();
         CREATE TABLE by_domain (id key);
         CREATE TABLE parent (id bigint DEFAULT snowflake_generate('tsid')) PARTITION BY RANGE (id);
         CREATE TABLE attached (id bigint)",
    );
    let (mut listener, mut other) = (Listener::new(&server), server.connect());
    for (table, change) in [
        ("plain", "ALTER TABLE plain ALTER id SET DEFAULT snowflake_generate('tsid')"),
        ("by_domain", "ALTER DOMAIN key SET DEFAULT snowflake_generate('tsid')"),
        ("attached", "ALTER TABLE parent ATTACH PARTITION attached DEFAULT"),
    ] {
        let query = format!("SELECT snowflake_timestamp(id) FROM {table}");
        let (none, one) = (Vec::<String>::new(), [format!("{table}.id")]);
        assert_eq!(listener.columns(&format!("{query}; {change}; {query}")), one, "{change}");
        assert_eq!(listener.columns(&query), none, "after a rollback of {change}");
        other.run(change);
        assert_eq!(listener.columns(&query), one, "after {change}");
    }
}

#[test]
fn stored_mistakes_restore_where_they_are_errors_and_the_audit_lists_them() {
    let server = start(
        "ALTER TABLE js ADD at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
                        ADD CHECK (id < snowflake_min('2090-01-01'));
         CREATE INDEX by_time ON refs (uuidv7_timestamp(id));
         CREATE INDEX agreeing ON plain (snowflake_timestamp(id, 'cluster'));
         CREATE VIEW timed AS SELECT id, snowflake_timestamp(id) AS at FROM js;
         CREATE VIEW above AS SELECT at, snowflake_timestamp(id, 'javascript') FROM timed;
         CREATE MATERIALIZED VIEW kept AS SELECT id FROM js WHERE id < snowflake_min('2025-01-01')",
    );
    let dump = server.dump("mistakes");
    server.connect().run("ALTER ROLE postgres SET sequencer.layout_check = error");
    let mut session = server.restore(&dump, "restored");
    assert_eq!(session.number("SELECT count(*) FROM kept"), 100);
    session.fails("TABLE above", "22023", "js.id");
    session.run("SELECT id FROM timed");

    let found =
        session.lines("SELECT object, hint FROM sequencer_audit() WHERE severity = 'error'");
    assert_eq!(
        found,
        [
            "public.by_time|Create it again with ulid_timestamp(id).",
            "public.js.at|Create it again with snowflake_timestamp(id, 'javascript').",
            "public.kept|Create it again with snowflake_min('2025-01-01 00:00:00+00'::timestamp with time zone, 'javascript').",
            "public.timed|Create it again with snowflake_timestamp(id, 'javascript').",
        ]
    );
}

#[test]
fn the_audit_doubts_bounds_of_another_layout_and_waits_for_no_lock() {
    let server = start(
        "CREATE TABLE events (id bigint DEFAULT snowflake_generate('javascript')) PARTITION BY RANGE (id);
         CREATE TABLE serials PARTITION OF events FOR VALUES FROM (MINVALUE) TO (2147483648);
         CREATE TABLE sound PARTITION OF events
             FOR VALUES FROM (2147483648) TO (snowflake_min('2026-01-01 00:00+05:45', 'javascript'));
         CREATE TABLE astray PARTITION OF events FOR VALUES FROM (snowflake_min('2026-02-01')) TO (MAXVALUE);
         CREATE TABLE rest PARTITION OF events DEFAULT;
         CREATE VIEW inner_ids AS TABLE events;
         CREATE VIEW timed AS SELECT snowflake_timestamp(id) FROM inner_ids;
         CREATE VIEW circle AS SELECT 1::bigint AS id;
         CREATE OR REPLACE VIEW circle AS SELECT id FROM circle WHERE id > snowflake_min(now())",
    );
    let mut locker = server.connect();
    locker.run("BEGIN; LOCK timed");
    let mut session = server.connect();
    assert_eq!(
        session.lines(&format!(
            "SET lock_timeout = '5s'; SET sequencer.layout_check = off; {FINDINGS}"
        )),
        [
            "error|public.timed|Its call of snowflake_timestamp() does not match the IDs in column events.id. \
             The column's IDs have layout 'javascript', but the call uses 'default'.|\
             Create it again with snowflake_timestamp(id, 'javascript').",
            "warning|public.astray|Its bound 276139553587200000 is no time in the column's layout 'javascript', \
             but 2026-02-01 in layout 'default'.|\
             If that was meant, attach it again with snowflake_min('2026-02-01T00:00:00Z', 'javascript').",
            "warning|public.events|It has no partition for the present period, so new rows fail or go where they never expire.|\
             Call sequencer_maintain_partitions() on a schedule. Its notes say what stands in the way.",
        ]
    );
}
