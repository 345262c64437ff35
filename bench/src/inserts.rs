//! INSERTs into a table with a primary key, beside `bigserial`.

use std::fs;
use std::time::Duration;

use sequencer_tests::{Server, output};

use crate::measure::{self, Samples, interleave, seconds, series};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::{AtLeast, AtMost};
use crate::{copy, flushes};

const ROUNDS: usize = 9;
const BULK_ROWS: u32 = 500_000;
pub const PGBENCH_TIME: Duration = Duration::from_secs(2);
const KEYS: [&str; 2] = ["bigint DEFAULT snowflake_nextval()", "bigserial"];

pub struct Load {
    pub per_second: f64,
    p999_ms: f64,
}

pub fn run(options: &Options) {
    let server = measure::server().set("max_wal_size = 4GB").start();
    let mut card = Scorecard::new();

    let mut session = server.connect();
    let rows = options.rows(BULK_ROWS);
    session.run("SELECT ticket_create('ticket')");
    let mut keys = vec!["bigserial".to_owned()];
    keys.extend(copy::KEYS.map(|(call, of_type)| format!("{of_type} DEFAULT {call}")));
    let rates = interleave(ROUNDS, &mut keys, |key| {
        create_table(&server, key);
        let insert = format!("INSERT INTO orders (n) SELECT n FROM {}", series(rows));
        f64::from(rows) / seconds(&mut session, &insert)
    });
    let rates = Vec::from_iter(rates.iter().map(|rates| Samples::of(rates, |&rate| rate)));
    card.note("bulk, `bigserial`: rows a second", &rates[0], 0);
    for ((call, _), rate) in std::iter::zip(copy::KEYS, &rates[1..]) {
        card.judge(
            &format!("bulk, `{call}`: rate / `bigserial`"),
            &rate.over(&rates[0]),
            AtLeast(1.0),
        );
    }

    for clients in [1, 8, 64] {
        let loads = interleave(ROUNDS, &mut { KEYS }, |key| {
            create_table(&server, key);
            pgbench(&server, clients, options.duration(PGBENCH_TIME))
        });
        let of = |value: fn(&Load) -> f64| [0, 1].map(|key| Samples::of(&loads[key], value));
        let figure = |what| format!("single rows, `--client={clients}`: {what}");

        let [snowflake, serial] = of(|load| load.per_second);
        card.note(&figure("rows a second"), &snowflake, 0);
        card.judge(&figure("rate / `bigserial`"), &snowflake.over(&serial), AtLeast(1.0));
        let [snowflake, serial] = of(|load| load.p999_ms);
        card.note(&figure("p99.9 latency, ms"), &snowflake, 2);
        card.judge(&figure("p99.9 latency / `bigserial`"), &snowflake.over(&serial), AtMost(1.1));
    }
    drop(server);

    flushes::judge(&mut card);
    card.print();
}

pub fn create_table(server: &Server, key: &str) {
    server.connect().run(&format!(
        "DROP TABLE IF EXISTS orders; CREATE TABLE orders (id {key} PRIMARY KEY, n integer)"
    ));
}

pub fn pgbench(server: &Server, clients: usize, time: Duration) -> Load {
    let script = server.directory().join("insert.sql");
    fs::write(&script, "INSERT INTO orders (n) VALUES (1)").unwrap();
    // pgbench takes whole seconds only.
    let limit = match time.as_secs() {
        0 => "--transactions=20".to_owned(),
        seconds => format!("--time={seconds}"),
    };
    let report = output(
        server
            .tool("pgbench")
            .args(["--no-vacuum", "--protocol=prepared", "--log", &limit])
            .arg(format!("--client={clients}"))
            .arg("--file")
            .arg(script),
    );
    let rate = report.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next());
    Load {
        per_second: rate.expect("pgbench reported no rate").parse().unwrap(),
        p999_ms: take_latencies_ms(server).quantile(0.999),
    }
}

/// Reads and removes pgbench's log, whose third column is a transaction's microseconds.
fn take_latencies_ms(server: &Server) -> Samples {
    let path = fs::read_dir(server.directory())
        .unwrap()
        .map(|file| file.unwrap().path())
        .find(|path| path.file_stem().is_some_and(|stem| stem == "pgbench_log"))
        .expect("pgbench wrote no log");
    let log = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let lines: Vec<_> = log.lines().collect();
    Samples::of(&lines, |line| line.split(' ').nth(2).unwrap().parse::<f64>().unwrap() / 1e3)
}
