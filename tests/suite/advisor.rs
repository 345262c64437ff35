//! Advice and stress runs, as SQL.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sequencer_tests::Server;

#[test]
fn whenever_snowflake_fits_its_column_works_and_its_capacity_meets_the_needs() {
    let server = Server::start();
    let mut session = server.connect();
    session
        .run("DROP EXTENSION sequencer; CREATE SCHEMA ids; CREATE EXTENSION sequencer SCHEMA ids");
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    let mut fitting = 0;
    for _ in 0..60 {
        let [nodes, rate] =
            [14.0, 32.0].map(|bits| 2_f64.powf(random.random_range(0.0..bits)) as i64);
        let (years, max_bits) =
            (random.random_range(1..200), [53, 64, 128][random.random_range(0..3)]);
        let order = ["none", "time", "time", "strict"].choose(random).unwrap();
        let needs = format!(
            r#"{{"nodes": {nodes}, "ids_per_second": {rate}, "years": {years}, "max_bits": {max_bits}, "order": "{order}"}}"#
        );
        let sql = format!(
            "SELECT column_sql,
                    nodes >= {nodes} AND ids_per_second::numeric * {nodes} >= {rate}
                    AND expires_at >= now() + interval '{years} years' AND (js_safe OR {max_bits} > 53)
             FROM ids.sequencer_advise('{needs}'), ids.snowflake_capacity(layout) WHERE scheme = 'snowflake' AND fits"
        );
        for row in session.try_rows(&sql).unwrap() {
            assert_eq!(row[1], "t", "{needs}");
            let mut writer = server.connect_with(|config| {
                _ = config.options(&format!("-c sequencer.node_id={}", nodes - 1))
            });
            writer.holds(&format!(
                "CREATE TEMP TABLE t (id {}); INSERT INTO t DEFAULT VALUES RETURNING id > 0",
                row[0]
            ));
            fitting += 1;
        }
    }
    assert!(fitting > 15, "only {fitting} cases fit");
}

#[test]
fn every_schemes_column_works() {
    let server = Server::start();
    let mut session = server.connect();
    let columns = session.lines(r#"SELECT scheme || '_id ' || column_sql FROM sequencer_advise('{"order": "none"}') WHERE fits"#);
    assert_eq!(columns.len(), 6);
    session.run(&format!("CREATE TABLE t ({}); SELECT ticket_create('ids')", columns.join(", ")));
    session.holds("INSERT INTO t DEFAULT VALUES RETURNING t IS NOT NULL");
}

#[test]
fn a_stress_run_is_repeatable_cancellable_and_leaves_the_node_alone() {
    let server = Server::start();
    let mut session = server.connect();
    let sql = "SELECT * FROM sequencer_stress('{}')";
    let rows = session.lines(sql);
    assert_eq!(session.lines(sql), rows);
    let failing = rows.iter().filter(|row| !row.contains("|pass|"));
    let failing: Vec<_> = failing.filter_map(|row| Some(row.split_once("|200000|")?.0)).collect();
    assert!(rows.len() == 9 && failing == ["duplicate_node_id"], "{rows:#?}");
    assert_eq!(session.text("SELECT issued, durable_until FROM sequencer_status"), "0|NULL");
    session.run("SET statement_timeout = 100");
    session.fails(
        r#"SELECT * FROM sequencer_stress('{"seconds": 200}')"#,
        "57014",
        "statement timeout",
    );
}

#[test]
fn a_stress_run_fails_a_layout_that_cannot_be_used_today() {
    let server = Server::start();
    let mut session = server.connect();
    for (layout, words) in [
        ("time:30 node:5 sequence:12", "expired at 2024-01-13"),
        ("time:41 node:5 sequence:12 epoch:2999-01-01", "starts at 2999-01-01"),
    ] {
        session.holds(&format!(
            r#"SELECT bool_and(verdict = 'fail' AND ids = 0 AND note LIKE '%{words}%')
               FROM sequencer_stress('{{"layout": "{layout}", "ids_per_second": 100}}')"#
        ));
    }
}
