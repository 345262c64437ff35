//! Nothing but an unset node ID, in a database that never had one, means node 0.

use std::thread;

use sequencer_tests::{Server, assert_rising, eventually};

use crate::{NEXTVAL, NODE};

#[test]
fn a_bad_value_in_the_configuration_stops_generation() {
    for preload in ["", "sequencer"] {
        let server = Server::builder()
            .set(&format!("shared_preload_libraries = '{preload}'\nsequencer.node_id = 'three'"))
            .start();
        let mut session = server.connect();
        session.fails(NEXTVAL, "22023", "three");
        for (value, code) in [("", "22023"), ("-1", "22023"), ("1.5", "22023"), ("32", "22003")] {
            session.run(&format!("SET sequencer.node_id = '{value}'"));
            session.fails(NEXTVAL, code, "node");
        }
        assert_eq!(session.number(&format!("SET sequencer.node_id = ' 31 '; {NODE}")), 31);
    }
}

#[test]
fn a_reload_changes_the_node_id_and_ids_keep_rising() {
    let server = Server::builder().set("sequencer.node_id = 9").start();
    let mut session = server.connect();
    server.clock.freeze();
    let before = session.number(NEXTVAL);
    server.configure("sequencer.node_id = 3");
    server.pg_ctl(&["reload"]);
    eventually("the reload arrives", || {
        session.text("SELECT node_id FROM sequencer_status") == "3"
    });
    session.run("SET sequencer.max_clock_drift = 0");
    session.fails(NEXTVAL, "55000", "not advancing");
    server.clock.jump_ms(1);
    assert!(session.number(NEXTVAL) > before);
    assert_eq!(session.number(NODE), 3);
}

#[test]
fn a_database_that_had_a_node_id_refuses_to_run_without_one() {
    let server = Server::start();
    let mut unset = server.connect();
    assert_eq!(server.connect().number(&format!("SET sequencer.node_id = 5; {NODE}")), 5);
    assert_eq!(unset.number(NODE), 0, "a session's SET was remembered");

    unset.run("ALTER DATABASE postgres SET sequencer.node_id = 7");
    assert_eq!(server.connect().number(NODE), 7);
    unset.run("ALTER DATABASE postgres RESET sequencer.node_id; SELECT sequencer_advance(now()), sequencer_reset_clock()");
    server.restart("immediate");
    let mut session = server.connect();
    session.fails(NEXTVAL, "55P02", "Set it to 0");
    session.fails(NEXTVAL, "55P02", "A superuser can set");
    assert_eq!(session.number(&format!("SET sequencer.node_id = 0; {NODE}")), 0);
}

#[test]
fn an_open_session_takes_the_first_node_id_that_a_new_one_would_get() {
    let server = Server::start();
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk LOGIN; CREATE ROLE loader LOGIN; CREATE ROLE other");
    admin.run("CREATE DATABASE elsewhere");
    let [mut clerk, mut loader] =
        ["clerk", "loader"].map(|role| server.connect_as(role, "postgres"));
    let mut ids = clerk.numbers(NEXTVAL);
    loader.run(&format!("BEGIN ISOLATION LEVEL SERIALIZABLE; {NEXTVAL}"));

    admin.run(
        "ALTER DATABASE elsewhere SET sequencer.node_id = 1; ALTER ROLE other SET sequencer.node_id = 2;
         ALTER ROLE loader SET sequencer.node_id = 3; ALTER ROLE loader IN DATABASE postgres SET sequencer.node_id = 4",
    );
    assert_eq!(server.connect_as("loader", "postgres").number(NODE), 4);
    assert_eq!(
        clerk.fails(NEXTVAL, "55P02", "is not set").detail(),
        Some("This database has issued IDs under a node ID. Node 0 may belong to another server.")
    );
    admin.run("ALTER DATABASE postgres SET sequencer.node_id = 7");
    assert_eq!(
        loader.numbers(&format!("{NODE}; ROLLBACK; DISCARD TEMP; RESET ALL; {NODE}")),
        [4, 4]
    );
    assert_eq!(clerk.text("SELECT * FROM sequencer_audit()"), "");
    ids.push(clerk.number(NEXTVAL));
    assert_eq!(clerk.text(&format!("{NODE}; SELECT node_id FROM sequencer_status")), "7\n7");
    assert_rising(&ids);
}

#[test]
fn an_open_session_takes_a_committed_node_id_within_2_s_with_no_other_to_show_it() {
    let number = |value| format!("ALTER DATABASE postgres SET sequencer.node_id = {value}");
    for (settings, first) in [("", 0), ("sequencer.node_id = 3", 3)] {
        let server = Server::builder().set(settings).start();
        let [mut pooled, mut admin] = [(); 2].map(|()| server.connect());
        assert_eq!(pooled.number(NODE), first);
        assert_eq!(admin.number(&format!("BEGIN; {}; {NODE}", number(7))), first);
        server.clock.jump_ms(2000);
        assert_eq!(pooled.number(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {NODE}")), first);
        admin.run("COMMIT");
        server.clock.jump_ms(2000);
        assert_eq!(pooled.number(NODE), 7);
        admin.run(&number(8));
        server.clock.jump_ms(2000);
        assert_eq!(pooled.number(NODE), 8);
    }
}

#[test]
fn an_open_session_recovers_when_a_mistyped_node_id_is_corrected() {
    let server = Server::builder().set("sequencer.node_id = 3").start();
    let [mut pooled, mut admin] = [(); 2].map(|()| server.connect());
    assert_eq!(pooled.number(NODE), 3);
    for (mistake, code, correction, node_id) in [
        ("40", "22003", "SET sequencer.node_id = 4", 4),
        ("hostnam", "22023", "SET sequencer.node_id = 5", 5),
        ("40", "22003", "RESET sequencer.node_id", 3),
        ("hostnam", "22023", "RESET sequencer.node_id", 3),
    ] {
        admin.run(&format!("ALTER DATABASE postgres SET sequencer.node_id = {mistake}"));
        server.clock.jump_ms(2000);
        pooled.fails(NEXTVAL, code, mistake);
        admin.run(&format!("ALTER DATABASE postgres {correction}"));
        assert_eq!([server.connect().number(NODE), pooled.number(NODE)], [node_id; 2]);
    }
}

#[test]
fn a_statement_that_runs_through_the_reload_of_a_first_node_id_takes_it() {
    for in_auto_file in [false, true] {
        let server = Server::start();
        let [mut admin, mut loader] = [(); 2].map(|()| server.connect());
        admin.run("SELECT pg_advisory_lock(1), ulid_generate()");
        let nodes = thread::scope(|scope| {
            let statement = scope.spawn(|| {
                loader.numbers(&format!(
                    "{NODE} UNION ALL SELECT 0 FROM pg_advisory_lock(1) UNION ALL {NODE}"
                ))
            });
            eventually("the statement waits", || {
                admin.number("SELECT count(*) FROM pg_locks WHERE NOT granted") == 1
            });
            server.configure("sequencer.node_id = 2\nSequencer.Node_ID = 3");
            if in_auto_file {
                admin.run("ALTER SYSTEM SET sequencer.node_id = 5");
            }
            server.pg_ctl(&["reload"]);
            eventually("the reload arrives", || admin.number(NODE) != 0);
            admin.run("SELECT pg_advisory_unlock(1)");
            statement.join().unwrap()
        });
        assert_eq!(nodes, [0, 0, if in_auto_file { 5 } else { 3 }]);
    }
}

#[test]
fn an_ordinary_role_cannot_choose_the_node_id() {
    let server = Server::builder().set("sequencer.node_id = 4").start();
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk LOGIN");
    let mut clerk = server.connect_as("clerk", "postgres");
    clerk.run("SET sequencer.node_id = 9");
    assert_eq!(clerk.number(NODE), 4);
    for setting in
        ["node_id = 9", "clock_policy = logical", "max_clock_drift = 0", "on_copy = ignore"]
    {
        clerk.fails(&format!("SET sequencer.{setting}"), "42501", "permission denied");
    }
}

#[test]
#[ignore = "needs PostgreSQL 16"]
fn from_16_a_role_that_was_granted_the_setting_can_choose_the_node_id() {
    let server = Server::builder().set("sequencer.node_id = 4").start();
    server
        .connect()
        .run("CREATE ROLE loader LOGIN; GRANT SET ON PARAMETER sequencer.node_id TO loader");
    let mut loader =
        server.connect_with(|config| _ = config.user("loader").options("-c sequencer.node_id=9"));
    assert_eq!(loader.number(NODE), 9);
}
