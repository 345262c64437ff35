//! The harness's own guards against a test that hangs.

use std::time::Duration;

use sequencer_tests::Server;

#[test]
fn a_statement_has_a_timeout_and_a_test_that_lifts_it_meets_the_deadline() {
    let mut server = Server::start();
    let mut session = server.connect();
    assert_eq!(session.text("SHOW statement_timeout"), "1min");
    server.set_deadline(Duration::from_millis(100));
    assert!(session.try_rows("SET statement_timeout = 0; SELECT pg_sleep(30)").is_err());
}
