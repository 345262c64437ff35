//! The SQL edition, beside `nextval` and a PL/pgSQL function in the style of Instagram's.

use crate::cost::{self, CALIBRATION_ROWS, Case, NEXTVAL, POSTGRESQL, SEQUENCER, find};
use crate::inserts::{PGBENCH_TIME, create_table, pgbench};
use crate::measure::{self, compare};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::{AtLeast, AtMost};

const USUAL: (&str, &str) = ("Instagram's style", "usual_id()");
const OURS: (&str, &str) = (SEQUENCER, "snowflake_generate()");
const CALLS: [(&str, &str); 6] = [
    (POSTGRESQL, NEXTVAL),
    USUAL,
    OURS,
    (SEQUENCER, "uuidv7_generate()"),
    (SEQUENCER, "ulid_generate()"),
    (SEQUENCER, "snowflake_timestamp(id)"),
];

/// The time, a fixed shard, and a sequence modulo 1,024. It repeats IDs if the clock goes back.
const USUAL_FUNCTION: &str = "
    CREATE SEQUENCE plain;
    CREATE FUNCTION usual_id() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE epoch_ms bigint := 1704067200000; shard integer := 1; counter bigint; time_ms bigint; id bigint;
    BEGIN
        SELECT nextval('plain') % 1024 INTO counter;
        SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO time_ms;
        id := (time_ms - epoch_ms) << 23;
        id := id | (shard << 10);
        id := id | counter;
        RETURN id;
    END $$";

pub fn run(options: &Options) {
    let server = measure::server().start_with_sql_edition();
    server.connect().run(USUAL_FUNCTION);
    let cases = CALLS.map(|(provider, call)| Case {
        provider,
        call,
        session: server.connect(),
        columns: "snowflake_min(now()) AS id",
        rows: options.rows(CALIBRATION_ROWS),
    });
    let costs = cost::measure(cases.into(), options);
    cost::print(&costs);

    let mut card = Scorecard::new();
    let [usual, ours] =
        [USUAL, OURS].map(|(provider, call)| &find(&costs, provider, call).added_ns);
    card.judge(
        "`snowflake_generate()` / a function in Instagram's style",
        &ours.over(usual),
        AtMost(1.0),
    );

    let [ours, serial] = compare(7, ["bigint DEFAULT snowflake_generate()", "bigserial"], |key| {
        create_table(&server, key);
        pgbench(&server, 16, options.duration(PGBENCH_TIME)).per_second
    });
    card.note("single rows from 16 clients, a second", &ours, 0);
    card.judge("the same / `bigserial`", &ours.over(&serial), AtLeast(0.6));
    card.print();
}
