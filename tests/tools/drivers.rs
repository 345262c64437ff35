//! Runs the programs in examples/, and compares what they print with what the server holds.

use std::net::TcpListener;
use std::process::Command;

use sequencer_tests::{Server, output, variable};

use crate::{example, project, python};

/// Not 0, which is also what a wrongly decoded ID is likely to give.
const NODE_ID: &str = "sequencer.node_id = 7";

/// Every example inserts one order, and prints the same five facts about it.
#[track_caller]
fn assert_prints_its_order(server: &Server, example: &mut Command) {
    let printed = output(example);
    let stored = server.connect().text(
        r"SELECT format(E'id: %s\nulid: %s\nnode: 7\nitem: tea\nuuid: %s', id, ref, ref::uuid) FROM orders",
    );
    assert_eq!(printed, stored);
}

fn assert_python_prints_its_order(script: &str) {
    let server = Server::builder().set(NODE_ID).start();
    let mut python = example(&server, python());
    assert_prints_its_order(&server, python.arg(script).arg(server.conninfo()));
}

#[test]
fn rust_postgres() {
    let server = Server::builder().set(NODE_ID).start();
    let mut program = example(&server, variable("RUST_EXAMPLE"));
    assert_prints_its_order(&server, program.arg(server.conninfo()));
}

#[test]
fn python_psycopg() {
    assert_python_prints_its_order("python/with_psycopg.py");
}

#[test]
fn python_asyncpg() {
    assert_python_prints_its_order("python/with_asyncpg.py");
}

#[test]
fn node_pg() {
    let server = Server::builder().set(NODE_ID).start();
    assert_prints_its_order(&server, example(&server, "node").arg("node/example.js"));
}

#[test]
fn json_numbers_lose_ids_in_javascript_and_each_cure_keeps_them() {
    let server = Server::start();
    let printed = output(example(&server, "node").arg("node/json-trap.js"));
    println!("{printed}");
    let (trap, cures) = printed.split_once('\n').unwrap();
    let distinct: u32 = trap.strip_prefix("number: ").unwrap().parse().unwrap();
    assert!((1..10_000).contains(&distinct), "{printed}");
    assert_eq!(cures, "id::text: 20000\nid_encode: 20000\njavascript layout: 20000");
}

#[test]
fn java_jdbc() {
    // The driver cannot use a Unix socket.
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = format!("{NODE_ID}\nlisten_addresses = '127.0.0.1'\nport = {port}");
    let server = Server::builder().set(&settings).start();
    let url = format!("jdbc:postgresql://127.0.0.1:{port}/postgres?user=postgres");
    let mut java = example(&server, "java");
    java.args(["-cp", &variable("JDBC_JAR"), "java/Example.java", &url]);
    assert_prints_its_order(&server, &mut java);
}

#[test]
fn pglite_with_the_sql_edition() {
    assert_eq!(
        output(Command::new("node").arg(project().join("examples/node/pglite.js"))),
        "2000 orders"
    );
}
