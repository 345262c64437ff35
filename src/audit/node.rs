//! The node's ID and clock.

use sequencer_core::audit::{Finding, Severity};
use sequencer_core::generator::settings::NodeId;
use sequencer_core::generator::snowflake::Refusal;
use serde::Deserialize;

use crate::node::mark::{self, MarkSequence};
use crate::node::{id, mending, settings};
use crate::pg::error::Error;
use crate::pg::extension::Extension;
use crate::pg::spi;
use crate::snowflake::refusal;

const SETTING: &str = "sequencer.node_id";

pub fn check(extension: Extension) -> Vec<Finding> {
    let mark = MarkSequence(extension).get();
    let fails = |object, error: Error| {
        let finding = format!("Snowflake generation fails: {}.", error.message);
        Severity::Error.finding(object, finding, error.hint.unwrap_or_default())
    };
    if mark.had_node_id && matches!(id::get(), Ok(NodeId::Unset)) {
        id::catch_up();
    }
    let of_node_id = match id::get() {
        Err(error) => Some(fails(SETTING, error)),
        Ok(NodeId::Unset) if mark.had_node_id => Some(fails(SETTING, refusal::explain(Refusal::NodeIdLost))),
        Ok(NodeId::Unset) => replicates().then(|| {
            Severity::Warning.finding(
                SETTING,
                "The node ID is unset, and the database has publications or subscriptions. Another writer may be node 0 too.",
                "Have a superuser give every server that generates Snowflake IDs its own sequencer.node_id.",
            )
        }),
        Ok(_) => None,
    };

    let of_settings = settings::lost().map(|(name, error)| fails(name, error));

    let behind_ms = mark::clock_behind_ms(mark);
    let of_clock = (behind_ms > 0).then(|| {
        let severity = if behind_ms > settings::max_drift_ms() { Severity::Error } else { Severity::Warning };
        severity.finding(
            "clock",
            format!("The clock is {behind_ms} ms behind the time up to which IDs may have been issued."),
            if mark.is_advanced() {
                mending::way_back(extension)
            } else {
                "Correct the clock or let it catch up. If it was ahead and is now right, a superuser can call sequencer_reset_clock().".to_owned()
            },
        )
    });
    of_node_id.into_iter().chain(of_settings).chain(of_clock).collect()
}

fn replicates() -> bool {
    #[derive(Deserialize)]
    struct Row {}

    let sql = "SELECT FROM pg_publication UNION ALL \
               SELECT FROM pg_subscription JOIN pg_database AS d ON d.oid = subdbid WHERE datname = current_database()";
    !spi::query::<Row>(sql, &[]).is_empty()
}
