//! What cannot be done is refused when it is planned.

use sequencer_tests::{Server, Session};

use super::{OFFLINE, ONLINE, adopt};

/// Asserts that `call` is refused with a line for each of `reasons`, and no other.
#[track_caller]
fn assert_refused(session: &mut Session, call: &str, reasons: &[&str]) {
    let error = session.fails(&format!("SELECT {call}"), "55006", "cannot move");
    let detail = error.detail().unwrap();
    for words in reasons {
        assert!(detail.contains(words), "{words} is not in:\n{detail}");
    }
    assert_eq!(detail.lines().count(), reasons.len(), "{detail}");
}

#[test]
fn every_blocker_is_listed_before_anything_is_locked() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE t (id serial PRIMARY KEY);
         CREATE TABLE parts (t_id int REFERENCES t) PARTITION BY HASH (t_id);
         CREATE TYPE wrapper AS (inner_row t); CREATE DOMAIN rows AS t[]; CREATE DOMAIN number AS int;
         CREATE TABLE derived (doc jsonb, t_id int GENERATED ALWAYS AS ((doc -> 't')::int) STORED REFERENCES t, n number REFERENCES t);
         CREATE TABLE sharer (id int DEFAULT currval('t_id_seq'), copy wrapper, copies rows);
         CREATE FUNCTION label(integer) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1::text';
         CREATE VIEW labels AS SELECT label(id) FROM t; CREATE INDEX stars ON t (repeat('*', id));
         CREATE VIEW fine AS SELECT to_hex(id), repeat('*', 3), abs(id) FROM t;
         CREATE VIEW ids AS SELECT id FROM t; CREATE TABLE keeper (kept ids);
         CREATE TABLE maker (n int CONSTRAINT makes CHECK (ROW(n)::t IS NOT NULL)); CREATE INDEX made ON maker (record_eq(ROW(n)::t, '(1)'::t));
         CREATE INDEX sevenths ON t (mod(id, 7));
         CREATE TABLE secret (n int); CREATE MATERIALIZED VIEW blind AS SELECT id, n FROM t, secret;
         REVOKE SELECT ON secret FROM shop",
    );
    let mut admin = server.connect_as("postgres", "shop");
    admin.run("CREATE TABLE theirs (t_id int REFERENCES t); CREATE VIEW their_view AS TABLE t");
    admin.run("CREATE ROLE other; CREATE FUNCTION mod(bigint, int) RETURNS int RETURN 1; ALTER FUNCTION public.mod OWNER TO other");
    let mut elsewhere = server.connect_as("shop", "shop");
    elsewhere.run("CREATE TEMP VIEW fleeting AS TABLE t");
    admin.run("BEGIN; LOCK t IN EXCLUSIVE MODE");
    owner.run("SET lock_timeout = '5s'");
    let reasons = [
        "public.parts.t_id cannot be widened: it is part of the partition key",
        "public.derived.t_id cannot be widened: it is generated",
        "public.derived.n cannot be widened: it has type public.number",
        "stored in column copy of",
        "stored in column copies of",
        "also used by default value for column id of table public.sharer",
        "view public.labels cannot be rebuilt: it passes id to public.label(), which does not take bigint",
        "index public.stars cannot be rebuilt: it passes id to repeat()",
        "constraint makes on table public.maker cannot be rebuilt: it builds rows of a table that is altered",
        "index public.made cannot be rebuilt: it builds rows",
        "index public.sevenths cannot be rebuilt: it could come to use function public.mod(bigint,integer)",
        "view public.blind cannot be rebuilt: its owner may not read public.secret",
        "fleeting cannot be rebuilt: it belongs to another session",
        "column kept of table public.keeper cannot be rebuilt",
        "public.theirs.t_id cannot be altered: its table belongs to role postgres",
        "theirs_t_id_fkey on table public.theirs cannot be rebuilt: it takes the rights of role postgres",
        "view public.their_view cannot be rebuilt: it takes the rights of role postgres",
    ];
    for call in [
        "snowflake_adopt('t', 'id')",
        "snowflake_adopt('t', 'id', false)",
        "snowflake_adopt_schema(tables => '{t}')",
    ] {
        assert_refused(&mut owner, call, &reasons);
    }
}

#[test]
fn an_identitys_sequence_goes_only_if_nothing_else_draws_from_it() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY); CREATE TABLE u (id int DEFAULT nextval('t_id_seq'))");
    assert_refused(&mut session, "snowflake_adopt('t', 'id')", &["column id of table public.u"]);
    adopt(&mut session, OFFLINE);
    session.holds("INSERT INTO u DEFAULT VALUES RETURNING id > 1e15");
}

#[test]
fn what_would_block_writes_or_go_by_position_is_refused_online_only() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial PRIMARY KEY, n int, twice bigint GENERATED ALWAYS AS (id * 2) STORED, CONSTRAINT apart EXCLUDE (id WITH =));
         CREATE FUNCTION all_rows() RETURNS SETOF t LANGUAGE sql AS 'TABLE t';
         CREATE VIEW through AS SELECT id FROM all_rows(); CREATE VIEW renamed AS SELECT a FROM t AS other (a, b);
         CREATE TABLE keyless (t_id int REFERENCES t); CREATE PUBLICATION p FOR TABLE keyless;
         CREATE TABLE pair (id serial PRIMARY KEY, n bigint);
         CREATE FUNCTION pairs() RETURNS SETOF pair BEGIN ATOMIC TABLE pair; END;
         CREATE FUNCTION by_name(pair) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT $1.n'; CREATE INDEX ON pair (by_name(pair));
         CREATE FUNCTION parsed(pair) RETURNS bigint RETURN $1.n; CREATE FUNCTION listed(pair[] DEFAULT '{}') RETURNS int RETURN 1;
         CREATE TABLE other (n bigint DEFAULT by_name('(1,2)')); CREATE POLICY paired ON other USING (by_name(ROW(1, n)) > 0);
         CREATE VIEW built AS SELECT (ROW(1, 2)::pair).n, json_populate_record(NULL::pair, '{}')::text;
         INSERT INTO t DEFAULT VALUES",
    );
    let reasons = [
        "column twice of table public.t cannot be rebuilt online",
        "index public.apart cannot be rebuilt online",
        "view public.through cannot be rebuilt online",
        "view public.built cannot be rebuilt online",
        "function public.pairs() cannot be rebuilt online",
        "function public.listed(public.pair[]) cannot be rebuilt online",
        "default value for column n of table public.other cannot be rebuilt online",
        "policy paired on table public.other cannot be rebuilt online",
        "public.pair.id cannot be widened online: an index or check of its table takes whole rows",
        "view public.renamed cannot be rebuilt online",
        "public.keyless.t_id cannot be widened online: its table is published",
    ];
    assert_refused(&mut session, &format!("snowflake_adopt_schema({ONLINE})"), &reasons);
    adopt(&mut session, OFFLINE);
    session.holds("SELECT id = a AND n = 2 FROM through, renamed, built");
    session.holds("INSERT INTO other DEFAULT VALUES RETURNING n = 2 AND parsed('(1,3)') = 3");
}

#[test]
fn bad_arguments_are_named() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE t (id serial, n int, body text) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF t DEFAULT;
         CREATE VIEW v AS SELECT 1 AS id",
    );
    server.connect_as("postgres", "shop").run("CREATE TABLE theirs (id serial)");
    for (call, code, words) in [
        ("adopt('theirs', 'id')", "42501", "must be owner"),
        ("adopt('v', 'id')", "42809", "not a table"),
        ("adopt('t', 'nope')", "42703", "nope"),
        ("adopt('t', 'n')", "55006", "not a serial"),
        ("adopt_schema()", "55006", "belongs to role postgres"),
        ("adopt_schema('{nope}')", "3F000", "nope"),
        ("adopt_schema('{public,NULL}')", "22004", "schemas"),
        ("adopt_schema(tables => '{theirs}')", "42501", "must be owner"),
        ("adopt_schema(tables => '{v}')", "42809", "not a table"),
        ("adopt_schema(tables => '{1}')", "42P01", "OID 1"),
        ("adopt_schema(tables => '{part}')", "55006", "parent table"),
        ("adopt_schema(also => '{n}')", "22023", "table.column"),
        ("adopt_schema(also => '{t..n}')", "22023", "t..n"),
        ("adopt_schema(also => '{nope.n}')", "42P01", "nope.n"),
        ("adopt_schema(also => '{t.nope}')", "42703", "nope"),
        ("adopt_schema(also => '{t.body}')", "42804", "integer type"),
        ("adopt_schema(also => ARRAY[repeat('x', 9000000)])", "54000", "also is too long"),
        ("adopt_schema(online => NULL)", "22004", "online"),
        ("adopt_schema(layout => NULL)", "22004", "layout"),
        ("widen(tables => '{t}', accept => '{refresh,nope}')", "22023", "unknown risk \"nope\""),
        ("widen(skip => '{NULL}')", "22004", "skip"),
        ("widen(online => NULL)", "22004", "online"),
        ("switch(tables => '{t}')", "55006", "cannot move"),
        ("switch(layout => NULL)", "22004", "layout"),
        ("adopt_risks('{nope}')", "3F000", "nope"),
        ("adopt_validate('t', 'nope')", "42704", "nope"),
        ("adopt_begin('{public.t.id}', '{}', true, NULL)", "22004", "digest"),
        ("adopt_begin('{public.theirs.id}', '{}', true, '')", "42501", "must be owner"),
    ] {
        owner.fails(&format!("SELECT snowflake_{call}"), code, words);
    }
    owner.fails(
        "SET search_path = ''; SELECT public.snowflake_adopt_schema()",
        "3F000",
        "no schema",
    );
}
