//! Who writes the claim, and what ends a copy's doubt.

use std::thread;

use sequencer_tests::{Server, eventually};

use crate::{CLAIM, NEXTVAL, NODE};

const TAKE_OVER: &str = "SELECT sequencer_claim()";

/// A server that refuses to generate, since `numbering` and its first ID came under another name.
fn copy(settings: &str, numbering: &str) -> Server {
    let server = Server::builder().set("sequencer.on_copy = error").set(settings).start();
    server.connect().run(numbering);
    server.connect().run(NEXTVAL);
    server.rename_host("copy");
    server.connect().fails(NEXTVAL, "55P02", "on a copy of node");
    server
}

#[test]
fn a_claim_outlives_a_crash_before_its_commit() {
    let server = Server::builder().set("sequencer.node_id = 3").start();
    let mut session = server.connect();
    assert_eq!(session.lines(&format!("TABLE sequencer_node; {CLAIM}"))[1], "0");
    // A session's own number raises the mark, so that the next call writes the claim alone.
    server.clock.freeze();
    session.run(&format!("SET sequencer.node_id = 0; {NEXTVAL}"));
    let claims = |statement: &str| {
        let mut session = server.connect();
        session.run(&format!("BEGIN; {statement}"));
        server.restart("immediate");
        server.connect().holds(
            "SELECT (last_value >> 32, lpad(to_hex(last_value & 4294967295), 8, '0')) = (node_id, server)
             FROM sequencer_claim, sequencer_node",
        );
    };
    session.run("ALTER DATABASE postgres SET sequencer.node_id = 0");
    claims(NEXTVAL);
    server.rename_host("other");
    claims(TAKE_OVER);
}

#[test]
fn the_node_id_of_a_session_or_role_neither_reads_nor_writes_the_claim() {
    let server = copy(
        "sequencer.node_id = 3",
        "CREATE ROLE a LOGIN SUPERUSER; CREATE ROLE b LOGIN SUPERUSER",
    );
    let mut admin = server.connect();
    let claim = admin.number(CLAIM);
    for node_id in [3, 4] {
        admin.run(&format!(
            "SET sequencer.node_id = {node_id}; ALTER ROLE a SET sequencer.node_id = {node_id};
             ALTER ROLE b IN DATABASE postgres SET sequencer.node_id = {node_id}"
        ));
        let [mut a, mut b] = ["a", "b"].map(|role| server.connect_as(role, "postgres"));
        let option = format!("-c sequencer.node_id={node_id}");
        let mut with_option = server.connect_with(|config| _ = config.options(&option));
        for session in [&mut admin, &mut a, &mut b, &mut with_option] {
            assert_eq!(session.number(NODE), node_id);
            session.holds("SELECT NOT is_copy FROM sequencer_node");
            session.fails(TAKE_OVER, "55P02", "set for a session or role");
            assert_eq!(session.number(CLAIM), claim);
        }
    }
    server.connect().fails(NEXTVAL, "55P02", "on a copy of node 3");
}

#[test]
fn those_who_may_advance_the_mark_may_claim_and_a_refused_session_then_goes_on() {
    let server = Server::builder().set("sequencer.on_copy = error").start();
    let mut owner = server.tenant("shop");
    owner.run(NEXTVAL);
    server.connect().run("CREATE ROLE clerk LOGIN");
    let mut clerk = server.connect_as("clerk", "shop");

    server.rename_host("second");
    clerk.fails(NEXTVAL, "55P02", "call sequencer_claim()");
    clerk.fails(TAKE_OVER, "42501", "permission denied to claim");
    clerk.fails("SELECT setval('sequencer_claim', 0)", "42501", "sequencer_claim");
    owner.fails(&format!("BEGIN READ ONLY; {TAKE_OVER}"), "25006", "cannot claim the node ID");
    owner.run(&format!("ROLLBACK; {TAKE_OVER}"));
    clerk.run(NEXTVAL);
    assert!(server.log().contains("sequencer took over node 0 of database \"shop\""));

    server.rename_host("third");
    server.connect_as("postgres", "shop").run("GRANT shop TO clerk");
    clerk.run(TAKE_OVER);
    server.connect_as("shop", "shop").run(NEXTVAL);
}

#[test]
fn a_reload_that_turns_on_copy_to_error_stops_open_sessions_at_once() {
    let server = copy("sequencer.node_id = 3", "");
    let mut session = server.connect();
    server.clock.freeze();
    for (policy, is_refused) in [("ignore", false), ("error", true)] {
        server.configure(&format!("sequencer.on_copy = {policy}"));
        server.pg_ctl(&["reload"]);
        eventually("the reload arrives", || session.text("SHOW sequencer.on_copy") == policy);
        assert_eq!(session.try_rows(NEXTVAL).is_err(), is_refused);
    }
}

/// Such a session would find "another node ID" in the claim, and go on under the original's.
#[test]
fn open_sessions_of_a_copy_take_its_new_number() {
    const DATABASE_3: &str = "ALTER DATABASE postgres SET sequencer.node_id = 3";
    const DATABASE_4: &str = "ALTER DATABASE postgres SET sequencer.node_id = 4";
    for (settings, numbering, cure) in [
        ("", "", DATABASE_4),
        ("sequencer.node_id = 3", "", DATABASE_4),
        ("sequencer.node_id = 3", "", "ALTER ROLE ALL SET sequencer.node_id = 4"),
        ("", DATABASE_3, DATABASE_4),
        ("sequencer.node_id = 4", DATABASE_3, "ALTER DATABASE postgres RESET sequencer.node_id"),
    ] {
        let server = copy(settings, numbering);
        let [mut refused, mut idle] = [(); 2].map(|()| server.connect());
        refused.fails(NEXTVAL, "55P02", "on a copy");
        server.connect().run(cure);
        if !cure.contains("RESET") {
            assert_eq!(refused.number(NODE), 4, "{cure}");
        }
        assert_eq!(server.connect().number(NODE), 4, "{cure}");
        assert_eq!([refused.number(NODE), idle.number(NODE)], [4, 4], "{cure}");
        assert_eq!(idle.number(CLAIM) >> 32, 4, "{cure}");
    }
}

#[test]
fn a_statement_that_runs_through_the_reload_of_a_copys_new_number_takes_it() {
    let server = copy("sequencer.node_id = 3", "");
    let [mut admin, mut loader] = [(); 2].map(|()| server.connect());
    admin.run("SELECT pg_advisory_lock(1)");
    let node_id = thread::scope(|scope| {
        let statement = scope.spawn(|| loader.number(&format!("{NODE} FROM pg_advisory_lock(1)")));
        eventually("the statement waits", || {
            admin.number("SELECT count(*) FROM pg_locks WHERE NOT granted") == 1
        });
        server.configure("sequencer.node_id = 4");
        server.pg_ctl(&["reload"]);
        eventually("the reload arrives", || admin.try_rows(NEXTVAL).is_ok());
        admin.run("SELECT pg_advisory_unlock(1)");
        statement.join().unwrap()
    });
    assert_eq!(node_id, 4);
}

#[test]
fn a_number_that_is_not_yet_in_force_is_not_taken() {
    let server = copy("sequencer.node_id = 3", "");
    let mut session = server.connect();
    server.configure("sequencer.node_id = 4");
    session.fails(NEXTVAL, "55P02", "on a copy");
    session.fails(
        &format!("ALTER DATABASE postgres SET sequencer.node_id = 5; {NEXTVAL}"),
        "55P02",
        "on a copy",
    );

    session.run(TAKE_OVER);
    server.restart("fast");
    server.pass_the_mark();
    server.configure("sequencer.node_id = 6");
    assert_eq!(server.connect().number(NODE), 4);
}

#[test]
fn the_number_in_an_old_claim_is_not_taken() {
    let server = Server::builder().set("sequencer.node_id = 3").start();
    server.connect().run(NEXTVAL);
    server.stop("fast");
    server.launch_with(|postgres| _ = postgres.arg("--sequencer.node_id=4"));
    server.pass_the_mark();
    assert_eq!(server.connect().number(NODE), 4);

    server.connect().run("ALTER DATABASE postgres SET sequencer.node_id = 9");
    let mut session = server.connect();
    server.connect().run("ALTER DATABASE postgres RESET sequencer.node_id");
    assert_eq!(session.number(NODE), 9);
}

/// PostgreSQL looks for a cancel request as it finishes any message.
#[test]
fn a_session_that_is_cancelled_as_it_is_warned_goes_on() {
    let server = copy("sequencer.node_id = 3", "");
    let mut session = server.connect();
    session
        .run(&format!("SET sequencer.on_copy = ignore; {NEXTVAL}; SET sequencer.on_copy = warn"));
    session.fails(
        "SELECT pg_cancel_backend(pg_backend_pid()), snowflake_nextval()",
        "57014",
        "cancel",
    );
    assert!(server.log().contains("generating Snowflake IDs on a copy"));
    assert_eq!(session.number(NODE), 3);
}
