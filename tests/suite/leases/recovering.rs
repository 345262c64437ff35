//! Leases through rollbacks, crashes, failovers, restores and copies.

use std::thread;

use sequencer_tests::{Server, eventually, output};

use super::{NEXT_WORKER, WORKER, assert_leaves_a_gap, give_nodes_to, set_clock, start};

#[test]
fn a_lease_outlasts_a_rollback_and_a_crash_before_its_commit() {
    let server = start("");
    let mut session = server.connect();
    assert_eq!(session.number(&format!("BEGIN; {WORKER}; ROLLBACK")), 513);
    assert_eq!(session.numbers(&format!("BEGIN; {NEXT_WORKER}; {WORKER}")), [513, 515]);
    server.restart("immediate");
    assert_eq!(server.connect().numbers(&format!("{NEXT_WORKER}; {WORKER}")), [515, 517]);
}

#[test]
fn altering_the_book_loses_no_count() {
    let server = start("");
    let (mut holder, mut admin) = (server.connect(), server.connect());
    holder.run(&format!("BEGIN; {WORKER}"));
    admin.run("SET lock_timeout = 50");
    admin.fails("ALTER SEQUENCE sequencer_leases CACHE 1", "55P03", "lock timeout");
    holder.run("COMMIT");
    admin.fails(
        &format!("ALTER SEQUENCE sequencer_leases CACHE 1; {WORKER}"),
        "55006",
        "altered in this",
    );
    assert_eq!(holder.number(WORKER), 515);
    for (change, seconds) in [
        ("ALTER SEQUENCE sequencer_leases CACHE 1", 1),
        ("ALTER SEQUENCE sequencer_leases RESTART", 61),
        ("SELECT setval('sequencer_leases', 0)", 121),
        ("SELECT setval('sequencer_leases', 0, false)", 181),
    ] {
        admin.run(change);
        assert_leaves_a_gap(&server, &mut holder, seconds);
    }
}

#[test]
fn a_commit_waits_until_a_synchronous_standby_has_the_lease() {
    let server = start("");
    let mut admin = server.connect();
    admin.run(WORKER);
    admin.run("ALTER SYSTEM SET synchronous_standby_names = '*'");
    server.restart("fast");
    let (mut admin, mut holder) = (server.connect(), server.connect());
    // The checkpointer is the one that turns the waits on.
    admin.run("CHECKPOINT");
    thread::scope(|scope| {
        let lease = scope.spawn(|| holder.number(WORKER));
        eventually("the commit waits", || {
            assert!(!lease.is_finished(), "it did not wait");
            admin.number("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") == 1
        });
        let _standby = server.standby();
        assert_eq!(lease.join().unwrap(), 515);
    });
}

/// A standby of `primary` that gets no more WAL, promoted at `seconds`.
fn fail_over(primary: &Server, seconds: i64) -> Server {
    let standby = primary.standby();
    let mut session = standby.connect();
    session.fails(WORKER, "25006", "cannot grant a lease on a standby");
    standby.catch_up_with(primary);
    standby.pg_ctl(&["promote"]);
    set_clock(&standby, seconds);
    standby
}

#[test]
fn a_failover_that_loses_counts_goes_on_in_the_other_half_and_a_second_one_leaves_a_gap() {
    let first = start("");
    first.connect().run(WORKER);
    let second = fail_over(&first, 91);
    set_clock(&first, 91);
    let both = format!("{WORKER}; {NEXT_WORKER}");
    assert_eq!(first.connect().numbers(&both), [513, 513]);
    first.stop("immediate");
    assert_eq!(second.connect().numbers(&both), [512, 512]);

    let third = fail_over(&second, 91);
    assert_leaves_a_gap(&third, &mut third.connect(), 91);
}

#[test]
fn a_failover_past_a_timeline_that_left_no_trace_leaves_a_gap() {
    let first = start("");
    first.connect().run(WORKER);
    let third = fail_over(&fail_over(&first, 301), 301);
    assert_leaves_a_gap(&third, &mut third.connect(), 301);
}

#[test]
fn a_restore_leaves_a_gap_even_under_the_same_name_and_keeps_the_grants() {
    let server = start("");
    let mut session = server.connect();
    session.run(&format!(
        "CREATE ROLE app LOGIN; GRANT EXECUTE ON FUNCTION snowflake_lease TO app; {WORKER}"
    ));
    let (dump, value) =
        (server.dump("dump"), session.number("SELECT last_value FROM sequencer_leases"));
    drop(server.restore(&dump, "restored"));
    give_nodes_to(&server, "restored");
    assert_leaves_a_gap(&server, &mut server.connect_as("app", "restored"), 301);

    give_nodes_to(&server, "postgres");
    session.run(&format!("{WORKER}; SELECT setval('sequencer_leases', {value})"));
    assert_leaves_a_gap(&server, &mut session, 361);
}

#[test]
fn an_owner_can_restore_a_database_in_which_others_may_lease() {
    let server = start("");
    let mut owner = server.tenant("shop");
    give_nodes_to(&server, "shop");
    let grant = "GRANT EXECUTE ON FUNCTION snowflake_lease TO app";
    server.connect_as("postgres", "shop").run(&format!("CREATE ROLE app; {grant}"));
    owner.run(&format!("{grant}; {WORKER}"));
    server.connect().run("CREATE DATABASE again OWNER shop");
    let dump = server.directory().join("dump");
    output(server.tool("pg_dump").args(["-U", "shop", "-Fc", "shop", "--file"]).arg(&dump));
    output(
        server.tool("pg_restore").args(["-U", "shop", "--exit-on-error", "-d", "again"]).arg(&dump),
    );
    give_nodes_to(&server, "again");
    assert_leaves_a_gap(&server, &mut server.connect_as("shop", "again"), 1);
}

#[test]
fn a_copy_of_a_server_that_only_leases_is_noticed() {
    let server = start("sequencer.on_copy = error");
    server.connect().run(WORKER);
    let copy = server.base_backup(&[]);
    let mut session = copy.connect();
    session.fails(WORKER, "55P02", "cannot grant a lease on a copy of node 0");
    session.fails(WORKER, "55P02", "its own sequencer.lease_nodes");
    session.run("SET sequencer.on_copy = warn");
    assert_leaves_a_gap(&copy, &mut session, 301);
    assert_eq!(copy.log().matches("is a copy of node 0").count(), 1);
}

#[test]
fn a_session_on_a_copy_is_warned_once_of_ids_and_once_of_leases() {
    let server = start("sequencer.node_id = 3");
    server.connect().run(WORKER);
    let copy = server.base_backup(&[]);
    set_clock(&copy, 301);
    let mut session = copy.connect();
    session.run("SELECT snowflake_nextval(), snowflake_nextval()");
    assert_leaves_a_gap(&copy, &mut session, 301);
    for warning in ["generating Snowflake IDs on a copy", "granting leases on a copy"] {
        assert_eq!(copy.log().matches(warning).count(), 1, "{warning}");
    }
}
