//! The SQL functions `sequencer_advise()` and `sequencer_stress()`, and the parsing of their JSON.

use pgrx::iter::SetOfIterator;
use pgrx::pg_extern;
use sequencer_rules::advisor::InputError;
use sequencer_rules::advisor::advice::Requirements;
use sequencer_rules::advisor::stress::{Plan, Scenario};

use crate::layout::SnowflakeLayout;
use crate::pg::caller::Caller;
use crate::pg::clock;
use crate::pg::datum::Json;
use crate::pg::error::{Code, Error};
use crate::pg::row::{Row, row};

#[pg_extern(sql = false)]
fn sequencer_advise(requirements: Json<'_>, caller: Caller<'_>) -> SetOfIterator<'static, Row> {
    let requirements = read("requirements", &requirements, Requirements::from_json);
    let advice = requirements.advise(clock::now_ms(), &caller.updated_extension().prefix());
    SetOfIterator::new((1_i32..).zip(advice).map(|(rank, it)| {
        row![
            rank,
            it.scheme.name(),
            it.fits,
            it.layout.map(SnowflakeLayout),
            it.column_sql,
            it.reasons
        ]
    }))
}

#[pg_extern(sql = false)]
fn sequencer_stress(plan: Json<'_>) -> SetOfIterator<'static, Row> {
    let plan = read("stress plan", &plan, Plan::from_json);
    let now_ms = clock::now_ms();
    SetOfIterator::new(Scenario::ALL.into_iter().map(move |scenario| {
        let it = plan.run(scenario, now_ms, &clock::check_for_cancel);
        row![
            scenario.name(),
            it.ids,
            it.duplicates,
            it.refused,
            it.longest_wait_ms,
            it.worst_disorder_ms,
            it.hottest_shard_share,
            it.verdict.name(),
            it.note,
        ]
    }))
}

fn read<T>(what: &str, json: &Json, parse: impl FnOnce(&str) -> Result<T, InputError>) -> T {
    let json = json.input(&format!("the {what}")).unwrap_or_else(|error| error.raise());
    parse(&json).unwrap_or_else(|cause| {
        let (code, message) = match &cause {
            InputError::NotAnObject => {
                (Code::ERRCODE_INVALID_PARAMETER_VALUE, format!("invalid {what}"))
            }
            InputError::Key { key, .. } => (
                Code::ERRCODE_INVALID_PARAMETER_VALUE,
                format!("invalid entry \"{key}\" in the {what}"),
            ),
            InputError::TooLarge { .. } => {
                (Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED, format!("the {what} is too large"))
            }
        };
        Error::new(code, message).detail(cause).raise()
    })
}
