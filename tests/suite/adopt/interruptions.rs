//! An online plan can stop anywhere.

use std::thread;

use sequencer_tests::{Server, Session, eventually};

use super::shop::{self, APPLICATION, Snapshot};
use super::{ONLINE, WAITING, adopt, plan, run, swap_in};

/// It stands in the way of every kind of step, and so keeps the step running.
const LONG_TRANSACTION: &str = "
    BEGIN ISOLATION LEVEL REPEATABLE READ;
    LOCK customers, orders, lines, events, receipts, notes, flags, refunds IN ROW EXCLUSIVE MODE;
    SELECT FROM orders WHERE id = 200 FOR UPDATE";

/// The steps that leave a trace in the catalogs, in a form that ignores their order.
fn traceable(statements: &[String]) -> Vec<Vec<&str>> {
    let is_traceable =
        |it: &&String| !["ANALYZE", "CALL", "DROP INDEX"].iter().any(|start| it.starts_with(start));
    let mut steps: Vec<Vec<_>> =
        statements.iter().filter(is_traceable).map(|it| it.lines().collect()).collect();
    steps.iter_mut().for_each(|lines| lines.sort_unstable());
    steps.sort();
    steps
}

/// `interrupt` is given each step to stop, and must leave the server running.
fn interrupt_each_step(interrupt: impl Fn(&Server, Session, &str)) {
    let server = Server::start();
    let connect = || server.connect_as("shop", "shop");
    let arguments = shop::arguments(ONLINE);
    let statements = plan(&mut shop::create(&server), &arguments);
    let before = Snapshot::take(&server);
    let mut abandoned_indexes = 0;

    for (place, statement) in
        statements.iter().enumerate().filter(|it| !it.1.starts_with("ANALYZE"))
    {
        let mut blocker = connect();
        blocker.run(LONG_TRANSACTION);
        interrupt(&server, connect(), statement);
        drop(blocker);
        // That spares the wait for the mark after a crash.
        server.clock.jump_ms(3_000);
        let mut owner = connect();
        owner.run(APPLICATION);

        let rest = plan(&mut owner, &arguments);
        let drops: Vec<_> =
            rest.iter().filter(|it| it.starts_with("DROP INDEX")).cloned().collect();
        abandoned_indexes += drops.len();
        run(&mut owner, &drops);
        if traceable(&rest) == traceable(&statements[place..]) {
            owner.run(statement);
        } else {
            assert_eq!(traceable(&rest), traceable(&statements[place + 1..]), "after {statement}");
        }
    }
    assert!(abandoned_indexes > 10, "{abandoned_indexes}");
    assert_eq!(plan(&mut connect(), &arguments), [""; 0]);
    before.assert_moved(&server, |_| true);
}

#[test]
fn after_a_cancel_in_any_step_a_new_plan_has_the_steps_that_remain() {
    interrupt_each_step(|_, mut session, statement| {
        session.run("SET statement_timeout = '150ms'");
        if let Err(error) = session.try_rows(statement) {
            assert_eq!(error.code().unwrap().code(), "57014", "{statement}: {error:?}");
        }
    });
}

#[test]
fn after_a_crash_in_any_step_a_new_plan_has_the_steps_that_remain() {
    interrupt_each_step(|server, mut session, statement| {
        let mut watcher = server.connect();
        thread::scope(|scope| {
            let step = scope.spawn(|| session.try_rows(statement));
            eventually("the step waits or ends", || {
                step.is_finished() || watcher.number(WAITING) > 0
            });
            server.stop("immediate");
        });
        server.launch();
    });
}

#[test]
fn past_a_step_that_failed_nothing_is_swapped() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    let (before, arguments) = (Snapshot::take(&server), shop::arguments(ONLINE));
    for failed in [
        "ALTER TABLE public.orders ADD COLUMN",
        "snowflake_adopt_fill('public.events_odd'",
        "snowflake_adopt_validate('public.orders'",
        "ON public.orders USING hash",
    ] {
        let statements = plan(&mut owner, &arguments);
        let (swap, failed) =
            (swap_in(&statements), statements.iter().position(|it| it.contains(failed)).unwrap());
        for (place, statement) in statements.iter().enumerate().filter(|it| it.0 != failed) {
            if place == swap {
                owner.fails(statement, "55006", "has not succeeded");
            } else {
                _ = owner.try_rows(statement);
            }
        }
        owner.holds("SELECT pg_typeof(max(id)) = 'integer'::regtype FROM customers");
        owner.run(APPLICATION);
        owner.run(back_out());
        before.assert_kept(&server, &[], |_| false);
    }
    adopt(&mut owner, &arguments);
    before.assert_moved(&server, |_| true);
}

#[test]
fn the_swap_refuses_an_index_that_is_invalid_and_a_trigger_that_is_off() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES");
    for damage in [
        "UPDATE pg_index SET indisvalid = false WHERE indexrelid::regclass::text ~ '^sequencer_'",
        "ALTER TABLE t DISABLE TRIGGER USER",
    ] {
        let statements = plan(&mut session, ONLINE);
        let swap = swap_in(&statements);
        run(&mut session, &statements[..swap]);
        session.run(damage);
        session.fails(&statements[swap], "55006", "has not succeeded");
    }
    // Without its trigger, a row is refused rather than lost.
    session.fails("INSERT INTO t DEFAULT VALUES", "23514", "sequencer_");
    adopt(&mut session, ONLINE);
    session.holds("SELECT id = 1 FROM t");
}

/// The statement that the manual gives.
fn back_out() -> &'static str {
    let section =
        include_str!("../../../docs/adopting.md").split_once("### Backing out").unwrap().1;
    section.split("```").nth(1).unwrap().strip_prefix("sql").unwrap()
}

#[test]
fn the_manuals_way_back_leaves_the_schema_as_it_was() {
    let server = Server::start();
    let mut owner = shop::create(&server);
    let (before, statements) =
        (Snapshot::take(&server), plan(&mut owner, &shop::arguments(ONLINE)));
    let swap = swap_in(&statements);
    for end in [1, swap / 3, swap] {
        run(&mut owner, &statements[..end]);
        owner.fails(
            &format!("SELECT snowflake_adopt_schema({})", shop::arguments("online => false")),
            "55006",
            "being widened online",
        );
        owner.run(back_out());
        owner.run(APPLICATION);
        before.assert_kept(&server, &[], |_| false);
    }
}
