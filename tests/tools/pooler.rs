//! PgBouncer in transaction mode, where each transaction of a client may get another backend.

use std::collections::HashSet;
use std::{fs, thread};

use postgres::{Config, NoTls};
use sequencer_tests::{Server, Session, assert_distinct, eventually};

use crate::{Process, program};

const CLIENTS: usize = 200;
const ROUNDS: usize = 10;
const ROWS_PER_ROUND: usize = 10;
/// More than the default layout's 32 slots, so that backends may have to share them.
const BACKENDS: usize = 40;
/// It only names a Unix socket in the server's directory.
const PORT: u16 = 6432;

struct PgBouncer {
    process: Process,
    config: Config,
}

impl PgBouncer {
    fn start(server: &Server) -> Self {
        let directory = server.directory().display();
        let settings = format!(
            "[databases]
postgres = host={directory} port={server_port} user=postgres

[pgbouncer]
pool_mode = transaction
max_client_conn = 250
default_pool_size = {BACKENDS}
auth_type = any
listen_addr =
listen_port = {PORT}
unix_socket_dir = {directory}
logfile = {directory}/pgbouncer.log
log_connections = 0
log_disconnections = 0
",
            server_port = server.port(),
        );
        fs::write(server.directory().join("pgbouncer.ini"), settings).unwrap();
        let mut command = server.tool(&program("pgbouncer"));
        let process = Process(command.args(["--quiet", "pgbouncer.ini"]).spawn().unwrap());
        let mut config = Config::new();
        config.host_path(server.directory()).port(PORT).user("postgres").dbname("postgres");
        let mut pooler = Self { process, config };
        eventually("PgBouncer listens", || {
            let log = || fs::read_to_string(server.directory().join("pgbouncer.log"));
            assert!(pooler.process.0.try_wait().unwrap().is_none(), "PgBouncer ended: {:?}", log());
            pooler.config.connect(NoTls).is_ok()
        });
        pooler
    }

    fn connect(&self) -> Session {
        Session(self.config.connect(NoTls).unwrap())
    }
}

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
    let pooler = PgBouncer::start(&server);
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
