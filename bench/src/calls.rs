//! The cost of the generators and decoders, beside `nextval` and the peers.

use sequencer_tests::Server;

use crate::chart::{self, Bar};
use crate::cost::{self, CALIBRATION_ROWS, Case, Cost, NEXTVAL, POSTGRESQL, SEQUENCER, find};
use crate::measure::{self, DEFAULT_NEXTVAL, ORDERED};
use crate::options::Options;
use crate::peers::{self, PG_IDKIT, PGX_ULID, Peer};
use crate::report::Scorecard;
use crate::report::Target::AtMost;

const ULID: &str = "ulid_generate()";
const UUIDV7: &str = "uuidv7_generate()";

/// Our calls, and the greatest share of `nextval`'s cost that each may have.
const TARGETS: [(&str, f64); 8] = [
    (DEFAULT_NEXTVAL, 0.25),
    (ORDERED, 0.25),
    (ULID, 0.25),
    (UUIDV7, 0.25),
    ("ulid_generate_ordered()", 0.35),
    ("ticket_nextval('ticket')", 0.35),
    ("snowflake_timestamp(id)", 0.05),
    ("ulid_timestamp(ref)", 0.05),
];

pub fn run(options: &Options) {
    let (server, peers) = peers::start(measure::server(), |peer| peer.extension != PG_IDKIT);
    server.connect().run("CREATE SEQUENCE plain; SELECT ticket_create('ticket')");
    let costs = cost::measure(cases(&server, &peers, options.rows(CALIBRATION_ROWS)), options);

    cost::print(&costs);
    print_targets(&costs, &peers);
    if let Some(path) = &options.chart {
        std::fs::write(path, draw(&costs))
            .unwrap_or_else(|error| panic!("could not write {}: {error}", path.display()));
    }
}

fn cases(server: &Server, peers: &[&Peer], rows: u32) -> Vec<Case> {
    let mut local = vec![(POSTGRESQL, NEXTVAL)];
    local.extend(TARGETS.map(|(call, _)| (SEQUENCER, call)));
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

fn print_targets(costs: &[Cost], peers: &[&Peer]) {
    let ours = |call| find(costs, SEQUENCER, call);
    let mut card = Scorecard::new();
    let nextval = find(costs, POSTGRESQL, NEXTVAL);
    for (call, share) in TARGETS {
        let ratio = ours(call).added_ns.over(&nextval.added_ns);
        card.judge(&format!("`{call}` / `nextval`"), &ratio, AtMost(share));
    }
    for peer in peers {
        let theirs = find(costs, peer.name, peer.calls[0]);
        if peer.is_64_bit {
            let figure = format!("`{DEFAULT_NEXTVAL}` / {}", peer.name);
            card.judge(
                &figure,
                &ours(DEFAULT_NEXTVAL).added_ns.over(&theirs.added_ns),
                AtMost(0.25),
            );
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
