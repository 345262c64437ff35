//! This backend's Snowflake generator: the core's, on the real clock and the real mark.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;

use pgrx::PgLogLevel;
use pgrx::pg_sys::{self, Datum, Oid};
use sequencer_core::generator::mark::Mark;
use sequencer_core::generator::shared::SLOTS;
use sequencer_core::generator::snowflake::{Backend, Call, Failure, Host, Refusal, Step};
use sequencer_core::id::layout::Layout;

use super::refusal;
use crate::node::mark::{self, MarkSequence};
use crate::node::{mending, segment, settings};
use crate::pg::caller::Extension;
use crate::pg::clock;
use crate::pg::error::{self, Code, Error};
use crate::pg::local::BackendLocal;

static BACKEND: BackendLocal<RefCell<Option<Backend>>> = BackendLocal(RefCell::new(None));
/// Whether the node ID or the mark's sequence may have changed. PostgreSQL can say so in the
/// middle of a call, which is why this is not part of `BACKEND`.
static IS_STALE: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(true));

/// The next ID, if it takes nothing that can fail or wait.
#[inline]
pub fn next_id_in_streak(layout: &Layout) -> Option<i64> {
    if IS_STALE.get() || error::is_read_only() {
        return None;
    }
    let shared = &segment::get_if_attached()?.snowflake;
    mark::rely_on_flush();
    BACKEND.try_borrow().ok()?.as_ref()?.extend_streak(shared, layout, clock::now_ms)
}

pub fn next_id(extension: Extension, layout: &Layout) -> i64 {
    error::require_read_write("generate a Snowflake ID");
    if let Some((_, error)) = settings::lost() {
        error.raise();
    }
    settings::watch_for_node_id();
    let outcome = match draw(extension, layout) {
        // Another session has shown that the database has a node ID by now.
        Err(Refusal::NodeIdLost) if settings::catch_up_node_id() => draw(extension, layout),
        outcome => outcome,
    };
    mark::rely_on_flush();
    outcome.unwrap_or_else(|refused| explain(extension, refused).raise())
}

fn draw(extension: Extension, layout: &Layout) -> Result<i64, Refusal> {
    let mut backend = BACKEND.borrow_mut();
    let backend = match &mut *backend {
        Some(backend) if !IS_STALE.get() => backend,
        backend => refresh(backend),
    };
    let (shared, mut host, mut call) =
        (&segment::get().snowflake, Server(MarkSequence(extension)), Call::default());
    loop {
        match backend.step(&mut call, shared, &mut host, layout, settings::clock()) {
            Ok(Step::Issued(id)) => return Ok(id),
            Ok(Step::Sleep(duration_us)) => clock::sleep(duration_us),
            Err(Failure::Refused(refused)) => return Err(refused),
        }
    }
}

#[cold]
fn explain(extension: Extension, refused: Refusal) -> Error {
    match refused {
        Refusal::MarkAhead { retry_ms, .. } if MarkSequence(extension).get().is_advanced() => {
            let hint = format!("Retry in {retry_ms} ms. {}", mending::way_back(extension));
            refusal::explain(refused).hint(hint)
        }
        _ => refusal::explain(refused),
    }
}

/// How far the clock is behind a time that it is known to have reached.
pub fn clock_behind_ms(mark: Mark) -> i64 {
    let reached_ms = segment::get().snowflake.reached_ms(mark);
    (reached_ms - clock::now_ms()).max(0)
}

pub fn invalidate() {
    IS_STALE.set(true);
}

/// The mark's sequence may have been dropped, or given new storage.
pub fn forget_mark_if(has_changed: impl Fn(Oid) -> bool) {
    if has_changed(mark::LAST_OID.get()) {
        invalidate();
    }
}

#[cold]
fn refresh(backend: &mut Option<Backend>) -> &mut Backend {
    let node_id = settings::node_id().unwrap_or_else(|error| error.raise());
    let backend = backend.get_or_insert_with(|| Backend::new(claim_slot(), node_id));
    backend.refresh(node_id, settings::node_id_changed_us());
    IS_STALE.set(false);
    backend
}

fn claim_slot() -> usize {
    unsafe extern "C-unwind" fn release(_code: c_int, slot: Datum) {
        segment::get().snowflake.release_slot(slot.value());
    }

    // SAFETY: it is set once, as the backend starts.
    let pid = unsafe { pg_sys::MyProcPid };
    let Some(slot) = segment::get().snowflake.claim_slot(pid) else {
        return pid as usize % SLOTS;
    };
    // SAFETY: the callback cannot fail, and runs before dynamic shared memory is detached.
    unsafe { pg_sys::before_shmem_exit(Some(release), slot.into()) };
    slot
}

/// The real clocks, and the current database's mark.
struct Server(MarkSequence);

impl Host for Server {
    type Mark = MarkSequence;

    fn mark(&mut self) -> &mut MarkSequence {
        &mut self.0
    }

    #[inline]
    fn clock_us(&mut self) -> i64 {
        clock::now_us()
    }

    fn monotonic_us(&mut self) -> i64 {
        clock::monotonic_us()
    }

    fn report_rollback(&mut self, behind_ms: i64) {
        if segment::get().rollback_log.allows_one() {
            Error::new(
                Code::ERRCODE_SUCCESSFUL_COMPLETION,
                "sequencer found that the system clock moved backwards",
            )
            .detail(format!("The clock is {behind_ms} ms behind its highest reading."))
            .report(PgLogLevel::LOG);
        }
    }
}
