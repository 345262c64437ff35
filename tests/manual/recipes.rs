//! Each test runs a page, and then checks that its recipe has done its job.

use sequencer_tests::{Server, assert_rising};

use crate::page::Page;

#[test]
fn monthly_partitions_take_their_rows_and_are_pruned() {
    let server = Page::read("docs/partitioning.md").run();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE messages (id ulid PRIMARY KEY DEFAULT ulid_generate()) PARTITION BY RANGE (id);
         SELECT sequencer_maintain_partitions('messages', '1 month');
         INSERT INTO events DEFAULT VALUES; INSERT INTO messages DEFAULT VALUES",
    );
    for (table, scheme) in [("events", "snowflake"), ("messages", "ulid")] {
        let month = session
            .text(&format!("SELECT date_trunc('month', {scheme}_timestamp(id)) FROM {table}"));
        let home = format!("{table}_{}", month[..7].replace('-', "_"));
        assert_eq!(session.text(&format!("SELECT tableoid::regclass FROM {table}")), home);

        let from = format!("timestamptz '{month}'");
        let to = format!("{from} + interval '1 month'");
        for filter in [
            format!("id >= {scheme}_min({from}) AND id < {scheme}_min({to})"),
            format!("{scheme}_timestamp(id) >= {from} AND {scheme}_timestamp(id) < {to}"),
        ] {
            let plan = session.text(&format!("EXPLAIN SELECT * FROM {table} WHERE {filter}"));
            let mut scanned =
                plan.split_whitespace().filter(|word| word.starts_with(&format!("{table}_2")));
            assert!(plan.contains(&home) && scanned.all(|name| name.starts_with(&home)), "{plan}");
        }
    }
}

#[test]
fn a_table_that_is_partitioned_by_the_recipe_keeps_its_rows_views_and_keys() {
    let mut page = Page::read("docs/partitioning.md");
    let rows = "INSERT INTO orders VALUES (snowflake_min(now() - interval '3 months')), (DEFAULT); INSERT INTO items TABLE orders;";
    page.text = page.text.replace("\nBEGIN;", &format!("\n{rows}\nBEGIN;"));
    let server = page.run();
    let mut session = server.connect();
    session.holds("SELECT count(DISTINCT orders.tableoid) = 2 AND max(id) = (TABLE latest) FROM items JOIN orders ON id = order_id");
    session.fails("DELETE FROM orders", "23503", "items");
}

#[test]
fn adoption_keeps_old_keys_and_backfill_orders_rows_of_one_timestamp() {
    let server = Page::read("docs/adopting.md").run();
    let mut session = server.connect();
    let orders = session.numbers("SELECT id FROM orders ORDER BY id");
    assert_eq!(orders[..3], [1, 2, 3]);
    assert!(orders[3] > i32::MAX.into());

    let ids = session.numbers("SELECT id FROM posts ORDER BY created_at, old_key");
    assert_eq!(ids.len(), 20_000);
    assert_rising(&ids);
    session.holds(
        "SELECT bool_and(snowflake_timestamp(id) = date_trunc('milliseconds', created_at)
                         AND snowflake_node(id) = 31)
         FROM posts",
    );
    let new = session.number("INSERT INTO posts VALUES (0, now()) RETURNING id");
    assert!(new > *ids.last().unwrap());
}

#[test]
fn mask_keys_rotate_and_stay_out_of_other_roles_sight_and_the_log() {
    let server = Page::read("docs/text.md").run();
    let (mut owner, mut app) = (server.connect(), server.connect_as("app", "postgres"));
    let key = owner.text("SELECT encode(key, 'hex') FROM secrets.mask_keys");
    assert_eq!(key.len(), 32);

    let token = app.text("SELECT order_token(42)");
    let unmask = format!("SELECT order_id('{token}')");
    assert_eq!(app.text(&unmask), "42");
    app.fails("SELECT key FROM secrets.mask_keys", "42501", "permission denied");
    app.fails("SELECT 1 / (order_id(order_token(42)) - 42)", "22012", "division by zero");
    let visible = app.text(
        "SELECT pg_get_functiondef('order_token'::regproc) || pg_get_functiondef('order_id'::regproc);
         SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef;
         EXPLAIN (ANALYZE, VERBOSE) SELECT order_token(id) FROM generate_series(1, 2) AS id",
    );
    assert!(visible.contains("mask_keys") && !visible.contains(&key));
    assert!(server.log().contains("order_token(42)") && !server.log().contains(&key));

    owner.run("CREATE ROLE stranger LOGIN");
    server.connect_as("stranger", "postgres").fails(&unmask, "42501", "order_id");

    owner.run("INSERT INTO secrets.mask_keys DEFAULT VALUES");
    assert_ne!(app.text("SELECT order_token(42)"), token);
    assert_eq!(app.text(&unmask), "42");
    owner.run("DELETE FROM secrets.mask_keys WHERE version = 1");
    assert_eq!(app.text(&unmask), "NULL");
}

#[test]
fn each_way_round_for_ulid_keys_works_where_the_plain_way_does_not() {
    let server = Page::read("docs/choosing.md").run();
    let mut session = server.connect();
    let key = "'01GZG7PCSPVHF0S44W7G5RE071'";
    session.run(&format!(
        "INSERT INTO accounts VALUES ({key}::ulid); INSERT INTO stays VALUES ({key}); SET enable_seqscan = off;
         CREATE VIEW v AS SELECT NULLIF(a, b) AS plain, NULLIF(a::uuid, b::uuid)::ulid AS advised
         FROM ulid_generate() AS a, ulid_generate() AS b"
    ));
    let mut restored = server.restore(&server.dump("dump"), "copy");
    assert_eq!(restored.text("SELECT pg_typeof(plain), pg_typeof(advised) FROM v"), "uuid|ulid");

    for (of_type, uses_index) in [("ulid", false), ("uuid", true)] {
        let query =
            format!("SELECT FROM accounts WHERE id = ANY (ARRAY[{key}::ulid]::{of_type}[])");
        assert_eq!(session.text(&format!("EXPLAIN {query}")).contains("Index Cond"), uses_index);
    }

    session.run("SET search_path = ''");
    let count = format!("SELECT count(*) FROM public.stays WHERE room = {key}");
    session.fails(&count, "22P02", "type uuid");
    assert_eq!(session.number(&format!("{count}::public.ulid")), 1);
}

#[test]
#[ignore = "needs PostgreSQL 15"]
fn from_15_a_row_filter_takes_ulids_in_a_uuid_column() {
    let server = Page::read("docs/choosing.md").run();
    let mut session = server.connect();
    let publish = |table: &str, column: &str| {
        format!(
            "CREATE PUBLICATION p FOR TABLE {table} WHERE ({column}::uuid > '0187e07b-3336-dc5e-0c90-9c3c0b8700e1')"
        )
    };
    session.fails(&publish("stays", "room"), "0A000", "User-defined types are not allowed");
    session.run(&publish("accounts", "id"));
}

#[test]
fn a_member_of_pg_monitor_can_run_the_query_for_alerts() {
    let (page, server) = (Page::read("docs/operations.md"), Server::start());
    server.connect().run("CREATE ROLE exporter LOGIN IN ROLE pg_monitor");
    let query =
        page.examples().into_iter().find(|it| it.heading == "What to alert on").unwrap().sql;
    let row = server.connect_as("exporter", "postgres").text(&query);
    assert!(row.starts_with("0|") && row.ends_with("|1|0|0|0"), "{row}");
}
