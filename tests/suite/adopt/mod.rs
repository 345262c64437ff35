//! Moving keys to Snowflake IDs, and taking the extension out again.

mod column;
mod fill;
mod interruptions;
mod locks;
mod phases;
mod refusals;
mod removal;
mod risks;
mod schema;
mod shop;
mod writers;

use sequencer_tests::Session;

/// The statements of the plan that `call` makes.
#[track_caller]
fn statements(session: &mut Session, call: &str) -> Vec<String> {
    session
        .lines(&format!("SELECT statement FROM {call} WHERE statement IS NOT NULL ORDER BY step"))
}

/// The statements that widen, and then one that plans the switch and runs it. All risks are accepted.
/// `arguments` are those of `snowflake_widen`, with `also` and `online` last.
#[track_caller]
fn plan(session: &mut Session, arguments: &str) -> Vec<String> {
    let schema = session.text("SELECT extnamespace::regnamespace FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'sequencer'");
    let call = |phase: &str, arguments: &str| {
        let all = format!("{}, {ACCEPT_ALL}", arguments.trim_end_matches([',', ' ']));
        format!("{schema}.snowflake_{phase}({})", all.trim_start_matches(','))
    };
    let scope =
        ["also =>", "online =>"].iter().fold(arguments, |text, it| text.split(it).next().unwrap());
    let switch = call("switch", scope);
    let mut steps = statements(session, &call("widen", arguments));
    if !steps.is_empty() || !statements(session, &switch).is_empty() {
        steps.push(format!(
            "DO $switch$ DECLARE s pg_catalog.text; BEGIN
                 FOR s IN SELECT statement FROM {switch} WHERE statement IS NOT NULL LOOP EXECUTE s; END LOOP;
             END $switch$"
        ));
    }
    steps
}

#[track_caller]
fn run(session: &mut Session, statements: &[String]) {
    for statement in statements {
        session.run(statement);
    }
}

#[track_caller]
fn adopt(session: &mut Session, arguments: &str) {
    let statements = plan(session, arguments);
    run(session, &statements);
}

/// The place of an online plan's swap.
fn swap_in(statements: &[String]) -> usize {
    statements.iter().position(|statement| statement.contains("snowflake_adopt_begin")).unwrap()
}

const ACCEPT_ALL: &str = "accept => '{change_feed,column_order,framework,narrow_column,narrow_use,partition,refresh,sequence_use,serial_times}'";
const ONLINE: &str = "online => true";
const OFFLINE: &str = "online => false";
const WAITING: &str = "SELECT count(*) FROM pg_locks WHERE NOT granted";
