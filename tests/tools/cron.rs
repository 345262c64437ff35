//! Jobs that pg_cron runs: the manual's for partitions, and retention by `DELETE`.

use sequencer_tests::{Server, eventually};

const SETTINGS: &str = "shared_preload_libraries = 'pg_cron'\ncron.use_background_workers = on";
/// 15 March 2031.
const START_MS: i64 = 1_931_299_200_000;

#[test]
#[ignore = "needs the distribution's PostgreSQL"]
fn on_debian_pg_cron_maintains_an_owners_partitions() {
    let server = Server::builder().set(SETTINGS).initialize();
    server.clock.run_from(START_MS);
    server.launch();
    let mut admin = server.connect();
    admin.run(
        "CREATE EXTENSION sequencer; CREATE EXTENSION pg_cron;
         CREATE ROLE shop LOGIN; GRANT CREATE ON SCHEMA public TO shop; GRANT USAGE ON SCHEMA cron TO shop",
    );
    let mut owner = server.connect_as("shop", "postgres");
    owner.run(
        "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_generate()) PARTITION BY RANGE (id);
         CREATE TABLE referenced PARTITION OF events FOR VALUES FROM (snowflake_min('2028-01-01Z')) TO (snowflake_min('2029-01-01Z'));
         CREATE TABLE expired PARTITION OF events FOR VALUES FROM (snowflake_min('2029-01-01Z')) TO (snowflake_min('2030-01-01Z'));
         CREATE TABLE recent PARTITION OF events FOR VALUES FROM (snowflake_min('2030-01-01Z')) TO (snowflake_min('2031-04-01Z'));
         CREATE TABLE notes (event bigint REFERENCES events);
         INSERT INTO events VALUES (snowflake_min('2028-06-01Z')); INSERT INTO notes TABLE events",
    );
    let mut blocks = include_str!("../../docs/partitioning.md").split("```");
    let job = blocks.find_map(|block| block.strip_prefix("text\nSELECT cron.")).unwrap();
    owner.run(&format!("SELECT cron.{job}"));
    // This schedule spares a wait for the next minute.
    admin.run("UPDATE cron.job SET schedule = '@reboot'");
    server.restart("fast");

    let mut owner = server.connect_as("shop", "postgres");
    let ended =
        "SELECT status, return_message FROM cron.job_run_details WHERE end_time IS NOT NULL";
    eventually("the job ends", || !owner.lines(ended).is_empty());
    assert_eq!(owner.text(ended), "succeeded|SELECT 5");

    assert_eq!(
        owner.lines("SELECT relid::text FROM pg_partition_tree('events') WHERE isleaf ORDER BY 1"),
        ["events_2031_04", "events_2031_05", "events_2031_06", "recent", "referenced"]
    );
    assert!(server.log().contains("WARNING:  could not drop partition public.referenced"));
    owner.run("INSERT INTO events DEFAULT VALUES");
}

#[test]
#[ignore = "needs the distribution's PostgreSQL"]
fn on_debian_pg_cron_cannot_delete_young_rows_by_a_wrong_time() {
    let server = Server::builder().set(SETTINGS).start();
    server.connect().run(
        "CREATE EXTENSION pg_cron;
         CREATE TABLE js (id bigint PRIMARY KEY DEFAULT snowflake_generate('javascript'));
         CREATE TABLE moved (id bigint PRIMARY KEY DEFAULT snowflake_generate());
         INSERT INTO js DEFAULT VALUES; INSERT INTO moved VALUES (1);
         SELECT cron.schedule('@reboot', format($$DELETE FROM %s WHERE snowflake_timestamp(id) < now() - interval '1 year'$$, name))
         FROM unnest('{js,moved}'::text[]) AS name",
    );
    server.restart("fast");

    let mut session = server.connect();
    let ended = "SELECT status, return_message FROM cron.job_run_details WHERE end_time IS NOT NULL ORDER BY jobid";
    eventually("the jobs end", || session.lines(ended).len() == 2);
    for (run, hint) in session
        .lines(ended)
        .iter()
        .zip(["Use snowflake_timestamp(id, 'javascript')", "Add AND id >="])
    {
        assert!(run.starts_with("failed|") && run.contains(hint), "{run}");
    }
    assert_eq!(session.lines("TABLE js UNION ALL TABLE moved").len(), 2);
}
