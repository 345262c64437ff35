//! The rewrite adds no error and hides none, and obeys its setting and other extensions' hints.

use sequencer_tests::{Server, Session};

use crate::neighbour;

const TABLES: &str = "
    CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT snowflake_generate());
    CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
    SELECT sequencer_maintain_partitions('parted', '1 month');
    INSERT INTO plain SELECT FROM generate_series(1, 1000); INSERT INTO parted TABLE plain; ANALYZE";

fn start() -> (Server, Session) {
    let server = Server::start();
    let mut session = server.connect();
    session.run(TABLES);
    (server, session)
}

#[test]
fn a_guard_on_a_parameter_keeps_a_generic_plan_from_parsing_it() {
    let (_server, mut session) = start();
    session.run("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off");
    for table in ["plain", "parted"] {
        for (condition, rows) in [
            ("$1 = '' OR snowflake_timestamp(id)::date >= $1::date", 1000),
            ("$1 <> '' AND snowflake_timestamp(id) >= $1::timestamptz", 0),
            ("id = 0 OR $1 <> '' AND snowflake_timestamp(id) >= $1::timestamptz", 0),
        ] {
            session.run(&format!(
                "DEALLOCATE ALL; PREPARE q (text) AS SELECT count(*) FROM {table} WHERE {condition}"
            ));
            assert_eq!(
                session.numbers("EXECUTE q(''); EXECUTE q('2020-01-01')"),
                [rows, 1000],
                "{table}: {condition}"
            );
        }
    }
    for bound in ["now() - interval '1 day' / $1", "make_date($1, 1, 1)"] {
        session.run(&format!("DEALLOCATE ALL; PREPARE q (int) AS SELECT count(*) FROM parted WHERE $1 = 0 OR snowflake_timestamp(id) > {bound}"));
        assert_eq!(session.number("EXECUTE q(0)"), 1000, "{bound}");
    }
    session.run("PREPARE endless (float8) AS SELECT count(*) FROM parted WHERE $1 = 'NaN' OR snowflake_timestamp(id) > now() - $1 * interval '1 day'");
    assert_eq!(session.number("EXECUTE endless('NaN')"), 1000);
    for from in [
        "(SELECT * FROM parted WHERE snowflake_timestamp(id) >= $1::timestamptz) AS s",
        "(SELECT * FROM parted WHERE snowflake_timestamp(id) >= $1::timestamptz OFFSET 0) AS s",
        "parted AS p JOIN plain USING (id) JOIN plain AS q ON q.id = p.id AND snowflake_timestamp(p.id) >= $1::timestamptz",
    ] {
        session.run(&format!(
            "DEALLOCATE ALL; PREPARE q (text) AS SELECT count(*) FROM {from} WHERE $1 <> ''"
        ));
        assert_eq!(session.number("EXECUTE q('')"), 0, "{from}");
    }
    session.run("PREPARE days (int) AS SELECT FROM parted WHERE $1 > 0 AND snowflake_timestamp(id) < now() - make_interval(days => $1)");
    assert!(session.text("EXPLAIN EXECUTE days(365)").contains("Subplans Removed: 4"));
    session.run("PREPARE safe (boolean, interval) AS SELECT FROM parted WHERE $1 AND snowflake_timestamp(id) < now() - $2");
    assert!(session.text("EXPLAIN EXECUTE safe(true, '1 year')").contains("Subplans Removed: 4"));
}

#[test]
fn a_misspelt_time_zone_is_an_error_though_no_row_is_near_the_bound() {
    let (_server, mut session) = start();
    session.run("SET enable_seqscan = off");
    for zone in ["Europe/Pariss", ""] {
        for time in [
            format!("snowflake_timestamp(id) AT TIME ZONE '{zone}'"),
            format!("date_trunc('day', snowflake_timestamp(id), '{zone}')"),
        ] {
            session.fails(
                &format!("SELECT FROM plain WHERE {time} < '2025-01-01'"),
                "22023",
                "not recognized",
            );
        }
    }
}

#[test]
fn turning_the_setting_off_reaches_a_cached_plan() {
    let (_server, mut session) = start();
    session.run("PREPARE q AS SELECT FROM plain WHERE snowflake_timestamp(id) < '2025-01-01Z'");
    for value in ["on", "off", "on"] {
        let plan =
            session.text(&format!("SET sequencer.time_filters = {value}; EXPLAIN EXECUTE q"));
        assert_eq!(plan.contains("Index Cond"), value == "on", "{plan}");
    }
}

#[test]
fn an_extension_that_plans_a_scan_again_after_us_still_finds_the_range() {
    let (server, mut session) = start();
    session.run(&format!(
        "CREATE FUNCTION hint_index_scans() RETURNS void LANGUAGE c AS '{}'; SELECT hint_index_scans();
         SET enable_indexscan = off; SET enable_bitmapscan = off",
        neighbour(&server, 0)
    ));
    let plan = session
        .text("EXPLAIN SELECT FROM plain WHERE snowflake_timestamp(id)::date = '2025-01-01'");
    assert!(plan.contains("Index Cond") && !plan.contains("NULLIF"), "{plan}");
}
