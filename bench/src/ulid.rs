//! Sorting and printing `ulid`, beside `uuid` on the same bytes.

use crate::measure::{self, compare, seconds, series};
use crate::options::Options;
use crate::report::{Scorecard, Target::AtMost};

const ROUNDS: usize = 9;
const ROWS: u32 = 500_000;

pub fn run(options: &Options) {
    let server = measure::server().set("work_mem = 256MB\nshared_buffers = 256MB").start();
    let mut session = server.connect();
    session.run(&format!(
        "CREATE TABLE ulids AS
         SELECT ulid_generate_at(now() - random() * interval '1 day') AS id FROM {};
         CREATE TABLE uuids AS SELECT id::uuid FROM ulids",
        series(options.rows(ROWS))
    ));
    session.run("VACUUM ANALYZE ulids, uuids");

    let mut card = Scorecard::new();
    for (work, query) in [
        ("sorting", "SELECT count(*) FROM (SELECT id FROM {table} ORDER BY id OFFSET 0) AS sorted"),
        ("printing", "COPY {table} TO '/dev/null'"),
    ] {
        let [ulid, uuid] = compare(ROUNDS, ["ulids", "uuids"], |table| {
            seconds(&mut session, &query.replace("{table}", table))
        });
        card.judge(&format!("{work}: time for `ulid` / `uuid`"), &ulid.over(&uuid), AtMost(1.1));
    }
    card.print();
}
