//! The partitions that it removes, and those that it must not.

use sequencer_tests::{Server, Session};

use super::{TABLE, add, call, maintain, partitions, start, travel};

const DROP: &str = "'t', '1 month', 0, keep => '1 month', drop => true";

#[test]
fn it_goes_by_bounds_and_drops_only_if_asked() {
    let (_server, mut session) = start();
    session.run(TABLE);
    add(&mut session, "t_2011_01", "2030-01-01", "2031-02-14");
    add(&mut session, "t_2001_01", "2031-02-14", "2031-04-01");
    session.run("INSERT INTO t VALUES (snowflake_min('2030-06-01Z'))");

    assert_eq!(maintain(&mut session, "'t', '1 month', 0, drop => true"), "");
    assert_eq!(maintain(&mut session, "'t', '1 month', 0, '1 month'"), "detached t_2011_01");
    assert_eq!(session.text("SELECT count(*), (SELECT count(*) FROM t) FROM t_2011_01"), "1|0");
    assert_eq!(maintain(&mut session, DROP), "");
}

#[test]
fn partitioned_and_foreign_partitions_are_dropped_too() {
    let (_server, mut session) = start();
    session.run(
        "CREATE TABLE t (id bigint DEFAULT snowflake_generate()) PARTITION BY RANGE (id);
         CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
         CREATE FOREIGN TABLE far PARTITION OF t
             FOR VALUES FROM (snowflake_min('2029-01-01Z')) TO (snowflake_min('2030-01-01Z')) SERVER nowhere;
         CREATE TABLE split PARTITION OF t
             FOR VALUES FROM (snowflake_min('2030-01-01Z')) TO (snowflake_min('2031-02-01Z')) PARTITION BY HASH (id);
         CREATE TABLE leaf PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
    );
    assert_eq!(
        maintain(&mut session, DROP),
        "created t_2031_02, created t_2031_03, kept far, kept split"
    );
    assert_eq!(maintain(&mut session, DROP), "dropped far, dropped split");
    session.holds("SELECT count(*) = 0 FROM pg_class WHERE relname IN ('far', 'split', 'leaf')");
}

#[test]
fn the_default_partition_and_those_where_serial_values_lie_are_never_removed() {
    let (_server, mut session) = start();
    session.run(&format!(
        "{TABLE}; CREATE TABLE rest PARTITION OF t DEFAULT;
         CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (1000);
         CREATE TABLE serials PARTITION OF t FOR VALUES FROM (1000) TO (snowflake_min('2024-01-02Z'));
         INSERT INTO t VALUES (1), (2000000000), (snowflake_min('2027-01-01Z'))"
    ));
    add(&mut session, "second_day", "2024-01-02", "2024-02-01");
    add(&mut session, "present", "2031-03-01", "2031-04-01");
    assert_eq!(
        maintain(&mut session, DROP),
        "kept low, kept serials, kept rest, dropped second_day"
    );
    assert_eq!(partitions(&mut session), "low present rest serials");
    assert_eq!(session.number("SELECT count(*) FROM t"), 3);
}

#[test]
fn a_partition_that_cannot_be_removed_undoes_nothing_else() {
    let (server, mut session) = start();
    session.run(&format!("{TABLE}; CREATE TABLE lines (id bigint REFERENCES t ON DELETE CASCADE)"));
    add(&mut session, "referenced", "2028-01-01", "2029-01-01");
    add(&mut session, "viewed", "2029-01-01", "2030-01-01");
    add(&mut session, "free", "2030-01-01", "2031-02-01");
    session.run(
        "INSERT INTO t VALUES (snowflake_min('2028-06-01Z')), (snowflake_min('2030-06-01Z'));
         INSERT INTO lines TABLE referenced; CREATE VIEW v AS TABLE viewed",
    );
    add(&mut session, "present", "2031-02-01", "2031-03-20");
    assert_eq!(
        maintain(&mut session, DROP),
        "created t_2031_03_20, failed referenced, failed viewed, dropped free"
    );
    assert_eq!(partitions(&mut session), "present referenced t_2031_03_20 viewed");
    assert!(server.log().contains("WARNING:  could not drop partition public.referenced"));
    let notes = session.text(&format!("SELECT note FROM sequencer_maintain_partitions({DROP})"));
    assert!(notes.contains("still referenced") && notes.contains("view v depends"), "{notes}");
    session.run("INSERT INTO t DEFAULT VALUES");

    session.run("DELETE FROM lines; DROP VIEW v");
    assert_eq!(maintain(&mut session, DROP), "dropped referenced, dropped viewed");
}

#[test]
fn row_security_hides_no_reference() {
    let (server, _) = start();
    let mut owner = server.tenant("shop");
    owner.run(TABLE);
    add(&mut owner, "referenced", "2029-01-01", "2030-01-01");
    add(&mut owner, "free", "2030-01-01", "2031-01-01");
    add(&mut owner, "present", "2031-01-01", "2032-01-01");
    owner.run(
        "CREATE TABLE lines (id bigint REFERENCES t);
         INSERT INTO t VALUES (snowflake_min('2029-06-01Z')); INSERT INTO lines TABLE t;
         ALTER TABLE lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    );
    assert_eq!(maintain(&mut owner, DROP), "failed referenced, dropped free");

    let mut admin = server.connect_as("postgres", "shop");
    admin.run("ALTER TABLE lines OWNER TO postgres; GRANT SELECT ON lines TO shop");
    assert_eq!(maintain(&mut owner, DROP), "failed referenced");
}

#[test]
fn the_search_for_references_runs_the_owners_code_as_the_owner() {
    let (server, _) = start();
    let mut owner = server.tenant("shop");
    owner.run(TABLE);
    add(&mut owner, "old", "2030-01-01", "2031-01-01");
    add(&mut owner, "present", "2031-01-01", "2032-01-01");
    owner.run(
        "CREATE FUNCTION zero() RETURNS int IMMUTABLE LANGUAGE plpgsql
             AS $$ BEGIN ASSERT current_user = 'shop', 'planted code ran'; RETURN 0; END $$;
         CREATE TABLE lines (id bigint REFERENCES t); CREATE INDEX ON lines ((id + zero()))",
    );
    assert_eq!(maintain(&mut server.connect_as("postgres", "shop"), DROP), "dropped old");
}

#[test]
fn an_event_trigger_finds_its_table_on_the_owners_search_path() {
    let (_server, mut session) = start();
    session.run(TABLE);
    add(&mut session, "old", "2030-01-01", "2031-02-01");
    add(&mut session, "present", "2031-02-01", "2031-03-20");
    session.run(
        "CREATE TABLE ddl_log (tag text);
         CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql
             AS 'BEGIN INSERT INTO ddl_log VALUES (tg_tag); END';
         CREATE EVENT TRIGGER log_ddl ON ddl_command_end EXECUTE FUNCTION log_ddl()",
    );
    assert_eq!(maintain(&mut session, DROP), "created t_2031_03_20, dropped old");
    assert_eq!(session.number("SELECT count(*) FROM ddl_log"), 4);
}

/// Monthly partitions from October 2030 to the present.
fn start_with_history() -> (Server, Session) {
    let (server, mut session) = start();
    travel(&server, &mut session, "2030-10-15Z");
    session.run(&format!("{TABLE}; {}", call("'t', '1 month', 5")));
    travel(&server, &mut session, "2031-03-15Z");
    session.run("INSERT INTO t DEFAULT VALUES");
    (server, session)
}

#[test]
fn a_keep_whose_minutes_may_be_months_removes_nothing_and_stops_no_creation() {
    let (_server, mut session) = start_with_history();
    session.fails(&call("'t', '1 month', keep => '6M'"), "22023", "'6 months'");
    for (arguments, meant) in
        [("'1M', 0, '6M'", 6), ("'1 month', 0, '60m'", 60), ("'1 month', 1, '1d 6m'", 6)]
    {
        let query = format!(
            "SELECT action, note FROM sequencer_maintain_partitions('t', {arguments}, true)"
        );
        let (created, rest): (Vec<_>, Vec<_>) =
            session.lines(&query).into_iter().partition(|it| it.starts_with("created"));
        let is_refused =
            |it: &String| it.starts_with("failed") && it.contains(&format!("'{meant} months'"));
        assert!(rest.len() == 5 && rest.iter().all(is_refused), "{arguments}: {rest:?}");
        assert_eq!(created.is_empty(), !arguments.contains(", 1,"), "{arguments}");
    }
    assert_eq!(
        maintain(&mut session, "'t', '1 month', 0, '12 hours'").matches("detached").count(),
        5
    );
}

#[test]
fn partitions_of_an_earlier_layout_stay_however_often_it_is_called() {
    for layout in ["twitter", "discord", "time:41 node:10 sequence:12 epoch:2021-07-01"] {
        let (_server, mut session) = start_with_history();
        session.run(&format!("ALTER TABLE t ALTER id SET DEFAULT snowflake_generate('{layout}')"));
        for _ in 0..2 {
            let done = maintain(&mut session, DROP);
            assert!(
                done.contains("kept t_2031_03") && !done.contains("dropped"),
                "{layout}: {done}"
            );
        }
        assert_eq!(session.number("SELECT count(*) FROM t"), 1);
    }

    for (name, layout) in [
        ("undated", "twitter"),
        ("undated", "discord"),
        ("undated", "pgedge"),
        ("t_y2031m03", "time:41 node:10 sequence:12 epoch:2021-07-01"),
        ("t_p203103", "time:41 node:10 sequence:12 epoch:2021-07-01"),
    ] {
        let (_server, mut session) = start();
        session.run(TABLE);
        add(&mut session, name, "2031-03-01", "2031-04-01");
        let arguments = "'t', '1 month', 0, '9 months', true";
        session.run(&format!(
            "ALTER TABLE t ALTER id SET DEFAULT snowflake_generate('{layout}'); {}",
            call(arguments)
        ));
        assert_eq!(maintain(&mut session, arguments), format!("kept {name}"), "{layout}");
    }
}

#[test]
fn a_call_that_finds_no_partition_for_the_present_removes_nothing() {
    let (server, mut session) = start_with_history();
    travel(&server, &mut session, "2032-03-15Z");
    let done = maintain(&mut session, DROP);
    assert!(done.matches("kept").count() == 6 && !done.contains("dropped"), "{done}");
    assert_eq!(session.number("SELECT count(*) FROM t"), 1);
}

#[test]
fn rows_that_will_never_expire_get_a_note_and_a_finding() {
    const FINDINGS: &str = "SELECT object FROM sequencer_audit()";
    let (server, mut session) = start_with_history();
    assert_eq!(session.text(FINDINGS), "");
    travel(&server, &mut session, "2031-04-15Z");
    assert_eq!(session.text(FINDINGS), "public.t");

    session.run("CREATE TABLE rest PARTITION OF t FOR VALUES FROM (snowflake_min('2031-04-01Z')) TO (MAXVALUE)");
    assert_eq!(session.text(FINDINGS), "public.t");
    let note = session.text("SELECT note FROM sequencer_maintain_partitions('t', '1 month')");
    assert!(note.starts_with("It ends at MAXVALUE"), "{note}");

    session.run("DROP TABLE rest; CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t VALUES (snowflake_min('2029-01-01Z')); ANALYZE rest");
    assert_eq!(
        maintain(&mut session, "'t', '1 month', 0, '9 years'"),
        "created t_2031_04, kept rest"
    );
    assert_eq!(session.text(FINDINGS), "public.rest");
}
