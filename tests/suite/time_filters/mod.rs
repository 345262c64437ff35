//! Queries on an ID's time give the same rows as without the planner's help, by a better plan.

mod errors;
mod other_plans;
mod random;
mod ranges;
mod shapes;

use sequencer_tests::Session;

/// A column's type, its decoder, and the first ID at time `?`.
const KINDS: [(&str, &str, &str); 4] = [
    ("bigint", "snowflake_timestamp(id)", "snowflake_min(?)"),
    ("bigint", "snowflake_timestamp(id, 'discord')", "snowflake_min(?, 'discord')"),
    ("ulid", "ulid_timestamp(id)", "ulid_min(?)"),
    ("uuid", "uuidv7_timestamp(id)", "uuidv7_min(?)"),
];

fn estimate(session: &mut Session, statement: &str) -> f64 {
    let plan: serde_json::Value =
        serde_json::from_str(&session.text(&format!("EXPLAIN (FORMAT JSON) {statement}"))).unwrap();
    plan[0]["Plan"]["Plan Rows"].as_f64().unwrap()
}
