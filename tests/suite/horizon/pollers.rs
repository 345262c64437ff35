//! Pollers beside writers that commit out of order, through a crash and a clock set back.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use sequencer_tests::{Server, Session, eventually};

use super::{INSERT, ISOLATION_LEVELS, start};

const WRITERS: usize = 16;
/// How many rows each poller must get before the next fault.
const ROWS_PER_STAGE: usize = 300;
const PAUSE: &str = "SELECT pg_sleep(random() ^ 3 / 50)";

type Outcome = Result<(), postgres::Error>;

#[derive(Default)]
struct Progress {
    last: i64,
    ids: Vec<i64>,
}

struct Poller {
    level: &'static str,
    progress: Mutex<Progress>,
}

impl Poller {
    fn poll(&self, session: &mut Session) -> Outcome {
        let last = self.progress.lock().unwrap().last;
        // The pause comes between the snapshot and the call.
        let rows = session.try_rows(&format!(
            "BEGIN ISOLATION LEVEL {} READ ONLY;
             SELECT id, snowflake_horizon() FROM ({PAUSE}) AS pause
             LEFT JOIN outbox ON id >= {last} AND id < (SELECT snowflake_horizon()) ORDER BY id;
             COMMIT",
            self.level
        ))?;
        let progress = &mut *self.progress.lock().unwrap();
        progress.last = last.max(rows[0][1].parse().unwrap());
        progress.ids.extend(rows.iter().filter_map(|row| row[0].parse::<i64>().ok()));
        Ok(())
    }

    fn count(&self) -> usize {
        self.progress.lock().unwrap().ids.len()
    }
}

/// One transaction, of a random shape.
fn write(session: &mut Session) -> Outcome {
    let dice =
        session.try_rows("SELECT floor(random() * 4), floor(random() * 5), gen_random_uuid()")?;
    let [body, end, name] = &dice[0][..] else { unreachable!() };
    let body = match &**body {
        "0" => format!("{INSERT}; {PAUSE}; {INSERT}"),
        "1" => format!("SAVEPOINT s; {INSERT}; {PAUSE}; ROLLBACK TO s; {INSERT}; RELEASE s"),
        // The IDs come before the XID.
        "2" => format!(
            "INSERT INTO outbox SELECT id FROM snowflake_series(3) AS id, LATERAL ({PAUSE} WHERE id > 0) AS pause"
        ),
        _ => INSERT.to_owned(),
    };
    session.try_rows(&format!("BEGIN; {body}; {PAUSE}"))?;
    match &**end {
        "0" => session.try_rows("ROLLBACK")?,
        "1" => {
            session.try_rows(&format!("PREPARE TRANSACTION '{name}'"))?;
            session.try_rows(PAUSE)?;
            session.try_rows(&format!("COMMIT PREPARED '{name}'"))?
        }
        _ => session.try_rows("COMMIT")?,
    };
    Ok(())
}

/// Keeps the writers and pollers busy during `story`, and crashes the server under them after it.
fn run_until_a_crash(server: &Server, pollers: &[Poller], story: impl FnOnce()) {
    let is_crashing = AtomicBool::new(false);
    let repeat = |mut session: Session, work: &dyn Fn(&mut Session) -> Outcome| loop {
        if let Err(error) = work(&mut session) {
            return assert!(is_crashing.load(SeqCst), "{error:?}");
        }
    };
    // Each session's delays and choices follow from its seed.
    let seeded = |seed: usize| {
        let mut session = server.connect();
        session.run(&format!("SELECT setseed({seed} / 100.0)"));
        session
    };
    let mut long = server.connect();
    long.run("BEGIN; INSERT INTO outbox VALUES (-1)");
    thread::scope(|scope| {
        for session in Vec::from_iter((0..WRITERS).map(seeded)) {
            scope.spawn(|| repeat(session, &write));
        }
        for (seed, poller) in (WRITERS..).zip(pollers) {
            let session = seeded(seed);
            scope.spawn(|| repeat(session, &|session| poller.poll(session)));
        }
        // Only the crash ends the threads, so it must come even if the story fails.
        let told = std::panic::catch_unwind(std::panic::AssertUnwindSafe(story));
        is_crashing.store(true, SeqCst);
        server.stop("immediate");
        told.unwrap();
    });
}

fn let_rows_pass(pollers: &[Poller]) {
    for (poller, before) in Vec::from_iter(pollers.iter().map(|poller| (poller, poller.count()))) {
        eventually("a poller gets more rows", || poller.count() >= before + ROWS_PER_STAGE);
    }
}

fn commit_prepared(session: &mut Session, names: Vec<String>) {
    for name in names {
        session.run(&format!("COMMIT PREPARED '{name}'"));
    }
}

#[test]
fn a_poller_under_each_isolation_level_gets_every_row_once() {
    const PREPARED: &str = "SELECT gid FROM pg_prepared_xacts";
    let server = start();
    let pollers = ISOLATION_LEVELS.map(|level| Poller { level, progress: Mutex::default() });

    run_until_a_crash(&server, &pollers, || {
        let_rows_pass(&pollers);
        server.clock.jump_ms(-200);
        let_rows_pass(&pollers);
        server.connect().run(&format!("BEGIN; {INSERT}; PREPARE TRANSACTION 'survivor'"));
    });

    server.clock.jump_ms(-200);
    server.configure("sequencer.clock_policy = logical");
    server.launch();
    let mut admin = server.connect();
    let survivors = admin.lines(PREPARED);
    run_until_a_crash(&server, &pollers, || {
        let enough = admin.number("SELECT count(*) FROM outbox") + ROWS_PER_STAGE as i64;
        eventually("rows overtake the survivors", || {
            thread::sleep(Duration::from_millis(20));
            admin.number("SELECT count(*) FROM outbox") > enough
        });
        commit_prepared(&mut admin, survivors);
        let_rows_pass(&pollers);
        server.clock.jump_ms(-200);
        let_rows_pass(&pollers);
    });

    server.launch();
    server.pass_the_mark();
    let mut session = server.connect();
    let survivors = session.lines(PREPARED);
    commit_prepared(&mut session, survivors);
    let all = session.numbers("SELECT id FROM outbox ORDER BY id");
    for poller in pollers {
        poller.poll(&mut session).unwrap();
        let ids = poller.progress.into_inner().unwrap().ids;
        assert!(ids == all, "{} got {} of {} rows", poller.level, ids.len(), all.len());
    }
}
