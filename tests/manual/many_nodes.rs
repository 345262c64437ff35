//! The recipes for several servers. An example's first line, such as `-- on a and b`, picks them.

use sequencer_tests::{Server, Session, eventually};

use crate::page::Page;

pub const PAGE: &str = "docs/many-nodes.md";
const REPLICATION: &str = "Two nodes that both take writes";
const SHARDING: &str = "A table sharded over two servers";
const STANDBY: &str = "A standby";
const CITUS: &str = "Citus";
const CLONE: &str = "A clone";

fn node(settings: &str) -> Server {
    let server = Server::builder().set("sequencer.on_copy = error").set(settings).start();
    server.connect().run("CREATE DATABASE app");
    app(&server).run("CREATE EXTENSION sequencer");
    server
}

fn app(server: &Server) -> Session {
    server.connect_as("postgres", "app")
}

/// A server with the lines that the page gives for a primary.
fn primary(page: &Page) -> Server {
    node(page.text.split_once("```ini").unwrap().1.split_once("```").unwrap().0)
}

/// Runs the examples under `heading`. `settle` gets each one's SQL first, to wait for replication.
fn follow(page: &Page, heading: &str, servers: [(&str, &Server); 2], settle: impl Fn(&str)) {
    let mut examples = page.examples();
    examples.retain(|example| example.heading == heading);
    assert!(!examples.is_empty(), "no examples under {heading}");
    for mut example in examples {
        for (name, server) in servers {
            let socket = server.directory().to_str().unwrap();
            example.sql = example.sql.replace(&format!("{name}.example"), socket);
        }
        settle(&example.sql);
        let names = example.sql.lines().next().and_then(|line| line.strip_prefix("-- on "));
        for name in names.expect(&example.place).split(" and ") {
            let (_, server) = servers.iter().find(|(known, _)| *known == name).expect(name);
            example.check(&mut app(server));
        }
    }
}

#[test]
fn every_example_is_in_a_recipe_that_is_tested() {
    let mut headings: Vec<_> =
        Page::read(PAGE).examples().into_iter().map(|example| example.heading).collect();
    headings.dedup();
    assert_eq!(headings, [STANDBY, CITUS, CLONE, REPLICATION, SHARDING]);
}

fn replicate_both_ways(is_binary: bool) {
    let mut page = Page::read(PAGE);
    page.text = page.text.replace("binary = false", &format!("binary = {is_binary}"));
    let [a, b] = [(); 2].map(|()| node("wal_level = logical\nwal_retrieve_retry_interval = 100ms"));
    let wait_for_rows = |rows: i64| {
        for mut session in [app(&a), app(&b)] {
            eventually("the rows arrive", || session.number("SELECT count(*) FROM orders") == rows);
        }
    };
    follow(&page, REPLICATION, [("a", &a), ("b", &b)], |_| {});
    for server in [&a, &b] {
        app(server).run("INSERT INTO orders SELECT FROM generate_series(1, 1000)");
    }
    wait_for_rows(2000);

    // In one millisecond on both, nothing but the node ID keeps the keys apart.
    let now_ms = a.clock.now_ms() + 1000;
    for server in [&a, &b] {
        server.clock.freeze_at(now_ms);
        app(server).run("INSERT INTO orders SELECT FROM generate_series(1, 1000)");
        server.clock.run_from(now_ms + 1);
    }
    wait_for_rows(4000);

    let rows = "SELECT * FROM orders ORDER BY id";
    assert_eq!(app(&a).lines(rows), app(&b).lines(rows));
    for server in [&a, &b] {
        app(server).holds(&format!("SELECT subbinary = {is_binary} FROM pg_subscription"));
        assert!(!server.log().contains("ERROR"), "{}", server.log());
    }
}

#[test]
#[ignore = "needs PostgreSQL 16"]
fn from_16_two_writers_replicate_as_text_without_conflict() {
    replicate_both_ways(false);
}

#[test]
#[ignore = "needs PostgreSQL 16"]
fn from_16_two_writers_replicate_in_binary_without_conflict() {
    replicate_both_ways(true);
}

#[test]
fn a_sharded_table_spreads_its_rows_and_a_lookup_asks_one_shard() {
    let (page, a, b) = (Page::read(PAGE), node(""), node(""));
    follow(&page, SHARDING, [("a", &a), ("b", &b)], |_| {});
    app(&a).run("INSERT INTO messages (body) SELECT 'hello' FROM generate_series(1, 1000)");

    let shards = [
        app(&a).numbers("SELECT id FROM messages_0"),
        app(&b).numbers("SELECT id FROM messages_1"),
    ];
    assert_eq!(shards[0].len() + shards[1].len(), 1000);

    let mut session = app(&a);
    let lookup = page.examples().into_iter().find(|example| example.sql.contains("PREPARE find"));
    lookup.unwrap().check(&mut session);
    for (shard, ids) in shards.iter().enumerate() {
        assert!(ids.len() > 400, "shard {shard} has {} rows", ids.len());
        let find = format!("EXECUTE find({})", ids[0]);
        assert_eq!(session.text(&find), "hello");
        let plan = session.text(&format!("EXPLAIN {find}"));
        let asked = ["messages_0", "messages_1"].map(|name| plan.contains(name));
        assert_eq!(asked, [shard == 0, shard == 1], "{plan}");
    }
}

#[test]
fn a_standby_decodes_and_draws_ulids_but_no_snowflake_ids_until_promoted() {
    let page = Page::read(PAGE);
    let primary = primary(&page);
    app(&primary).run("CREATE TABLE orders AS SELECT snowflake_generate() AS id");
    let standby = primary.standby();
    standby.configure("sequencer.node_id = 2");
    standby.restart("fast");
    let servers = [("primary", &primary), ("standby", &standby)];
    follow(&page, STANDBY, servers, |_| standby.catch_up_with(&primary));

    app(&standby).holds("SELECT snowflake_node(id) = 1 AND ulid_timestamp(ulid_generate()) >= snowflake_timestamp(id) FROM orders");
    standby.pg_ctl(&["promote"]);
    app(&standby).holds("SELECT snowflake_nextval() > max(id) FROM orders");
}

#[test]
fn a_clone_generates_once_it_has_its_own_number() {
    let page = Page::read(PAGE);
    let original = primary(&page);
    app(&original).run(
        "CREATE TABLE orders (id bigint DEFAULT snowflake_nextval()); INSERT INTO orders DEFAULT VALUES",
    );
    let clone = original.base_backup(&[]);
    app(&clone).fails("INSERT INTO orders DEFAULT VALUES", "55P02", "on a copy of node 1");
    follow(&page, CLONE, [("original", &original), ("clone", &clone)], |_| {});

    let nodes = "SELECT snowflake_node(id) FROM orders ORDER BY id";
    assert_eq!([&original, &clone].map(|it| app(it).numbers(nodes)), [[1, 1], [1, 2]]);
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_the_cluster_numbers_itself() {
    let [coordinator, worker] = [(); 2].map(|()| Server::builder().start_with_citus());
    for server in [&coordinator, &worker] {
        server.connect().run("CREATE DATABASE app");
        app(server).run("CREATE EXTENSION citus");
    }
    app(&coordinator).run(&format!(
        "SELECT citus_set_coordinator_host({}); CREATE EXTENSION sequencer",
        coordinator.citus_address()
    ));
    app(&coordinator).run(&format!("SELECT citus_add_node({})", worker.citus_address()));
    follow(&Page::read(PAGE), CITUS, [("coordinator", &coordinator), ("worker", &worker)], |_| {});
    app(&worker).holds("INSERT INTO orders DEFAULT VALUES RETURNING snowflake_node(id) = 1");
}
