//! Time filters give the same rows as without them, by a better plan.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sequencer_tests::{Server, Session};

const OPERATORS: [&str; 6] = ["<", "<=", "=", ">=", ">", "<>"];
/// `{A}` and `{B}` stand for filters on table `t`.
const QUERIES: [&str; 12] = [
    "SELECT n FROM t WHERE {A}",
    "SELECT n FROM t WHERE {A} AND {B}",
    "SELECT n FROM t WHERE {A} OR {B}",
    "SELECT n FROM t WHERE NOT ({A}) AND {B}",
    "SELECT n FROM parted AS t WHERE {A} AND {B}",
    "SELECT n FROM secured AS t WHERE {A}",
    "SELECT n FROM (SELECT * FROM t OFFSET 0) AS t WHERE {A}",
    "SELECT t.n FROM t AS o LEFT JOIN t ON t.n = o.n AND {A}",
    "SELECT o.n FROM t LEFT JOIN t AS o ON t.n = o.n AND {A} WHERE {B}",
    "SELECT t.n FROM t AS o FULL JOIN t ON t.n = o.n + 1 AND {A}",
    "SELECT n FROM t AS o WHERE NOT EXISTS (SELECT FROM t WHERE t.n = o.n AND {A})",
    "SELECT t.n FROM (SELECT $ AS at) AS w, LATERAL (SELECT * FROM t WHERE {D} <= w.at AND {A}) AS t",
];

/// A column of IDs, and a source of filters on it.
struct Subject {
    decoder: String,
    times: Vec<String>,
    random: Xoshiro256PlusPlus,
}

impl Subject {
    fn new(session: &mut Session, column_type: &str, decoder: &str, ids: &str) -> Self {
        session.run(&format!(
            "RESET ROLE; DROP TABLE IF EXISTS t, parted, secured;
             CREATE TABLE t (n serial, id {column_type}); INSERT INTO t (id) {ids}; INSERT INTO t (id) VALUES (NULL);
             CREATE INDEX ON t (id); ANALYZE t;
             CREATE TABLE secured AS TABLE t; CREATE INDEX ON secured (id);
             ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
             CREATE POLICY p ON secured USING (n % 3 > 0 AND {} > '2025-01-01Z');
             CREATE TABLE parted (LIKE t) PARTITION BY RANGE (id); CREATE TABLE parted_0 PARTITION OF parted DEFAULT",
            decoder.replace("t.id", "id")
        ));
        let cut = session.text("SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM t");
        session.run(&format!(
            "CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM ('{cut}') TO (MAXVALUE); INSERT INTO parted TABLE t;
             GRANT SELECT ON t, parted, secured TO reader; SET ROLE reader"
        ));
        let times = session.lines(&format!(
            "SELECT DISTINCT {decoder} FROM t WHERE {decoder} < '200000-01-01Z' ORDER BY 1"
        ));
        Self { decoder: decoder.to_owned(), times, random: Xoshiro256PlusPlus::seed_from_u64(0) }
    }

    fn bound(&mut self) -> String {
        let random = &mut self.random;
        let of_type = ["timestamptz", "timestamptz", "timestamp", "date"].choose(random).unwrap();
        let value = if random.random_ratio(1, 8) {
            let far = if *of_type == "date" {
                "'5874897-12-31'"
            } else {
                "'294276-12-30 23:59:59.999999'"
            };
            (*["NULL", "'infinity'", "'-infinity'", "'4713-01-01 BC'", far].choose(random).unwrap())
                .to_owned()
        } else {
            let offset_us = [0, 0, 0, -1, 1, 999, 1000, -1000, 5000].choose(random).unwrap();
            format!(
                "(timestamptz '{}' + interval '{offset_us} microseconds')",
                self.times.choose(random).unwrap()
            )
        };
        format!("{value}::{of_type}")
    }

    /// A filter whose bounds are constants, subqueries or parameters. It adds to `parameters`.
    fn filter(&mut self, parameters: &mut Vec<String>) -> String {
        let [a, b] = [(); 2].map(|()| {
            let bound = self.bound();
            match self.random.random_range(0..4) {
                0 => format!("(SELECT {bound})"),
                1 => {
                    let of_type = bound.rsplit("::").next().unwrap().to_owned();
                    parameters.push(bound);
                    format!("${}::{of_type}", parameters.len())
                }
                _ => bound,
            }
        });
        let (decoder, operator) = (&self.decoder, OPERATORS.choose(&mut self.random).unwrap());
        match self.random.random_range(0..3) {
            0 => format!("{decoder} BETWEEN {a} AND {b}"),
            1 => format!("{a} {operator} {decoder} AND num_nulls({b}) < 2"),
            _ => format!("{decoder} {operator} {a} AND num_nulls({b}) < 2"),
        }
    }

    /// Returns how many of the queries were planned differently with the feature on.
    fn compare(&mut self, session: &mut Session, rounds: usize) -> usize {
        let round = |_: &usize| {
            let mut parameters = vec!["0".to_owned()];
            let mut query = QUERIES
                .choose(&mut self.random)
                .unwrap()
                .replace('$', &self.bound())
                .replace("{D}", &self.decoder);
            for name in ["{A}", "{B}"] {
                if query.contains(name) {
                    query = query.replace(name, &self.filter(&mut parameters));
                }
            }
            let execute = format!("EXECUTE q({})", parameters.join(", "));
            let [on, off] = ["on", "off"].map(|setting| {
                session.run(&format!(
                    "SET sequencer.time_filters = {setting}; DEALLOCATE ALL;
                     PREPARE q(int) AS SELECT count(*), array_agg(n ORDER BY n) FROM ({query}) AS q"
                ));
                (session.text(&execute), session.text(&format!("EXPLAIN (COSTS OFF) {execute}")))
            });
            assert_eq!(on.0, off.0, "{query}\n{execute}\n{}", on.1);
            on.1 != off.1
        };
        (0..rounds).filter(round).count()
    }
}

#[test]
fn results_never_change() {
    let server = Server::builder().set("timezone = 'America/St_Johns'\nplan_cache_mode = force_generic_plan\nrandom_page_cost = 0.1").start();
    let mut session = server.connect();
    session.run("CREATE ROLE reader; SELECT setseed(0)");
    // Around midnight, around a change of the zone's offset, and at the ends of every format.
    let times = "(SELECT t + n * interval '3 ms' AS at, n FROM generate_series(-4, 4) AS n,
                  unnest('{2026-03-01, 2026-11-01 04:30Z, 2026-11-01 03:30Z, 2024-01-01Z, 1970-01-01Z, infinity}'::timestamptz[]) AS t) AS times";
    let mut layouts = session.lines("SELECT layout FROM snowflake_layouts");
    layouts.extend(
        ["time:50 sequence:14 tick:1s", "time:60 sequence:3 tick:100ms"].map(str::to_owned),
    );
    let mut subjects: Vec<_> = layouts
        .iter()
        .map(|layout| {
            let ids = format!(
                "SELECT unnest(ARRAY[snowflake_min(at, '{layout}'), snowflake_max(at, '{layout}'), ~snowflake_max(at, '{layout}'),
                                     ((random() - 0.5) * 1.8e19)::bigint >> (n + 4) * 2]) FROM {times}"
            );
            ("bigint", format!("snowflake_timestamp(t.id, '{layout}')"), ids)
        })
        .collect();
    subjects.push((
        "bigint",
        "snowflake_timestamp(t.id, (SELECT 'discord'::text))".to_owned(),
        subjects[4].2.clone(),
    ));
    let wide = format!(
        "SELECT unnest(ARRAY[ulid_min(at), ulid_max(at), uuidv7_min(at), uuidv7_max(at)]::uuid[]) FROM {times}"
    );
    for (column_type, decoder) in [
        ("ulid", "ulid_timestamp(t.id)"),
        ("uuid", "ulid_timestamp(t.id::ulid)"),
        ("uuid", "uuidv7_timestamp(t.id)"),
        ("ulid", "uuidv7_timestamp(t.id)"),
    ] {
        subjects.push((column_type, decoder.to_owned(), wide.clone()));
    }
    for (column_type, decoder, ids) in subjects {
        let rewritten =
            Subject::new(&mut session, column_type, &decoder, &ids).compare(&mut session, 100);
        assert!(rewritten > 40, "only {rewritten} queries on {decoder} were rewritten");
    }
}

/// A column's type, its decoder, and the first ID at time `?`.
const KINDS: [(&str, &str, &str); 4] = [
    ("bigint", "snowflake_timestamp(id)", "snowflake_min(?)"),
    ("bigint", "snowflake_timestamp(id, 'discord')", "snowflake_min(?, 'discord')"),
    ("ulid", "ulid_timestamp(id)", "ulid_min(?)"),
    ("uuid", "uuidv7_timestamp(id)", "uuidv7_min(?)"),
];

fn estimate(session: &mut Session, statement: &str) -> f64 {
    let plan: serde_json::Value =
        serde_json::from_str(&session.text(&format!("EXPLAIN (FORMAT JSON) {statement}"))).unwrap();
    plan[0]["Plan"]["Plan Rows"].as_f64().unwrap()
}

#[test]
fn the_primary_key_serves_the_filter_with_a_hand_written_ranges_estimate() {
    let server = Server::builder().set("plan_cache_mode = force_generic_plan").start();
    for (column_type, decoder, min) in KINDS {
        server.connect().run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id {column_type} PRIMARY KEY);
             INSERT INTO t SELECT {} FROM generate_series(20000, 1, -1) AS n; ANALYZE t",
            min.replace('?', "now() - n * interval '1 minute'")
        ));
        // The first query of a session, which has not loaded the library.
        let mut session = server.connect();
        let plan = session
            .text(&format!("EXPLAIN DELETE FROM t WHERE {decoder} >= now() - interval '1 hour'"));
        assert!(plan.contains("t_pkey") && plan.contains("Index Cond"), "{plan}");

        let (a, b) = ("now() - interval '5 days'", "current_date - 3");
        let mut cases = vec![
            vec![(">=", b)],
            vec![("<", a)],
            vec![(">=", a), ("<", b)],
            vec![(">=", "$1"), ("<", "$2")],
        ];
        if !decoder.contains("discord") {
            cases.extend([vec![(">=", "$1")], vec![("<", "$2")]]);
        }
        for edges in cases {
            let [filtered, by_hand] = [false, true].map(|by_hand| {
                let edge = |&(operator, bound): &(&str, &str)| {
                    if by_hand { format!("id {operator} {}", min.replace('?', bound)) } else { format!("{decoder} {operator} {bound}") }
                };
                let filter = edges.iter().map(edge).collect::<Vec<_>>().join(" AND ");
                session.run(&format!("DEALLOCATE ALL; PREPARE q(timestamptz, timestamptz) AS SELECT FROM t WHERE {filter}"));
                estimate(&mut session, "EXECUTE q(now(), now())")
            });
            assert!(
                (0.5..=2.0).contains(&(filtered / by_hand)),
                "{decoder} {edges:?}: {filtered} rows, not {by_hand}"
            );
        }
    }
}

#[test]
fn partitions_are_pruned_when_planning_and_in_generic_plans() {
    let server = Server::builder().set("plan_cache_mode = force_generic_plan").start();
    let mut session = server.connect();
    for (column_type, decoder, min) in KINDS {
        session.run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id {column_type}) PARTITION BY RANGE (id)"
        ));
        for month in 1..=3 {
            let [from, to] =
                [month, month + 1].map(|month| min.replace('?', &format!("'2026-0{month}-01Z'")));
            session.run(&format!(
                "CREATE TABLE t_{month} PARTITION OF t FOR VALUES FROM ({from}) TO ({to})"
            ));
        }
        session.run(&format!("DEALLOCATE ALL; PREPARE q(date, date) AS SELECT FROM t WHERE {decoder} >= $1 AND {decoder} < $2"));
        let constant =
            format!("SELECT FROM t WHERE {decoder} >= '2026-02-01Z' AND {decoder} < '2026-03-01Z'");
        for (statement, is_pruned_late) in
            [(&*constant, false), ("EXECUTE q('2026-02-01', '2026-03-01')", true)]
        {
            let plan = session.text(&format!("EXPLAIN {statement}"));
            assert!(plan.contains("on t_2") && plan.matches("Scan").count() == 1, "{plan}");
            assert_eq!(plan.contains("Subplans Removed"), is_pruned_late, "{plan}");
        }
    }
}

#[test]
fn an_index_or_partition_key_on_the_decoder_still_serves() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id bigint); CREATE INDEX by_time ON t (snowflake_timestamp(id));
         CREATE TABLE p (id bigint, tenant int) PARTITION BY LIST (tenant);
         CREATE TABLE p_all PARTITION OF p DEFAULT PARTITION BY RANGE (snowflake_timestamp(id));
         CREATE TABLE p_old PARTITION OF p_all FOR VALUES FROM (MINVALUE) TO ('2026-01-01Z');
         CREATE TABLE p_new PARTITION OF p_all FOR VALUES FROM ('2026-01-01Z') TO (MAXVALUE);
         SET enable_seqscan = off",
    );
    let mut plan = |table| {
        session.text(&format!(
            "EXPLAIN SELECT FROM {table} WHERE snowflake_timestamp(id) > '2026-06-01Z'"
        ))
    };
    assert!(plan("t").contains("by_time"));
    assert!(plan("p").contains("p_new") && !plan("p").contains("p_old"));
}

#[test]
fn the_rewrite_adds_no_error_and_hides_none() {
    let server = Server::start();
    let mut admin = server.connect();
    admin.run(
        "CREATE ROLE clerk LOGIN; CREATE TABLE t AS SELECT snowflake_series(10) AS id; GRANT SELECT ON t TO clerk;
         CREATE SEQUENCE calls; GRANT ALL ON calls TO clerk",
    );
    let mut clerk = server.connect_as("clerk", "postgres");
    let sql = "SELECT count(*) FROM t WHERE snowflake_timestamp(id) < now() + interval '1 day'";
    assert_eq!(
        clerk.numbers(&format!("{sql} * nextval('calls'); SELECT currval('calls')")),
        [10, 10],
        "a volatile bound"
    );
    let unreached = "id = 7 AND snowflake_timestamp(id, current_setting('TimeZone')) > now()";
    assert_eq!(clerk.number(&format!("SELECT count(*) FROM t WHERE {unreached}")), 0);
    admin.run("REVOKE EXECUTE ON FUNCTION sequencer_snowflake_bound FROM PUBLIC");
    assert_eq!(clerk.number(sql), 10);
    admin.run("GRANT EXECUTE ON FUNCTION sequencer_snowflake_bound TO PUBLIC; REVOKE EXECUTE ON FUNCTION snowflake_timestamp FROM PUBLIC");
    clerk.fails(sql, "42501", "snowflake_timestamp");
}
