//! Checks this server's node ID, settings, claim and clock, and the node IDs of a Citus cluster.

use pgrx::pg_sys::Oid;
use sequencer_core::node::claim::Claim;
use sequencer_core::node::settings::OnCopy;
use sequencer_rules::audit::{self, Finding, Severity};
use serde::Deserialize;

use crate::node::store::{self, Store};
use crate::node::{self, copies, replication, settings};
use crate::pg::error::Error;
use crate::pg::extension::Extension;
use crate::pg::{server, spi};
use crate::snowflake::admin;

const SETTING: &str = "sequencer.node_id";

pub fn check(extension: Extension) -> Vec<Finding> {
    let mut findings = check_node_id(extension);
    findings.extend(settings::lost().map(|(name, error)| fails(name, error)));
    findings.extend(check_clock(extension));
    findings
}

fn fails(object: &str, error: Error) -> Finding {
    let finding = format!("Snowflake generation fails: {}.", error.message);
    Severity::Error.finding(object, finding, error.hint.unwrap_or_default())
}

fn check_node_id(extension: Extension) -> Vec<Finding> {
    let (node_id, original) = match copies::node_id_and_foreign_claim(extension) {
        Ok(found) => found,
        Err(error) => return vec![fails(SETTING, error)],
    };
    if node_id.is_unset() && replication::is_two_way() {
        return vec![fails(SETTING, replication::explain())];
    }
    let of_replication = (node_id.is_unset() && replicates()).then(|| {
        Severity::Warning.finding(
            SETTING,
            "The node ID is unset, and the database has publications or subscriptions. Another writer may have the same one.",
            "Have a superuser give every server that generates Snowflake IDs its own sequencer.node_id.",
        )
    });
    of_replication.into_iter().chain(original.map(report_copy)).collect()
}

fn report_copy(claim: Claim) -> Finding {
    let (severity, state) = match settings::on_copy() {
        _ if server::is_standby() => (Severity::Info, "Once promoted, this standby will be a copy"),
        OnCopy::Error => (Severity::Error, "Snowflake generation fails, as this server is a copy"),
        OnCopy::Warn => (Severity::Warning, "This server is a copy"),
        OnCopy::Ignore => (Severity::Info, "This server is a copy"),
    };
    let finding = format!("{state} of node {}. {}", claim.node_id, copies::describe(claim));
    severity.finding(SETTING, finding, copies::GENERATING.remedy)
}

fn check_clock(extension: Extension) -> Option<Finding> {
    let mark = Store(extension).mark();
    let behind_ms = store::clock_behind_ms(mark);
    (behind_ms > 0).then(|| {
        let severity = if behind_ms > settings::max_drift_ms() { Severity::Error } else { Severity::Warning };
        severity.finding(
            "clock",
            format!("The clock is {behind_ms} ms behind the time up to which IDs may have been issued."),
            if mark.is_advanced() {
                admin::retreat_hint(extension)
            } else {
                "Correct the clock or let it catch up. If it was ahead and is now right, a superuser can call sequencer_reset_clock().".to_owned()
            },
        )
    })
}

fn replicates() -> bool {
    #[derive(Deserialize)]
    struct Row {}

    let sql = "SELECT FROM pg_publication UNION ALL \
               SELECT FROM pg_subscription JOIN pg_database AS d ON d.oid = subdbid WHERE datname = current_database()";
    !spi::query::<Row>(sql, &[]).is_empty()
}

pub fn check_citus(extension: Extension) -> Vec<Finding> {
    if !node::citus::is_installed() {
        return Vec::new();
    }
    let question = format!("SELECT node_id FROM {}sequencer_node", extension.qualifier());
    audit::check_citus(&spi::query(CITUS_SQL, &[&question]))
}

/// Returns the sequences narrower than `bigint` that Citus has set to their end on this worker, so
/// that only the coordinator uses them.
pub fn exhausted_by_citus() -> Vec<Oid> {
    #[derive(Deserialize)]
    struct Row {
        oid: u32,
    }

    if node::citus::group().is_none_or(|group| group == 0) {
        return Vec::new();
    }
    let sql = "SELECT seqrelid::bigint AS oid FROM pg_sequence JOIN pg_dist_object ON objid = seqrelid \
               WHERE classid = 'pg_class'::regclass AND seqtypid <> 'bigint'::regtype";
    spi::query::<Row>(sql, &[]).into_iter().map(|row| row.oid.into()).collect()
}

/// Runs query $1 on each node in a new session, if there are workers. The coordinator may be
/// missing from `pg_dist_node`.
const CITUS_SQL: &str = "
    SELECT coalesce(node.nodename || ':' || node.nodeport, 'the coordinator') AS node, success, result
    FROM run_command_on_all_nodes($1) AS answer
    LEFT JOIN pg_dist_node AS node USING (nodeid)
    WHERE EXISTS (SELECT FROM pg_dist_node WHERE groupid <> 0 AND isactive)
    ORDER BY node.groupid NULLS FIRST";
