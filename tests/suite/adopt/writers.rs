//! Writers and subscribers go on through a move.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use sequencer_tests::{Server, Session, eventually};

use super::{ACCEPT_ALL, OFFLINE, ONLINE, adopt, plan, run};

const WRITERS: i64 = 4;
const SCHEMA: &str = "
    CREATE TABLE orders (id serial PRIMARY KEY, writer int, total int NOT NULL DEFAULT 0, updates int NOT NULL DEFAULT 0);
    CREATE TABLE items (id serial PRIMARY KEY, order_id int NOT NULL REFERENCES orders ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE INDEX ON items (order_id)";
const ROWS: &str = "
    INSERT INTO orders (writer) SELECT n % 4 FROM generate_series(1, 20000) AS n;
    INSERT INTO items (order_id) SELECT id FROM orders;
    CREATE FUNCTION count_update() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.updates := OLD.updates + sign(abs(NEW.id)); RETURN NEW; END';
    CREATE TRIGGER count_update BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION count_update()";
const RECORD: &str = "
    SELECT o.id, total, updates, count(i.id) FROM orders AS o LEFT JOIN items AS i ON order_id = o.id GROUP BY o.id ORDER BY 1";

/// Each order's total, number of updates and number of items.
type Record = BTreeMap<i64, [i64; 3]>;

/// Changes its own orders, with parents first and with children first, and fails on any error.
fn write(session: &mut Session, writer: i64, record: &mut Record, turn: i64) {
    let from = (turn * 7919) % 20_000;
    let id = *record.range(from..).chain(record.iter()).next().unwrap().0;
    let newest = *record.last_key_value().unwrap().0;
    match turn % 5 {
        0 => {
            let id = session.number(&format!(
                "BEGIN; INSERT INTO orders (writer) VALUES ({writer}) RETURNING id"
            ));
            session.run(&format!("INSERT INTO items (order_id) VALUES ({id}); COMMIT"));
            record.insert(id, [0, 0, 1]);
        }
        1 => {
            session.run(&format!("UPDATE orders SET total = {turn} WHERE id IN ({id}, {newest})"));
            for (_, order) in record.iter_mut().filter(|it| [id, newest].contains(it.0)) {
                *order = [turn, order[1] + 1, order[2]];
            }
        }
        2 => {
            session.run(&format!("INSERT INTO items (order_id) VALUES ({id})"));
            record.get_mut(&id).unwrap()[2] += 1;
        }
        3 => {
            session.run(&format!("DELETE FROM orders WHERE id = {id}"));
            record.remove(&id);
        }
        _ => {
            session.run(&format!("UPDATE orders SET id = -id WHERE id = {id}"));
            let [total, updates, items] = record.remove(&id).unwrap();
            record.insert(-id, [total, updates + 1, items]);
        }
    }
}

/// Runs `work` among the writers, and asserts that the rows are then what they have recorded.
fn among_writers(server: &Server, work: impl FnOnce()) {
    let (is_done, turns) = (AtomicBool::new(false), AtomicUsize::new(0));
    let writer = |writer: i64| {
        let mut session = server.connect();
        let ids = session.numbers(&format!("SELECT id FROM orders WHERE writer = {writer}"));
        let mut record: Record = ids.into_iter().map(|id| (id, [0, 0, 1])).collect();
        for turn in (0..).take_while(|_| !is_done.load(SeqCst)) {
            write(&mut session, writer, &mut record, turn);
            turns.fetch_add(1, SeqCst);
        }
        record
    };
    let wait_for_writes = || {
        let start = turns.load(SeqCst);
        eventually("the writers write", || turns.load(SeqCst) > start + 100);
    };
    let record: Record = thread::scope(|scope| {
        let writers: Vec<_> =
            (0..WRITERS).map(|number| scope.spawn(move || writer(number))).collect();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            wait_for_writes();
            work();
            wait_for_writes();
        }));
        is_done.store(true, SeqCst);
        outcome.unwrap();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let recorded: Vec<_> = record
        .iter()
        .map(|(id, [total, updates, items])| format!("{id}|{total}|{updates}|{items}"))
        .collect();
    assert!(server.connect().lines(RECORD) == recorded, "the rows are not those that were written");
    assert!(*record.last_key_value().unwrap().0 > i32::MAX.into());
}

#[test]
fn rows_equal_the_writers_record_and_no_write_fails() {
    for mode in [ONLINE, OFFLINE] {
        let server = Server::start();
        let mut session = server.connect();
        session.run(&format!("{SCHEMA}; {ROWS}; SET sequencer.backfill_delay = '5ms'"));
        among_writers(&server, || adopt(&mut session, mode));
    }
}

#[test]
fn two_adoptions_at_once_deadlock_neither_with_writers_nor_with_each_other() {
    let server = Server::start();
    server.connect().run(&format!("{SCHEMA}; {ROWS}"));
    among_writers(&server, || {
        thread::scope(|scope| {
            for table in ["orders", "items"] {
                let mut session = server.connect();
                scope.spawn(move || {
                    session.run(&format!("SELECT snowflake_adopt('{table}', 'id', false)"))
                });
            }
        });
    });
    assert!(!server.log().contains("deadlock"));
}

/// A publisher with rows, and a subscriber that has caught up.
fn replicating() -> [Server; 2] {
    let [publisher, subscriber] =
        [(); 2].map(|()| Server::builder().set("wal_level = logical").start());
    publisher
        .connect()
        .run(&format!("{SCHEMA}; {ROWS}; CREATE PUBLICATION everything FOR ALL TABLES"));
    let mut session = subscriber.connect();
    session.run(SCHEMA);
    session.run(&format!(
        "CREATE SUBSCRIPTION s CONNECTION '{}' PUBLICATION everything",
        publisher.conninfo()
    ));
    eventually("the tables are copied", || {
        session.text("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel") == "t"
    });
    [publisher, subscriber]
}

fn assert_keeps_up(publisher: &Server, subscriber: &Server) {
    let (rows, mut session) = (publisher.connect().lines(RECORD), subscriber.connect());
    eventually("the subscriber catches up", || session.lines(RECORD) == rows);
    assert!(!subscriber.log().contains("ERROR"));
}

#[test]
fn a_subscriber_keeps_up_when_the_hints_are_followed() {
    for mode in [ONLINE, OFFLINE] {
        let [publisher, subscriber] = replicating();
        let mut session = publisher.connect();
        let hints = session.lines(&format!("SELECT hint FROM snowflake_adopt_risks({mode}) WHERE risk = 'change_feed' AND object LIKE 'public.%'"));
        assert_eq!(hints.len(), 2);
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for hint in &hints {
            let mut parts = hint.split("Once it has caught up with the swap, run: ");
            before.push(parts.next().unwrap().split_once(": ").unwrap().1.to_owned());
            after.extend(parts.map(str::to_owned));
        }
        run(&mut subscriber.connect(), &before);
        among_writers(&publisher, || adopt(&mut session, mode));
        assert_keeps_up(&publisher, &subscriber);

        run(&mut subscriber.connect(), &after);
        session.run("INSERT INTO items (order_id) SELECT max(id) FROM orders");
        assert_keeps_up(&publisher, &subscriber);
        subscriber
            .connect()
            .holds("SELECT count(*) = 0 FROM pg_attribute WHERE attname ~ '^sequencer_'");
    }
}

#[test]
fn a_subscriber_can_itself_be_widened_online() {
    let [publisher, subscriber] = replicating();
    let mut session = subscriber.connect();
    let arguments = format!("tables => '{{}}', also => '{{orders.id,items.id}}', {ONLINE}");
    for statement in plan(&mut session, &arguments) {
        publisher.connect().run("WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items (order_id) TABLE new");
        assert_keeps_up(&publisher, &subscriber);
        session.run(&statement);
    }
    adopt(&mut publisher.connect(), "tables => '{orders}'");
    publisher.connect().run("INSERT INTO orders DEFAULT VALUES");
    assert_keeps_up(&publisher, &subscriber);
}

#[test]
fn a_table_that_is_both_published_and_subscribed_is_not_filled_online() {
    let [_publisher, subscriber] = replicating();
    let mut session = subscriber.connect();
    session.run("CREATE PUBLICATION back FOR TABLE orders");
    let error = session.fails(
        &format!("SELECT snowflake_widen({ONLINE}, {ACCEPT_ALL})"),
        "55006",
        "cannot widen",
    );
    assert!(
        error.detail().unwrap().starts_with("Table public.orders is both published and subscribed")
    );
    assert_ne!(plan(&mut session, OFFLINE), [""; 0]);
}
