//! What each 64-bit generator does when the clock returns to a time at which it issued IDs.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use sequencer_tests::{Server, Session};

use crate::options::Options;
use crate::peers;
use crate::report::Table;

const IDS: usize = 200;
/// Longer than sequencer's default `max_clock_drift`, so that any wait of its own ends first.
const PATIENCE: Duration = Duration::from_secs(8);
const HOUR_MS: i64 = 3_600_000;

struct Generator {
    name: &'static str,
    database: &'static str,
    call: &'static str,
}

#[derive(Clone, Copy)]
enum Fault {
    Restart,
    UncommittedCrash,
    Rollback { by_ms: i64 },
}

const FAULTS: [(&str, Fault); 4] = [
    ("fast restart, clock set back", Fault::Restart),
    ("crash before the caller commits, clock set back", Fault::UncommittedCrash),
    ("running clock set back a second", Fault::Rollback { by_ms: 1_000 }),
    ("running clock set back a minute", Fault::Rollback { by_ms: 60_000 }),
];

pub fn run(_: &Options) {
    let (server, peers) = peers::start(Server::builder(), |peer| peer.is_64_bit);
    server.connect().run("CREATE SEQUENCE plain");
    let local = [("sequencer", "snowflake_nextval()"), ("`nextval`", "nextval('plain')")]
        .map(|(name, call)| Generator { name, database: "postgres", call });
    let foreign = peers.iter().map(|peer| Generator {
        name: peer.name,
        database: peer.extension,
        call: peer.calls[0],
    });
    let generators: Vec<_> = local.into_iter().chain(foreign).collect();

    let mut headings = vec!["fault"];
    headings.extend(generators.iter().map(|generator| generator.name));
    let mut table = Table::new(&headings);
    for (description, fault) in FAULTS {
        let mut row = vec![description.to_owned()];
        row.extend(generators.iter().map(|generator| trial(&server, generator, fault)));
        table.row(&row);
    }
    table.print();
}

/// Draws IDs, applies the fault, and draws again from the same time on.
fn trial(server: &Server, generator: &Generator, fault: Fault) -> String {
    let connect = || server.connect_as("postgres", generator.database);
    let draw = format!(
        "SELECT id FROM (SELECT {} AS id, pg_sleep(0.001) FROM generate_series(1, {IDS})) AS paced",
        generator.call
    );

    // Leaves behind whatever the last trial issued.
    server.clock.jump_ms(HOUR_MS);
    let mut session = connect();
    session.run(&format!("SELECT {}", generator.call));
    session.run("CHECKPOINT");
    if let Fault::UncommittedCrash = fault {
        session.run("BEGIN");
    }
    let start_ms = server.clock.now_ms();
    let mut earlier = session.numbers(&draw);

    if let Fault::Rollback { by_ms } = fault {
        server.clock.run_from(start_ms + by_ms);
        earlier.push(session.number(&format!("SELECT {}", generator.call)));
    } else {
        server.stop(if let Fault::Restart = fault { "fast" } else { "immediate" });
        // Frozen, so that a slow start cannot carry the clock past the IDs at stake.
        server.clock.freeze_at(start_ms);
        server.launch();
        session = connect();
    }
    server.clock.run_from(start_ms);

    let start = Instant::now();
    match draw_patiently(server, session, &draw) {
        Some(Ok(later)) => describe(&earlier, &later, start.elapsed()),
        Some(Err(error)) => format!("error {}", error.code().expect("a server error").code()),
        None => format!("no answer in {PATIENCE:?}"),
    }
}

/// Crashes and restarts the server if no answer comes: a peer may ignore a cancel.
fn draw_patiently(
    server: &Server,
    mut session: Session,
    draw: &str,
) -> Option<Result<Vec<i64>, postgres::Error>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| sender.send(session.0.query(draw, &[])));
        let answer = receiver.recv_timeout(PATIENCE).ok();
        if answer.is_none() {
            server.restart("immediate");
        }
        Some(answer?.map(|rows| rows.iter().map(|row| row.get(0)).collect()))
    })
}

fn describe(earlier: &[i64], later: &[i64], elapsed: Duration) -> String {
    let issued: HashSet<_> = earlier.iter().collect();
    let outcome = match later.iter().filter(|id| issued.contains(id)).count() {
        0 if later.iter().min() > earlier.iter().max() => "no repeat".to_owned(),
        0 => "no repeat, out of order".to_owned(),
        repeats => format!("**{repeats} of {IDS} repeat**"),
    };
    format!("{outcome} ({:.1} s)", elapsed.as_secs_f64())
}
