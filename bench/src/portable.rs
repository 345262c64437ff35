//! The SQL edition, beside `nextval` and a PL/pgSQL function in the style of Instagram's.

use crate::inserts::{PGBENCH_TIME, create_table, pgbench};
use crate::measure::{self, compare, seconds, series};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::{AtLeast, AtMost};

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
    let mut session = server.connect();
    session.run(USUAL_FUNCTION);
    let rows = options.rows(20_000);
    let calls = [
        "n",
        "nextval('plain')",
        "usual_id()",
        "snowflake_generate()",
        "uuidv7_generate()",
        "ulid_generate()",
        "snowflake_timestamp(n)",
    ];
    let [bare, costs @ ..] = compare(21, calls, |call| {
        seconds(&mut session, &format!("SELECT count({call}) FROM {}", series(rows))) * 1e9
            / f64::from(rows)
    });
    let costs = costs.map(|it| it.minus(&bare));

    let mut card = Scorecard::new();
    for (call, cost) in calls[1..].iter().zip(&costs) {
        card.note(&format!("`{call}`, ns"), cost, 0);
    }
    let [nextval, usual, ours, ..] = &costs;
    card.note("`snowflake_generate()` / `nextval`", &ours.over(nextval), 1);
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
