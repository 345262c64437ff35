//! Patroni, whose members share one configuration, through a switchover and a killed leader.

mod cluster;

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fs, thread};

use cluster::{CONFIGURATION, Cluster};
use postgres::{Config, NoTls};
use sequencer_tests::{Session, assert_distinct, eventually};

use crate::project;

const WRITERS: usize = 4;
const SHARED: usize = 7;
/// PostgreSQL's own errors from a server that is stopping.
const SHUTDOWNS: [&str; 2] = ["57P01", "57P02"];

/// What the clients have received.
#[derive(Default)]
struct Ledger {
    ids: Vec<i64>,
    errors: Vec<String>,
}

fn node_of(id: i64) -> usize {
    (id >> 17 & 31) as usize
}

/// Inserts for as long as the test holds the ledger, and reconnects as an application would.
fn write(leader: &Config, ledger: &Weak<Mutex<Ledger>>) {
    let mut session = None;
    while let Some(ledger) = ledger.upgrade() {
        thread::sleep(Duration::from_millis(if session.is_some() { 5 } else { 100 }));
        session = session.or_else(|| leader.connect(NoTls).ok().map(Session));
        let Some(client) = &mut session else { continue };
        match client.try_rows("INSERT INTO orders SELECT FROM generate_series(1, 10) RETURNING id")
        {
            Ok(rows) => {
                ledger
                    .lock()
                    .unwrap()
                    .ids
                    .extend(rows.iter().map(|row| row[0].parse::<i64>().unwrap()));
            }
            Err(error) => {
                if error.code().is_some_and(|code| !SHUTDOWNS.contains(&code.code())) {
                    ledger.lock().unwrap().errors.push(format!("{error:?}"));
                }
                session = None;
            }
        }
    }
}

#[test]
fn members_of_patroni_number_themselves_and_fail_over_unattended() {
    let manual = fs::read_to_string(project().join("docs/many-nodes.md")).unwrap();
    let recipe = manual.split("```yaml\n").find(|block| block.starts_with("bootstrap:")).unwrap();
    assert!(CONFIGURATION.contains(recipe.split_once("```").unwrap().0));

    let mut cluster = Cluster::start();
    let mut admin = cluster.connect();
    admin.run("CREATE EXTENSION sequencer; CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval())");
    assert_eq!(admin.text("SHOW sequencer.on_copy"), "error");
    admin.fails(
        "SET sequencer.node_id = 'env:PATRONI_NAME'; SELECT snowflake_nextval()",
        "22023",
        "Patroni keeps its own variables",
    );

    let ledger = Arc::new(Mutex::new(Ledger::default()));
    for _ in 0..WRITERS {
        let (leader, ledger) = (cluster.leader(), Arc::downgrade(&ledger));
        thread::spawn(move || write(&leader, &ledger));
    }
    let await_writes = |leaders: &[usize]| {
        let before = ledger.lock().unwrap().ids.len();
        let mut leader = 0;
        eventually("the writers get IDs from the leader", || {
            let Ledger { ids, errors } = &*ledger.lock().unwrap();
            assert_eq!(*errors, [""; 0]);
            leader = ids.last().map_or(0, |&id| node_of(id));
            ids.len() > before + 2000 && leaders.contains(&leader)
        });
        leader
    };
    await_writes(&[1]);
    cluster.switch_over_to(2);
    await_writes(&[2]);
    cluster.await_standbys(2);

    cluster.kill(2);
    let heir = await_writes(&[1, 3]);
    cluster.launch(2);
    cluster.await_standbys(2);
    cluster.switch_over_to(2);
    await_writes(&[2]);

    let node = cluster.connect().text("SELECT node_id, source, is_copy FROM sequencer_node");
    assert_eq!(node, "2|env:MEMBER|f");

    // With one node ID for all members, each new leader takes the half that the last one left free.
    cluster.connect().run(&format!(
        "ALTER DATABASE postgres SET sequencer.on_copy = warn; ALTER DATABASE postgres SET sequencer.node_id = {SHARED}"
    ));
    let halves = [None, Some(1), Some(2)].map(|leader| {
        if let Some(leader) = leader {
            cluster.await_standbys(2);
            cluster.switch_over_to(leader);
        }
        await_writes(&[SHARED]);
        ledger.lock().unwrap().ids.last().unwrap() >> 16 & 1
    });
    assert!(halves[0] != halves[1] && halves[1] != halves[2], "{halves:?}");

    let ids = ledger.lock().unwrap().ids.clone();
    println!("{} IDs, from members 1, 2, {heir}, 2, 1 and 2", ids.len());
    assert_distinct(ids);
}
