//! Retention jobs as people write them, under the default settings. Each removes the right rows, or
//! fails with a hint that does.

use postgres::error::DbError;
use sequencer_tests::{Server, Session};

/// 15 March 2031.
const NOW_MS: i64 = 1_931_299_200_000;
const CUTOFF: &str = "now() - interval '1 year'";
const BY_TIME: &str =
    "DELETE FROM orders WHERE snowflake_timestamp(id) < now() - interval '1 year'";

fn start() -> Server {
    let server = Server::builder().set("timezone = 'UTC'").initialize();
    server.clock.run_from(NOW_MS);
    server.launch();
    server.connect().run("CREATE EXTENSION sequencer");
    server
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum History {
    /// The key has always been in the `javascript` layout. The table has 10 rows that are two years old.
    Javascript,
    /// The key was a serial until today, and the table has 10 rows from then.
    Adopted,
    SetDefault,
}

/// Creates `orders`, with 10 rows of its history and 10 new ones, and an item for each order.
fn create(session: &mut Session, history: History) {
    let (key, old, then) = match history {
        History::Javascript => (
            "bigint DEFAULT snowflake_generate('javascript')",
            "(id) SELECT snowflake_make(now() - interval '2 years', 0, 0, n, 'javascript')",
            "",
        ),
        History::Adopted => {
            ("bigserial", "SELECT", "SELECT snowflake_adopt('orders', 'id', dry_run => false)")
        }
        History::SetDefault => {
            ("bigserial", "SELECT", "ALTER TABLE orders ALTER id SET DEFAULT snowflake_generate()")
        }
    };
    session.run(&format!(
        "DROP TABLE IF EXISTS orders, items, policy CASCADE;
         CREATE TABLE orders (id {key} PRIMARY KEY, state text DEFAULT 'done');
         CREATE TABLE items (order_id bigint REFERENCES orders ON DELETE CASCADE);
         CREATE TABLE policy AS SELECT interval '1 year' AS keep;
         INSERT INTO orders {old} FROM generate_series(1, 10) AS n"
    ));
    session.run(then);
    session.run(
        "INSERT INTO orders SELECT FROM generate_series(1, 10); INSERT INTO items SELECT id FROM orders;
         CREATE VIEW every_order AS TABLE orders;
         CREATE VIEW renamed AS SELECT id AS order_no, 7::bigint AS id FROM orders;
         CREATE VIEW sealed WITH (security_barrier) AS TABLE orders",
    );
}

/// In a job, `[time id]` stands for the decoder's call on a column, `[bound]` for the bound's call on
/// the cutoff, and `[more]` for the place where a hint's condition goes.
fn jobs(server: &Server) -> Vec<&'static str> {
    let mut jobs = vec![
        "DELETE FROM orders WHERE [time id] < [cutoff] [more]",
        "DELETE FROM orders WHERE id < [bound] [more]",
        "DELETE FROM orders WHERE [cutoff] >= [time id] AND state = 'done' [more]",
        "DELETE FROM orders WHERE [time id]::date < current_date - 365 [more]",
        "DELETE FROM orders WHERE now() - [time id] > interval '1 year' [more]",
        "DELETE FROM orders WHERE [time id] + interval '1 year' < now() [more]",
        "DELETE FROM orders WHERE age([time id]) > interval '1 year' [more]",
        "DELETE FROM orders WHERE extract(year FROM [time id]) < 2030 [more]",
        "DELETE FROM orders WHERE NOT [time id] >= [cutoff] [more]",
        "DELETE FROM orders WHERE [time id] <@ tstzrange(NULL, [cutoff]) [more]",
        "DELETE FROM orders WHERE [time id] < clock_timestamp() - interval '1 year' [more]",
        "DELETE FROM orders WHERE state = 'void' OR [time id] < [cutoff] [more]",
        "DELETE FROM orders WHERE [time id] < (SELECT now() - keep FROM policy) [more]",
        "DELETE FROM orders USING policy WHERE [time orders.id] < now() - keep [more]",
        "DELETE FROM orders WHERE id IN (SELECT id FROM orders WHERE [time id] < [cutoff] [more] LIMIT 100)",
        "DELETE FROM orders WHERE ctid = ANY (ARRAY(SELECT ctid FROM orders WHERE id < [bound] [more] LIMIT 100))",
        "WITH batch AS (SELECT id FROM orders WHERE id < [bound] [more] LIMIT 100 FOR UPDATE SKIP LOCKED)
         DELETE FROM orders USING batch WHERE orders.id = batch.id",
        "WITH gone AS (DELETE FROM orders WHERE [time id] < [cutoff] [more] RETURNING id) SELECT count(*) FROM gone",
        "DELETE FROM every_order WHERE [time id] < [cutoff] [more]",
        "DELETE FROM orders USING policy WHERE [time orders.id] <@ tstzrange('-infinity', now() - keep) [more]",
        "WITH gone AS (DELETE FROM orders WHERE [time id] < [cutoff] [more]) SELECT FROM sealed WHERE id::numeric::bigint > 5",
        "DELETE FROM renamed WHERE [time order_no] < [cutoff] [more]",
        "DELETE FROM orders WHERE [time id] < [cutoff] [more] AND id < (SELECT max(id) FROM orders)",
        "DELETE FROM orders AS o WHERE [time o.id] < [cutoff] [more] AND EXISTS (SELECT FROM orders AS n WHERE n.id > o.id AND n.id > 5)",
        "DELETE FROM orders WHERE id IN (
             SELECT o.id FROM orders AS o LEFT JOIN items ON o.id > 5 AND order_id = o.id WHERE [time o.id] < [cutoff] [more])",
        "DELETE FROM orders WHERE id IN (
             SELECT o.id FROM orders AS o LEFT JOIN (SELECT coalesce(keep, '1 day') AS keep FROM policy) AS p ON o.state = 'done'
             WHERE [time o.id] < now() - p.keep [more])",
        "DELETE FROM sealed WHERE id < [bound] [more]",
        "DELETE FROM items WHERE [time order_id] < [cutoff] [more]",
        "DELETE FROM items WHERE order_id < [bound] [more]",
        "DELETE FROM items AS i USING orders AS o WHERE o.id = i.order_id AND [time o.id] < [cutoff] [more]",
        "DELETE FROM items WHERE EXISTS (SELECT FROM orders AS o WHERE o.id = order_id AND [time o.id] < [cutoff] [more])",
        "DO $$ DECLARE at timestamptz := [cutoff]; BEGIN DELETE FROM orders WHERE [time id] < at [more]; END $$",
        "DO $$ DECLARE it bigint; BEGIN FOR it IN SELECT id FROM orders WHERE [time id] < [cutoff] [more]
         LOOP DELETE FROM orders WHERE id = it; END LOOP; END $$",
        "SET LOCAL plan_cache_mode = force_generic_plan; DEALLOCATE ALL;
         PREPARE job AS DELETE FROM orders WHERE [time id] < $1 [more]; EXECUTE job ([cutoff])",
    ];
    if server.major_version() >= 15 {
        jobs.extend([
            "MERGE INTO orders AS o USING policy ON [time o.id] < [cutoff] [more] WHEN MATCHED THEN DELETE",
            "MERGE INTO orders AS o USING policy ON true [more] WHEN MATCHED AND [time o.id] < [cutoff] THEN DELETE
             WHEN NOT MATCHED THEN INSERT DEFAULT VALUES",
            "MERGE INTO orders AS o USING policy ON true WHEN MATCHED AND o.id < [bound] [more] THEN DELETE",
        ]);
    }
    jobs
}

/// Returns the job as it is first written, or as it is once the error's hint has been pasted into it.
fn write(job: &str, error: Option<&DbError>) -> String {
    let hint = error.map_or("", |it| it.hint().unwrap());
    let call = hint.strip_prefix("Use ").map(|it| it.trim_end_matches('.'));
    let more = hint.strip_prefix("Add ").map_or("", |it| it.split(" right after").next().unwrap());
    let job = job.replace("[cutoff]", CUTOFF).replace("[more]", more);
    match job.split_once("[time ") {
        Some((before, rest)) => {
            let (column, after) = rest.split_once(']').unwrap();
            format!("{before}{}{after}", call.unwrap_or(&format!("snowflake_timestamp({column})")))
        }
        None => job.replace("[bound]", call.unwrap_or(&format!("snowflake_min({CUTOFF})"))),
    }
}

#[test]
fn each_job_fails_in_a_new_session_and_removes_the_right_rows_once_its_hint_is_pasted() {
    let server = start();
    for (history, left) in
        [(History::Javascript, 10), (History::Adopted, 20), (History::SetDefault, 20)]
    {
        create(&mut server.connect(), history);
        for job in jobs(&server) {
            let mut session = server.connect();
            let error = session.fails(&write(job, None), "22023", "column");
            let mended = write(job, Some(&error));
            session.run(&format!("BEGIN; {mended}"));
            assert_eq!(session.number("SELECT count(*) FROM items"), left, "{history:?}: {mended}");
            session.run("ROLLBACK");
        }
    }
}

#[test]
fn serial_rows_go_once_they_are_certain_to_be_old_enough() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::SetDefault);
    let error =
        session.fails(BY_TIME, "22023", "cannot tell the age of every row from column orders.id");
    assert_eq!(
        error.detail(),
        Some(
            "It holds serial values, which decode to a time before '2024-01-01T00:04:22.145Z' whatever their age. \
             The condition would take in those rows."
        )
    );
    let decoded =
        format!("SELECT FROM orders, snowflake_decode(id) AS d WHERE d.created_at < {CUTOFF}");
    session.fails(&decoded, "22023", "serial values");
    session.fails(&BY_TIME.replace("1 year", "20 years"), "22023", "serial values");
    assert_eq!(
        session.lines(&format!("BEGIN; {BY_TIME} AND id >= 0 RETURNING id; ROLLBACK")).len(),
        10
    );

    server.clock.run_from(NOW_MS + 367 * 86_400_000);
    session.run("INSERT INTO orders DEFAULT VALUES; INSERT INTO items SELECT max(id) FROM orders");
    let is_known =
        |job: &&str| !["clock_timestamp", "keep", "2030"].iter().any(|it| job.contains(it));
    for job in jobs(&server).into_iter().filter(is_known) {
        session.run(&format!("BEGIN; {}", write(job, None)));
        assert_eq!(session.number("SELECT count(*) FROM items"), 1, "{job}");
        session.run("ROLLBACK");
    }
}

#[test]
fn a_bare_number_from_the_default_layout_is_refused_on_every_run() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::Javascript);
    let [wrong, right] = ["", ", 'javascript'"]
        .map(|it| session.number(&format!("SELECT snowflake_min('2030-03-15Z'{it})")));
    let hint = "Compute it with snowflake_min('2030-03-15T00:00:00Z', 'javascript').";
    let mut jobs = vec![
        "DELETE FROM orders WHERE id < ?",
        "UPDATE orders SET state = 'old' WHERE id BETWEEN 0 AND ?",
        "DELETE FROM items WHERE ? >= order_id",
        "DELETE FROM every_order WHERE id IN (SELECT id FROM orders WHERE id < ? LIMIT 100)",
        "WITH gone AS (DELETE FROM orders WHERE id < ? RETURNING id) TABLE gone",
        "DO $$ DECLARE cutoff bigint := ?; BEGIN DELETE FROM orders WHERE id < cutoff; END $$",
    ];
    if server.major_version() >= 15 {
        jobs.push("MERGE INTO orders USING policy ON true WHEN MATCHED AND id < ? THEN DELETE");
    }
    for job in jobs {
        session.fails(&job.replace('?', &wrong.to_string()), "22023", hint);
        session.run(&format!("BEGIN; {}; ROLLBACK", job.replace('?', &right.to_string())));
    }

    for mode in ["auto", "force_generic_plan"] {
        session.run(&format!("SET plan_cache_mode = {mode}"));
        let job = session.0.prepare("UPDATE orders SET state = 'old' WHERE id < $1").unwrap();
        for _ in 0..10 {
            assert_eq!(session.0.execute(&job, &[&right]).unwrap(), 10);
            assert_eq!(session.0.execute(&job, &[&i64::MAX]).unwrap(), 20);
            let error = session.0.execute(&job, &[&wrong]).unwrap_err();
            assert_eq!(error.as_db_error().unwrap().hint(), Some(hint));
        }
    }
    assert_eq!(session.number(&format!("SELECT count(*) FROM orders WHERE id < {wrong}")), 20);

    let advice =
        "SELECT count(*) FROM sequencer_audit() WHERE object = 'session_preload_libraries'";
    assert_eq!(session.number(advice), 1);
    session.run("ALTER DATABASE postgres SET session_preload_libraries = sequencer");
    let mut session = server.connect();
    session.fails(&format!("DELETE FROM orders WHERE id < {wrong}"), "22023", hint);
    assert_eq!(session.number(advice), 0);
}

#[test]
fn honest_queries_pass() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::SetDefault);
    for mode in ["auto", "force_generic_plan"] {
        for (page, key) in [
            ("id < $2", "9223372036854775807"),
            ("(snowflake_timestamp(id), id) < ($1, $2)", "0"),
            ("snowflake_timestamp(id) <= $1 AND (snowflake_timestamp(id) < $1 OR id < $2)", "0"),
        ] {
            session.run(&format!(
                "SET plan_cache_mode = {mode}; DEALLOCATE ALL; PREPARE page (timestamptz, bigint) AS
                 SELECT quote_literal(snowflake_timestamp(id)) || ', ' || id FROM orders WHERE {page} ORDER BY id DESC LIMIT 1"
            ));
            let first = format!("'infinity', {key}");
            let pages = std::iter::successors(Some(first), |last| {
                session.lines(&format!("EXECUTE page ({last})")).pop()
            });
            assert_eq!(pages.skip(1).count(), 20, "{page}");
        }
    }
    for sql in [
        "SELECT FROM orders WHERE snowflake_timestamp(id) < now() + interval '1 second'",
        "SELECT FROM orders WHERE snowflake_timestamp(id) < '2020-01-01'",
        "SELECT FROM orders WHERE snowflake_timestamp(id) BETWEEN '2025-01-01' AND '2026-01-01'",
        "DELETE FROM orders WHERE snowflake_timestamp(id) <@ tstzrange('2025-01-01', '2026-01-01')",
        "DELETE FROM orders WHERE now() - snowflake_timestamp(id) < interval '-1 day'",
        "DELETE FROM orders WHERE id < 0",
        "SELECT FROM sealed WHERE id < snowflake_min('2026-01-01Z') AND snowflake_timestamp(id) > '2025-01-01Z'",
        "SELECT FROM orders, snowflake_decode(id) AS d WHERE d.created_at < '2026-01-01' AND id >= 0",
        "DELETE FROM orders WHERE snowflake_timestamp(id) < '2026-01-01' AND id >= (SELECT max(id) FROM orders)",
        "UPDATE orders SET state = 'sent' WHERE id < snowflake_horizon()",
        "EXPLAIN DELETE FROM orders WHERE snowflake_timestamp(id) < '2026-01-01'",
        "PREPARE guarded (text) AS SELECT FROM orders WHERE $1 = '' OR snowflake_timestamp(id) < $1::date; EXECUTE guarded ('')",
        "PREPARE optional (timestamptz) AS SELECT FROM orders
         WHERE ($1 IS NULL OR snowflake_timestamp(id) >= $1) AND snowflake_timestamp(id) < '2026-01-01';
         EXECUTE optional ('2025-01-01')",
    ] {
        session.run(sql);
    }

    create(&mut session, History::Javascript);
    session.run("CREATE VIEW imported AS SELECT snowflake_timestamp(id, 'default') FROM orders; CREATE VIEW above AS TABLE imported");
    for layout in ["twitter", "default"] {
        let condition = format!("FROM orders WHERE snowflake_timestamp(id, '{layout}') < now()");
        session.run(&format!("SELECT {condition}"));
        session.fails(&format!("DELETE {condition}"), "22023", "does not match");
    }
    session.run("TABLE above");
    session.fails("SELECT snowflake_timestamp(id) FROM orders, above", "22023", "does not match");
}

#[test]
fn a_cached_plan_sees_new_serial_values_and_a_new_default_of_the_referenced_key() {
    let server = start();
    let (mut session, mut other, mut idle) = (server.connect(), server.connect(), server.connect());
    // An open transaction keeps every snapshot's xmin from moving.
    idle.run("BEGIN; SELECT pg_current_xact_id()");
    for table in [
        "(id bigint PRIMARY KEY ?)",
        "(id bigint ?)",
        "(n int, id bigint PRIMARY KEY ?) PARTITION BY HASH (id)",
    ] {
        other.run(&format!(
            "CREATE TABLE orders {}",
            table.replace('?', "DEFAULT snowflake_generate()")
        ));
        if table.contains("HASH") {
            other.run("CREATE TABLE part (id bigint NOT NULL, n int); ALTER TABLE orders ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0)");
        }
        session.run(&format!("DEALLOCATE ALL; PREPARE job AS {BY_TIME}; EXECUTE job"));
        other.run("INSERT INTO orders (id) VALUES (7)");
        session.fails("EXECUTE job", "22023", "serial values");
        other.run("ANALYZE orders");
        session.fails("EXECUTE job", "22023", "serial values");
        other.run("DELETE FROM orders");
        session.run("EXECUTE job; DROP TABLE orders");
    }

    other.run("CREATE TABLE a (id bigserial PRIMARY KEY); CREATE TABLE b (id bigint PRIMARY KEY REFERENCES a); CREATE TABLE c (id bigint REFERENCES b)");
    session.run("PREPARE far AS SELECT snowflake_timestamp(id) FROM c; EXECUTE far");
    other.run("ALTER TABLE a ALTER id SET DEFAULT snowflake_generate('javascript')");
    session.fails("EXECUTE far", "22023", "c.id");
}

#[test]
fn a_role_learns_nothing_of_rows_that_it_may_not_read() {
    let server = start();
    let mut admin = server.connect();
    admin.run(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate(), shop name DEFAULT 'new');
         CREATE ROLE new LOGIN; CREATE ROLE old LOGIN; CREATE ROLE viewer LOGIN; CREATE ROLE blind LOGIN;
         GRANT ALL ON orders TO new, old;
         ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON orders USING (shop = current_user);
         CREATE VIEW new_orders AS SELECT * FROM orders WHERE shop = 'new'; CREATE VIEW every_order AS TABLE orders;
         GRANT ALL ON new_orders, every_order TO viewer; GRANT SELECT ON new_orders TO old;
         CREATE VIEW times AS SELECT snowflake_timestamp(id) AS at FROM orders; GRANT ALL ON times TO blind;
         INSERT INTO orders DEFAULT VALUES",
    );
    let outcomes = || {
        let by_time = |table| BY_TIME.replace("orders", table);
        [
            ("new", by_time("orders")),
            ("viewer", by_time("new_orders")),
            ("blind", format!("DELETE FROM times WHERE at < {CUTOFF}")),
            ("blind", format!("DELETE FROM times WHERE at BETWEEN '2024-02-01' AND {CUTOFF}")),
            ("old", by_time("orders")),
            ("old", by_time("orders") + " AND id NOT IN (SELECT id FROM new_orders)"),
            ("viewer", by_time("every_order")),
        ]
        .map(|(role, sql)| server.connect_as(role, "postgres").try_rows(&sql).is_ok())
    };
    assert_eq!(outcomes(), [true, true, false, true, true, true, true]);
    admin.run("INSERT INTO orders VALUES (1, 'old')");
    assert_eq!(outcomes(), [true, true, false, true, false, false, false]);
}

#[test]
fn a_stored_misreading_is_refused_as_it_is_created_but_an_old_one_stops_nothing() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::Javascript);
    session.run("CREATE MATERIALIZED VIEW ids AS SELECT id AS key FROM every_order");
    let at = "at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id?)) STORED";
    for sql in [
        "CREATE INDEX ON orders (snowflake_timestamp(id?))",
        "CREATE INDEX CONCURRENTLY ON items (order_id) WHERE snowflake_timestamp(order_id?) > '2030-01-01Z'",
        "CREATE INDEX ON ids (snowflake_timestamp(key?))",
        &format!("ALTER TABLE orders ADD {at}"),
        &format!("CREATE TABLE a (id bigint DEFAULT snowflake_generate('javascript'), {at})"),
        &format!("CREATE TABLE b ({at}, id bigint DEFAULT snowflake_generate('javascript'))"),
        &format!("CREATE TABLE c (id bigint REFERENCES orders, {at})"),
        "CREATE MATERIALIZED VIEW timed AS SELECT snowflake_timestamp(id?) FROM orders",
        "SELECT snowflake_timestamp(key?) FROM ids",
    ] {
        server.connect().fails(&sql.replace('?', ""), "22023", "'javascript')");
        session.run(&sql.replace('?', ", 'javascript'"));
    }

    session.run(&format!(
        "SET check_function_bodies = off;
         CREATE TABLE old (id bigint DEFAULT snowflake_generate('javascript'), n int, {}) PARTITION BY RANGE (id);
         CREATE INDEX ON old (snowflake_timestamp(id), n); RESET check_function_bodies",
        at.replace('?', "")
    ));
    for sql in [
        "SELECT sequencer_maintain_partitions('old', '1 month')",
        "CREATE TABLE rest PARTITION OF old DEFAULT",
        "INSERT INTO old DEFAULT VALUES",
        "REINDEX TABLE CONCURRENTLY old",
        "ALTER TABLE old ALTER n TYPE bigint",
        "ALTER TABLE old ADD right_at timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id, 'javascript')) STORED",
    ] {
        session.run(sql);
    }
}

#[test]
fn a_dump_with_a_view_of_old_serial_rows_restores() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::SetDefault);
    let view = format!(
        "CREATE MATERIALIZED VIEW due AS SELECT id FROM orders WHERE snowflake_timestamp(id) < {CUTOFF}"
    );
    session.fails(&view, "22023", "serial values");
    session.run(&format!("SET sequencer.layout_check = off; {view}"));
    let mut restored = server.restore(&server.dump("due"), "restored");
    assert_eq!(restored.number("SELECT count(*) FROM due"), 10);
}

#[test]
fn the_audit_finds_a_default_whose_ids_are_below_the_stored_ones() {
    let server = start();
    let mut session = server.connect();
    create(&mut session, History::SetDefault);
    let found = "SELECT object FROM sequencer_audit() WHERE finding LIKE '%sort before old%'";
    assert_eq!(session.text(found), "");
    session.run("ALTER TABLE orders ALTER id SET DEFAULT snowflake_generate('javascript'); CREATE ROLE clerk LOGIN");
    assert_eq!(session.text(found), "public.orders.id");
    assert_eq!(server.connect_as("clerk", "postgres").text(found), "");

    session.run(
        "CREATE FUNCTION trap() RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
         CREATE INDEX ON orders ((id + trap())); ALTER TABLE orders OWNER TO clerk;
         CREATE OR REPLACE FUNCTION trap() RETURNS bigint IMMUTABLE LANGUAGE plpgsql
             AS $$BEGIN ASSERT current_user = 'clerk'; RETURN 0; END$$",
    );
    assert_eq!(server.connect().text(found), "public.orders.id");

    let mut locker = server.connect();
    locker.run("BEGIN; LOCK orders");
    assert_eq!(session.text(found), "");
}

#[test]
fn a_ulid_is_decoded_from_a_uuid_through_its_index_and_from_text() {
    let server = start();
    let mut session = server.connect();
    session.run("CREATE TABLE refs (id uuid PRIMARY KEY DEFAULT ulid_generate()); INSERT INTO refs SELECT FROM generate_series(1, 640)");
    let recent = "SELECT count(*) FROM refs WHERE ulid_timestamp(id) > now() - interval '1 hour'";
    session.fails(&recent.replace("ulid_", "uuidv7_"), "22023", "Use ulid_timestamp(id).");
    assert_eq!(session.number(recent), 640);
    assert!(
        session
            .text(&format!("SET enable_seqscan = off; EXPLAIN {recent}"))
            .contains("Index Cond: (id >=")
    );

    let id = "01HK153X009AY8VVR14D2PF2DB";
    for cast in ["", "::text", "::varchar", "::ulid", "::ulid::uuid"] {
        assert_eq!(
            session.text(&format!("SELECT ulid_timestamp('{id}'{cast})")),
            "2024-01-01 00:00:00+00"
        );
    }
    let row = session.0.query_one("SELECT ulid_timestamp($1)::text", &[&id]).unwrap();
    assert_eq!(row.get::<_, String>(0), "2024-01-01 00:00:00+00");
    session.fails("SELECT ulid_timestamp('hello'::text)", "22P02", "type ulid");
    for id in ["175928847299117063", "'018cc251-f400-7abc-8def-0123456789ab'::uuid"] {
        let [typed, as_text] =
            ["", "::text"].map(|cast| session.lines(&format!("SELECT id_inspect({id}{cast})")));
        assert!(!typed.is_empty() && typed == as_text, "{id}");
    }
}
