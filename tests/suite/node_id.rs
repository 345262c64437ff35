//! Nothing but an unset node ID, in a database that never had one, means node 0.

use sequencer_tests::{Server, eventually};

use crate::NEXTVAL;

const NODE: &str = "SELECT snowflake_node(snowflake_nextval())";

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
    unset.fails(NEXTVAL, "55P02", "is not set");
    unset.run("ALTER DATABASE postgres RESET sequencer.node_id; SELECT sequencer_advance(now()), sequencer_reset_clock()");
    server.restart("immediate");
    let mut session = server.connect();
    session.fails(NEXTVAL, "55P02", "Set it to 0");
    assert_eq!(session.number(&format!("SET sequencer.node_id = 0; {NODE}")), 0);
}

#[test]
fn an_ordinary_role_cannot_choose_the_node_id() {
    let server = Server::builder().set("sequencer.node_id = 4").start();
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk LOGIN");
    let with_option = |user| {
        server.connect_with(|config| _ = config.user(user).options("-c sequencer.node_id=9"))
    };
    with_option("clerk").fails(NEXTVAL, "55P02", "connection's options");
    assert_eq!(with_option("postgres").number(NODE), 9);

    let mut clerk = server.connect_as("clerk", "postgres");
    clerk.run("SET sequencer.node_id = 9");
    assert_eq!(clerk.number(NODE), 4);
    for setting in ["node_id = 9", "clock_policy = logical", "max_clock_drift = 0"] {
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
