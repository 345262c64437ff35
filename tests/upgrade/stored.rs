//! What 0.1.0 stored opens whole.

use sequencer_tests::{Server, Session, assert_rising};

use crate::installation::Turn;
use crate::{PROGRAM, SCHEMA, UPDATE};

const CONFIGURATION: &str = "sequencer.node_id = 3";
const VERSION: &str = "SELECT extversion FROM pg_extension WHERE extname = 'sequencer'";
const INDEXES: [&str; 7] =
    ["orders_ref_key", "by_hash", "by_minmax", "by_multi", "by_bloom", "by_gist", "by_gin"];
const CONTENTS: &str = "
    TABLE orders ORDER BY id LIMIT 500; TABLE recent ORDER BY id LIMIT 500; TABLE items ORDER BY ref;
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adnum; SELECT pg_get_viewdef('recent')";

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

fn pg_upgrade(old: Server) -> Server {
    old.stop("fast");
    Server::builder().set(CONFIGURATION).upgrade_from(&old)
}

#[test]
fn a_data_directory_and_a_dump_open_before_and_after_the_update() {
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::builder().set(CONFIGURATION).start();
    let mut session = server.connect();
    assert_eq!(session.text(VERSION), "0.1.0");
    session.run(SCHEMA);
    let contents = session.lines(CONTENTS);
    let old_dump = server.dump("old");
    let last_ms = server.clock.now_ms();
    server.stop("immediate");
    old_files.replace();

    // Only the old mark and the old tickets' WAL keep new values above the stored ones.
    server.clock.run_from(last_ms - 1000);
    server.launch();
    let check = |session: &mut Session, version: &str, indexes: &[&str]| {
        session.run(PROGRAM);
        assert_eq!(session.text(VERSION), version);
        assert_eq!(session.lines(CONTENTS), contents);
        assert_rising(&session.numbers("SELECT id FROM orders ORDER BY ticket"));
        check_indexes(session, indexes);
    };
    let new_version = env!("CARGO_PKG_VERSION");
    // Without the update, `=` does not use a GiST or GIN index.
    check(&mut server.connect(), "0.1.0", &INDEXES[..5]);
    check(&mut server.restore(&old_dump, "from_old"), new_version, &INDEXES);
    check(&mut server.restore(&server.dump("before"), "from_before"), new_version, &INDEXES);
    let server = pg_upgrade(server);
    check(&mut server.connect(), "0.1.0", &INDEXES[..5]);
    server.connect().run(UPDATE);
    check(&mut server.connect(), new_version, &INDEXES);
    let server = pg_upgrade(server);
    check(&mut server.connect(), new_version, &INDEXES);
    check(&mut server.restore(&server.dump("after"), "from_after"), new_version, &INDEXES);
}

#[test]
fn a_database_that_is_not_updated_gets_the_librarys_fixes_and_hints_that_it_can_follow() {
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::start();
    old_files.replace();
    let mut session = server.connect();
    session.run(
        "CREATE FUNCTION snowflake_nextval(text) RETURNS bigint RETURN 0;
         CREATE FUNCTION ticket_generate(regclass) RETURNS bigint RETURN 0;
         CREATE TABLE t (id serial); SELECT snowflake_adopt('t', 'id', false)",
    );
    for column in
        session.lines("SELECT scheme || '_id ' || column_sql FROM sequencer_advise() WHERE fits")
    {
        session.run(&format!("ALTER TABLE t ADD {column}"));
    }
    session.holds("INSERT INTO t DEFAULT VALUES RETURNING id > 0 AND snowflake_id > 0");
    session.holds(&format!(
        "SELECT count(*) > 1 AND every(hint LIKE 'Run {UPDATE}, then %') FROM sequencer_audit() WHERE severity = 'info'"
    ));

    session.run("SELECT sequencer_advance(now() + '1 year')");
    session.fails("SELECT snowflake_nextval()", "55000", UPDATE);
    session.run(&format!("DROP FUNCTION ticket_generate; {UPDATE}"));
    session.run("SELECT sequencer_retreat(); SELECT snowflake_nextval()");
}
