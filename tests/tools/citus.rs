//! Citus, with a coordinator and two workers. It has no package, so these run where it is installed.

use sequencer_tests::{Server, Session, assert_distinct};

const NUMBER_ALL: &str = "ALTER DATABASE postgres SET sequencer.node_id = citus";
const NODE: &str = "SELECT snowflake_node(snowflake_nextval())";
const AUDIT: &str = "SELECT severity, finding FROM sequencer_audit()";

/// The coordinator comes first, so a node's index is its group.
struct Cluster(Vec<Server>);

fn start_node() -> Server {
    let server = Server::builder().start_with_citus();
    server.connect().run("CREATE EXTENSION citus");
    server
}

impl Cluster {
    fn start(workers: usize) -> Self {
        let mut cluster = Self(vec![start_node()]);
        cluster.coordinator().run(&format!(
            "SELECT citus_set_coordinator_host({}); CREATE EXTENSION sequencer",
            cluster.0[0].citus_address()
        ));
        cluster.coordinator().run("ALTER DATABASE postgres SET citus.shard_count = 4");
        (0..workers).for_each(|_| cluster.add(start_node()));
        cluster
    }

    fn add(&mut self, worker: Server) {
        self.coordinator().run(&format!("SELECT citus_add_node({})", worker.citus_address()));
        self.0.push(worker);
    }

    fn coordinator(&self) -> Session {
        self.0[0].connect()
    }

    /// Runs `sql` on every node in one millisecond, where only the node IDs keep IDs apart.
    fn run_at_once(&self, sql: &str) -> Vec<Vec<i64>> {
        let now_ms = self.0.iter().map(|node| node.clock.now_ms()).max().unwrap() + 3000;
        self.0.iter().for_each(|node| node.clock.freeze_at(now_ms));
        let results = self.0.iter().map(|node| node.connect().numbers(sql)).collect();
        self.0.iter().for_each(|node| node.clock.run_from(now_ms + 1));
        results
    }

    fn shared(&self, node_id: u32, groups: &[usize]) -> String {
        let name = |&group: &usize| format!("{}:5432", self.0[group].directory().display());
        let nodes = groups.iter().map(name).collect::<Vec<_>>().join(", ");
        format!(
            "error|These Citus nodes share node ID {node_id}, so their IDs can repeat: {nodes}."
        )
    }
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_every_node_inserts_under_its_group_and_shards_use_their_keys() {
    let cluster = Cluster::start(2);
    cluster.coordinator().run(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate(), n integer);
         CREATE TABLE events (id ulid PRIMARY KEY DEFAULT ulid_generate(), n integer);
         SELECT create_distributed_table('orders', 'id'), create_distributed_table('events', 'id')",
    );
    for rows in ["VALUES (1)", "VALUES (1), (2)", "SELECT generate_series(1, 1000)"] {
        let insert = format!("INSERT INTO orders (n) {rows} RETURNING snowflake_node(id)");
        for (group, nodes) in (0..).zip(cluster.run_at_once(&insert)) {
            assert!(!nodes.is_empty() && nodes.iter().all(|&node| node == group), "{rows}");
        }
        cluster.run_at_once(&format!("INSERT INTO events (n) {rows}"));
    }

    let mut session = cluster.coordinator();
    for (table, scheme) in [("orders", "snowflake"), ("events", "ulid")] {
        let sizes = format!(
            "SELECT result FROM run_command_on_shards('{table}', 'SELECT count(*) FROM %s')"
        );
        let sizes = session.numbers(&sizes);
        assert!(sizes.iter().sum::<i64>() == 3009 && sizes.iter().all(|&it| it > 600), "{sizes:?}");

        let id = session.text(&format!("SELECT min(id) FROM {table}"));
        let lookup = format!("SELECT id FROM {table} WHERE id = '{id}'");
        assert!(session.text(&format!("EXPLAIN {lookup}")).contains("Task Count: 1"));
        assert_eq!(cluster.0[2].connect().text(&lookup), id);

        let first = session.text(&format!("SELECT {scheme}_timestamp('{id}')"));
        let filter =
            format!("SELECT count(*) FROM {table} WHERE {scheme}_timestamp(id) <= '{first}'");
        assert_eq!(session.number(&filter), 3);
        session.run(&format!("ANALYZE {table}"));
        let plan = session.text(&format!("EXPLAIN {filter}"));
        assert!(plan.contains("Index Cond"), "{plan}");
    }
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_the_audit_names_nodes_that_share_a_node_id_or_have_none() {
    let mut cluster = Cluster::start(0);
    assert_eq!(cluster.coordinator().text(AUDIT), "");
    cluster.add(start_node());
    cluster.add(start_node());
    assert_eq!(cluster.coordinator().text(AUDIT), "");

    cluster.coordinator().run("ALTER DATABASE postgres SET sequencer.node_id = 1");
    cluster.coordinator().run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor");
    for node in &cluster.0 {
        let errors = format!("{AUDIT} WHERE severity = 'error'");
        let findings = node.connect_as("watcher", "postgres").text(&errors);
        assert_eq!(findings, cluster.shared(1, &[0, 1, 2]));
    }

    let mut pooled = cluster.coordinator();
    assert_eq!(pooled.number(NODE), 1);
    cluster.coordinator().run(NUMBER_ALL);
    cluster.0[0].clock.jump_ms(2000);
    assert_eq!(pooled.number(NODE), 0);

    cluster.coordinator().run(
        "CREATE TABLE notes (tenant integer, id serial); SELECT create_distributed_table('notes', 'tenant')",
    );
    for node in &cluster.0 {
        assert_eq!(node.connect().text(AUDIT), "");
    }

    cluster.0[1].connect().run(
        "SET citus.enable_ddl_propagation = off; ALTER DATABASE postgres SET sequencer.node_id = citrus",
    );
    assert_eq!(
        cluster.coordinator().text(AUDIT),
        "error|Snowflake generation fails on this Citus node: its node ID is invalid or lost."
    );
    // An unset node ID means the group, but not in a database that had one.
    cluster.0[1].connect().run(
        "SET citus.enable_ddl_propagation = off; ALTER DATABASE postgres SET sequencer.node_id = 9",
    );
    cluster.0[1].connect().run(&format!(
        "{NODE}; SET citus.enable_ddl_propagation = off; ALTER DATABASE postgres RESET ALL"
    ));
    cluster.0[1].connect().fails(NODE, "55P02", "is not set");
    cluster.coordinator().run(NUMBER_ALL);
    cluster.0[2].stop("fast");
    let findings = cluster.coordinator().text(AUDIT);
    assert!(findings.starts_with("warning|The node ID of this Citus node was not"), "{findings}");
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_a_worker_that_is_added_later_gets_its_number_and_shards() {
    let mut cluster = Cluster::start(2);
    cluster.coordinator().run(NUMBER_ALL);
    cluster.coordinator().run(
        "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate());
         SELECT create_distributed_table('orders', 'id')",
    );
    let insert = "INSERT INTO orders SELECT FROM generate_series(1, 100) RETURNING id";
    let mut ids = cluster.run_at_once(insert).concat();

    let worker = start_node();
    let mut open = worker.connect();
    cluster.add(worker);
    assert_eq!(open.number(NODE), 3);
    assert_eq!(cluster.coordinator().text(AUDIT), "");

    cluster
        .coordinator()
        .run("SELECT rebalance_table_shards(shard_transfer_mode => 'block_writes')");
    ids.extend(cluster.run_at_once(insert).concat());
    assert_eq!(
        cluster.coordinator().number("SELECT count(DISTINCT nodename) FROM citus_shards"),
        3
    );
    assert_eq!(cluster.coordinator().number("SELECT count(*) FROM orders"), 700);
    assert_distinct(ids);
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_an_open_session_follows_its_node_into_a_group() {
    let mut cluster = Cluster::start(0);
    let worker = Server::builder().set("sequencer.node_id = 'citus + 10'").start_with_citus();
    let mut session = worker.connect();
    session.run("CREATE EXTENSION sequencer");
    session.fails(NODE, "22023", "no row in pg_dist_local_group");
    session.run("CREATE EXTENSION citus");
    assert_eq!(session.number(NODE), 10);

    // Nothing but the news of the change makes it look again before the mark is reached.
    worker.clock.freeze();
    cluster.add(worker);
    cluster.0[1].clock.run_from(cluster.0[1].clock.now_ms());
    assert_eq!(session.number(NODE), 11);
    assert_eq!(session.text("SELECT node_id, source, is_copy FROM sequencer_node"), "11|citus|f");
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_tickets_differ_between_nodes() {
    let cluster = Cluster::start(2);
    cluster.coordinator().run(
        "SELECT ticket_create('order_ids', block => 10);
         CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ticket_nextval('order_ids'));
         SELECT create_distributed_table('orders', 'id')",
    );
    let ids =
        cluster.run_at_once("INSERT INTO orders SELECT FROM generate_series(1, 25) RETURNING id");
    for (group, ids) in (0..).zip(ids) {
        assert!(ids.len() == 25 && ids.iter().all(|id| id >> 48 == group), "{ids:?}");
    }
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_adoption_refuses_what_citus_would_and_takes_the_rest() {
    let cluster = Cluster::start(2);
    cluster.coordinator().run(NUMBER_ALL);
    let mut session = cluster.coordinator();
    let adopt = |table: &str, is_dry: bool| {
        format!("SELECT FROM snowflake_adopt('{table}', 'id', dry_run => {is_dry})")
    };
    session.run("CREATE SEQUENCE unowned");
    for (table, key, distribution, what) in [
        ("a", "bigserial", "id", "the distribution column"),
        ("b", "serial", "id", "the distribution column"),
        ("c", "serial", "tenant", "a narrow serial column"),
        ("d", "bigint GENERATED BY DEFAULT AS IDENTITY", "tenant", "an identity column"),
        ("e", "integer DEFAULT nextval('unowned')", "tenant", "a narrow serial column"),
    ] {
        session.run(&format!(
            "CREATE TABLE {table} (tenant integer DEFAULT 1, id {key});
             SELECT create_distributed_table('{table}', '{distribution}')"
        ));
        let detail =
            format!("Column public.{table}.id cannot be altered: it is {what} of a Citus table.");
        session.fails(&adopt(table, true), "55006", &detail);
        session.fails(&adopt(table, false), "55006", &detail);

        let undistribute = format!("SELECT undistribute_table('{table}')");
        if key.contains("IDENTITY") {
            session.fails(&undistribute, "0A000", "identity column");
            session.run("CREATE TABLE plain (LIKE d INCLUDING ALL); DROP TABLE d; ALTER TABLE plain RENAME TO d");
        } else {
            session.run(&undistribute);
        }
        session.run(&adopt(table, false));
        session.run(&format!("SELECT create_distributed_table('{table}', '{distribution}')"));
    }
    session.run("CREATE TABLE f (tenant integer DEFAULT 1, id bigserial); SELECT create_distributed_table('f', 'tenant')");
    session.run(&adopt("f", false));

    for table in ["a", "b", "c", "d", "e", "f"] {
        let insert = format!("INSERT INTO {table} DEFAULT VALUES RETURNING snowflake_node(id)");
        assert_eq!(cluster.run_at_once(&insert), [[0], [1], [2]], "{table}");
    }
}

#[test]
#[ignore = "needs Citus"]
fn with_citus_the_horizon_is_refused_for_a_distributed_table() {
    let cluster = Cluster::start(2);
    let mut session = cluster.coordinator();
    session.run(NUMBER_ALL);
    session.run(
        "CREATE TABLE spread (id bigint PRIMARY KEY DEFAULT snowflake_generate());
         CREATE TABLE here (LIKE spread INCLUDING ALL);
         SELECT create_distributed_table('spread', 'id')",
    );
    let poll = |table| format!("SELECT count(*) FROM {table} WHERE id < snowflake_horizon()");
    assert_eq!(session.number(&poll("here")), 0);
    session.fails(&poll("spread"), "0A000", "poll its own table");
}
