//! PgBouncer in transaction mode, where each transaction of a client may get another backend.

use std::collections::HashSet;
use std::thread;

use sequencer_tests::{Server, Session, assert_distinct};

use crate::pgbouncer::{BACKENDS, PgBouncer};

const CLIENTS: usize = 200;
const ROUNDS: usize = 10;
const ROWS_PER_ROUND: usize = 10;

/// Rows of a backend's PID and three IDs. The pause holds the backend, so that the pool fills.
fn insert_orders(client: &mut Session) -> Vec<Vec<String>> {
    let transaction = format!(
        "DO 'BEGIN PERFORM pg_sleep(0.02); END';
         INSERT INTO orders SELECT FROM generate_series(1, {ROWS_PER_ROUND})
         RETURNING pg_backend_pid(), id, ref, ticket"
    );
    (0..ROUNDS).flat_map(|_| client.try_rows(&transaction).unwrap()).collect()
}

#[test]
fn two_hundred_clients_in_transaction_mode_get_no_duplicate() {
    let server = Server::start();
    server.connect().run(
        "SELECT ticket_create('tickets', block => 25);
         CREATE TABLE orders (
             id bigint DEFAULT snowflake_nextval(),
             ref ulid DEFAULT ulid_generate(),
             ticket bigint DEFAULT ticket_nextval('tickets')
         )",
    );
    assert_no_duplicate(&server);
}

#[test]
fn nor_do_they_in_the_sql_edition() {
    let server = Server::builder().start_with_sql_edition();
    server.connect().run("CREATE TABLE orders (id bigint DEFAULT snowflake_nextval(), ref uuid DEFAULT ulid_generate(), ticket bigserial)");
    assert_no_duplicate(&server);
}

fn assert_no_duplicate(server: &Server) {
    let pooler = PgBouncer::start(server, server);
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| pooler.connect()).collect();
    let rows_by_client: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            clients.iter_mut().map(|client| scope.spawn(|| insert_orders(client))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let rows = rows_by_client.concat();
    assert_eq!(rows.len(), CLIENTS * ROUNDS * ROWS_PER_ROUND);
    for column in 1..=3 {
        assert_distinct(rows.iter().map(|row| &row[column]));
    }

    let backends =
        |rows: &[Vec<String>]| rows.iter().map(|row| &row[0]).collect::<HashSet<_>>().len();
    println!("{} backends served the clients", backends(&rows));
    assert!(backends(&rows) <= BACKENDS, "the clients were not pooled");
    assert!(rows_by_client.iter().any(|rows| backends(rows) > 1), "no client changed its backend");
}
