//! What one call adds to a bare query, beside `nextval` and the peers.

use std::time::Duration;

use sequencer_tests::{Server, Session};

use crate::chart::{self, Bar};
use crate::measure::{self, Samples, WIDE_NEXTVAL, interleave, seconds};
use crate::options::Options;
use crate::peers::{self, PGX_ULID, Peer};
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Scorecard, Table};

const ROUNDS: usize = 41;
const TIME_PER_SAMPLE: Duration = Duration::from_millis(50);
const CALIBRATION_ROWS: u32 = 50_000;

const SEQUENCER: &str = "sequencer";
const POSTGRESQL: &str = "PostgreSQL";

const NEXTVAL: &str = "nextval('plain')";
const DEFAULT_NEXTVAL: &str = "snowflake_nextval()";
const ULID: &str = "ulid_generate()";
const UUIDV7: &str = "uuidv7_generate()";

/// Our calls, and the greatest share of `nextval`'s cost that each may have.
const TARGETS: [(&str, f64); 7] = [
    (WIDE_NEXTVAL, 0.15),
    (ULID, 0.25),
    (UUIDV7, 0.25),
    ("ulid_generate_ordered()", 0.35),
    ("ticket_nextval('ticket')", 0.35),
    ("snowflake_timestamp(id)", 0.05),
    ("ulid_timestamp(ref)", 0.05),
];

struct Case {
    provider: &'static str,
    call: &'static str,
    session: Session,
    /// The columns of every row: what the decoders read.
    columns: &'static str,
    rows: u32,
}

struct Cost {
    provider: &'static str,
    call: &'static str,
    added_ns: Samples,
    millions_per_second: Samples,
}

impl Case {
    /// The nanoseconds a row takes without the call, and with it.
    fn sample(&mut self) -> (f64, f64) {
        let Self { columns, rows, .. } = *self;
        let [bare, full] = ["id", self.call].map(|counted| {
            // OFFSET 0 keeps the planner from folding a decoder's argument into a constant.
            let sql = format!(
                "SELECT count({counted})
                 FROM (SELECT generate_series(1, {rows}), * FROM (SELECT {columns} OFFSET 0) AS once) AS series"
            );
            seconds(&mut self.session, &sql) * 1e9 / f64::from(rows)
        });
        (bare, full)
    }

    /// Warms the backend up, and picks the number of rows that takes about `time`.
    fn calibrate(&mut self, time: Duration) {
        self.sample();
        let (bare, full) = self.sample();
        self.rows = (time.as_nanos() as f64 / (bare + full)).ceil() as u32;
    }
}

pub fn run(options: &Options) {
    let (server, peers) = peers::start(measure::server(), |_| true);
    server.connect().run("CREATE SEQUENCE plain; SELECT ticket_create('ticket')");
    let mut cases = cases(&server, &peers, options.rows(CALIBRATION_ROWS));
    for case in &mut cases {
        case.calibrate(options.duration(TIME_PER_SAMPLE));
    }
    let outcomes = interleave(ROUNDS, &mut cases, Case::sample);
    let costs: Vec<_> = std::iter::zip(cases, outcomes)
        .map(|(Case { provider, call, .. }, outcomes)| Cost {
            provider,
            call,
            added_ns: Samples::of(&outcomes, |(bare, full)| full - bare),
            millions_per_second: Samples::of(&outcomes, |(_, full)| 1e3 / full),
        })
        .collect();

    print_costs(&costs);
    print_targets(&costs, &peers);
    if let Some(path) = &options.chart {
        std::fs::write(path, draw(&costs))
            .unwrap_or_else(|error| panic!("could not write {}: {error}", path.display()));
    }
}

fn cases(server: &Server, peers: &[&Peer], rows: u32) -> Vec<Case> {
    let mut local = vec![(POSTGRESQL, NEXTVAL)];
    local.extend(TARGETS.map(|(call, _)| (SEQUENCER, call)));
    local.push((SEQUENCER, DEFAULT_NEXTVAL));
    if server.major_version() >= 18 {
        local.push((POSTGRESQL, "uuidv7()"));
    }
    let local = local.into_iter().map(|(provider, call)| Case {
        provider,
        call,
        session: server.connect(),
        columns: "snowflake_min(now()) AS id, ulid_min(now()) AS ref",
        rows,
    });
    let foreign = peers.iter().flat_map(|peer| {
        peer.calls.iter().map(|call| Case {
            provider: peer.name,
            call,
            session: server.connect_as("postgres", peer.extension),
            columns: "1::bigint AS id, gen_random_uuid() AS ref",
            rows,
        })
    });
    local.chain(foreign).collect()
}

fn find<'a>(costs: &'a [Cost], provider: &str, call: &str) -> &'a Cost {
    costs.iter().find(|cost| (cost.provider, cost.call) == (provider, call)).expect(call)
}

fn print_costs(costs: &[Cost]) {
    let nextval = find(costs, POSTGRESQL, NEXTVAL);
    let mut table = Table::new(&["from", "call", "ns added", "of `nextval`"]);
    for cost in costs {
        table.row(&[
            cost.provider.into(),
            format!("`{}`", cost.call),
            cost.added_ns.show(1),
            format!("{:.2}", cost.added_ns.over(&nextval.added_ns).median()),
        ]);
    }
    table.print();
}

fn print_targets(costs: &[Cost], peers: &[&Peer]) {
    let ours = |call| find(costs, SEQUENCER, call);
    let mut card = Scorecard::new();
    let nextval = find(costs, POSTGRESQL, NEXTVAL);
    for (call, share) in TARGETS {
        let ratio = ours(call).added_ns.over(&nextval.added_ns);
        card.judge(&format!("`{call}` / `nextval`"), &ratio, AtMost(share));
    }
    let rate = &ours(DEFAULT_NEXTVAL).millions_per_second;
    card.judge(&format!("`{DEFAULT_NEXTVAL}`, million IDs a second"), rate, AtLeast(4.0));
    for peer in peers {
        let theirs = find(costs, peer.name, peer.calls[0]);
        if peer.is_64_bit {
            // Their layouts stop at the same 4,096 IDs a millisecond, so a tie is within 2%.
            let figure = format!("`{DEFAULT_NEXTVAL}` / {}, IDs a second", peer.name);
            card.judge(&figure, &rate.over(&theirs.millions_per_second), AtLeast(0.98));
        } else if peer.extension == PGX_ULID {
            for call in [ULID, UUIDV7] {
                let figure = format!("`{call}` / {}'s `{}`", peer.name, theirs.call);
                card.judge(&figure, &ours(call).added_ns.over(&theirs.added_ns), AtMost(0.6));
            }
        }
    }
    card.print();
}

fn draw(costs: &[Cost]) -> String {
    let bars = costs.iter().map(|cost| Bar {
        label: format!("{}: {}", cost.provider, cost.call),
        value: cost.added_ns.median(),
        is_highlighted: cost.provider == SEQUENCER,
    });
    chart::draw("Nanoseconds that a call adds to a query (less is better)", bars.collect())
}
