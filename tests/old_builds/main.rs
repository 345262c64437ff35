//! What needs an older build: the last release's library and data directory, and pg_upgrade.

mod installation;
#[path = "../upgrade/program.rs"]
mod program;

use std::{fs, thread};

use installation::Turn;
use program::{CONFIGURATION, CONTENTS, SCHEMA, UPDATE, check};
use sequencer_tests::{Server, variable};

const LAST: &str = "0.2.0";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const NEXTVAL: &str = "SELECT snowflake_nextval()";

fn pg_upgrade(old: Server) -> Server {
    old.stop("fast");
    Server::builder().set(CONFIGURATION).upgrade_from(&old)
}

#[test]
fn the_last_releases_fixture_is_its_install_script() {
    let read = |directory: String| {
        fs::read_to_string(format!("{directory}/sequencer--{LAST}.sql")).unwrap()
    };
    let fixture = read(format!("{}/upgrade/releases", env!("CARGO_MANIFEST_DIR")));
    assert!(fixture == read(variable("LAST_RELEASE") + "/extension"));
}

#[test]
fn the_last_releases_data_directory_opens_after_a_crash_and_through_pg_upgrade() {
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::builder().set(CONFIGURATION).start();
    let contents = server.connect().lines(&format!("{SCHEMA}; {CONTENTS}")).split_off(1);
    let last_ms = server.clock.now_ms();
    server.stop("immediate");
    old_files.replace();

    // Only the old mark and the old tickets' WAL keep new values above the stored ones.
    server.clock.run_from(last_ms - 1000);
    server.launch();
    check(&mut server.connect(), LAST, &contents);
    let server = pg_upgrade(server);
    check(&mut server.connect(), LAST, &contents);
    server.connect().run(UPDATE);
    check(&mut server.connect(), VERSION, &contents);
    check(&mut pg_upgrade(server).connect(), VERSION, &contents);
}

#[test]
#[ignore = "needs PostgreSQL 18, and 14 to upgrade from"]
fn from_18_pg_upgrade_from_14_keeps_everything_and_makes_a_copy() {
    let _turn = Turn::take();
    let old = Server::builder().pg_config(&variable("OLD_PG_CONFIG")).set(CONFIGURATION).start();
    let mut session = old.connect();
    session.run(SCHEMA);
    // PostgreSQL 18 prints the view's definition in another way.
    let rows = session.lines(CONTENTS).into_iter().take(150);
    let mark = "SELECT last_value FROM sequencer_mark";
    let before = Vec::from_iter(rows.chain(session.lines(mark)));

    let new = pg_upgrade(old);
    let mut session = new.connect();
    let contents = session.lines(CONTENTS);
    assert_eq!([&contents[..150], &session.lines(mark)].concat(), before);
    session.holds("SELECT is_copy FROM sequencer_node");
    session.run("CREATE EXTENSION amcheck; SELECT bt_index_check('orders_ref_key', true)");
    check(&mut session, VERSION, &contents);
}

#[test]
fn whichever_library_comes_second_is_refused_until_a_restart() {
    let turn = Turn::take();
    for is_old_first in [true, false] {
        let old_files = turn.install_old_files();
        let server = Server::start();
        server.tenant("shop");
        let mut old = server.connect();
        old.run("LOAD 'sequencer'");
        old_files.replace();
        let mut new = server.connect_as("shop", "shop");

        old.fails(UPDATE, "55006", "Restart the server");
        let (first, second) =
            if is_old_first { (&mut old, &mut new) } else { (&mut new, &mut old) };
        first.run(NEXTVAL);
        for sql in [NEXTVAL, NEXTVAL, "SELECT ulid_generate_ordered()"] {
            if is_old_first {
                second.fails(sql, "55006", "Restart the server");
                second.fails(UPDATE, "55006", "Restart the server");
            } else {
                second.fails(sql, "XX000", "size");
            }
            first.run(sql);
        }

        server.restart("fast");
        server.clock.jump_ms(10_000);
        for database in ["postgres", "shop"] {
            server.connect_as("postgres", database).run(&format!("{NEXTVAL}; {UPDATE}; {NEXTVAL}"));
        }
    }
}

#[test]
fn a_session_that_starts_while_files_are_installed_finds_a_whole_library() {
    let turn = Turn::take();
    let server = Server::start();
    thread::scope(|scope| {
        let clients = [(); 2].map(|()| {
            scope.spawn(|| (0..300).for_each(|_| server.connect().run("SELECT ulid_generate()")))
        });
        while !clients.iter().all(|client| client.is_finished()) {
            turn.install_old_files().replace();
        }
    });
}

#[test]
fn adoption_plans_that_the_last_release_made_still_run() {
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::start();
    let plans = [("offline", false), ("online", true)].map(|(database, is_online)| {
        let mut owner = server.tenant(database);
        owner.run(
            "CREATE TABLE orders (id serial PRIMARY KEY, total int); CREATE VIEW v AS TABLE orders; CREATE TABLE refunds (order_id int);
             CREATE TABLE items (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, order_id int REFERENCES orders);
             CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $$ SELECT currval('orders_id_seq') $$;
             INSERT INTO orders DEFAULT VALUES",
        );
        (database, owner.lines(&format!("SELECT statement FROM snowflake_adopt_schema(online => {is_online}) WHERE statement IS NOT NULL")))
    });
    server.stop("fast");
    old_files.replace();
    server.launch();
    for (database, plan) in plans {
        let mut owner = server.connect_as(database, database);
        owner.run(UPDATE);
        plan.iter().for_each(|statement| owner.run(statement));
        owner.holds("WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items (order_id) TABLE new RETURNING id > 1e15");
    }
}
