//! Which tables and arguments it takes.

use super::{TABLE, call, maintain, start, travel};

#[test]
fn each_kind_of_key_is_cut_at_midnight_utc() {
    let (server, mut session) = start();
    session.run(
        "CREATE DOMAIN tweet AS bigint DEFAULT snowflake_generate('twitter');
         CREATE DOMAIN reply AS tweet; CREATE DOMAIN handle AS ulid;
         SET timezone = 'Pacific/Auckland'; SET datestyle = 'SQL, DMY'; SET intervalstyle = sql_standard",
    );
    for (column, id_at) in [
        ("bigint DEFAULT snowflake_nextval()", "snowflake_?(at)"),
        ("bigint DEFAULT snowflake_generate('javascript')", "snowflake_?(at, 'javascript')"),
        (
            "bigint DEFAULT snowflake_generate(layout => 'discord'::text)",
            "snowflake_?(at, 'discord')",
        ),
        ("reply", "snowflake_?(at, 'twitter')"),
        ("tweet DEFAULT snowflake_generate('tsid')", "snowflake_?(at, 'tsid')"),
        ("ulid", "ulid_?(at)"),
        ("handle", "ulid_?(at)"),
        ("uuid DEFAULT ulid_generate_ordered()", "ulid_?(at)"),
        ("uuid DEFAULT uuidv7_generate()", "uuidv7_?(at)"),
    ] {
        // It is April in Auckland.
        travel(&server, &mut session, "2031-03-31 20:00Z");
        session.run(&format!("CREATE TABLE t (id {column}) PARTITION BY RANGE (id)"));
        assert_eq!(
            session.lines("SELECT * FROM sequencer_maintain_partitions('t', '1 month', 1)"),
            [
                "created|public.t_2031_03|From 2031-03-01 to 2031-04-01.",
                "created|public.t_2031_04|From 2031-04-01 to 2031-05-01.",
            ],
            "{column}"
        );
        for (end, at, want) in [
            ("min", "2031-03-01Z", "t_2031_03"),
            ("max", "2031-03-31 23:59:59.999Z", "t_2031_03"),
            ("min", "2031-04-01Z", "t_2031_04"),
        ] {
            let id = id_at.replace('?', end);
            let insert = format!(
                "INSERT INTO t SELECT {id} FROM CAST('{at}' AS timestamptz) AS at RETURNING tableoid::regclass"
            );
            assert_eq!(session.text(&insert), want, "{column}");
        }

        let expire = "'t', '1 month', 0, keep => '1 day', drop => true";
        travel(&server, &mut session, "2031-04-01 23:00Z");
        assert_eq!(maintain(&mut session, expire), "", "{column}");
        travel(&server, &mut session, "2031-04-02 00:01Z");
        assert_eq!(maintain(&mut session, expire), "dropped t_2031_03", "{column}");
        session.run("DROP TABLE t");
    }
}

#[test]
#[ignore = "needs PostgreSQL 18"]
fn from_18_the_servers_own_uuidv7_is_known_unless_it_is_shifted() {
    let (_server, mut session) = start();
    session.run("CREATE TABLE t (id uuid DEFAULT uuidv7()) PARTITION BY RANGE (id)");
    assert_eq!(maintain(&mut session, "'t', '1 month', 0"), "created t_2031_03");
    session
        .run("INSERT INTO t DEFAULT VALUES; ALTER TABLE t ALTER id SET DEFAULT uuidv7('-1 year')");
    session.fails(&call("'t', '1 month'"), "42P16", "not a plain call");
}

#[test]
fn a_key_whose_times_are_not_certain_is_refused() {
    let (_server, mut session) = start();
    session.run(
        "CREATE OPERATOR CLASS falling FOR TYPE bigint USING btree AS OPERATOR 1 >, FUNCTION 1 btint8cmp(bigint, bigint)",
    );
    let generated = "bigint DEFAULT snowflake_generate()";
    for (column, key, code, words) in [
        ("bigint", "RANGE (id)", "42P16", "It has no default"),
        ("uuid", "RANGE (id)", "42P16", "uuidv7_generate()"),
        ("bigserial", "RANGE (id)", "42P16", "not a plain call"),
        ("uuid DEFAULT gen_random_uuid()", "RANGE (id)", "42P16", "not a plain call"),
        ("bigint DEFAULT snowflake_generate() / 2", "RANGE (id)", "42P16", "not a plain call"),
        (
            "uuid DEFAULT overlay(uuidv7_generate()::text PLACING '0001' FROM 1)::uuid",
            "RANGE (id)",
            "42P16",
            "not a plain call",
        ),
        (
            "bigint DEFAULT snowflake_generate(current_setting('a.b'))",
            "RANGE (id)",
            "42P16",
            "constant",
        ),
        ("text DEFAULT ulid_generate()", "RANGE (id)", "42804", "public.t.id is of type text"),
        (generated, "RANGE (id, other)", "0A000", "single column"),
        (generated, "RANGE (snowflake_timestamp(id))", "0A000", "single column"),
        (generated, "RANGE (id falling)", "0A000", "operator class"),
        (generated, "HASH (id)", "42809", "partitioned by range"),
    ] {
        session.run(&format!("CREATE TABLE t (id {column}, other int) PARTITION BY {key}"));
        session.fails(&call("'t', '1 month'"), code, words);
        session.run("DROP TABLE t");
    }
}

#[test]
fn a_table_that_is_itself_a_partition_must_agree_with_its_parent() {
    let (_server, mut session) = start();
    session.run(
        "CREATE TABLE root (shop int DEFAULT 1, id bigint DEFAULT snowflake_generate()) PARTITION BY LIST (shop);
         CREATE TABLE t (id bigint, shop int) PARTITION BY RANGE (id);
         ALTER TABLE root ATTACH PARTITION t FOR VALUES IN (1)",
    );
    assert_eq!(maintain(&mut session, "'t', '1 month', 0"), "created t_2031_03");
    session.run("INSERT INTO root DEFAULT VALUES");
    session.run("ALTER TABLE t ALTER id SET DEFAULT snowflake_generate('twitter')");
    session.fails(&call("'t', '1 month', 0, '1 year'"), "42P16", "parent tables");
}

#[test]
fn bad_arguments_are_named() {
    let (server, mut session) = start();
    session.run(&format!("{TABLE}; CREATE ROLE clerk LOGIN; GRANT ALL ON t TO clerk"));
    for (arguments, code, words) in [
        ("NULL, '1 day'", "22004", "tbl"),
        ("'t', NULL", "22004", "every"),
        ("'t', '1 day', NULL", "22004", "ahead"),
        ("'t', '1 day', drop => NULL", "22004", "drop"),
        ("0, '1 day'", "42P01", "OID 0"),
        ("'pg_class', '1 day'", "42809", "partitioned by range"),
        ("'t', '0'", "22023", "every"),
        ("'t', '-1 month'", "22023", "every"),
        ("'t', '1 month 1 day'", "22023", "every"),
        ("'t', '90 seconds'", "22023", "every"),
        ("'t', '1 microsecond'", "22023", "every"),
        ("'t', '100000 years'", "22008", "9999"),
        ("'t', '2147483647 days'", "22008", "9999"),
        ("'t', '1 day', -1", "22023", "between 0 and 500"),
        ("'t', '1 day', 501", "22023", "between 0 and 500"),
        ("'t', '1 day', keep => '30'", "22023", "whole number of minutes"),
        ("'t', '1 day', keep => '180'", "22023", "A bare number means seconds"),
        ("'t', '6 hours', keep => '180'", "22023", "at least an hour or one partition"),
        ("'t', '1 day', keep => '-1 second'", "22023", "keep"),
        ("'t', '1 day', keep => '1 month -40 days'", "22023", "keep"),
    ] {
        session.fails(&call(arguments), code, words);
    }
    let daily = call("'t', '1 day'");
    session.fails(&format!("SET TRANSACTION READ ONLY; {daily}"), "25006", "read-only");
    server.connect_as("clerk", "postgres").fails(
        &daily,
        "42501",
        "must be owner of table public.t",
    );
}

#[test]
fn a_foreign_key_gives_a_column_the_layout_of_the_key() {
    let (_server, mut session) = start();
    session.run(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate('javascript'));
         CREATE TABLE invoices (order_id bigint PRIMARY KEY REFERENCES orders);
         CREATE TABLE t (id bigint REFERENCES invoices) PARTITION BY RANGE (id)",
    );
    assert_eq!(maintain(&mut session, "'t', '1 month', 0"), "created t_2031_03");
    session.run("INSERT INTO orders DEFAULT VALUES; INSERT INTO invoices TABLE orders; INSERT INTO t TABLE orders");
    session
        .run("ALTER TABLE orders ALTER id DROP DEFAULT, ADD FOREIGN KEY (id) REFERENCES invoices");
    session.fails(&call("'t', '1 month'"), "42P16", "columns that it references");
}
