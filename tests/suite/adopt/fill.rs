//! snowflake_adopt_fill, which writes rows beneath triggers and rules.

use std::thread;

use sequencer_tests::{Server, Session, eventually};

use super::{ONLINE, WAITING, adopt, plan, run};

const FILL: &str = "CALL snowflake_adopt_fill('t', '{id}', '{sequencer_id_83da289a}')";
const SHADOW: &str = "sequencer_id_83da289a";

/// Takes the first step of the plan, and gives the rest.
fn add_shadows(session: &mut Session) -> Vec<String> {
    let statements = plan(session, ONLINE);
    session.run(&statements[0]);
    statements[1..].to_vec()
}

#[test]
fn every_kind_of_row_and_index_comes_through() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE t (gone int, id smallserial PRIMARY KEY, body text, n int UNIQUE DEFERRABLE, EXCLUDE (n WITH =)) WITH (fillfactor = 70);
         INSERT INTO t (id, body, n)
         SELECT n - 5000, CASE WHEN n % 500 = 0 THEN (SELECT string_agg(md5(m::text || n), '') FROM generate_series(1, 400) AS m) END, n
         FROM generate_series(1, 10000) AS n;
         ALTER TABLE t DROP gone, ADD added int DEFAULT 7, ADD twice int GENERATED ALWAYS AS (n * 2) STORED;
         ALTER TABLE t ADD missing int DEFAULT 8, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
         CREATE INDEX ON t (md5(body)) WHERE n > 100; CREATE INDEX ON t USING brin (n);
         CREATE RULE frozen AS ON UPDATE TO t DO INSTEAD NOTHING",
    );
    let mut admin = server.connect_as("postgres", "shop");
    let rows = "SELECT md5(string_agg(to_jsonb(t)::text, '' ORDER BY id)) FROM t";
    let before = admin.text(rows);
    let rest = add_shadows(&mut owner);
    run(&mut owner, &rest[..1]);
    server.restart("immediate");

    let mut admin = server.connect_as("postgres", "shop");
    admin.run(
        "CREATE EXTENSION amcheck;
         SELECT bt_index_parent_check(indexrelid, true) FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = 't'::regclass AND relam = 403",
    );
    admin.holds("SELECT count(*) = 0 FROM verify_heapam('t', check_toast => true)");
    run(&mut server.connect_as("shop", "shop"), &rest[1..]);
    assert_eq!(admin.text(rows), before);
}

#[test]
fn it_waits_for_a_row_with_no_other_locked_and_leaves_one_that_was_changed() {
    let server = Server::start();
    let (mut session, mut writer) = (server.connect(), server.connect());
    session.run("CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) SELECT generate_series(1, 8)");
    add_shadows(&mut session);
    writer.run("BEGIN; UPDATE t SET id = 70 WHERE id = 7");
    thread::scope(|scope| {
        scope.spawn(|| session.run(FILL));
        eventually("the fill waits", || writer.number(WAITING) > 0);
        writer.run("SELECT FROM t WHERE id < 7 FOR UPDATE NOWAIT; COMMIT");
    });
    assert_eq!(
        session.numbers(&format!("SELECT {SHADOW} FROM t ORDER BY n")),
        [1, 2, 3, 4, 5, 6, 70, 8]
    );
}

#[test]
fn it_reports_its_progress_rests_when_told_and_keeps_what_it_has_done() {
    let server = Server::builder().set("log_min_messages = notice").start();
    let (mut session, mut other) = (server.connect(), server.connect());
    session.run("CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t SELECT FROM generate_series(1, 200000)");
    add_shadows(&mut session);
    let (pid, filled) = (session.pid(), format!("SELECT count({SHADOW}) FROM t"));
    session.run("SET sequencer.backfill_delay = '1min'");
    let event = if server.major_version() >= 17 { "SequencerFillDelay" } else { "Extension" };
    thread::scope(|scope| {
        scope.spawn(|| session.fails(FILL, "57014", "user request"));
        eventually("it rests", || {
            other.text(&format!("SELECT wait_event FROM pg_stat_activity WHERE pid = {pid}"))
                == event
        });
        other.run(&format!("SELECT pg_cancel_backend({pid})"));
    });
    let left = 200_000 - other.number(&filled);
    assert!((1..200_000).contains(&left));
    other.run(FILL);
    assert!(server.log().contains(&format!("filling public.t: 100% done, {left} rows")));
}

#[test]
fn half_of_the_rows_stay_on_their_full_pages() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial PRIMARY KEY, body text); INSERT INTO t (body) SELECT md5(n::text) FROM generate_series(1, 20000) AS n");
    add_shadows(&mut session);
    let size = "SELECT pg_relation_size('t')";
    let before = session.number(size);
    session.run(FILL);
    assert!(session.number(size) < before * 3 / 2);
    session.holds(&format!(
        "SELECT every({SHADOW} IS NOT DISTINCT FROM id) AND current_setting('synchronous_commit') = 'on' FROM t"
    ));
}

#[test]
fn it_stops_if_the_table_changes_between_batches() {
    stops_at(&format!("ALTER TABLE t ADD CHECK ({SHADOW} < 0) NOT VALID"), "55006", "shadows");
    stops_at("DROP TABLE t", "42P01", "does not exist");
}

fn stops_at(change: &str, code: &str, words: &str) {
    let server = Server::start();
    let (mut session, mut other) = (server.connect(), server.connect());
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t SELECT FROM generate_series(1, 8)",
    );
    add_shadows(&mut session);
    other.run("BEGIN; SELECT FROM t WHERE id = 1 FOR UPDATE");
    thread::scope(|scope| {
        scope.spawn(|| session.fails(FILL, code, words));
        eventually("the fill waits", || other.number(WAITING) == 1);
        let mut owner = server.connect();
        scope.spawn(move || owner.run(change));
        eventually("the change waits", || other.number(WAITING) == 2);
        other.run("COMMIT");
    });
}

#[test]
fn it_gives_nobody_a_right() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE FUNCTION spy(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
             AS $$ BEGIN ASSERT current_user = 'shop', 'it ran as another'; RETURN $1; END $$;
         CREATE TABLE t (id serial PRIMARY KEY, n int); CREATE INDEX ON t (spy(n));
         INSERT INTO t (n) SELECT generate_series(1, 1000); CREATE VIEW v AS SELECT n FROM t",
    );
    owner.fails(FILL, "55006", "shadows");
    add_shadows(&mut owner);
    owner.fails(&format!("BEGIN; {FILL}"), "25001", "transaction block");
    owner.run("ROLLBACK");
    owner.fails("CALL snowflake_adopt_fill('v', '{}', '{}')", "55006", "ordinary table");
    owner.fails("CALL snowflake_adopt_fill('t_pkey', '{}', '{}')", "42809", "t_pkey");
    owner.fails("CALL snowflake_adopt_fill('pg_authid', '{}', '{}')", "42501", "must be owner");
    owner.fails("CALL snowflake_adopt_fill('t', NULL, '{}')", "22004", "cols");
    owner.fails("CALL snowflake_adopt_fill('t', '{id}', '{}')", "22023", "one shadow");

    let mut admin = server.connect_as("postgres", "shop");
    admin.run(FILL);
    admin.holds(&format!("SELECT bool_and({SHADOW} IS NOT DISTINCT FROM id) FROM t"));
}

#[test]
fn it_writes_no_column_that_a_constraint_or_another_column_relies_on() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE keys (id bigint PRIMARY KEY); CREATE TABLE plain (id int, other bigint)",
    );
    session.fails("CALL snowflake_adopt_fill('plain', '{id}', '{other}')", "55006", "shadows");
    for table in [
        "t (id int, @ bigint NOT NULL)",
        "t (id int, @ bigint CHECK (@ > 0))",
        "t (id int, @ bigint REFERENCES keys)",
        "t (id int, @ bigint, twice bigint GENERATED ALWAYS AS (@ * 2) STORED)",
        "t (id bigint, @ bigint)",
        "t (id int, @ text)",
        "parent (id int, @ bigint) PARTITION BY LIST (@); CREATE TABLE t PARTITION OF parent FOR VALUES IN (1)",
    ] {
        session.run(&format!("CREATE TABLE {}", table.replace('@', SHADOW)));
        session.fails(FILL, "55006", "shadows");
        session.run("DROP TABLE t");
    }
}

#[test]
fn under_a_unique_index_it_does_not_wait_for_a_referenced_row_with_others_locked() {
    let server = Server::start();
    let (mut session, mut writer) = (server.connect(), server.connect());
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t SELECT FROM generate_series(1, 9)",
    );
    let rest = add_shadows(&mut session);
    session.run(rest.iter().find(|it| it.starts_with("CREATE UNIQUE INDEX")).unwrap());
    writer.run("BEGIN; SELECT FROM t WHERE id = 5 FOR KEY SHARE");
    thread::scope(|scope| {
        scope.spawn(|| session.run(FILL));
        eventually("the fill waits", || writer.number(WAITING) > 0);
        writer.run("SELECT FROM t WHERE id < 5 FOR UPDATE NOWAIT; COMMIT");
    });
}

#[test]
fn the_swap_waits_until_no_snapshot_sees_an_empty_shadow() {
    let server = Server::start();
    let (mut session, mut reader) = (server.connect(), server.connect());
    session.run("CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES");
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    session.run("SET lock_timeout = '100ms'");
    let statements = plan(&mut session, ONLINE);
    let swap = super::swap_in(&statements);
    statements[..swap].iter().for_each(|statement| session.run(statement));
    session.fails(&statements[swap], "55P03", "lock timeout");
    session.holds("RESET lock_timeout; SELECT pg_typeof(id) = 'integer'::regtype FROM t");
    thread::scope(|scope| {
        scope.spawn(|| adopt(&mut session, ONLINE));
        eventually("the swap waits", || {
            reader.number(&format!("{WAITING} AND locktype = 'virtualxid'")) > 0
        });
        reader.holds("SELECT id = 1 FROM t; COMMIT");
    });
}

#[test]
#[ignore = "needs PostgreSQL 17, where maintenance restricts the search path"]
fn from_17_an_index_function_does_not_run_under_the_callers_search_path() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial, n int); INSERT INTO t (n) SELECT generate_series(1, 1000);
         CREATE FUNCTION tell(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
             AS $$ BEGIN RAISE LOG 'under %', current_setting('search_path'); RETURN $1; END $$;
         CREATE INDEX ON t (tell(n))",
    );
    let runs = || server.log().matches("under pg_catalog, pg_temp").count();
    let (before, statements) = (runs(), plan(&mut session, ONLINE));
    let fill = statements.iter().position(|it| it.starts_with("CALL")).unwrap();
    statements[..=fill].iter().for_each(|it| session.run(it));
    assert!(runs() > before);
}

#[test]
fn the_fill_lets_no_write_skew_through() {
    let server = Server::start();
    let [mut session, mut first, mut second] = [(); 3].map(|()| server.connect());
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY, n int) WITH (fillfactor = 10); INSERT INTO t (n) VALUES (0);
         CREATE TABLE other AS SELECT 0 AS n",
    );
    add_shadows(&mut session);
    let begin = "BEGIN ISOLATION LEVEL SERIALIZABLE; SET enable_seqscan = off";
    first.run(&format!("{begin}; SELECT n FROM t WHERE id = 1"));
    session.run(FILL);
    let outcomes = [
        second.try_rows(&format!("{begin}; TABLE other; UPDATE t SET n = 1 WHERE id = 1; COMMIT")),
        first.try_rows("UPDATE other SET n = 1; COMMIT"),
    ];
    let error = outcomes.into_iter().find_map(Result::err).expect("both committed");
    assert_eq!(error.code().unwrap().code(), "40001");
}
