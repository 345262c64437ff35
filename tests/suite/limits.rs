//! What one call may take from a server that others share.

use sequencer_tests::{Server, Session, output};

const MIB: i64 = 1 << 20;

fn capped(server: &Server, spare_bytes: i64) -> Session {
    let mut session = server.connect();
    cap(server, &mut session, spare_bytes);
    session
}

/// Lets the session's address space grow by this much, and its statements take a minute.
fn cap(server: &Server, session: &mut Session, spare_bytes: i64) {
    session.run("SET statement_timeout = '60s'; SET jit = off; SELECT snowflake_nextval()");
    let pid = session.pid();
    let pages = std::fs::read_to_string(format!("/proc/{pid}/statm")).unwrap();
    let limit = pages.split(' ').next().unwrap().parse::<i64>().unwrap() * 4096 + spare_bytes;
    output(server.tool("/usr/bin/prlimit").args([format!("--pid={pid}"), format!("--as={limit}")]));
}

#[test]
fn a_huge_argument_is_refused_or_served_without_a_copy() {
    let server = Server::start();
    let mut session = capped(&server, 280 * MIB);
    for function in ["sequencer_advise", "sequencer_stress"] {
        for count in [1, 500, 4000] {
            let json = format!("('[' || repeat('1e131071,', {count}) || '1]')::jsonb");
            session.fails(&format!("SELECT {function}({json})"), "54000", "too long");
        }
    }

    // PostgreSQL's own copy of the text fits under the cap, and a second would not.
    server.connect().run("CREATE TABLE big AS SELECT repeat('x', 150000000) AS text");
    for call in ["text::ulid", "text::snowflake_layout", "id_decode(text)", "ticket_create(text)"] {
        let mut session = capped(&server, 400 * MIB);
        session.fails(&format!("SELECT {call} FROM big"), "54000", "too long");
    }
    let mut session = capped(&server, 200 * MIB);
    session.holds("SELECT id_unmask(text, '{0123456789abcdef}') IS NULL FROM big");
    session.holds("SELECT length(id_mask(1, '0123456789abcdef', text)) = 22 FROM big");

    server.connect().run(
        "CREATE TABLE ring AS SELECT array_fill('0123456789abcdef'::bytea, '{5000000}') AS keys",
    );
    let unmask = "SELECT id_unmask(repeat('0', 22), keys) IS NULL FROM ring";
    capped(&server, 140 * MIB).holds(unmask);
}

#[test]
fn a_huge_context_is_not_copied_for_its_encoding() {
    let server = Server::start();
    server.connect().run("CREATE DATABASE latin TEMPLATE template0 ENCODING 'WIN1252'");
    let mut session = server.connect_as("postgres", "latin");
    session.run(
        "CREATE EXTENSION sequencer; CREATE TABLE big AS SELECT repeat('€', 50000000) AS text",
    );
    // The text takes 50 MB, and PostgreSQL needs 200 MB to make 150 MB of UTF-8 from it.
    cap(&server, &mut session, 290 * MIB);
    session.holds("SELECT length(id_mask(1, '0123456789abcdef', text)) = 22 FROM big");
}

#[test]
fn a_huge_expression_in_the_catalogs_does_not_stop_the_audit() {
    let server = Server::start();
    server.connect().run(
        "CREATE TABLE narrow (id int DEFAULT snowflake_generate());
         DO $$ BEGIN EXECUTE format('CREATE TABLE huge (id bigint DEFAULT snowflake_generate(%L::text))',
                                    repeat('a ', 10000000)); END $$",
    );
    assert_eq!(
        capped(&server, 250 * MIB).lines("SELECT severity, object FROM sequencer_audit()"),
        ["error|public.narrow.id", "info|public.huge.id"]
    );
}

#[test]
fn running_out_of_memory_ends_one_session_and_not_the_server() {
    let server = Server::start();
    let mut bystander = server.connect();
    let largest = r#"SELECT * FROM sequencer_stress('{"seconds": 200}')"#;
    capped(&server, 20 * MIB).try_rows(largest).expect_err("the run fitted");
    assert!(server.log().contains("FATAL:  out of memory"), "{}", server.log());
    bystander.run("SELECT snowflake_nextval()");
}

#[test]
fn every_long_loop_obeys_a_timeout() {
    let server = Server::start();
    let mut session = capped(&server, 1000 * MIB);
    session.run("SET statement_timeout = 200");
    for call in [
        "count(*) FROM (SELECT snowflake_series(1e18::bigint)) AS ids",
        r#"sequencer_stress('{"nodes": 64, "backends": 1024, "seconds": 200, "shards": 1048576}')"#,
        r#"sequencer_stress('{"layout": "time:40 node:6 sequence:1 tick:1s", "backends": 1024, "seconds": 200}')"#,
    ] {
        session.fails(&format!("SELECT {call}"), "57014", "statement timeout");
    }
}

#[test]
fn the_library_takes_one_relcache_callback_slot() {
    let server = Server::start();
    let free_slots = |setup: &str| {
        let mut session = server.connect();
        session.run(setup);
        let load = |&number: &i32| {
            session.try_rows(&format!("LOAD '{}'", crate::neighbour(&server, number))).is_ok()
        };
        (0..20).take_while(load).count()
    };
    let (without, with) = (free_slots(""), free_slots("LOAD 'sequencer'"));
    assert!(server.log().contains("out of relcache_callback_list slots"), "{}", server.log());
    assert_eq!(without - with, 1);
}

#[test]
fn planning_a_time_filter_reads_the_catalogs_in_proportion_to_the_partitions() {
    let server = Server::builder().set("max_locks_per_transaction = 256").start();
    let pages_read = |partitions: i32| {
        let mut session = server.connect();
        session.run(&format!(
            "DROP TABLE IF EXISTS indexed, plain, single; CREATE TABLE single (id bigint PRIMARY KEY);
             DO $$ DECLARE name text; BEGIN
                 FOREACH name IN ARRAY ARRAY['indexed', 'plain'] LOOP
                     EXECUTE format('CREATE TABLE %s (id bigint) PARTITION BY RANGE (id)', name);
                     FOR n IN 1..{partitions} LOOP
                         EXECUTE format('CREATE TABLE %s_%s PARTITION OF %1$s FOR VALUES FROM (%2$s) TO (%2$s + 1)', name, n);
                     END LOOP;
                 END LOOP;
             END $$;
             CREATE INDEX ON indexed (snowflake_timestamp(id))"
        ));
        ["plain", "single"].map(|table| {
            let explain = format!(
                "EXPLAIN (BUFFERS, FORMAT JSON) SELECT FROM {table} WHERE snowflake_timestamp(id) > '2026-01-01Z'"
            );
            session.run(&explain);
            let plan: serde_json::Value = serde_json::from_str(&session.text(&explain)).unwrap();
            plan[0]["Planning"]["Shared Hit Blocks"].as_i64().unwrap()
        })
    };
    let ([few, single_of_few], [many, single_of_many]) = (pages_read(30), pages_read(300));
    assert!(many <= 10 * few && many < 100, "{few} pages grew to {many}");
    assert_eq!(single_of_few, single_of_many);
}
