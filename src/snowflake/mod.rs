//! Generating Snowflake IDs: runs the core's generator with this server's clock, shared memory and
//! mark, and turns its refusals into errors.

pub mod admin;
mod api;

use std::cell::RefCell;
use std::ffi::c_int;

use pgrx::PgLogLevel;
use pgrx::pg_sys::{self, Datum};
use sequencer_core::horizon::Xid;
use sequencer_core::id::layout::{Layout, RangeError};
use sequencer_core::id::time::Iso;
use sequencer_core::node::claim::Claim;
use sequencer_core::node::mark::MAX_TIME_MS;
use sequencer_core::node::settings::{NodeId, OnCopy};
use sequencer_core::snowflake::shared::SLOTS;
use sequencer_core::snowflake::{Backend, Call, Failure, Host, Obstacle, Order, Refusal, Step};

use crate::horizon;
use crate::layout::StoredLayout;
use crate::lease::nodes;
use crate::node::store::{self, Store};
use crate::node::{copies, id, replication, segment, settings, staleness};
use crate::pg::clock::WaitEvent;
use crate::pg::error::{Code, Error};
use crate::pg::extension::{Extension, Version};
use crate::pg::{BackendLocal, clock, transaction};

static BACKEND: BackendLocal<RefCell<Option<Backend>>> = BackendLocal(RefCell::new(None));

#[inline(always)]
pub fn next_id(extension: Extension, layout: &StoredLayout, order: Order) -> i64 {
    next_id_on_fast_path(layout, order)
        .unwrap_or_else(|| next_id_with_checks(extension, layout, order))
}

/// Returns the next ID if it differs only in its sequence number from one that this transaction has
/// already generated with all checks. Otherwise returns `None`.
#[inline(always)]
fn next_id_on_fast_path(layout: &StoredLayout, order: Order) -> Option<i64> {
    if staleness::is_stale() || transaction::is_read_only() {
        return None;
    }
    let shared = &segment::get_if_attached()?.snowflake;
    BACKEND.try_borrow().ok()?.as_ref()?.try_fast_path(shared, &layout.0, order, clock::now_ms)
}

#[inline(never)]
fn next_id_with_checks(extension: Extension, layout: &StoredLayout, order: Order) -> i64 {
    let layout = &Layout::from_bytes(&layout.0);
    transaction::require_read_write("generate a Snowflake ID");
    if let Some((_, error)) = settings::lost() {
        error.raise();
    }
    let oldest_id_time = segment::own_oldest_id_time();
    let is_first = oldest_id_time.get().is_none();
    if is_first {
        // The record of ended transactions must be initialized before this one can be prepared.
        horizon::ended_transactions();
        oldest_id_time.publish(&segment::get().snowflake);
        transaction::at_end(retire);
    }
    let outcome = match draw(extension, layout, order) {
        // The server may have a node ID by now, which this session has missed.
        Err(Refusal::NodeIdLost | Refusal::NodeIdNeeded) if id::load_if_unset() => {
            draw(extension, layout, order)
        }
        Err(Refusal::NodeIdOutdated) => draw(extension, layout, order),
        Err(Refusal::NodeIdTooWide { .. }) => {
            copies::refresh_node_id(extension);
            draw(extension, layout, order)
        }
        outcome => outcome,
    };
    let id = outcome.unwrap_or_else(|refused| explain_with_mark(extension, refused).raise());
    if is_first {
        oldest_id_time.raise_to_first_id(layout, id);
    }
    id
}

/// Runs as a transaction ends. Clears its oldest ID time, and closes the fast path so that the next
/// transaction's first call publishes a new one.
fn retire(xid: Option<Xid>) {
    horizon::ended_transactions().retire(segment::own_oldest_id_time(), xid);
    // `BACKEND` is already borrowed only if the backend is exiting from the middle of a call.
    if let Ok(Some(backend)) = BACKEND.try_borrow_mut().as_deref_mut() {
        backend.end_fast_path();
    }
}

fn draw(extension: Extension, layout: &Layout, order: Order) -> Result<i64, Refusal> {
    let mut backend = BACKEND.borrow_mut();
    let backend = match &mut *backend {
        Some(backend) if !staleness::is_stale() => backend,
        backend => refresh(extension, backend),
    };
    let mut host = Server { store: Store(extension), unreported_copy: None };
    let (shared, mut call) = (&segment::get().snowflake, Call::new(order));
    loop {
        let step = backend.step(&mut call, shared, &mut host, layout, settings::clock());
        // Do this before the report, which can be cancelled. The step may have opened the fast
        // path, whose IDs depend on the flush too.
        store::rely_on_flush();
        if let Some((claim, is_first_in_run)) = host.unreported_copy.take() {
            copies::report(&copies::GENERATING, claim, is_first_in_run);
        }
        match step {
            Ok(Step::Issued(issued)) => return Ok(issued),
            Ok(Step::Sleep(duration_us)) => clock::sleep(duration_us, wait_event(&call)),
            Err(Failure::Refused(refused)) => return Err(refused),
        }
    }
}

fn wait_event(call: &Call) -> &'static WaitEvent {
    static CLOCK: WaitEvent = WaitEvent::new(c"SequencerClockBehind");
    static MARK: WaitEvent = WaitEvent::new(c"SequencerMark");
    static TICK: WaitEvent = WaitEvent::new(c"SequencerNextTick");
    match call.obstacle() {
        Some(Obstacle::Rollback) => &CLOCK,
        Some(Obstacle::NotBefore) => &MARK,
        Some(Obstacle::Exhaustion) | None => &TICK,
    }
}

#[cold]
fn explain_with_mark(extension: Extension, refused: Refusal) -> Error {
    match refused {
        Refusal::MarkAhead { retry_ms, .. } if Store(extension).mark().is_advanced() => {
            let hint = format!("Retry in {retry_ms} ms. {}", admin::retreat_hint(extension));
            explain(refused).hint(hint)
        }
        _ => explain(refused),
    }
}

#[cold]
fn refresh(extension: Extension, backend: &mut Option<Backend>) -> &mut Backend {
    if id::get().is_err() {
        copies::refresh_node_id(extension);
    }
    let node_id = id::get().unwrap_or_else(|error| error.raise());
    nodes::check_not_leased(extension, node_id.number()).unwrap_or_else(|error| error.raise());
    let backend = backend.get_or_insert_with(|| take_slot(node_id));
    backend.refresh(node_id, id::changed_us());
    // Reading the catalogs may have processed an invalidation that changed the node ID again.
    if id::get().ok() == Some(node_id) {
        staleness::clear();
    }
    backend
}

fn take_slot(node_id: NodeId) -> Backend {
    unsafe extern "C-unwind" fn release(_code: c_int, slot: Datum) {
        segment::get().snowflake.release_slot(slot.value());
    }

    // SAFETY: the variable is set once, as the backend starts.
    let pid = unsafe { pg_sys::MyProcPid };
    let Some(slot) = segment::get().snowflake.acquire_slot(pid) else {
        return Backend::sharing_slot(pid as usize % SLOTS, node_id);
    };
    // SAFETY: the callback cannot fail, and runs before dynamic shared memory is detached.
    unsafe { pg_sys::before_shmem_exit(Some(release), slot.into()) };
    Backend::new(slot, node_id)
}

/// The generator's [`Host`]: the real clocks and settings, and this database's mark and claim.
struct Server {
    store: Store,
    /// The arguments for [`copies::report`]. Sending to a client can block, so the report waits
    /// until the mark's lock is released.
    unreported_copy: Option<(Claim, bool)>,
}

impl Host for Server {
    type Mark = Store;

    fn mark(&mut self) -> &mut Store {
        &mut self.store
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

    fn on_copy(&self) -> OnCopy {
        settings::on_copy()
    }

    fn report_copy(&mut self, claim: Claim, is_first_in_run: bool) {
        self.unreported_copy.get_or_insert((claim, is_first_in_run));
    }

    fn is_outdated(&mut self, node_id: NodeId, claimed: Option<u32>) -> bool {
        id::refresh_and_differs_from(node_id, claimed)
    }

    fn has_other_writers(&mut self) -> bool {
        // A database that has not been updated goes on as it did.
        self.store.0.version() >= Version([0, 3, 0]) && replication::is_two_way()
    }
}

const RETRY: Code = Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;

#[cold]
pub fn explain(refusal: Refusal) -> Error {
    let (policy, max_drift_ms) = (settings::clock().policy.name(), settings::max_drift_ms());
    match refusal {
        Refusal::ClockBehind { behind_ms, retry_ms } => {
            Error::new(RETRY, "could not generate a Snowflake ID because the system clock moved backwards")
                .detail(format!(
                    "The clock is {behind_ms} ms behind; the policy is \"{policy}\" and the tolerance {max_drift_ms} ms."
                ))
                .hint(format!(
                    "Retry in {retry_ms} ms. If the clock was ahead and is now right, a superuser can call sequencer_reset_clock()."
                ))
        }
        Refusal::MarkAhead { ahead_ms, retry_ms } => {
            Error::new(RETRY, "could not generate a Snowflake ID because the system clock is behind this database's mark")
                .detail(format!("The clock is {ahead_ms} ms behind the time up to which IDs may already have been issued."))
                .hint(format!(
                    "Correct the clock, or retry in {retry_ms} ms. If the mark is wrong, a superuser can call sequencer_reset_clock()."
                ))
        }
        Refusal::ClockStalled { stalled_ms, short_ms } => {
            Error::new(RETRY, "could not generate a Snowflake ID because the system clock is not advancing")
                .detail(format!("The clock has stood still for {stalled_ms} ms, {short_ms} ms behind the next usable time."))
                .hint(format!("Retry once the clock has advanced by {short_ms} ms."))
        }
        Refusal::ClockOutOfRange(time) => {
            Error::new(RETRY, "could not generate a Snowflake ID because the system clock is too far ahead")
                .detail(format!("The clock reads {time}; the limit is {}.", Iso(MAX_TIME_MS)))
                .hint("Correct the clock, then retry.")
        }
        Refusal::Layout(cause) => {
            let state = match cause {
                RangeError::BeforeEpoch { .. } => "whose epoch is in the future",
                _ => "that has expired",
            };
            Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, format!("cannot generate a Snowflake ID in a layout {state}"))
                .detail(cause)
                .hint("Check the system clock, and the layout's epoch, tick and time bits.")
        }
        Refusal::NodeIdTooWide { node_id, max } => {
            Error::new(Code::ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, format!("node ID {node_id} does not fit the layout"))
                .detail(format!("The layout holds node IDs from 0 to {max}."))
                .hint("Use a layout with more node bits, or have a superuser lower sequencer.node_id.")
        }
        Refusal::NodeIdLost => id::explain_loss(),
        Refusal::NodeIdNeeded => replication::explain(),
        Refusal::NodeIdOutdated => {
            Error::new(RETRY, "could not generate a Snowflake ID because the node ID keeps changing")
                .hint("Retry once sequencer.node_id has settled.")
        }
        Refusal::Copy(claim) => copies::explain_refusal(&copies::GENERATING, claim),
    }
}
