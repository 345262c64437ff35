//! Filling the shadow columns of a table's old rows, in short transactions, and waiting until every
//! snapshot sees the result. The table's trigger fills the shadows of newer rows.

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting};
use pgrx::pg_sys::{self, Oid};
use sequencer_rules::adopt::scaffold;
use sequencer_rules::adopt::sweep::Sweep;
use serde::Deserialize;

use super::Progress;
use super::heap::Heap;
use super::scope::{no_relation, not_owned};
use crate::pg::caller::Caller;
use crate::pg::error::{Code, Error};
use crate::pg::{clock, setting, spi, transaction};

/// How long a batch runs, and so roughly the longest that it blocks a writer of a row.
const BATCH_US: i64 = 20_000;

static DELAY_MS: GucSetting<i32> = GucSetting::<i32>::new(0);
static DELAY: clock::WaitEvent = clock::WaitEvent::new(c"SequencerFillDelay");

pub fn init() {
    GucRegistry::define_int_guc(
        c"sequencer.backfill_delay",
        c"Sets how long an online adoption rests between batches of rows.",
        c"It works for about 20 ms between rests.",
        &DELAY_MS,
        0,
        60_000,
        GucContext::Userset,
        setting::flags() | GucFlags::UNIT_MS,
    );
}

pub fn fill(caller: Caller<'_>, table: Oid, columns: Vec<String>, shadows: Vec<String>) {
    if columns.len() != shadows.len() {
        Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, "each column must have one shadow")
            .raise();
    }
    let pairs: Vec<_> = columns.into_iter().zip(shadows).collect();
    let (mut sweep, mut rows, mut checked_at) = (None, 0, None);
    let mut rested_us = clock::monotonic_us();
    let mut progress = Progress::start();
    // Check ownership first, so that only the table's owner can lock it.
    let name = check(table, &pairs).unwrap_or_else(|error| error.raise());
    in_transactions(caller, "snowflake_adopt_fill", || {
        transaction::require_read_write("fill a shadow column");
        commit_lazily();
        // A batch can be much shorter than its limit, and a small table needs no rest at all.
        if rows > 0 && clock::monotonic_us() >= rested_us + BATCH_US {
            clock::sleep_until(clock::monotonic_us() + i64::from(DELAY_MS.get()) * 1000, &DELAY);
            rested_us = clock::monotonic_us();
        }
        let batch = |heap: &Heap| {
            // Now that the table is locked, the result of this check cannot go out of date.
            let changes = Some(transaction::catalog_changes());
            if std::mem::replace(&mut checked_at, changes) != changes {
                check(table, &pairs).unwrap_or_else(|error| error.raise());
            }
            let sweep = sweep.get_or_insert_with(|| Sweep::new(heap.pages()));
            sweep.advance(|batch| {
                let filled = heap.fill(&batch, clock::monotonic_us() + BATCH_US);
                rows += filled.rows;
                filled.next_page
            });
            (sweep.is_done(), sweep.percent())
        };
        let (is_done, percent) = Heap::with(table, &pairs, batch).unwrap_or_else(|| {
            check(table, &pairs).map_or_else(|error| error, |name| no_shadows(&name)).raise()
        });

        if is_done || progress.is_due() {
            progress.report(format!("filling {name}: {percent}% done, {rows} rows"));
        }
        !is_done
    });
    flush_commits();
}

/// Waits until every snapshot sees the filled shadows. An older snapshot sees nulls in them, and
/// after the swap would see null keys. Every fill is older than the validation of its check
/// constraint, so it is enough to wait for the newest of those constraints.
pub fn wait_for_older_snapshots() {
    #[derive(Deserialize)]
    struct ShadowCheck {
        xid: u32,
    }

    let newest = "SELECT xmin::text::bigint AS xid FROM pg_constraint WHERE conname ~ $1 ORDER BY age(xmin) LIMIT 1";
    if let Some(ShadowCheck { xid }) = spi::query(newest, &[scaffold::PATTERN]).pop() {
        wait_for_snapshots_before(xid);
    }
}

/// Returns the table's name, or an error if the caller may not fill these shadows.
fn check(table: Oid, pairs: &[(String, String)]) -> Result<String, Error> {
    #[derive(Deserialize)]
    struct Table {
        name: String,
        is_owned: bool,
        has_shadows: bool,
    }

    let shadows = spi::json(&Vec::from_iter(pairs.iter().map(|(_, shadow)| shadow)));
    let oid = table.to_u32().to_string();
    match spi::query(include_str!("fill.sql"), &[&oid, &shadows, scaffold::PATTERN]).pop() {
        None => Err(no_relation(&oid)),
        Some(Table { name, is_owned: false, .. }) => Err(not_owned(&name)),
        Some(Table { name, has_shadows: false, .. }) => Err(no_shadows(&name)),
        Some(Table { name, .. }) => Ok(name),
    }
}

fn no_shadows(table: &str) -> Error {
    Error::new(Code::ERRCODE_OBJECT_IN_USE, format!("cannot fill the shadow columns of table {table}"))
        .detail("It is not an ordinary table in which these columns are narrow and have shadows, as a plan adds them.")
        .hint("Plan again, and run the steps that remain.")
}

/// Calls `step` until it returns false, each time in a new `SERIALIZABLE` transaction.
pub fn in_transactions(caller: Caller<'_>, name: &str, mut step: impl FnMut() -> bool) {
    if !caller.may_commit() {
        let message = format!("{name}() cannot run inside a transaction block");
        Error::new(Code::ERRCODE_ACTIVE_SQL_TRANSACTION, message).raise();
    }
    // SAFETY: the call allows commits, and the isolation level is set before each transaction has
    // taken a snapshot.
    unsafe {
        pg_sys::SPI_connect_ext(pg_sys::SPI_OPT_NONATOMIC as i32);
        let mut goes_on = true;
        loop {
            pg_sys::SPI_commit();
            // The first releases of PostgreSQL 14 need this. Later ones ignore it.
            pg_sys::SPI_start_transaction();
            if !goes_on {
                break;
            }
            // A serializable transaction's lock on a row that it has read does not follow the row to
            // its new version. So the fill must count as a writer, or two others could commit a write skew.
            pg_sys::XactIsoLevel = pg_sys::XACT_SERIALIZABLE as i32;
            goes_on = step();
        }
        pg_sys::SPI_finish();
    }
}

/// Waits until every other snapshot in this database sees what transaction `xid` committed.
fn wait_for_snapshots_before(xid: u32) {
    // SAFETY: this is how CREATE INDEX CONCURRENTLY ends.
    unsafe { pg_sys::WaitForOlderSnapshots(xid.into(), false) }
}

/// Lets this transaction commit without waiting for the disk; see [`flush_commits`]. If there were
/// synchronous standbys when the statement began, commits still wait, so the fill cannot outrun them.
fn commit_lazily() {
    // SAFETY: the setting is null or a C string.
    if unsafe { pg_sys::SyncRepStandbyNames.as_ref() }.is_none_or(|&first| first == 0) {
        setting::set_local(c"synchronous_commit", c"off");
    }
}

/// Waits until all that this backend has committed is on disk.
fn flush_commits() {
    // SAFETY: only this thread writes the variable, which is the end of a WAL record or 0.
    unsafe { pg_sys::XLogFlush(pg_sys::XactLastCommitEnd) }
}
