//! snowflake_adopt and snowflake_adopt_schema.

mod column;
mod fill;
mod interruptions;
mod locks;
mod notes;
mod refusals;
mod schema;
mod shop;
mod writers;

use sequencer_tests::Session;

/// The statements of the plan that `snowflake_adopt_schema` makes from these arguments.
fn plan(session: &mut Session, arguments: &str) -> Vec<String> {
    session.lines(&format!(
        "SELECT statement FROM snowflake_adopt_schema({arguments}) WHERE statement IS NOT NULL ORDER BY step"
    ))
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

const ONLINE: &str = "online => true";
const OFFLINE: &str = "online => false";
const WAITING: &str = "SELECT count(*) FROM pg_locks WHERE NOT granted";
