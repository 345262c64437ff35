//! TypeIDs, KSUIDs and NanoIDs, and reading IDs that are text.

use sequencer_tests::{Server, Session, assert_distinct, assert_rising};

use crate::in_parallel;

const TYPEID: &str = "user_01h455vb4pex5vsknk084sn02q";
const UUID: &str = "01890a5d-ac96-774b-bcce-b302099a8057";

#[test]
fn backends_make_different_ids_of_the_present_time() {
    let server = Server::builder().set("shared_preload_libraries = sequencer").start();
    server.clock.freeze_at(1_893_456_000_123);
    let draw = |call: &str| {
        in_parallel(&server, 4, |it| {
            it.lines(&format!("SELECT {call} FROM generate_series(1, 1000)"))
        })
    };
    for call in ["id_typeid('user')", "id_ksuid()", "id_nanoid()"] {
        assert_distinct(draw(call).concat());
    }
    assert_rising(&draw("id_typeid('')")[0]);
    assert_eq!(
        server.connect().text(
            "SELECT id_timestamp(id_typeid('a_b'), 'typeid'), id_timestamp(id_ksuid(), 'ksuid'),
                    id_nanoid() ~ '^[-_0-9A-Za-z]{21}$', id_nanoid(1024, '😀é') ~ '^[😀é]+$', length(id_nanoid(1024, '😀é'))"
        ),
        "2030-01-01 00:00:00.123+00|2030-01-01 00:00:00+00|t|t|1024"
    );
    server.clock.freeze_at(0);
    server.connect().fails("SELECT id_ksuid()", "22008", "out of range for a KSUID");
}

#[test]
fn each_function_gives_what_the_reference_says() {
    let server = Server::start();
    let mut session = server.connect();
    for (expression, want) in [
        ("id_typeid_encode('user', '!')", TYPEID),
        ("id_typeid_encode('user', '!'::ulid)", TYPEID),
        (
            "id_typeid_decode('?'), id_typeid_decode('?', 'user') = '!', id_typeid_decode(NULL)",
            "!|t|NULL",
        ),
        ("id_typeid_prefix('?'), id_typeid_prefix(substr('?', 6))", "user|"),
        (
            "id_typeid_is_valid('?'), id_typeid_is_valid('?', 'user'), id_typeid_is_valid('?', '')",
            "t|t|f",
        ),
        (
            "id_typeid_is_valid(' ?'), id_typeid_is_valid(repeat('é', 999)), id_typeid_is_valid(NULL, 'a')",
            "f|f|NULL",
        ),
        ("id_timestamp('?', ' TypeID ')", "2023-06-30 03:34:18.518+00"),
        (
            "id_timestamp('f3b4958c-52a1-11e7-802a-010203040506', 'uuid')",
            "2017-06-16 14:41:59.000001+00",
        ),
        ("id_timestamp('00000000-0000-1000-8000-000000000000', 'uuid')", "1582-10-15 00:00:00+00"),
        (
            "id_timestamp(gen_random_uuid()::text, 'uuid'), id_timestamp('-1', 'default')",
            "NULL|NULL",
        ),
        (
            "id_timestamp('18446744073709551615', 'discord') = snowflake_timestamp(-1, 'discord')",
            "t",
        ),
        (
            "id_timestamp('18448636031999999', 'time:63 sequence:1 epoch:0')",
            "294276-12-31 23:59:59.999+00",
        ),
        (
            "uuid_unmask(uuid_mask('!', '0123456789abcdef', 'é'), '{fedcba9876543210,0123456789abcdef}', 'é')",
            "!",
        ),
        ("uuid_unmask(id_mask(1, '0123456789abcdef'), '{0123456789abcdef}')", "NULL"),
        (
            "count(*) FROM unnest(ARRAY['', 'hello', repeat(' ', 8192) || '?', NULL]) AS t, id_inspect(t)",
            "0",
        ),
    ] {
        let fill = |text: &str| text.replace('?', TYPEID).replace('!', UUID);
        assert_eq!(
            session.text(&format!("SELECT {}", fill(expression))),
            fill(want),
            "{expression}"
        );
    }
}

#[test]
fn stored_text_is_read_however_it_is_packed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (filler text, short text, compressed text, external text) WITH (toast_tuple_target = 128);
         ALTER TABLE t ALTER filler SET STORAGE PLAIN, ALTER compressed SET STORAGE MAIN, ALTER external SET STORAGE EXTERNAL;
         INSERT INTO t SELECT repeat('x', 8000), id, lpad(id, 1000), lpad(id, 1000) FROM (VALUES ('175928847299117063')) AS v (id)",
    );
    session.holds("SELECT pg_column_size(compressed) < 100 AND pg_relation_size(reltoastrelid) > 0 FROM t, pg_class WHERE relname = 't'");
    assert_eq!(
        session.lines("SELECT unnest(ARRAY[id_timestamp(short, 'discord'), id_timestamp(compressed, 'discord'), id_timestamp(external, 'discord')]) FROM t"),
        ["2016-04-30 11:18:25.796+00"; 3]
    );
}

#[test]
fn other_encodings_get_their_own_characters_and_inspecting_never_fails() {
    let server = Server::start();
    // The first two are quotes there. The third has no form in UTF-8.
    for (encoding, [open, close], alien) in [
        ("WIN1252", [r"\x93", r"\x94"], r"\x81"),
        ("EUC_JP", [r"\xa1c8", r"\xa1c9"], r"\xa9a1"),
        ("SQL_ASCII", [r"\x22", r"\x27"], r"\xff"),
    ] {
        server.connect().run(&format!(
            "CREATE DATABASE \"{encoding}\" TEMPLATE template0 ENCODING '{encoding}'"
        ));
        let mut session = server.connect_as("postgres", encoding);
        let [open, close, alien] =
            [open, close, alien].map(|it| format!("convert_from('{it}', '{encoding}')"));
        let inspect = |text: &str| format!("SELECT count(*) FROM id_inspect({text})");
        session.run("CREATE EXTENSION sequencer");
        assert_eq!(
            session.text(&inspect(&format!("{open} || '{TYPEID}' || {close}"))),
            "1",
            "{encoding}"
        );
        assert_eq!(session.text(&inspect(&format!("{alien} || '{TYPEID}'"))), "0", "{encoding}");
        session.holds(&format!("SELECT NOT id_typeid_is_valid({alien})"));
        session.holds(&format!("SELECT length(id) = 9 AND translate(id, a, '') = '' FROM concat({open}, {close}) AS a, id_nanoid(9, a) AS id"));
    }
}

/// Compares the rows with those that the planner's help is not used for, and says whether any scan reads all of `users`.
#[track_caller]
fn reads_every_user(session: &mut Session, query: &str, want_rows: usize) -> bool {
    let rows = session.lines(query);
    assert_eq!(
        rows,
        session.lines(&format!("BEGIN; SET LOCAL sequencer.time_filters = off; {query}; COMMIT"))
    );
    assert_eq!(rows.len(), want_rows, "{query}");
    session.text(&format!("EXPLAIN {query}")).contains("Seq Scan on users")
}

#[test]
fn a_lookup_by_typeid_uses_the_uuids_index_and_finds_the_same_rows() {
    let server = Server::start();
    server.connect().run(&format!(
        "CREATE TABLE users (id uuid PRIMARY KEY DEFAULT uuidv7_generate());
         INSERT INTO users SELECT FROM generate_series(1, 10000); INSERT INTO users VALUES ('{UUID}');
         CREATE VIEW shown AS SELECT id_typeid_encode('user', id) AS id FROM users;
         CREATE TABLE refs AS SELECT unnest(ARRAY['{TYPEID}', 'junk', NULL]) AS ref; ANALYZE"
    ));
    let mut session = server.connect();
    for (query, rows, is_served) in [
        ("SELECT * FROM shown WHERE id = '?'", 1, true),
        ("SELECT * FROM shown WHERE varchar '?' = id", 1, true),
        ("SELECT * FROM shown WHERE id = 'junk' OR id = '?'", 1, true),
        ("SELECT * FROM shown WHERE id = upper('?')", 0, true),
        ("SELECT * FROM shown WHERE id = replace('?', 'user', 'post')", 0, true),
        ("SELECT * FROM shown WHERE id = repeat('x', 2000)", 0, true),
        ("SELECT * FROM refs LEFT JOIN shown ON id = ref ORDER BY ref", 3, false),
        (
            "SELECT * FROM (TABLE shown UNION ALL SELECT id_typeid_encode('post', id) FROM users) AS v WHERE id = '?'",
            1,
            true,
        ),
        ("SELECT * FROM shown JOIN refs ON id = ref WHERE id = '?'", 1, true),
        ("SELECT * FROM users WHERE id = id_typeid_decode('?', 'user')", 1, true),
        ("SELECT * FROM shown WHERE (id = 'junk') IS FALSE", 10_001, false),
    ] {
        let query = query.replace('?', TYPEID);
        assert_eq!(reads_every_user(&mut session, &query, rows), !is_served, "{query}");
    }
    let joined = session
        .text(&format!("EXPLAIN SELECT FROM shown JOIN refs ON id = ref WHERE id = '{TYPEID}'"));
    assert!(joined.contains(&format!("(ref = '{TYPEID}'::text)")), "{joined}");
    let join = "EXPLAIN SELECT FROM shown JOIN refs ON id = ref";
    assert_eq!(
        session.text(join),
        session.text(&format!("BEGIN; SET LOCAL sequencer.time_filters = off; {join}; COMMIT"))
    );

    session.run("SET plan_cache_mode = force_generic_plan; PREPARE find (text) AS SELECT * FROM shown WHERE id = $1");
    assert_eq!(
        session.lines(&format!("EXECUTE find ('{TYPEID}'); EXECUTE find ('junk')")),
        [TYPEID]
    );
    assert!(session.text("EXPLAIN EXECUTE find ('junk')").contains("Index Cond"));
    session.fails("SELECT FROM users WHERE id_typeid_encode('User', id) = 'x'", "22023", "prefix");
}

#[test]
#[ignore = "needs a PostgreSQL built with ICU"]
fn with_icu_collations_are_audited_and_obeyed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(&format!(
        r#"CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
           CREATE TABLE users (
               id uuid PRIMARY KEY DEFAULT '{UUID}',
               ksuid text COLLATE "en-x-icu" DEFAULT id_ksuid(),
               in_c text COLLATE "C" DEFAULT id_ksuid(),
               nanoid text COLLATE "en-x-icu" DEFAULT id_nanoid(),
               code text COLLATE "en-x-icu" DEFAULT id_encode(1, 'base64url'),
               english text COLLATE "en-x-icu" DEFAULT id_typeid('user'),
               czech text COLLATE "cs-x-icu" DEFAULT id_typeid('user'),
               danish text COLLATE "da-x-icu" GENERATED ALWAYS AS (id_typeid_encode('user', id)) STORED);
           INSERT INTO users DEFAULT VALUES"#
    ));
    let objects = session.lines("SELECT object FROM sequencer_audit() WHERE hint LIKE '%COLLATE%'");
    assert_eq!(objects, ["public.users.czech", "public.users.danish", "public.users.ksuid"]);
    let query = format!(
        "SELECT id FROM users WHERE id_typeid_encode('user', id) = upper('{TYPEID}') COLLATE caseless"
    );
    assert_eq!(session.text(&query), UUID);
}
