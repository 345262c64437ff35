//! The transaction: what is known of it, how it commits, and what is done as it ends.
//!
//! A value can rest on a WAL record that an earlier transaction wrote, and that no standby has
//! yet. PostgreSQL makes a commit wait for synchronous standbys only if it wrote WAL itself, so
//! one that wrote none waits for that record here.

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

/// It is given the full XID of a transaction that has one and has not aborted, and must not fail.
type Callback = fn(Option<u64>);

/// Tells a command from the backend's others, except those of one statement with no write between them.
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

/// Notes that this transaction has drawn a value which the flushed WAL up to `lsn` covers.
#[inline]
pub fn rely_on(lsn: Lsn) {
    RELIED_ON.update(|known| known.max(lsn));
}

/// The WAL that covers all that this transaction has drawn.
pub fn relied_on() -> Lsn {
    RELIED_ON.get()
}

/// Has `callback` called once this transaction has committed, aborted or been prepared, and the
/// process array no longer shows it in this backend. It replaces any other.
#[inline]
pub fn at_end(callback: Callback) {
    AT_END.set(Some(callback));
}

#[inline]
pub fn is_read_only() -> bool {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::XactReadOnly }
}

/// Refuses to go on in a read-only transaction, which every transaction on a standby is.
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

/// Rises whenever this backend learns of a change to the catalogs, as it does on taking a lock.
pub fn catalog_changes() -> u64 {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::SharedInvalidMessageCounter }
}

pub fn watch() {
    #[pg_guard]
    unsafe extern "C-unwind" fn on_event(event: XactEvent::Type, _argument: *mut c_void) {
        match event {
            // A second wait would take a second cancel.
            XactEvent::XACT_EVENT_PRE_COMMIT if RELIED_ON.get() != 0 && waits_by_itself() => {
                RELIED_ON.set(0);
            }
            XactEvent::XACT_EVENT_COMMIT
            | XactEvent::XACT_EVENT_PREPARE
            | XactEvent::XACT_EVENT_ABORT
            | XactEvent::XACT_EVENT_PARALLEL_COMMIT
            | XactEvent::XACT_EVENT_PARALLEL_ABORT => {
                if let Some(callback) = AT_END.take() {
                    callback(lasting_xid(event));
                }
                NUMBER.update(|number| number + 1);
                let lsn = RELIED_ON.take();
                if lsn != 0 && event == XactEvent::XACT_EVENT_COMMIT {
                    // SAFETY: a commit holds interrupts off, as this requires. It raises no error.
                    unsafe { pg_sys::SyncRepWaitForLSN(lsn, false) };
                }
            }
            _ => {}
        }
    }

    // SAFETY: the callback cannot fail, and the library is never unloaded.
    unsafe { pg_sys::RegisterXactCallback(Some(on_event), std::ptr::null_mut()) };
}

/// The XID under which the ending transaction's rows can be seen. A parallel worker writes none.
fn lasting_xid(event: XactEvent::Type) -> Option<u64> {
    matches!(event, XactEvent::XACT_EVENT_COMMIT | XactEvent::XACT_EVENT_PREPARE)
        // SAFETY: it reads a variable, which is reset only after the callbacks.
        .then(|| unsafe { pg_sys::GetTopFullTransactionIdIfAny().value })
        .filter(|&xid| xid != 0)
}

/// `RecordTransactionCommit`'s own test.
fn waits_by_itself() -> bool {
    // SAFETY: inside a transaction. Only this thread writes the variable.
    unsafe {
        pg_sys::XactLastRecEnd != 0
            && pg_sys::GetTopTransactionIdIfAny() != pg_sys::InvalidTransactionId
    }
}
