//! What a lease is, who gets one, and when none is given.

use sequencer_tests::assert_distinct;

use super::{NEXT_WORKER, NODES, WORKER, assert_leaves_a_gap, give_nodes_to, set_clock, start};
use crate::{NODE, in_parallel};

const FINDINGS: &str = "SELECT severity, object, finding FROM sequencer_audit()";

#[test]
fn a_lease_is_one_worker_for_one_term_however_it_is_called() {
    let server = start("");
    assert_eq!(
        server.connect().lines(
            "SELECT * FROM snowflake_lease(); SELECT (snowflake_lease()).*;
             SELECT * FROM snowflake_lease() WHERE now() < '2000-01-01'; SELECT * FROM snowflake_lease(NULL);
             SELECT * FROM snowflake_lease(layout => 'cluster'); SELECT * FROM snowflake_lease(true)"
        ),
        [
            "16|1|2030-01-01 00:00:00+00|2030-01-01 00:00:30+00",
            "16|3|2030-01-01 00:00:00+00|2030-01-01 00:00:30+00",
            "21|0|2030-01-01 00:00:00+00|2030-01-01 00:00:30+00",
            "16|1|2030-01-01 00:00:30+00|2030-01-01 00:01:00+00",
        ]
    );
}

#[test]
fn sessions_share_out_a_term_and_the_audit_warns_at_three_quarters() {
    let server = start("");
    let mut session = server.connect();
    let take = |each| {
        in_parallel(&server, 7, |it| Vec::from_iter((0..each).map(|_| it.number(NEXT_WORKER))))
            .concat()
    };
    let mut workers = take(27);
    workers.extend([(); 2].map(|()| session.number(NEXT_WORKER)));
    assert_eq!(session.text(FINDINGS), "");
    workers.push(session.number(NEXT_WORKER));
    assert_eq!(
        session.text(FINDINGS),
        "warning|sequencer.lease_nodes|Services have taken 192 of a term's 256 leases."
    );

    set_clock(&server, 31);
    workers.extend((0..64).map(|_| session.number(WORKER)));
    assert_distinct(workers);
    session.fails(
        WORKER,
        "55000",
        "All 256 leases are taken for the term that starts at 2030-01-01T00:00:30Z.",
    );
    session.fails(WORKER, "55000", "Retry in 29000 ms.");
    set_clock(&server, 60);
    assert_eq!(session.text(&format!("{WORKER}; {FINDINGS}")), "513");
}

#[test]
fn the_databases_owner_may_lease_and_a_superuser_says_who_else_may() {
    let server = start("");
    let mut owner = server.tenant("shop");
    give_nodes_to(&server, "shop");
    server.connect().run("CREATE ROLE app LOGIN");
    let mut app = server.connect_as("app", "shop");
    app.fails(WORKER, "42501", "snowflake_lease");
    assert_eq!(owner.number(WORKER), 513);
    server.connect_as("postgres", "shop").run("GRANT EXECUTE ON FUNCTION snowflake_lease TO app");
    assert_eq!(app.number(WORKER), 515);
    app.fails("SET sequencer.lease_nodes = '1-31'", "42501", "sequencer.lease_nodes");
    app.fails("SELECT setval('sequencer_leases', 0)", "42501", "sequencer_leases");
    app.fails(&format!("BEGIN READ ONLY; {WORKER}"), "25006", "cannot grant a lease");

    let mut sly = server.connect_with(|config| {
        config.user("app").dbname("shop").options("-c sequencer.lease_nodes=1-31");
    });
    sly.fails(WORKER, "55P02", "cannot tell the configured value");
}

#[test]
fn a_range_that_cannot_serve_is_explained() {
    let server = start("sequencer.node_id = 3");
    let mut session = server.connect();
    session.run("ALTER DATABASE postgres RESET ALL");
    session.fails(WORKER, "55P02", "sequencer.lease_nodes is not set");
    for (nodes, layout, code, words, is_audited) in [
        (" ", "default", "55P02", "is not set", false),
        ("3-9", "default", "55P02", "generates IDs as node 3", true),
        ("16..31", "default", "22023", "with a hyphen", true),
        ("31-16", "default", "22023", "above the last", true),
        ("16-32", "default", "22003", "from 0 to 31", false),
        ("16", "cluster", "22003", "only one worker", false),
        ("4-5", "time:20 node:3 sequence:1", "22008", "expires", false),
    ] {
        session.run(&format!("SET sequencer.lease_nodes = '{nodes}'"));
        session.fails(&format!("SELECT snowflake_lease(false, '{layout}')"), code, words);
        assert_eq!(
            session.text(FINDINGS).starts_with("error|sequencer.lease_nodes"),
            is_audited,
            "{nodes}"
        );
    }

    session.run(&format!("SET {NODES}; {WORKER}; SET sequencer.node_id = 20"));
    session.fails(WORKER, "55P02", "as node 20");
    session.run("SET sequencer.lease_nodes = '2-5'");
    session.fails(WORKER, "55P02", "as node 3");
}

#[test]
fn a_server_cannot_take_up_a_node_id_that_services_are_using() {
    let server = start("");
    let mut session = server.connect();
    session.run(&format!("{NODE}; {NEXT_WORKER}; SET sequencer.node_id = 16"));
    session.fails(NODE, "55P02", "leases until 2030-01-01T00:01:00Z.");
    server.connect().fails(
        &format!("SET sequencer.lease_nodes = '16-30'; {WORKER}"),
        "55000",
        "unrecorded",
    );
    session.fails(NODE, "55P02", "leases until 2030-01-01T00:01:00Z.");
    set_clock(&server, 60);
    assert_eq!(session.number(NODE), 16);
}

#[test]
fn a_new_range_costs_one_gap_and_reaches_open_sessions() {
    let server = start("");
    let mut old = server.connect();
    old.run(WORKER);
    server.connect().run("ALTER DATABASE postgres SET sequencer.lease_nodes = '8-31'");
    let mut new = server.connect();
    assert_leaves_a_gap(&server, &mut new, 1);
    assert_eq!([old.number(WORKER), new.number(WORKER)], [259, 261]);

    old.run(&format!("ALTER DATABASE postgres SET {NODES}"));
    assert_leaves_a_gap(&server, &mut new, 61);
    assert_eq!([old.number(WORKER), new.number(WORKER)], [515, 517]);
}

#[test]
fn a_forgotten_term_is_refused_and_a_reset_costs_a_gap() {
    let server = start("");
    let mut session = server.connect();
    session.run(&format!("{WORKER}; SELECT sequencer_reset_clock()"));
    assert_eq!(session.number(WORKER), 515);
    set_clock(&server, 3600);
    session.run(WORKER);
    set_clock(&server, 1);
    session.fails(WORKER, "55000", "Retry in 3599000 ms. If the clock was ahead");
    session.run("SELECT sequencer_reset_clock()");
    assert_eq!(
        server.log().matches("Leases may have been granted up to 2030-01-01T01:01:00Z.").count(),
        1
    );
    assert_leaves_a_gap(&server, &mut session, 1);

    session.run("SELECT setval('sequencer_leases', 9223372036854775806)");
    session.fails(WORKER, "55000", "clock moved backwards");
    session.run("SELECT sequencer_reset_clock()");
    assert_leaves_a_gap(&server, &mut session, 61);
}

#[test]
fn no_two_databases_lease_the_same_nodes() {
    let server = start(NODES);
    let [mut first, mut second] = [server.connect(), server.tenant("shop")];
    first.run(WORKER);
    second.fails(WORKER, "55P02", &format!("ALTER DATABASE shop SET {NODES}"));
    first.run("ALTER ROLE shop SET sequencer.lease_nodes = '8-15'");
    second.fails(WORKER, "55P02", "is set for all databases");

    first.run("ALTER ROLE shop RESET ALL; ALTER DATABASE shop SET sequencer.lease_nodes = '8-16'");
    second.fails(WORKER, "55P02", "overlaps that of database \"postgres\"");
    first.run("ALTER DATABASE shop SET sequencer.lease_nodes = '8-15'");
    assert_eq!([first.number(WORKER), second.number(WORKER)], [515, 257]);
}
