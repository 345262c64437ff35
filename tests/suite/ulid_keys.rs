//! A ulid is as good a key as a uuid, alone and mixed with one.

use sequencer_tests::{Server, Session};

/// `t` has 20,000 keys of this type, a second apart from 1970 on.
fn create_table(session: &mut Session, of_type: &str) {
    session.run(&format!(
        "DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t (id {of_type}, n int);
         INSERT INTO t SELECT ulid_min(to_timestamp(n)), n FROM generate_series(1, 20000) AS n; ANALYZE t"
    ));
}

/// Asserts that an index finds this many rows of `t`.
#[track_caller]
fn finds(session: &mut Session, condition: &str, rows: i64) {
    let query = format!("SELECT count(*) FROM t WHERE {condition}");
    let plan = session.text(&format!("EXPLAIN {query}"));
    assert!(plan.contains("Index Cond"), "{condition}\n{plan}");
    assert_eq!(session.number(&query), rows, "{condition}");
}

/// Each comparison, either way round, with a key of this type.
fn comparisons(of_type: &str) -> [(String, i64); 10] {
    let key = |second: i32| format!("ulid_min(to_timestamp({second}))::{of_type}");
    let (low, high) = (key(7), key(19_998));
    [
        (format!("id = {low}"), 1),
        (format!("{low} = id"), 1),
        (format!("id < {low}"), 6),
        (format!("{low} > id"), 6),
        (format!("id <= {low}"), 7),
        (format!("{low} >= id"), 7),
        (format!("id > {high}"), 2),
        (format!("{high} < id"), 2),
        (format!("id >= {high}"), 3),
        (format!("{high} <= id"), 3),
    ]
}

#[test]
fn every_index_on_either_type_serves_a_key_of_either_type() {
    let server = Server::builder().set("enable_seqscan = off").start();
    let mut session = server.connect();
    session
        .run("CREATE EXTENSION btree_gist; CREATE EXTENSION btree_gin; CREATE DOMAIN key AS ulid");
    for (column_type, classes) in [("uuid", "uuid"), ("ulid", "ulid"), ("key", "ulid")] {
        create_table(&mut session, column_type);
        for (index, is_ordered) in [
            ("btree (id)", true),
            ("hash (id)", false),
            ("brin (id)", true),
            (&format!("brin (id {classes}_minmax_multi_ops)"), true),
            (&format!("brin (id {classes}_bloom_ops)"), false),
            ("gist (id)", true),
            ("gist (id gist_uuid_ops)", true),
            ("gin (id)", true),
        ] {
            println!("{column_type}, {index}");
            session.run(&format!(
                "BEGIN; CREATE INDEX ON t USING {index}; INSERT INTO t VALUES (ulid_max(to_timestamp(50)))"
            ));
            for (condition, rows) in ["ulid", "uuid"].into_iter().flat_map(comparisons) {
                if is_ordered || condition.contains(" = ") {
                    finds(&mut session, &condition, rows);
                }
            }
            if is_ordered {
                finds(&mut session, "ulid_timestamp(id::ulid) < to_timestamp(7)", 6);
            }
            session.run("ROLLBACK");
        }
    }
}

#[test]
fn a_ulid_prunes_the_partitions_of_a_uuid_key() {
    let server = Server::builder().set("plan_cache_mode = force_generic_plan").start();
    for (method, bounds) in [
        (
            "RANGE",
            [
                "FROM (MINVALUE) TO (ulid_min('2025-01-01Z'))",
                "FROM (ulid_min('2025-01-01Z')) TO (MAXVALUE)",
            ],
        ),
        ("HASH", ["WITH (MODULUS 2, REMAINDER 0)", "WITH (MODULUS 2, REMAINDER 1)"]),
    ] {
        server.connect().run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id uuid) PARTITION BY {method} (id);
             CREATE TABLE t0 PARTITION OF t FOR VALUES {}; CREATE TABLE t1 PARTITION OF t FOR VALUES {};
             INSERT INTO t VALUES ('01GZG7PCSPVHF0S44W7G5RE071'::ulid)",
            bounds[0], bounds[1]
        ));
        let mut session = server.connect();
        session.run("PREPARE find (ulid) AS SELECT 1 FROM t WHERE id = $1");
        for query in [
            "SELECT 1 FROM t WHERE id = '01GZG7PCSPVHF0S44W7G5RE071'::ulid",
            "EXECUTE find('01GZG7PCSPVHF0S44W7G5RE071')",
        ] {
            let plan = session.text(&format!("EXPLAIN {query}"));
            assert_eq!(plan.matches("Scan").count(), 1, "{plan}");
            assert_eq!(session.number(query), 1);
        }
    }
}

#[test]
fn a_delete_through_a_foreign_key_uses_the_index_of_either_type() {
    let server = Server::start();
    for (key_type, reference_type) in [("ulid", "uuid"), ("uuid", "ulid")] {
        let mut session = server.connect();
        create_table(&mut session, reference_type);
        session.run(&format!(
            "DROP TABLE IF EXISTS keys; CREATE TABLE keys AS SELECT id::{key_type} FROM t; ALTER TABLE keys ADD PRIMARY KEY (id);
             ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES keys ON DELETE CASCADE; CREATE INDEX ON t (id)"
        ));
        let scans = server.connect().text(
            "DELETE FROM keys WHERE id < ulid_min(to_timestamp(11));
             SELECT seq_scan, idx_scan, n_tup_del FROM pg_stat_xact_user_tables WHERE relname = 't'",
        );
        assert_eq!(scans, "0|10|10", "{reference_type} to {key_type}");
    }
}

#[test]
fn a_ulid_index_keeps_its_order_after_a_uuid_is_matched() {
    let server = Server::start();
    let mut session = server.connect();
    create_table(&mut session, "ulid");
    session.run("CREATE INDEX ON t (id, n); SET enable_sort = off");
    let plan = session
        .text("EXPLAIN SELECT * FROM t WHERE id = ulid_min(to_timestamp(7))::uuid ORDER BY n");
    assert!(!plan.contains("Sort"), "{plan}");
}

#[test]
fn an_exclusion_constraint_takes_a_ulid() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE EXTENSION btree_gist;
         CREATE TABLE stays (room ulid, nights int4range, EXCLUDE USING gist (room WITH =, nights WITH &&));
         INSERT INTO stays SELECT ulid_min(to_timestamp(n / 2)), int4range(n, n + 1) FROM generate_series(1, 5000) AS n",
    );
    owner.fails(
        "INSERT INTO stays VALUES (ulid_min(to_timestamp(9)), '[0,99)')",
        "23P01",
        "conflict",
    );
}

#[test]
#[ignore = "needs PostgreSQL 18"]
fn from_18_a_temporal_key_takes_a_ulid() {
    let server = Server::start();
    let mut session = server.connect();
    let stay = "INSERT INTO stays VALUES (ulid_min('2026-01-01Z'), '[1,5)')";
    session.run("CREATE TABLE stays (room ulid, nights int4range, PRIMARY KEY (room, nights WITHOUT OVERLAPS))");
    session.run(stay);
    session.fails(stay, "23P01", "conflict");
}
