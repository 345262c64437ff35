//! Computes the running statement's horizon, by giving [`sequencer_core::horizon`] the real
//! snapshot, clock and mark. Also tells the audit which transactions hold the horizon back.

mod api;
mod snapshot;

use std::num::NonZeroU64;

use sequencer_core::horizon::EndedTransactions;
use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::Iso;
use sequencer_rules::adopt::sql;
use sequencer_rules::audit::{Finding, Severity};
use serde::Deserialize;
use snapshot::ProcArray;

use crate::node::segment;
use crate::node::store::Store;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{clock, server, spi};

/// The value that a statement caches instead of a time when its horizon is unknown.
const UNKNOWN: NonZeroU64 = NonZeroU64::MAX;

/// Returns the shared record of ended transactions, which the first call initializes. Never call
/// this in recovery: a standby may later inherit prepared transactions at or above its next XID.
#[inline]
pub fn ended_transactions() -> &'static EndedTransactions {
    let ended_transactions = &segment::get().ended_transactions;
    ended_transactions.start(&ProcArray);
    ended_transactions
}

/// Returns an ID below which no row can still appear, or 0 if the horizon is unknown.
pub fn get(extension: Extension, layout: &Layout) -> i64 {
    if server::is_standby() {
        Error::new(
            Code::ERRCODE_READ_ONLY_SQL_TRANSACTION,
            "cannot find the Snowflake horizon on a standby",
        )
        .detail("A standby does not know which of the primary's transactions have drawn IDs.")
        .hint("Connect to the primary.")
        .raise();
    }
    if server::is_parallel_worker() {
        let message = "cannot find the Snowflake horizon in a parallel worker";
        Error::new(Code::ERRCODE_INVALID_TRANSACTION_STATE, message)
            .detail("It would differ from the leader's.")
            .hint("Mark the function that calls snowflake_horizon() as PARALLEL RESTRICTED.")
            .raise();
    }
    let cached_ms = snapshot::cached_horizon(|snapshot| {
        let Ok(time_ms) = ended_transactions().horizon_ms(
            &segment::get().snowflake,
            segment::oldest_id_times(),
            &mut Store(extension),
            clock::now_ms(),
            snapshot,
            &ProcArray,
        );
        time_ms.and_then(|time_ms| NonZeroU64::new(time_ms.try_into().ok()?)).unwrap_or(UNKNOWN)
    });
    cached_ms
        .filter(|&cached_ms| cached_ms != UNKNOWN)
        .map_or(0, |time_ms| layout.min_id(time_ms.get() as i64))
}

/// The audit reports a transaction only once its oldest ID is this old.
const NOTICE_MS: i64 = 2000;

#[derive(Deserialize)]
struct Prepared {
    xid: u32,
    gid: String,
}

pub fn audit(extension: Extension) -> Vec<Finding> {
    if server::is_standby() || Store(extension).mark().bound_ms == 0 {
        return Vec::new();
    }
    let (database, now_ms) = (server::database().to_u32(), clock::now_ms());
    let holding = |oldest_id_ms: i64| {
        (now_ms - oldest_id_ms >= NOTICE_MS).then(|| {
            format!("It has drawn a Snowflake ID and not committed, which holds snowflake_horizon() back at {}.", Iso(oldest_id_ms))
        })
    };
    let others = segment::oldest_id_times()
        .iter()
        .enumerate()
        .filter(|&(number, _)| number != server::process_number());
    let sessions = others.filter_map(|(number, oldest_id_time)| {
        let (finding, pid) = (holding(oldest_id_time.get_in(database)?)?, server::pid_of(number));
        let hint = format!(
            "If pollers must not wait, have it commit, or call pg_terminate_backend({pid})."
        );
        Some(Severity::Info.finding(&format!("session {pid}"), finding, hint))
    });
    let sql = "SELECT transaction::text::bigint AS xid, gid FROM pg_prepared_xacts WHERE database = current_database()";
    let prepared = spi::query(sql, &[]).into_iter().filter_map(|Prepared { xid, gid }| {
        let (ended_transactions, xid, gid) =
            (ended_transactions(), snapshot::widen_xid(xid.into()), sql::literal(&gid));
        let finding = if ended_transactions.has_forgotten(xid) {
            "It is too old to tell whether it drew a Snowflake ID, so snowflake_horizon() is 0."
                .to_owned()
        } else {
            holding(ended_transactions.oldest_id_ms_of(database, xid)?)?
        };
        let hint = format!(
            "If pollers must not wait, run COMMIT PREPARED {gid} or ROLLBACK PREPARED {gid}."
        );
        Some(Severity::Info.finding(&format!("prepared transaction {gid}"), finding, hint))
    });
    sessions.chain(prepared).collect()
}
