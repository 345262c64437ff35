//! What each release stored opens whole, before and after the update.

use std::fs::{self, File};

use sequencer_tests::output;

use crate::program::{CONFIGURATION, CONTENTS, SCHEMA, UPDATE, WRITES_AND_READS, check};
use crate::{RELEASES, create, start_bare};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn a_dump_of_each_release_restores_whole_and_its_mark_holds() {
    for release in RELEASES {
        let path = format!("{}/upgrade/releases/dump-{release}.sql", env!("CARGO_MANIFEST_DIR"));
        let server = start_bare(CONFIGURATION);
        output(
            server
                .tool("psql")
                .args(["-X", "-v", "ON_ERROR_STOP=1"])
                .stdin(File::open(&path).unwrap()),
        );

        let again = output(server.tool("pg_dump").arg("--data-only"));
        let dump = fs::read_to_string(path).unwrap();
        let data = Vec::from_iter(
            dump.lines().filter(|line| line.contains('\t') || line.contains(".setval(")),
        );
        assert!(data.len() > 50, "{release}");
        for line in data {
            assert!(again.contains(line), "{release} lost {line}");
        }

        // The clock is behind the stored IDs, so only the mark keeps the new ones above them.
        let mut session = server.connect();
        server
            .clock
            .run_from(session.number("SELECT (min(id) >> 22) + 1704067200000 - 500 FROM orders"));
        let contents = session.lines(CONTENTS);
        check(&mut session, VERSION, &contents);
    }
}

#[test]
fn a_database_of_each_release_works_before_and_after_the_update() {
    for release in RELEASES {
        let server = start_bare(CONFIGURATION);
        let mut session = server.connect();
        session.run(&format!("{}; {SCHEMA}", create(release)));
        let contents = session.lines(CONTENTS);
        check(&mut session, release, &contents);
        check(&mut server.restore(&server.dump("before"), "from_before"), VERSION, &contents);

        server.connect().run(UPDATE);
        check(&mut session, VERSION, &contents);
        session.fails("SELECT nextval('sequencer_claim')", "2200H", "sequencer_claim");
        check(&mut server.restore(&server.dump("after"), "from_after"), VERSION, &contents);
    }
}

#[test]
fn the_update_stops_no_insert_and_leaves_no_gap_in_leases() {
    const LEASE: &str = "SELECT node << 5 | slot FROM snowflake_lease()";
    let server = start_bare("lock_timeout = 1s");
    let [mut writer, mut open, mut admin] = [(); 3].map(|()| server.connect());
    writer.run(&format!("{}; {SCHEMA}; SET sequencer.lease_nodes = '16-31'", create("0.2.0")));
    // A book that 0.2.0 created is not known to be unused until the update.
    writer.fails(LEASE, "55000", "may be unrecorded");
    server.clock.jump_ms(90_000);
    writer.run(LEASE);

    open.run("BEGIN; INSERT INTO orders DEFAULT VALUES");
    admin.run(&format!("BEGIN; {UPDATE}"));
    // The jump makes the next insert raise the mark, and so lock it.
    server.clock.jump_ms(10_000);
    writer.run(&format!("{WRITES_AND_READS}; {LEASE}"));
    admin.run("COMMIT");
    open.run("INSERT INTO orders DEFAULT VALUES; COMMIT");
    writer.run(LEASE);
}

#[test]
fn an_unused_book_grants_at_once_after_the_update() {
    for release in RELEASES {
        start_bare("").connect().run(&format!(
            "{}; {UPDATE}; SET sequencer.lease_nodes = '16-31'; SELECT snowflake_lease()",
            create(release)
        ));
    }
}

#[test]
fn a_sequence_with_the_claims_name_is_anybodys_until_the_update() {
    const NODE: &str = "SELECT snowflake_node(snowflake_nextval())";
    let server = start_bare("sequencer.node_id = hostname\nsequencer.on_copy = error");
    server.rename_host("a-3");
    let mut session = server.connect();
    session.run(&format!("{}; CREATE SEQUENCE sequencer_claim", create("0.1.0")));
    assert_eq!(session.number(NODE), 3);
    session.holds("SELECT NOT is_called FROM sequencer_claim");

    session.run(&format!("DROP SEQUENCE sequencer_claim; {UPDATE}"));
    server.pass_the_mark();
    session.run(NODE);
    server.rename_host("b-3");
    server.connect().fails(NODE, "55P02", "on a copy of node 3");
}

#[test]
fn a_ticket_outside_its_stripe_goes_on_and_stops_the_update() {
    const NEXT: &str = "SELECT first FROM ticket_reserve('t')";
    let server = start_bare("");
    let mut session = server.connect();
    session.run(&format!(
        "{}; SELECT ticket_create('t', 1, 4, 2); SELECT setval('t', 100)",
        create("0.2.0")
    ));
    assert_eq!(session.number(NEXT), 104);
    session.fails(UPDATE, "55006", "ALTER SEQUENCE public.t START 108");
    session.run(&format!("ALTER SEQUENCE t START 108; {UPDATE}"));
    assert_eq!(session.number(NEXT), 112);

    session.run(
        "ALTER SEQUENCE t RESTART 201; CREATE SEQUENCE plain INCREMENT 50 MINVALUE 0 CACHE 20;
         CREATE TABLE rows (id bigint DEFAULT nextval('plain')); SELECT setval('plain', 7)",
    );
    assert_eq!(session.text("SELECT severity, object FROM sequencer_audit()"), "error|public.t");
}

#[test]
fn an_ambiguous_epoch_that_was_stored_as_text_goes_on_working() {
    const LAYOUT: &str = "time:42 sequence:12 epoch:1483228800";
    let server = start_bare("");
    let mut session = server.connect();
    session.run(&format!(
        "CREATE EXTENSION sequencer;
         CREATE FUNCTION born(bigint) RETURNS timestamptz IMMUTABLE LANGUAGE sql AS $$ SELECT public.snowflake_timestamp($1, '{LAYOUT}') $$;
         CREATE TABLE t (id bigint DEFAULT snowflake_generate('{LAYOUT}'::text));
         CREATE INDEX ON t (born(id)); CREATE INDEX ON t (id_timestamp(id::text, '{LAYOUT}')); INSERT INTO t DEFAULT VALUES"
    ));
    let mut restored = server.restore(&server.dump("stored"), "restored");
    restored.holds("INSERT INTO t DEFAULT VALUES RETURNING born(id) > now() - interval '1 min'");
    restored.fails(&format!("SELECT snowflake_generate('{LAYOUT}')"), "22P02", "epoch:2017-01-01");
}
