//! A database and a program that were written for the first release.

use sequencer_tests::{Session, assert_rising};

pub const UPDATE: &str = "ALTER EXTENSION sequencer UPDATE";
pub const CONFIGURATION: &str = "sequencer.node_id = 3";
pub const SCHEMA: &str = include_str!("releases/schema.sql");
pub const CONTENTS: &str = "
    TABLE orders ORDER BY id LIMIT 50; TABLE recent ORDER BY id LIMIT 50; TABLE items ORDER BY ref;
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'orders'::regclass ORDER BY adnum;
    SELECT pg_get_viewdef('recent')";
/// What works whether or not the database has been updated.
pub const WRITES_AND_READS: &str = "
    INSERT INTO orders SELECT FROM generate_series(1, 20);
    CREATE TEMP TABLE loaded (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n int); COPY loaded (n) FROM PROGRAM 'seq 9'; DROP TABLE loaded;
    DELETE FROM orders WHERE id = (SELECT max(id) FROM orders);
    SELECT count(*) FROM orders AS a JOIN orders AS b ON a.ref = b.ref JOIN items ON items.ref = a.ref
    WHERE a.key >= ulid_min('2020-01-01Z') AND ulid_max(now()) > b.key AND a.ref <> a.key
      AND snowflake_timestamp(a.id) > '2020-01-01'::date AND uuidv7_timestamp(a.key) < 'infinity'::timestamp;
    TABLE recent; TABLE sequencer_workers; TABLE snowflake_layouts;
    SELECT ticket_reserve('tickets');
    CREATE TEMP TABLE old (id serial, ref ulid); CREATE INDEX ON old USING gist (ref); CREATE INDEX ON old USING brin (ref);
    INSERT INTO old (ref) VALUES (ulid_generate()); DROP TABLE old";
/// What may ask for the update.
pub const ADMINISTRATION: [&str; 4] = [
    "TABLE health",
    "SELECT sequencer_advise()",
    "SELECT sequencer_advance('2020-01-01Z')",
    "CREATE TEMP TABLE old (id serial); SELECT snowflake_adopt('old', 'id', false); DROP TABLE old",
];
const INDEXES: [&str; 7] =
    ["orders_ref_key", "by_hash", "by_minmax", "by_multi", "by_bloom", "by_gist", "by_gin"];

/// Runs the program in a database of this version, whose stored `contents` must stay as they are.
#[track_caller]
pub fn check(session: &mut Session, version: &str, contents: &[String]) {
    assert_eq!(
        session.text("SELECT extversion FROM pg_extension WHERE extname = 'sequencer'"),
        version
    );
    session.run(WRITES_AND_READS);
    for sql in ADMINISTRATION {
        if version == env!("CARGO_PKG_VERSION") {
            session.run(sql);
        } else {
            session.fails(sql, "55006", UPDATE);
        }
    }
    assert_eq!(session.lines(CONTENTS), contents);
    assert_rising(&session.numbers("SELECT id FROM orders ORDER BY ticket"));
    // In 0.1.0, `=` does not use a GiST or GIN index.
    check_indexes(session, if version == "0.1.0" { &INDEXES[..5] } else { &INDEXES });
}

/// Each index by itself finds the first row and the last.
fn check_indexes(session: &mut Session, indexes: &[&str]) {
    for index in indexes {
        let others = INDEXES.iter().filter(|other| *other != index);
        let others =
            others.map(|other| format!("'{other}'::regclass")).collect::<Vec<_>>().join(", ");
        session.run(&format!(
            "BEGIN; SET LOCAL enable_seqscan = off; UPDATE pg_index SET indisvalid = false WHERE indexrelid IN ({others})"
        ));
        for key in session.lines("SELECT unnest(ARRAY[min(ref), max(ref)]) FROM orders") {
            let query = format!("SELECT count(*) FROM orders WHERE ref = '{key}'");
            let plan = session.text(&format!("EXPLAIN {query}"));
            assert!(plan.contains(index), "{plan}");
            assert_eq!(session.number(&query), 1, "{index}");
        }
        session.run("ROLLBACK");
    }
}
