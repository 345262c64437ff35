//! The generators beside the least that one could cost, on the fast path and off it.

use sequencer_tests::{Server, variable};

use crate::cost::{self, CALIBRATION_ROWS, Case, NEXTVAL, POSTGRESQL, SEQUENCER, find};
use crate::measure::{self, DEFAULT_NEXTVAL, ORDERED, compare, seconds};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::AtMost;

const BENCHMARK: &str = "the benchmark";
pub const LIMIT: &str = "limit_bigint()";
const UUID_LIMIT: &str = "limit_uuid()";
const WIDE_VALUES: [&str; 2] = ["ulid_generate()", "uuidv7_generate()"];
const ONE_LAYOUT_TWICE: &str = "snowflake_nextval('time:41 slot:2 sequence:20') # snowflake_nextval('time:41 slot:2 sequence:20')";
const TWO_LAYOUTS: &str = "snowflake_nextval('time:41 slot:2 sequence:20') # snowflake_nextval('time:41 slot:3 sequence:19')";

const TRANSACTIONS: u32 = 20_000;
const ROUNDS: usize = 41;

pub fn run(options: &Options) {
    let server = measure::server().set("synchronous_commit = off").start();
    install(&server);

    let calls = [(POSTGRESQL, NEXTVAL), (BENCHMARK, LIMIT), (BENCHMARK, UUID_LIMIT)].into_iter();
    let ours =
        [DEFAULT_NEXTVAL, ORDERED, ONE_LAYOUT_TWICE, TWO_LAYOUTS].into_iter().chain(WIDE_VALUES);
    let cases = calls.chain(ours.map(|call| (SEQUENCER, call))).map(|(provider, call)| Case {
        provider,
        call,
        session: server.connect(),
        columns: "1::bigint AS id",
        rows: options.rows(CALIBRATION_ROWS),
    });
    let costs = cost::measure(cases.collect(), options);
    let ours = |call| &find(&costs, SEQUENCER, call).added_ns;
    let [limit, uuid_limit] = [LIMIT, UUID_LIMIT].map(|it| &find(&costs, BENCHMARK, it).added_ns);

    let mut card = Scorecard::new();
    card.note("the limit, ns", limit, 1);
    card.note("the limit for a `uuid`, ns", uuid_limit, 1);
    for (call, most) in [(DEFAULT_NEXTVAL, 1.5), (ORDERED, 1.6)] {
        card.judge(&format!("`{call}` / the limit"), &ours(call).over(limit), AtMost(most));
    }
    for call in WIDE_VALUES {
        card.judge(&format!("`{call}` / the limit"), &ours(call).over(limit), AtMost(1.8));
        card.note(&format!("`{call}` / the limit for a `uuid`"), &ours(call).over(uuid_limit), 3);
    }
    let in_turn = ours(TWO_LAYOUTS).over(ours(ONE_LAYOUT_TWICE));
    card.judge("two layouts in turn / one layout twice", &in_turn, AtMost(1.1));
    judge_transactions(&server, options.rows(TRANSACTIONS), &mut card);
    card.print();
}

/// Creates the limit's functions and the sequence `plain`. As they are STABLE, COPY batches under them.
pub fn install(server: &Server) {
    // The server's user may not be able to read the checkout.
    let library = server.directory().join("limit.so");
    std::fs::copy(variable("LIMIT_LIBRARY"), &library).unwrap();
    server.connect().run(&format!(
        "CREATE FUNCTION {LIMIT} RETURNS bigint STABLE LANGUAGE c AS '{0}';
         CREATE FUNCTION {UUID_LIMIT} RETURNS uuid STABLE LANGUAGE c AS '{0}';
         CREATE SEQUENCE plain",
        library.display()
    ));
}

/// One ID in each transaction, where the fast path does not help. A loop in the server spares the round trips.
fn judge_transactions(server: &Server, count: u32, card: &mut Scorecard) {
    let mut session = server.connect();
    let calls = ["pg_backend_pid()", NEXTVAL, "snowflake_nextval()"];
    let [bare, nextval, snowflake] = compare(ROUNDS, calls, |call| {
        let sql = format!(
            "DO $$ DECLARE id bigint; BEGIN FOR n IN 1..{count} LOOP id := {call}; COMMIT; END LOOP; END $$"
        );
        seconds(&mut session, &sql) * 1e9 / f64::from(count)
    });
    let [nextval, snowflake] = [nextval, snowflake].map(|it| it.minus(&bare));
    card.note("one `nextval` in each transaction, ns added", &nextval, 0);
    card.note("one `snowflake_nextval()` in each, ns added", &snowflake, 0);
    card.judge("one ID in each transaction / `nextval`", &snowflake.over(&nextval), AtMost(1.0));
}
