//! Servers that number themselves from one configuration.

use sequencer_tests::{Server, assert_distinct};

use crate::{NEXTVAL, NODE};

const VIEW: &str = "SELECT node_id, source, is_copy FROM sequencer_node";

#[test]
fn clones_take_their_numbers_from_their_host_names() {
    let first = Server::builder()
        .set("sequencer.node_id = 'hostname + 8'\nsequencer.on_copy = error")
        .start();
    first.rename_host("db-1.rack7");
    first.connect().run(NEXTVAL);
    let second = first.base_backup(&[]);
    second.rename_host("db-2.rack7");

    let now_ms = first.clock.now_ms() + 5000;
    let ids = [(&first, 9), (&second, 10)].map(|(server, node_id)| {
        server.clock.freeze_at(now_ms);
        let mut session = server.connect();
        assert_eq!(session.number(NODE), node_id);
        assert_eq!(session.text(VIEW), format!("{node_id}|hostname|f"));
        assert_eq!(session.number("SELECT node_id FROM sequencer_status"), node_id);
        session.numbers("SELECT snowflake_series(100)")
    });
    assert_distinct(ids.concat());
}

#[test]
fn open_sessions_follow_a_host_that_is_renamed() {
    let server =
        Server::builder().set("sequencer.node_id = hostname\nsequencer.on_copy = error").start();
    server.rename_host("db-1");
    let mut session = server.connect();
    assert_eq!(session.number(NODE), 1);
    server.rename_host("db-2");
    server.pass_the_mark();
    assert_eq!(session.number(NODE), 2);
    server.rename_host("db");
    server.pass_the_mark();
    session.fails(NEXTVAL, "22023", "\"db\" does not end in a digit");
}

#[test]
fn a_bootstrap_job_is_the_server_that_it_prepares() {
    let server =
        Server::builder().set("sequencer.node_id = hostname\nsequencer.on_copy = error").start();
    for host in ["orders-1-initdb", "orders-1-import", "orders-1"] {
        server.rename_host(host);
        server.pass_the_mark();
        assert_eq!(server.connect().number(NODE), 1);
    }
}

#[test]
fn a_variable_gives_its_number_or_an_error_that_does_not_show_it() {
    let server = Server::start();
    server.stop("fast");
    let secrets = [("WORDS", "hunter"), ("HUGE", "hunter4294967297"), ("EMPTY", "")];
    server.launch_with(|command| _ = command.env("MEMBER", "pg-07").envs(secrets));

    let mut session = server.connect();
    session.run("SET sequencer.node_id = ' ENV: MEMBER+2'");
    assert_eq!(session.lines(&format!("{NODE}; {VIEW}")), ["9", "9|env:MEMBER|f"]);
    for (setting, code, words) in [
        ("env:WORDS", "22023", "WORDS does not end in a digit"),
        ("env:EMPTY", "22023", "EMPTY does not end in a digit"),
        ("env:HUGE", "22023", "above 2147483647"),
        ("env:member", "22023", "member is not in the server's environment"),
        ("env:MEMBER + 25", "22003", "node ID 32 does not fit"),
        ("hostname", "22023", "does not end in a digit"),
        ("citus", "22023", "pg_dist_local_group"),
        ("hostname - 1", "22023", "optional \"+ N\""),
    ] {
        session.run(&format!("SET sequencer.node_id = '{setting}'"));
        let error = session.fails(NEXTVAL, code, words).to_string();
        let shown = session.text("TABLE sequencer_node; SELECT * FROM sequencer_audit()");
        for told in [error, shown, server.log()] {
            assert!(!told.contains("hunter") && !told.contains("4294967297"), "{told}");
        }
    }
    assert_eq!(session.text(VIEW), "NULL|NULL|f");
    session.run("SET sequencer.node_id = 'env:WORDS'");
    assert_eq!(session.text(VIEW), "NULL|env:WORDS|f");
}

#[test]
fn a_users_table_does_not_pass_for_that_of_citus() {
    let server = Server::builder().set("sequencer.node_id = citus").start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE pg_dist_local_group AS SELECT 5 AS groupid;
         CREATE TEMP TABLE pg_dist_local_group AS SELECT 5 AS groupid",
    );
    session.fails(NEXTVAL, "22023", "pg_dist_local_group");
}
