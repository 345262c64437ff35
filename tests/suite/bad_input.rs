//! Bad input gets an error that names its cause.

use sequencer_tests::Server;

#[test]
fn each_error_has_its_sqlstate_and_names_the_cause() {
    let server = Server::start();
    let mut session = server.connect();
    for (expression, code, words) in [
        ("'twiter'::snowflake_layout", "22P02", "no preset named \"twiter\""),
        ("'time:43 node:10 sequence:12'::snowflake_layout", "22P02", "65 bits"),
        ("'01GV5PA9EQG7D82Q3Y4PKBZSYU'::ulid", "22P02", "\"U\" at position 26"),
        ("'01GV'::ulid", "22P02", "length is 4"),
        ("'80000000000000000000000000'::ulid", "22P02", "overflows"),
        ("'\\x00'::bytea::ulid", "22P03", "16 bytes"),
        ("snowflake_make(now(), 32, 0, 0)", "22003", "node must be between 0 and 31"),
        ("snowflake_make(now(), 0, 0, -1)", "22003", "sequence"),
        ("snowflake_make('2023-12-31Z', 0, 0, 0)", "22008", "starts at 2024-01-01"),
        ("snowflake_make('infinity', 0, 0, 0)", "22008", "expires at 2093"),
        ("snowflake_backfill(now(), 0, 131073)", "22003", "between 1 and 131072"),
        ("snowflake_series(-1)", "22023", "negative"),
        ("snowflake_nextval('time:20 sequence:12')", "22008", "expired"),
        ("snowflake_nextval('time:41 sequence:12 epoch:2999-01-01')", "22008", "future"),
        ("ulid_generate_at('1969-12-31Z')", "22008", "out of range"),
        ("uuidv7_generate_at('infinity')", "22008", "out of range"),
        ("sequencer_advance('infinity')", "22008", "finite"),
        ("id_encode(1, 'base64')", "22023", "\"base64\""),
        ("id_decode('a_b')", "22P02", "\"_\" at position 2"),
        ("id_decode('zzzzzzzzzzz')", "22P02", "overflows"),
        ("id_decode('', 'crockford')", "22P02", "length is 0"),
        ("id_mask(1, 'short')", "22023", "has 5 bytes"),
        ("id_unmask('junk', '{NULL}')", "22023", "null"),
        ("uuid_mask(gen_random_uuid(), 'short')", "22023", "has 5 bytes"),
        ("uuid_unmask('junk', '{NULL}')", "22023", "null"),
        ("id_typeid('User')", "22023", "\"U\" at position 1"),
        ("id_typeid_encode('user_', gen_random_uuid())", "22023", "\"_\" at position 5"),
        ("id_typeid_decode('user_01')", "22P02", "length is 2"),
        ("id_typeid_decode(id_typeid('post'), 'user')", "22P02", "\"post\"; expected \"user\""),
        ("id_typeid_prefix(upper(id_typeid('post')))", "22P02", "\"P\" at position 1"),
        ("id_nanoid(0)", "22023", "between 1 and 1024"),
        ("id_nanoid(1025)", "22023", "between 1 and 1024"),
        ("id_nanoid(5, 'a')", "22023", "length is 1"),
        ("id_nanoid(5, 'abca')", "22023", "\"a\" is given twice"),
        ("id_timestamp('123', 'ksuid')", "22P02", "length is 3; expected 27"),
        ("id_timestamp('1.87536E+17', 'discord')", "22P02", "\".\" at position 2"),
        ("id_timestamp('1', 'snowflake')", "22023", "give its layout"),
        ("id_timestamp('1', 'time:99')", "22P02", "snowflake_layout"),
        ("id_shard(1, 0)", "22023", "at least 1"),
        ("ticket_create('t', 2, 2)", "22023", "between 0 and 1"),
        ("ticket_create('t', block => 0)", "22023", "block"),
        ("ticket_create('')", "42602", "invalid ticket name"),
        ("sequencer_advise('{\"node\": 3}')", "22023", "\"node\""),
        ("sequencer_advise('{\"years\": 1e400}')", "22023", "\"years\""),
        ("sequencer_advise('[]')", "22023", "JSON object"),
        ("sequencer_stress('{\"scheme\": 7}')", "22023", "\"scheme\""),
        ("sequencer_stress('{\"seconds\": 201}')", "54000", "20100000 IDs"),
    ] {
        session.fails(&format!("SELECT {expression}"), code, words);
    }
    session.run("SELECT snowflake_nextval()");
    session.fails("SET TRANSACTION READ ONLY; SELECT snowflake_nextval()", "25006", "read-only");
}

#[test]
fn long_text_is_refused_at_once_and_quoted_only_in_part() {
    let server = Server::start();
    let mut session = server.connect();
    for call in [
        "?::ulid",
        "?::snowflake_layout",
        "id_decode(?)",
        "id_encode(1, ?)",
        "id_typeid(?)",
        "id_typeid_decode(?)",
        "id_typeid_prefix(?)",
        "id_nanoid(1, ?)",
        "id_timestamp(?, 'ulid')",
        "id_timestamp('1', ?)",
        "ticket_create(?)",
        "sequencer_advise(jsonb_build_object(?, 1))",
    ] {
        let error = session.fails(
            &format!("SELECT {}", call.replace('?', "repeat('é', 513)")),
            "54000",
            "too long",
        );
        assert!(error.to_string().len() < 400, "{error}");
    }
    assert!(
        session
            .fails("SELECT repeat('x', 1024)::snowflake_layout", "22P02", "x...")
            .to_string()
            .len()
            < 400
    );
}

#[test]
fn an_epoch_that_looks_like_a_year_a_date_or_seconds_is_refused_with_both_spellings() {
    let server = Server::start();
    let mut session = server.connect();
    for (number, spellings) in [
        ("2024", ["1970-01-01T00:00:02.024Z", "2024-01-01"]),
        ("20240101", ["1970-01-01T05:37:20.101Z", "2024-01-01"]),
        ("1483228800", ["1970-01-18T04:00:28.8Z", "2017-01-01"]),
    ] {
        for spelling in spellings {
            let [wrong, right] =
                [number, spelling].map(|it| format!("time:41 sequence:12 epoch:{it}"));
            let hint = format!("epoch:{spelling}");
            session.fails(&format!("SELECT '{wrong}'::snowflake_layout"), "22P02", &hint);
            session.fails(
                &format!(r#"SELECT sequencer_stress('{{"layout": "{wrong}"}}')"#),
                "22023",
                &hint,
            );
            assert_eq!(
                session.text(&format!("SELECT '{right}'::snowflake_layout")),
                right + " tick:1ms"
            );
        }
    }
}

#[test]
fn an_alphabet_may_have_ranges() {
    let server = Server::start();
    let mut session = server.connect();
    for (alphabet, symbols) in [
        ("0-9", "0123456789"),
        ("0-9a-f", "0123456789abcdef"),
        ("A-F_-", "-ABCDEF_"),
        ("2-5x-z", "2345xyz"),
        ("a-fd-h", "abcdefgh"),
        ("xb-d", "-bdx"),
    ] {
        let drawn = format!(
            "SELECT string_agg(DISTINCT symbol, '') FROM string_to_table(id_nanoid(1024, '{alphabet}'), NULL) AS symbol"
        );
        assert_eq!(session.text(&drawn), symbols);
    }
}

#[test]
#[ignore = "needs PostgreSQL 16"]
fn from_16_input_errors_can_be_soft() {
    let server = Server::start();
    let mut session = server.connect();
    session.holds("SELECT pg_input_is_valid('01GV5PA9EQG7D82Q3Y4PKBZSYV', 'ulid') AND NOT pg_input_is_valid(repeat('x', 2000), 'ulid')");
    assert_eq!(
        session.text(
            "SELECT sql_error_code, detail FROM pg_input_error_info('time:41', 'snowflake_layout')"
        ),
        "22P02|Field \"sequence\" is missing."
    );
}

#[test]
fn a_database_need_not_be_in_utf8() {
    let server = Server::start();
    let mask = "SELECT id_mask(1, '0123456789abcdef', 'café')";
    server.connect().run("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
    let mut session = server.connect_as("postgres", "latin");
    session.run("CREATE EXTENSION sequencer; CREATE TABLE café (clé serial)");
    assert_eq!(session.text(mask), server.connect().text(mask));
    session.fails("SELECT id_decode('é')", "22P02", "position 1");
    assert_eq!(
        session.text("SELECT id_unmask('é', '{0123456789abcdef}'), ticket_create('reçu')"),
        "NULL|\"reçu\""
    );
    assert!(
        session
            .text("SELECT statement FROM snowflake_adopt('café', 'clé', false)")
            .contains("public.\"café\" ALTER COLUMN \"clé\"")
    );
}
