//! How fast the Rust client makes IDs, how often it asks the server, and how fast that grants.

use std::hint::black_box;
use std::time::{Duration, Instant};

use sequencer_core::id::layout::Layout;
use sequencer_core::lease::Term;
use sequencer_example::Ids;
use sequencer_tests::Server;

use crate::measure::{self, Samples, compare};
use crate::options::Options;
use crate::report::Scorecard;
use crate::report::Target::{AtLeast, AtMost, Under};

/// Each takes about a second, so together they span two terms.
const HOLDER_ROUNDS: usize = 61;
const IDS: u32 = 4_096_000;
const GRANT_ROUNDS: usize = 9;
const FULL_TERM: usize = 256;
const WIDE: &str = "time:41 node:2 sequence:20";

pub fn run(options: &Options) {
    let server = measure::server().start();
    server.connect().run("ALTER DATABASE postgres SET sequencer.lease_nodes = '16-31'");
    let mut card = Scorecard::new();
    holder(&server, options, &mut card);

    let mut databases = (0..).map(|number| {
        server.tenant(&format!("term_{number}"));
        let mut session = server.connect_as("postgres", &format!("term_{number}"));
        session.run("SET sequencer.lease_nodes = '16-31'");
        session
    });
    server.connect().run("ALTER DATABASE postgres RESET sequencer.lease_nodes");
    let [seconds] = compare(GRANT_ROUNDS, [()], |()| {
        let (mut session, start) = (databases.next().unwrap(), Instant::now());
        (0..FULL_TERM).for_each(|_| session.run("SELECT snowflake_lease()"));
        start.elapsed().as_secs_f64()
    });
    card.judge("a full term's 256 leases, one a transaction, s", &seconds, Under(2.0));
    card.print();
}

fn holder(server: &Server, options: &Options, card: &mut Scorecard) {
    let count = options.rows(IDS);
    let mut config = server.config();
    let ids = Ids::start(config.options("-c log_statement=all").clone(), Layout::default());
    let term = || Term::holding(Layout::default().decode(ids.next_id().unwrap()).unwrap().time_ms);
    // It is counted once the holder has had time to fetch the next lease.
    let requests = || {
        loop {
            let before = term();
            std::thread::sleep(Duration::from_millis(600));
            let count = server.log().matches("FROM snowflake_lease").count();
            if term() == before {
                return (before, count as f64);
            }
        }
    };
    let before = requests();
    let [rate] = compare(HOLDER_ROUNDS, [&ids], |ids| 1e3 / nanoseconds_each(ids, count));
    let after = requests();
    card.judge("a Rust holder, million IDs a second", &rate, AtLeast(4.0));
    if after.0 > before.0 {
        let each = (after.1 - before.1) / (after.0 - before.0) as f64;
        card.judge("its round trips a term", &Samples::from(each), AtMost(1.0));
    } else {
        println!("No term ended, so round trips were not counted.\n");
    }

    server.tenant("wide");
    let mut config = server.config();
    config.dbname("wide").options("-c sequencer.lease_nodes=2-3");
    let wide = Ids::start(config, WIDE.parse().unwrap());
    let [cost] = compare(GRANT_ROUNDS, [&wide], |ids| nanoseconds_each(ids, count));
    card.note("an ID in a layout that does not run out, ns", &cost, 1);
}

fn nanoseconds_each(ids: &Ids, count: u32) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| _ = black_box(ids.next_id().unwrap()));
    start.elapsed().as_secs_f64() * 1e9 / f64::from(count)
}
