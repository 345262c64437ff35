//! A new backend's first statement, which loads the library and reads the mark.

use crate::measure::{self, compare, seconds};
use crate::options::Options;
use crate::report::{Scorecard, Target::Under};

const ROUNDS: usize = 51;

pub fn run(_: &Options) {
    let server = measure::server().start();
    let mut busy = server.connect();
    busy.run("CREATE SEQUENCE plain");
    let calls = ["1", "nextval('plain')", "snowflake_nextval()", "ulid_generate()"];
    let [bare, nextval, snowflake, ulid] = compare(ROUNDS, calls, |call| {
        let mut newcomer = server.connect();
        // Keeps the mark current.
        busy.run("SELECT snowflake_nextval()");
        seconds(&mut newcomer, &format!("SELECT {call}")) * 1e3
    });

    let mut card = Scorecard::new();
    card.note("first `SELECT 1`, ms", &bare, 3);
    card.note("first `nextval`, ms", &nextval, 3);
    card.judge("first `snowflake_nextval()`, ms", &snowflake, Under(2.0));
    card.judge("first `ulid_generate()`, ms", &ulid, Under(2.0));
    card.print();
}
