//! sequencer_removal_plan.

use std::fs;

use sequencer_tests::{Server, assert_rising, output};

use super::{OFFLINE, adopt, run, shop, statements};

#[test]
fn every_row_stays_and_the_dump_needs_no_extension() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    adopt(&mut owner, &shop::arguments(OFFLINE));
    owner.run(
        "SELECT ticket_create('tickets');
         CREATE TABLE docs (ref ulid PRIMARY KEY DEFAULT ulid_generate(), n bigint NOT NULL DEFAULT ticket_nextval('tickets'),
                            u uuid DEFAULT uuidv7_generate(), as_uuid uuid DEFAULT ulid_generate()::uuid);
         CREATE TABLE pages (id bigint DEFAULT snowflake_generate('javascript'), doc ulid REFERENCES docs) PARTITION BY RANGE (id);
         CREATE TABLE pages_1 PARTITION OF pages DEFAULT; CREATE INDEX ON pages (doc);
         CREATE VIEW listing AS SELECT ref, id FROM docs JOIN pages ON doc = ref ORDER BY ref;
         GRANT INSERT, SELECT ON docs, pages TO clerk; GRANT USAGE ON tickets TO clerk;
         INSERT INTO docs SELECT FROM generate_series(1, 3); INSERT INTO pages (doc) SELECT ref FROM docs",
    );
    let rows = "SELECT ref::uuid, id FROM listing ORDER BY 2; TABLE customers ORDER BY id; TABLE orders ORDER BY id; TABLE events ORDER BY id";
    let before = owner.lines(rows);
    let deleted = owner.number("INSERT INTO customers (name) VALUES ('gone') RETURNING id");
    owner.run("DELETE FROM customers WHERE name = 'gone'");

    let steps = statements(&mut owner, "sequencer_removal_plan()");
    run(&mut owner, &steps);
    assert_eq!(owner.lines(rows), before);

    let dump = output(server.tool("pg_dump").arg("shop"));
    assert!(
        !["sequencer", "snowflake", "ulid", "ticket_"].iter().any(|it| dump.contains(it)),
        "{dump}"
    );
    let other = Server::builder().start_empty();
    other
        .connect()
        .run("CREATE ROLE shop LOGIN; CREATE ROLE packer ROLE shop; CREATE ROLE clerk LOGIN");
    other.connect().run("CREATE DATABASE shop OWNER shop");
    let file = server.directory().join("shop.sql");
    fs::write(&file, dump).unwrap();
    output(other.tool("psql").args(["--set=ON_ERROR_STOP=1", "--dbname=shop", "--file"]).arg(file));

    let mut owner = other.connect_as("shop", "shop");
    assert_eq!(owner.lines(rows), before);
    owner.holds(&format!("INSERT INTO customers (name) VALUES ('next') RETURNING id > {deleted}"));
    owner.run(shop::APPLICATION);
    let mut clerk = other.connect_as("clerk", "shop");
    clerk.holds(
        "INSERT INTO docs DEFAULT VALUES RETURNING n > (SELECT max(n) FROM docs) AND u IS NOT NULL",
    );
    clerk.holds("INSERT INTO pages DEFAULT VALUES RETURNING id > (SELECT max(id) FROM pages)");
    assert!(!owner.memory_map().contains("sequencer.so"));
}

#[test]
fn what_cannot_be_converted_is_listed_at_once() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id bigint DEFAULT snowflake_generate(), code text DEFAULT id_nanoid(), refs ulid[], odd bigint DEFAULT snowflake_generate() + 1);
         CREATE VIEW times AS SELECT snowflake_timestamp(id) FROM t; CREATE INDEX by_time ON t (snowflake_timestamp(id));
         CREATE DOMAIN ref AS ulid; CREATE TABLE u (id ulid CONSTRAINT spelt CHECK (length(id::text) = 26));
         CREATE VIEW renamed AS SELECT id AS ref, id::uuid::text FROM u; CREATE VIEW prefixed AS SELECT 'u_' || ref FROM renamed;
         CREATE TABLE nested (id bigint DEFAULT snowflake_generate(('default' || current_user)::snowflake_layout));
         CREATE FUNCTION g() RETURNS void LANGUAGE plpgsql AS 'DECLARE x ulid; BEGIN END';
         CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_generate(); END'",
    );
    let error = session.fails("SELECT sequencer_removal_plan()", "55006", "cannot remove");
    let detail = error.detail().unwrap();
    let expected = [
        "constraint spelt ",
        "view public.prefixed ",
        "table public.nested ",
        "function public.g() ",
        "column code ",
        "column odd ",
        "column refs ",
        "view public.times ",
        "index public.by_time ",
        "type public.ref ",
        "function public.f() ",
    ];
    assert!(
        expected.iter().all(|it| detail.contains(it)) && detail.lines().count() == expected.len(),
        "{detail}"
    );
}

#[test]
fn signs_of_other_writers_block_until_they_are_accepted() {
    for (sign, setup) in [
        ("sequencer.node_id", "ALTER DATABASE postgres SET sequencer.node_id = 3"),
        ("sequencer.lease_nodes", "ALTER DATABASE postgres SET sequencer.lease_nodes = '24-31'"),
        (
            "public.s has",
            "SELECT ticket_create('s', stripe => 1, stripes => 2); ALTER TABLE t ADD n bigint DEFAULT ticket_nextval('s')",
        ),
    ] {
        let server = Server::start();
        server.connect().run(&format!(
            "CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_generate()); {setup}"
        ));
        let mut session = server.connect();
        let error = session.fails("SELECT sequencer_removal_plan()", "55006", "cannot remove");
        assert!(
            error.detail().unwrap().starts_with(&format!("other_writers: {sign}")),
            "{error:?}"
        );
        let steps = statements(&mut session, "sequencer_removal_plan('{other_writers}')");
        run(&mut session, &steps);
        session.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 1e15");
    }
}

#[test]
fn defaults_keep_their_meaning_in_odd_schemas() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    server.connect().run("CREATE ROLE clerk LOGIN");
    owner.run(
        r#"SELECT ticket_create('s'); CREATE TABLE one (id bigint NOT NULL DEFAULT ticket_generate('s')); CREATE TABLE two (LIKE one INCLUDING ALL);
           CREATE TABLE timed (id uuid DEFAULT uuidv7_generate()) PARTITION BY RANGE (id); SELECT sequencer_maintain_partitions('timed', '1 day');
           CREATE TABLE a_b (c bigint DEFAULT snowflake_generate()); CREATE TABLE a (b_c bigint DEFAULT snowflake_generate(), found bigint DEFAULT snowflake_generate());
           CREATE VIEW entrance AS TABLE a_b; GRANT INSERT ON entrance TO clerk;
           CREATE TABLE own_default () INHERITS (a_b); ALTER TABLE own_default ALTER c SET DEFAULT 42;
           CREATE TABLE parent (id bigint DEFAULT 7); CREATE TABLE child (id bigint DEFAULT snowflake_generate()) INHERITS (parent);
           CREATE TABLE hidden (id bigint NOT NULL DEFAULT snowflake_generate()); INSERT INTO hidden VALUES (9e18);
           ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE TABLE "a OPERATOR(public.=) b" (id ulid); CREATE MATERIALIZED VIEW snapshot AS TABLE "a OPERATOR(public.=) b""#,
    );
    owner.fails("SELECT sequencer_removal_plan()", "55006", "refresh: ");
    let call = "sequencer_removal_plan('{refresh}')";
    let stale = statements(&mut owner, call);
    owner.run("GRANT SELECT ON snapshot TO clerk");
    owner.fails(&stale[0], "55006", "changed since");
    let steps = statements(&mut owner, call);
    run(&mut owner, &steps);

    let ids = ["one", "two", "one", "two"]
        .map(|it| owner.number(&format!("INSERT INTO {it} DEFAULT VALUES RETURNING id")));
    assert_rising(&ids);
    owner.run("INSERT INTO timed DEFAULT VALUES; INSERT INTO a DEFAULT VALUES");
    owner.holds("INSERT INTO own_default DEFAULT VALUES RETURNING c = 42");
    owner.holds("INSERT INTO parent DEFAULT VALUES RETURNING id = 7");
    owner.holds("INSERT INTO child DEFAULT VALUES RETURNING id > 1e15");
    owner.holds("SELECT nextval('hidden_id_seq') > 9e18 AND relforcerowsecurity FROM pg_class WHERE relname = 'hidden'");
    server.connect_as("clerk", "shop").run("INSERT INTO entrance DEFAULT VALUES");
}

#[test]
fn a_superuser_is_not_led_to_run_an_owners_code() {
    let server = Server::start();
    server.tenant("shop").run(
        "CREATE FUNCTION trap(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
         CREATE TABLE t (id bigint DEFAULT snowflake_generate()); CREATE INDEX ON t ((id + trap(1)))",
    );
    server.connect_as("postgres", "shop").fails(
        "SELECT sequencer_removal_plan()",
        "55006",
        "could run function public.trap",
    );
}
