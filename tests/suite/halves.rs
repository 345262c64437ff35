//! Under the default settings, no copy of a server repeats the IDs of its original.

use std::fs;
use std::process::Command;

use sequencer_tests::{Server, Session, assert_distinct, eventually, output};

use crate::NEXTVAL;

/// Returns a server that has generated an ID.
fn original() -> Server {
    let server = Server::start();
    server.connect().run(NEXTVAL);
    server
}

/// Draws IDs of each kind in one millisecond, up to all that a half of `javascript` has.
fn draw_at(server: &Server, session: &mut Session, time_ms: i64) -> Vec<i64> {
    server.clock.freeze_at(time_ms);
    let ids = session.numbers(
        "SELECT snowflake_series(10000) UNION ALL SELECT snowflake_series(900, 'javascript')
         UNION ALL SELECT snowflake_generate_ordered() FROM generate_series(1, 10000)",
    );
    server.clock.run_from(time_ms + 10);
    ids
}

/// Returns a time, at the start of a tick, that is beyond any wait for a mark.
fn soon(server: &Server) -> i64 {
    (server.clock.now_ms() + 20_000) / 10 * 10
}

#[track_caller]
fn assert_keep_apart(original: &Server, copy: &Server, database: &str) {
    let time_ms = soon(original).max(soon(copy));
    let here = draw_at(original, &mut original.connect(), time_ms);
    assert_distinct(
        [here, draw_at(copy, &mut copy.connect_as("postgres", database), time_ms)].concat(),
    );
}

fn copy_directory(from: &std::path::Path, to: &std::path::Path) {
    output(Command::new("cp").arg("-a").arg(from).arg(to));
}

#[test]
fn a_base_backup_keeps_apart_through_a_crash_and_so_does_a_backup_of_it() {
    let server = original();
    let clone = server.base_backup(&[]);
    assert_keep_apart(&server, &clone, "postgres");
    clone.restart("immediate");
    assert_keep_apart(&server, &clone, "postgres");
    assert_keep_apart(&clone, &clone.base_backup(&[]), "postgres");
}

#[test]
fn a_copied_directory_keeps_apart_even_after_it_takes_the_claim() {
    let server = original();
    server.stop("fast");
    let copy = server.copy(|data| copy_directory(&server.data(), data));
    server.launch();
    copy.connect().run("SELECT sequencer_claim()");
    assert_keep_apart(&server, &copy, "postgres");
}

#[test]
fn a_restored_dump_keeps_apart() {
    let (server, other) = (original(), Server::start());
    other.restore(&server.dump("dump"), "restored");
    assert_keep_apart(&server, &other, "restored");
}

#[test]
fn a_promoted_standby_repeats_nothing_that_it_missed_or_that_its_old_primary_goes_on_to_issue() {
    let primary = original();
    let standby = primary.standby();
    standby.catch_up_with(&primary);
    standby.pg_ctl(&["promote"]);
    // The standby has none of these IDs' WAL, and its clock reaches their time 2 s later.
    let time_ms = soon(&primary);
    let missed = draw_at(&primary, &mut primary.connect(), time_ms);
    let mut session = standby.connect();
    let later = [time_ms - 2000, time_ms].map(|it| draw_at(&standby, &mut session, it));
    assert_distinct([missed, later.concat()].concat());
    assert_keep_apart(&primary, &standby, "postgres");
}

#[test]
fn a_recovery_to_a_point_in_time_in_the_same_directory_repeats_nothing_that_it_undid() {
    let server = original();
    let backup = server.directory().join("backup");
    output(
        server.tool("pg_basebackup").args(["--checkpoint=fast", "--no-sync", "-D"]).arg(&backup),
    );
    let time_ms = soon(&server);
    let undone = draw_at(&server, &mut server.connect(), time_ms);

    server.stop("immediate");
    fs::remove_dir_all(server.data()).unwrap();
    fs::rename(backup, server.data()).unwrap();
    fs::write(server.data().join("recovery.signal"), "").unwrap();
    server.configure(
        "restore_command = 'false'\nrecovery_target = immediate\nrecovery_target_action = promote",
    );
    server.clock.run_from(time_ms - 10_000);
    server.launch();
    let mut session = server.connect();
    eventually("the recovery ends", || session.text("SELECT pg_is_in_recovery()") == "f");
    session.holds("SELECT NOT is_copy FROM sequencer_node");
    assert_distinct([undone, draw_at(&server, &mut session, time_ms)].concat());
}

#[test]
fn a_copy_of_a_database_of_0_2_0_keeps_apart_before_and_after_the_update() {
    let server = Server::builder().start_empty();
    server.connect().run(&format!("CREATE EXTENSION sequencer VERSION '0.2.0'; {NEXTVAL}"));
    let clone = server.base_backup(&[]);
    let time_ms = soon(&server);
    let first_slots = || {
        [&server, &clone].map(|it| {
            it.clock.run_from(time_ms.max(it.clock.now_ms()));
            it.connect().number("SELECT snowflake_slot(snowflake_nextval()) / 16")
        })
    };
    assert_eq!(first_slots(), [0, 1]);
    [&server, &clone].iter().for_each(|it| it.connect().run("ALTER EXTENSION sequencer UPDATE"));
    assert_keep_apart(&server, &clone, "postgres");
    assert_eq!(first_slots(), [0, 1]);
}

#[test]
#[ignore = "needs PostgreSQL 16"]
fn from_16_two_way_replication_needs_a_node_id_from_the_update_on() {
    let [here, there] = [(); 2].map(|()| {
        let server = Server::builder().set("wal_level = logical").start_empty();
        server.connect().run(
            "CREATE EXTENSION sequencer VERSION '0.2.0';
             CREATE DOMAIN key AS bigint DEFAULT snowflake_generate();
             CREATE TABLE orders (id key PRIMARY KEY); CREATE PUBLICATION orders FOR TABLE orders",
        );
        server
    });
    let (mut session, refusal) = (here.connect(), "under two-way replication");
    session.run(&format!(
        "CREATE SUBSCRIPTION back CONNECTION '{}' PUBLICATION orders WITH (origin = none, copy_data = false)",
        there.conninfo()
    ));
    session.run(NEXTVAL);
    session.fails("ALTER EXTENSION sequencer UPDATE", "55P02", refusal);
    session.run("ALTER SUBSCRIPTION back DISABLE; ALTER EXTENSION sequencer UPDATE");

    for (change, is_refused) in [
        ("ALTER SUBSCRIPTION back ENABLE", true),
        ("ALTER SUBSCRIPTION back SET (origin = any)", false),
        ("ALTER SUBSCRIPTION back SET (origin = none); ALTER DOMAIN key DROP DEFAULT", false),
        ("ALTER TABLE orders ALTER id SET DEFAULT snowflake_generate_ordered()", true),
        ("ALTER PUBLICATION orders DROP TABLE orders", false),
        ("ALTER PUBLICATION orders ADD TABLE orders", true),
        ("ALTER DATABASE postgres SET sequencer.node_id = 0", false),
    ] {
        here.connect().run(change);
        here.clock.jump_ms(2000);
        for _ in 0..2 {
            if is_refused {
                _ = session.fails(NEXTVAL, "55P02", refusal)
            } else {
                session.run(NEXTVAL)
            }
        }
        let errors =
            session.number("SELECT count(*) FROM sequencer_audit() WHERE severity = 'error'");
        assert_eq!(errors == 1, is_refused, "{change}");
    }
}
