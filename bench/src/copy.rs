//! COPY into a table whose key has a default, beside `bigserial`.

use std::fs;
use std::path::Path;

use sequencer_tests::Session;

use crate::limit::{self, LIMIT};
use crate::measure::{self, Samples, interleave, seconds};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::AtMost;

const ROUNDS: usize = 15;
const ROWS: u32 = 500_000;

/// Each generator with its type.
pub const KEYS: [(&str, &str); 6] = [
    ("snowflake_nextval()", "bigint"),
    ("snowflake_generate_ordered()", "bigint"),
    ("ticket_nextval('ticket')", "bigint"),
    ("ulid_generate()", "ulid"),
    ("ulid_generate_ordered()", "ulid"),
    ("uuidv7_generate()", "uuid"),
];

/// `random` keeps COPY from batching, though it is never called.
const UNBATCHED: &str = "bigint DEFAULT coalesce(snowflake_nextval(), random()::bigint)";

struct Load {
    seconds: f64,
    wal_bytes: f64,
}

pub fn run(options: &Options) {
    let server = measure::server().set("max_wal_size = 8GB").start();
    let (file, rows) = (server.directory().join("rows"), options.rows(ROWS));
    fs::write(&file, (0..rows).map(|n| format!("{n}\n")).collect::<String>()).unwrap();
    let mut session = server.connect();
    session.run("SELECT ticket_create('ticket')");
    limit::install(&server);

    let mut columns =
        vec!["bigserial".to_owned(), format!("bigint DEFAULT {LIMIT}"), UNBATCHED.to_owned()];
    columns.extend(KEYS.map(|(call, of_type)| format!("{of_type} DEFAULT {call}")));
    let loads = interleave(ROUNDS, &mut columns, |column| {
        load(&mut session, &format!("{column} PRIMARY KEY"), &file)
    });
    let [serial, limit, unbatched, ours @ ..] = &loads[..] else {
        unreachable!("those come first")
    };
    let time = |loads| Samples::of(loads, |load: &Load| load.seconds);

    let mut card = Scorecard::new();
    let rate = Samples::of(serial, |load| f64::from(rows) / load.seconds);
    card.note("`bigserial`: rows a second", &rate, 0);
    card.note("the limit: time / `bigserial`", &time(limit).over(&time(serial)), 3);
    card.note(
        "`snowflake_nextval()`, not batched: time / `bigserial`",
        &time(unbatched).over(&time(serial)),
        3,
    );
    for ((call, _), loads) in std::iter::zip(KEYS, ours) {
        let ratio = time(loads).over(&time(serial));
        card.judge(&format!("`{call}`: time / `bigserial`"), &ratio, AtMost(1.0));
    }

    let [serial, snowflake] = [0, 3].map(|index| {
        Samples::from(load(&mut session, &columns[index], &file).wal_bytes / f64::from(rows))
    });
    card.note("`bigserial` with no index: WAL bytes a row", &serial, 1);
    let figure = "`snowflake_nextval()` with no index: WAL / `bigserial`";
    card.judge(figure, &snowflake.over(&serial), AtMost(1.0));
    card.print();
}

fn load(session: &mut Session, key: &str, file: &Path) -> Load {
    const WAL_BYTES: &str = "SELECT pg_current_wal_insert_lsn() - '0/0'";
    session.run(&format!("DROP TABLE IF EXISTS orders; CREATE TABLE orders (id {key}, n integer)"));
    // So that no load pays for the one before it.
    session.run("CHECKPOINT");
    let before = session.number(WAL_BYTES);
    let seconds = seconds(session, &format!("COPY orders (n) FROM '{}'", file.display()));
    Load { seconds, wal_bytes: (session.number(WAL_BYTES) - before) as f64 }
}
