//! The current transaction: facts about it, and the work that we do when it ends.
//!
//! A value that a transaction draws can depend on a WAL record that an earlier transaction wrote,
//! and that no standby has yet. PostgreSQL makes a commit wait for synchronous standbys only if the
//! transaction wrote WAL itself. Otherwise, the commit callback here waits for that record.

use std::cell::Cell;
use std::ffi::c_void;

use pgrx::pg_guard;
use pgrx::pg_sys::{self, XactEvent};
use sequencer_core::page::Lsn;

use super::error::{Code, Error};
use super::{BackendLocal, server};

static NUMBER: BackendLocal<Cell<u64>> = BackendLocal(Cell::new(0));
static RELIED_ON: BackendLocal<Cell<Lsn>> = BackendLocal(Cell::new(0));
static AT_END: BackendLocal<Cell<Option<Callback>>> = BackendLocal(Cell::new(None));

/// Receives the transaction's full XID, or `None` if it has none or has aborted. It must not fail.
type Callback = fn(Option<u64>);

/// Identifies a command within this backend. Two commands compare equal only if they are part of
/// one client statement, with no write between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Command {
    transaction: u64,
    statement_start: pg_sys::TimestampTz,
    id: pg_sys::CommandId,
}

#[inline]
pub fn command() -> Command {
    unsafe extern "C" {
        // pgrx's bindings would set up a jump buffer first, which costs more than the calls.
        fn GetCurrentStatementStartTimestamp() -> pg_sys::TimestampTz;
        fn GetCurrentCommandId(is_used: bool) -> pg_sys::CommandId;
    }
    // SAFETY: both only read a variable.
    let (statement_start, id) =
        unsafe { (GetCurrentStatementStartTimestamp(), GetCurrentCommandId(false)) };
    Command { transaction: NUMBER.get(), statement_start, id }
}

/// Records that this transaction has drawn a value that depends on the flushed WAL up to `lsn`.
#[inline]
pub fn rely_on(lsn: Lsn) {
    RELIED_ON.update(|known| known.max(lsn));
}

/// Returns the highest LSN that this transaction has passed to [`rely_on`].
pub fn relied_on() -> Lsn {
    RELIED_ON.get()
}

/// Registers `callback` to run once this transaction has committed, aborted or been prepared, and
/// the process array no longer shows it in this backend. There is room for one, the horizon's.
#[inline]
pub fn at_end(callback: Callback) {
    assert!(AT_END.replace(Some(callback)).is_none(), "the transaction has a callback already");
}

#[inline]
pub fn is_read_only() -> bool {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::XactReadOnly }
}

/// Raises an error in a read-only transaction, which includes every transaction on a standby.
pub fn require_read_write(action: &str) {
    if !is_read_only() {
        return;
    }
    let code = Code::ERRCODE_READ_ONLY_SQL_TRANSACTION;
    if server::is_standby() {
        Error::new(code, format!("cannot {action} on a standby"))
            .hint("Connect to the primary.")
            .raise();
    }
    Error::new(code, format!("cannot {action} in a read-only transaction")).raise();
}

/// Returns a counter that rises whenever this backend processes a catalog invalidation, which it
/// can do on taking a lock.
pub fn catalog_changes() -> u64 {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::SharedInvalidMessageCounter }
}

pub fn watch() {
    // Most transactions have used nothing of ours, and are spared the cost of pgrx's guard.
    unsafe extern "C-unwind" fn on_event(event: XactEvent::Type, _argument: *mut c_void) {
        if AT_END.get().is_some() || RELIED_ON.get() != 0 {
            settle(event);
        }
        if is_end(event) {
            NUMBER.update(|number| number + 1);
        }
    }

    // SAFETY: the callback cannot fail, and the library is never unloaded.
    unsafe { pg_sys::RegisterXactCallback(Some(on_event), std::ptr::null_mut()) };
}

fn is_end(event: XactEvent::Type) -> bool {
    matches!(
        event,
        XactEvent::XACT_EVENT_COMMIT
            | XactEvent::XACT_EVENT_PREPARE
            | XactEvent::XACT_EVENT_ABORT
            | XactEvent::XACT_EVENT_PARALLEL_COMMIT
            | XactEvent::XACT_EVENT_PARALLEL_ABORT
    )
}

/// Runs the transaction's callback as it ends, and waits for the WAL that it relied on.
#[pg_guard]
#[inline(never)]
extern "C-unwind" fn settle(event: XactEvent::Type) {
    if is_end(event) {
        if let Some(callback) = AT_END.take() {
            callback(surviving_xid(event));
        }
        let lsn = RELIED_ON.take();
        if lsn != 0 && event == XactEvent::XACT_EVENT_COMMIT {
            // SAFETY: a commit holds off interrupts, as this call requires. It cannot fail.
            unsafe { pg_sys::SyncRepWaitForLSN(lsn, false) };
        }
    } else if event == XactEvent::XACT_EVENT_PRE_COMMIT
        && RELIED_ON.get() != 0
        && commit_waits_for_standbys()
    {
        // PostgreSQL will wait for the standbys, and a second wait would need a second cancel.
        RELIED_ON.set(0);
    }
}

/// Returns the XID of a transaction that commits or is prepared. A parallel worker writes no rows,
/// so it gets `None`.
fn surviving_xid(event: XactEvent::Type) -> Option<u64> {
    matches!(event, XactEvent::XACT_EVENT_COMMIT | XactEvent::XACT_EVENT_PREPARE)
        // SAFETY: the call reads a variable that is reset only after the callbacks.
        .then(|| unsafe { pg_sys::GetTopFullTransactionIdIfAny().value })
        .filter(|&xid| xid != 0)
}

/// Whether this commit waits for synchronous standbys anyway, by `RecordTransactionCommit`'s test.
fn commit_waits_for_standbys() -> bool {
    // SAFETY: inside a transaction. Only this thread writes the variable.
    unsafe {
        pg_sys::XactLastRecEnd != 0
            && pg_sys::GetTopTransactionIdIfAny() != pg_sys::InvalidTransactionId
    }
}

/// Makes the catalog changes of the current command visible to it.
pub fn see_own_changes() {
    // SAFETY: inside a transaction.
    unsafe { pg_sys::CommandCounterIncrement() };
}
