//! The status view, the log, and what the generator costs the server.

use sequencer_tests::Server;

use crate::NEXTVAL;

#[test]
fn the_status_counts_what_happened_and_the_log_is_not_flooded() {
    let server = Server::start();
    let mut session = server.connect();
    // 2030-01-01.
    let start_ms = 1_893_456_000_000;
    server.clock.freeze_at(start_ms);
    assert_eq!(session.text("TABLE sequencer_status"), "NULL|wait|00:00:00|NULL|0|0|0|0|NULL");

    session.run("SET sequencer.node_id = 2; SET sequencer.max_clock_drift = 20; SELECT snowflake_series(65536)");
    session.fails(NEXTVAL, "55000", "not advancing");
    server.clock.jump_ms(-10);
    session.fails(NEXTVAL, "55000", "not advancing");
    server.clock.jump_ms(-990);
    for _ in 0..100 {
        session.fails(NEXTVAL, "55000", "1000 ms behind");
    }
    assert_eq!(
        session.text("TABLE sequencer_status"),
        "2|wait|00:00:01|2030-01-01 00:00:02+00|65536|1|1|102|2029-12-31 23:59:59+00"
    );
    assert_eq!(
        server.log().matches("sequencer found that the system clock moved backwards").count(),
        1
    );
}

#[test]
fn the_mark_is_written_once_a_second_of_use() {
    let server = Server::start();
    let mut sessions = [(); 3].map(|()| server.connect());
    server.clock.freeze_at(1_893_456_000_000);
    let mut marks = Vec::new();
    for _ in 0..100 {
        for session in &mut sessions {
            session.run(NEXTVAL);
            marks.push(session.number("SELECT last_value FROM sequencer_mark"));
        }
        server.clock.jump_ms(100);
    }
    marks.dedup();
    assert_eq!(marks.len(), 10);
}

#[test]
fn memory_stays_flat_within_a_statement() {
    let server = Server::start();
    let mut session = server.connect();
    let status = format!("/proc/{}/status", session.pid());
    let mut peak_kb = |rows: i64| {
        session.run(&format!(
            "SET jit = off; SELECT count(id), count(ulid_generate()), count(snowflake_decode(id))
             FROM (SELECT snowflake_series({rows}, 'time:41 sequence:20') AS id) AS ids"
        ));
        let status = std::fs::read_to_string(&status).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap()
    };
    let (small, large) = (peak_kb(1000), peak_kb(1_000_000));
    assert!(large - small < 2000, "{small} kB grew to {large} kB");
}
