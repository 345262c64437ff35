//! The transactions that keep this database's pollers waiting.

use sequencer_core::audit::{Finding, Severity};
use sequencer_core::id::time::Iso;
use sequencer_core::migrate::sql;
use serde::Deserialize;

use crate::node::segment;
use crate::node::store::Store;
use crate::pg::extension::Extension;
use crate::pg::{clock, server, snapshot, spi};

/// A transaction that is younger than this is ordinary traffic.
const NOTICE_MS: i64 = 2000;

#[derive(Deserialize)]
struct Prepared {
    xid: u32,
    gid: String,
}

pub fn check(extension: Extension) -> Vec<Finding> {
    if server::is_standby() || Store(extension).mark().bound_ms == 0 {
        return Vec::new();
    }
    let (database, now_ms) = (server::database().to_u32(), clock::now_ms());
    let holding = |floor_ms: i64| {
        (now_ms - floor_ms >= NOTICE_MS).then(|| {
            format!("It has drawn a Snowflake ID and not committed, which holds snowflake_horizon() back at {}.", Iso(floor_ms))
        })
    };
    let others = segment::floors()
        .iter()
        .enumerate()
        .filter(|&(number, _)| number != server::process_number());
    let sessions = others.filter_map(|(number, floor)| {
        let (finding, pid) = (holding(floor.get_in(database)?)?, server::pid_of(number));
        let hint = format!(
            "If pollers must not wait, have it commit, or call pg_terminate_backend({pid})."
        );
        Some(Severity::Info.finding(&format!("session {pid}"), finding, hint))
    });
    let sql = "SELECT transaction::text::bigint AS xid, gid FROM pg_prepared_xacts WHERE database = current_database()";
    let prepared = spi::query(sql, &[]).into_iter().filter_map(|Prepared { xid, gid }| {
        let (ledger, xid, gid) =
            (segment::ledger(), snapshot::widen_xid(xid.into()), sql::literal(&gid));
        let finding = if ledger.has_forgotten(xid) {
            "It is too old to tell whether it drew a Snowflake ID, so snowflake_horizon() is 0."
                .to_owned()
        } else {
            holding(ledger.floor_of(database, xid)?)?
        };
        let hint = format!(
            "If pollers must not wait, run COMMIT PREPARED {gid} or ROLLBACK PREPARED {gid}."
        );
        Some(Severity::Info.finding(&format!("prepared transaction {gid}"), finding, hint))
    });
    sessions.chain(prepared).collect()
}
