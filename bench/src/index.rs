//! What each scheme costs a primary key that has outgrown shared buffers.

use sequencer_tests::Session;

use crate::measure::{self, MIB, Samples, interleave, seconds, series};
use crate::options::Options;
use crate::peers::available_version;
use crate::report::Table;

const BATCHES: usize = 5;
const BATCH_ROWS: u32 = 1_000_000;
const SHARED_BUFFERS_KIB: u32 = 64 * 1024;

/// Each scheme's name and its key column.
const SCHEMES: [(&str, &str); 6] = [
    ("sequence", "bigserial"),
    ("ticket", "bigint DEFAULT ticket_nextval('tickets')"),
    ("snowflake", "bigint DEFAULT snowflake_nextval()"),
    ("ulid", "ulid DEFAULT ulid_generate()"),
    ("uuidv7", "uuid DEFAULT uuidv7_generate()"),
    ("uuidv4", "uuid DEFAULT gen_random_uuid()"),
];

struct Batch {
    rows_per_second: f64,
    wal_bytes: i64,
}

pub fn run(options: &Options) {
    let buffers_kib = options.rows(SHARED_BUFFERS_KIB);
    let settings = format!("shared_buffers = {buffers_kib}kB\nmax_wal_size = 4GB");
    let server = measure::server().set(&settings).start();
    let mut session = server.connect();
    let has_pgstattuple = available_version(&mut session, "pgstattuple").is_some();
    if has_pgstattuple {
        session.run("CREATE EXTENSION pgstattuple");
    }
    session.run("SELECT ticket_create('tickets')");
    for (scheme, key) in SCHEMES {
        session.run(&format!("CREATE TABLE by_{scheme} (id {key} PRIMARY KEY)"));
    }

    let rows = options.rows(BATCH_ROWS);
    let loads =
        interleave(BATCHES, &mut { SCHEMES }, |(scheme, _)| load(&mut session, scheme, rows));

    let mut table = Table::new(&[
        "scheme",
        "thousand rows a second, median (quartiles)",
        "index, MiB",
        "leaf density, %",
        "WAL, MiB",
    ]);
    for ((scheme, _), batches) in std::iter::zip(SCHEMES, loads) {
        let index_bytes = session.number(&format!("SELECT pg_relation_size('by_{scheme}_pkey')"));
        if scheme == "uuidv4" {
            assert!(index_bytes > i64::from(buffers_kib) * 1024, "the random index fits in memory");
        }
        let density = if has_pgstattuple {
            session.text(&format!(
                "SELECT round(avg_leaf_density) FROM pgstatindex('by_{scheme}_pkey')"
            ))
        } else {
            "needs pgstattuple".to_owned()
        };
        let wal_bytes: i64 = batches.iter().map(|batch| batch.wal_bytes).sum();
        table.row(&[
            format!("`{scheme}`"),
            Samples::of(&batches, |batch| batch.rows_per_second / 1e3).show(0),
            format!("{:.0}", index_bytes as f64 / MIB),
            density,
            format!("{:.0}", wal_bytes as f64 / MIB),
        ]);
    }
    table.print();
}

/// Starts at a checkpoint, so that every scheme pays for the full-page images that it causes.
fn load(session: &mut Session, scheme: &str, rows: u32) -> Batch {
    session.run("CHECKPOINT");
    let start = session.text("SELECT pg_current_wal_insert_lsn()");
    let elapsed =
        seconds(session, &format!("INSERT INTO by_{scheme} SELECT FROM {}", series(rows)));
    Batch {
        rows_per_second: f64::from(rows) / elapsed,
        wal_bytes: session.number(&format!("SELECT pg_current_wal_insert_lsn() - '{start}'")),
    }
}
