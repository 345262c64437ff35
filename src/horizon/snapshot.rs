//! Finds the running statement's snapshot and caches the horizon in it. Also answers the core's
//! questions about running and prepared transactions.

use std::cmp::Reverse;
use std::ffi::c_int;
use std::mem::offset_of;
use std::num::NonZeroU64;

use pgrx::pg_sys::{self, TransactionId};
use sequencer_core::horizon::{Database, Snapshot, Transactions, Xid};

use crate::pg::server;

/// Implements [`Transactions`] with PostgreSQL's process array and XID counter.
pub struct ProcArray;

impl Transactions for ProcArray {
    fn next_xid(&self) -> Xid {
        // SAFETY: this call has no preconditions in a backend.
        unsafe { pg_sys::ReadNextFullTransactionId().value }
    }

    fn is_in_backend(&self, xid: Xid) -> bool {
        // SAFETY: this call has no preconditions in a backend. A prepared transaction has no PID.
        unsafe { pg_sys::BackendXidGetPid(topmost(xid)) != 0 }
    }

    fn prepared_in(&self, xid: Xid) -> Option<Database> {
        /// `TwoPhaseStateLock`'s index in `MainLWLockArray`. pgrx does not bind the macro.
        const TWO_PHASE_STATE_LOCK: usize = 18;

        unsafe extern "C" {
            /// From access/twophase.h, which pgrx does not bind.
            static max_prepared_xacts: c_int;
        }

        let xid = topmost(xid);
        // SAFETY: `PreparedXactProcs` has `max_prepared_xacts` elements, which are filled in under
        // the lock. An element that has been freed still describes its last transaction correctly.
        unsafe {
            let lock = &raw mut (*pg_sys::MainLWLockArray.add(TWO_PHASE_STATE_LOCK)).lock;
            pg_sys::LWLockAcquire(lock, pg_sys::LWLockMode::LW_SHARED);
            let mut all =
                (0..max_prepared_xacts as usize).map(|it| pg_sys::PreparedXactProcs.add(it));
            let found = all.find(|&it| (*it).xid == xid).map(|it| (*it).databaseId.to_u32());
            pg_sys::LWLockRelease(lock);
            found
        }
    }
}

/// Returns the top-level transaction of `xid`, which may be `xid` itself.
fn topmost(xid: Xid) -> TransactionId {
    // SAFETY: a snapshot that is in use sees `xid` as running, so pg_subtrans still has it.
    unsafe { pg_sys::SubTransGetTopmostTransaction((xid as u32).into()) }
}

/// Returns the horizon of the oldest statement that is running in this backend, and calls `compute`
/// only once for that statement. Returns `None` if there is no snapshot, or if it was taken in
/// recovery, and so does not list the running transactions.
///
/// We use the oldest statement because a volatile function takes a new snapshot for each of its own
/// statements. The horizon of such a snapshot would be too high for the query that called the
/// function, and would differ between rows.
///
/// Each statement has its own copy of a snapshot, which it shares with the stable functions that it
/// calls, and keeps across a cursor's fetches. Nothing else has exactly that lifetime, and
/// PostgreSQL does not tell us when it frees a copy. So we cache the horizon in the copy itself, in
/// `snapXactCompletionCount`, which `GetSnapshotData` uses to reuse its static snapshots.
/// `CopySnapshot` zeroes that field, and nothing reads it in a copy. Check both facts again for
/// each new major version.
pub fn cached_horizon(compute: impl FnOnce(&Snapshot) -> NonZeroU64) -> Option<NonZeroU64> {
    // SAFETY: the snapshots of running statements outlive this call, and only this thread uses them.
    unsafe {
        let active = pg_sys::ActiveSnapshotSet().then(|| pg_sys::GetActiveSnapshot())?;
        if (*active).snapshot_type != pg_sys::SnapshotType::SNAPSHOT_MVCC || !(*active).copied {
            return None;
        }
        if let known @ Some(_) = NonZeroU64::new((*active).snapXactCompletionCount) {
            return known;
        }
        let mut running = running_snapshots(active);
        if running.iter().any(|&it| (*it).takenDuringRecovery) {
            return None;
        }
        // A later snapshot has a higher `xmax`, or the same one and fewer running transactions.
        let age = |&it: &pg_sys::Snapshot| (widen_xid((*it).xmax), Reverse((*it).xcnt));
        let oldest = running.iter().map(age).min()?;
        running.retain(|it| age(it) == oldest);
        let known = running.iter().filter_map(|&it| NonZeroU64::new((*it).snapXactCompletionCount));
        let horizon = known.min().unwrap_or_else(|| compute(&widen(&*running[0])));
        for snapshot in running.into_iter().chain([active]) {
            if (*snapshot).snapXactCompletionCount == 0 {
                (*snapshot).snapXactCompletionCount = horizon.get();
            }
        }
        Some(horizon)
    }
}

/// Returns the active snapshot, and those of the queries that are running further up the stack.
///
/// PostgreSQL exposes only the top of its stack of active snapshots. But a query also registers its
/// snapshot, and all registered snapshots are linked in one pairing heap, which we can walk.
///
/// # Safety
/// `active` is the active snapshot, and a copy.
unsafe fn running_snapshots(active: pg_sys::Snapshot) -> Vec<pg_sys::Snapshot> {
    // SAFETY: registering a snapshot that is already a copy links it into the heap without copying
    // it again. The heap's root has no parent, and every node is part of a snapshot.
    unsafe {
        let mut root = &raw mut (*pg_sys::RegisterSnapshot(active)).ph_node;
        while !(*root).prev_or_parent.is_null() {
            root = (*root).prev_or_parent;
        }
        // A CALL that returns a row registers its snapshot too, but reads nothing with it.
        // A ROLLBACK in the procedure frees that snapshot, and clears only the portal's `resowner`.
        let portals = [pg_sys::ActivePortal, pg_sys::GetPortalByName(c"".as_ptr())];
        let mut portals = portals.into_iter().filter_map(|it| it.as_ref());
        let of_call = portals
            .find(|it| it.commandTag == pg_sys::CommandTag::CMDTAG_CALL && !it.resowner.is_null())
            .map_or(std::ptr::null_mut(), |it| it.holdSnapshot);
        let (mut running, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            let snapshot: pg_sys::Snapshot =
                node.byte_sub(offset_of!(pg_sys::SnapshotData, ph_node)).cast();
            if (*snapshot).active_count > 0 && (snapshot == active || snapshot != of_call) {
                running.push(snapshot);
            }
            pending.extend(
                [(*node).first_child, (*node).next_sibling].into_iter().filter(|it| !it.is_null()),
            );
        }
        pg_sys::UnregisterSnapshot(active);
        running
    }
}

/// Returns `xid` with its epoch. An XID that is in use is less than one epoch behind the next XID.
pub fn widen_xid(xid: TransactionId) -> Xid {
    let next = ProcArray.next_xid();
    next - Xid::from((next as u32).wrapping_sub(xid.into()))
}

fn widen(snapshot: &pg_sys::SnapshotData) -> Snapshot {
    // SAFETY: `xip` has `xcnt` XIDs.
    let running = (0..snapshot.xcnt as usize).map(|index| unsafe { *snapshot.xip.add(index) });
    Snapshot::new(server::database().to_u32(), running.map(widen_xid), widen_xid(snapshot.xmax))
}
