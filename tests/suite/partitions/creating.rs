//! The partitions that it creates.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use sequencer_tests::{PLANTS, output};

use super::{TABLE, add, call, maintain, partitions, start, travel};

#[test]
fn it_fills_in_around_other_partitions_and_after_missed_runs() {
    let (server, mut session) = start();
    session.run(TABLE);
    add(&mut session, "odd", "2031-04-10", "2031-05-20");
    assert_eq!(
        maintain(&mut session, "'t', '1 month'"),
        "created t_2031_03, created t_2031_04, created t_2031_05_20, created t_2031_06"
    );
    assert_eq!(maintain(&mut session, "'t', '1 week'"), "");

    travel(&server, &mut session, "2031-09-02Z");
    session.run(
        "CREATE TABLE rest PARTITION OF t FOR VALUES FROM (snowflake_min('2031-09-20Z')) TO (MAXVALUE)",
    );
    assert_eq!(
        maintain(&mut session, "'t', '1 month'"),
        "created t_2031_07, created t_2031_08, created t_2031_09, kept rest"
    );
    session.run(
        "INSERT INTO t SELECT snowflake_min(at) FROM generate_series(timestamptz '2031-03-01Z', '2032-01-01Z', '1 day') AS at",
    );
}

#[test]
fn the_last_partition_takes_a_layouts_last_id() {
    let (_server, mut session) = start();
    for fields in ["time:21 sequence:9", "time:22 node:22 sequence:20"] {
        let layout = format!("'{fields} epoch:2031-03-01 tick:1s'");
        session.run(&format!(
            "CREATE TABLE t (id bigint DEFAULT snowflake_generate({layout})) PARTITION BY RANGE (id)"
        ));
        assert_eq!(
            session.text("SELECT note FROM sequencer_maintain_partitions('t', '1 month')"),
            "From 2031-03-01 to 2031-03-25T06:32:32Z."
        );
        session.run(&format!(
            "INSERT INTO t VALUES (snowflake_max('infinity', {layout})); DROP TABLE t"
        ));
    }
}

#[test]
fn a_row_in_the_default_partition_stops_only_its_own_period() {
    let (server, mut session) = start();
    session.run(&format!(
        "{TABLE}; CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t DEFAULT VALUES"
    ));
    assert_eq!(maintain(&mut session, "'t', '1 month', 1"), "failed t_2031_03, created t_2031_04");
    assert!(server.log().contains("WARNING:  could not create partition public.t_2031_03"));
    session.holds("SELECT to_regclass('t_2031_03') IS NULL AND count(*) = 1 FROM t");

    session.run("TRUNCATE rest");
    assert_eq!(maintain(&mut session, "'t', '1 month', 1"), "created t_2031_03");
}

#[test]
fn names_are_quoted_shortened_and_never_reused() {
    let (server, mut session) = start();
    session
        .run(&format!("{TABLE}; CREATE TABLE t_2031_03 (); CREATE TYPE t_2031_03_v2 AS ENUM ()"));
    assert_eq!(maintain(&mut session, "'t', '1 month', 0"), "created t_2031_03_v3");

    session.run("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
    let mut latin = server.connect_as("postgres", "latin");
    latin.run("CREATE EXTENSION sequencer");
    for (mut session, given, kept) in [(session, 29, 25), (latin, 59, 51)] {
        travel(&server, &mut session, "2031-03-15Z");
        let name = |letters, end| format!(r#""My; schema"."A"" %{}{end}""#, "é".repeat(letters));
        session.run(&format!(
            r#"CREATE SCHEMA "My; schema"; CREATE TABLE {} ("The ID" ulid) PARTITION BY RANGE ("The ID")"#,
            name(given, "")
        ));
        let arguments = format!("'{}', '1 month', 0, '0', true", name(given, ""));
        let [march, april] = ["_2031_03", "_2031_04"].map(|end| name(kept, end));
        assert_eq!(maintain(&mut session, &arguments), format!("created {march}"));
        travel(&server, &mut session, "2031-04-15Z");
        assert_eq!(maintain(&mut session, &arguments), format!("created {april}, kept {march}"));
        assert_eq!(maintain(&mut session, &arguments), format!("dropped {march}"));
    }
}

#[test]
fn a_new_partition_is_what_its_owner_would_get_from_partition_of() {
    let (server, mut session) = start();
    let (space, data) = (server.directory().join("space"), fs::metadata(server.data()).unwrap());
    fs::create_dir(&space).unwrap();
    chown(&space, Some(data.uid()), Some(data.gid())).unwrap();
    session.run("CREATE ROLE shop; GRANT CREATE ON SCHEMA public TO shop");
    session.run(&format!(r#"CREATE TABLESPACE "Cold" OWNER shop LOCATION '{}'"#, space.display()));
    session.run(
        r#"SET ROLE shop;
           CREATE TABLE users (id int PRIMARY KEY);
           CREATE TABLE t (
               gone int, id bigint PRIMARY KEY DEFAULT snowflake_generate(), n int GENERATED ALWAYS AS IDENTITY,
               author int NOT NULL REFERENCES users, body text COMPRESSION pglz COLLATE "C" CHECK (body <> ''),
               size int GENERATED ALWAYS AS (length(body)) STORED
           ) PARTITION BY RANGE (id) TABLESPACE "Cold";
           ALTER TABLE t DROP gone, ALTER body SET STORAGE EXTERNAL;
           CREATE INDEX ON t (lower(body)) TABLESPACE "Cold";
           CREATE TRIGGER quiet BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"#,
    );
    let describe = || output(server.tool("psql").args(["-Xc", r"\d+ t_2031_03"]));
    add(&mut session, "t_2031_03", "2031-03-01", "2031-04-01");
    let by_hand = describe();

    session.run("DROP TABLE t_2031_03; RESET ROLE");
    assert_eq!(maintain(&mut session, "'t', '1 month', 0"), "created t_2031_03");
    assert_eq!(describe(), by_hand);
    session.holds("SELECT relowner = 'shop'::regrole FROM pg_class WHERE relname = 't_2031_03'");

    // Nobody would get a partition, so this must not pass for a success.
    session.run("REVOKE CREATE ON SCHEMA public FROM shop, PUBLIC");
    session.fails(&call("'t', '1 month'"), "42501", "schema public");
}

#[test]
fn it_needs_no_superuser_and_lends_the_owner_none() {
    let (server, mut session) = start();
    let mut owner = server.tenant("shop");
    owner.run(&format!(
        "CREATE SCHEMA app; {PLANTS};
         CREATE FUNCTION checked(bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
             AS $$ BEGIN ASSERT current_user = 'shop', 'planted code ran'; RETURN true; END $$;
         CREATE DOMAIN id AS bigint CHECK (checked(VALUE));
         CREATE TABLE t (id id DEFAULT snowflake_generate()) PARTITION BY RANGE (id)"
    ));
    let monthly = "'t', '1 month', 1, '0', true";
    assert_eq!(maintain(&mut owner, monthly), "created t_2031_03, created t_2031_04");

    travel(&server, &mut session, "2031-04-15Z");
    let mut admin = server.connect_as("postgres", "shop");
    admin.run("SET search_path = app, public, pg_catalog");
    assert_eq!(maintain(&mut admin, monthly), "created t_2031_05, dropped t_2031_03");
    assert_eq!(admin.text("SELECT current_user, current_schema"), "postgres|app");

    travel(&server, &mut session, "2031-05-15Z");
    assert_eq!(maintain(&mut owner, monthly), "created t_2031_06, dropped t_2031_04");
    assert_eq!(partitions(&mut owner), "t_2031_05 t_2031_06");

    owner.run("CREATE TEMP TABLE t (id ulid) PARTITION BY RANGE (id)");
    owner.run(&format!("{}; INSERT INTO t VALUES (ulid_generate())", call(monthly)));
}

#[test]
fn past_partitions_fill_every_gap_up_to_the_present() {
    let (_server, mut session) = start();
    session.run(TABLE);
    add(&mut session, "by_hand", "2031-01-10", "2031-02-01");
    let create =
        |arguments| format!("SELECT partition FROM sequencer_create_partitions('t', {arguments})");
    let since = create("'1 month', '2030-12-24Z'");
    assert_eq!(
        session.lines(&since).join(" ").replace("public.", ""),
        "t_2030_12 t_2031_01 t_2031_02 t_2031_03"
    );
    assert_eq!(session.text(&since), "");
    assert_eq!(session.lines(&create("'1 year', '-infinity'")).len(), 8);
    session.run("INSERT INTO t VALUES (1), (snowflake_min('2030-11-30Z')), (DEFAULT)");

    session.run(&format!("DROP TABLE t; {TABLE}"));
    session.fails(&create("'1 day', '2025-01-01Z'"), "54000", "more than 500");
    session.fails(&create("'1 day', 'infinity'"), "22023", "future");
    session.fails(&create("'1 day', NULL"), "22004", "since");
    session.fails(&create("'0', now()"), "22023", "every");
}
