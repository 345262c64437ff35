//! Copying integer columns to `bigint` columns of the same rows, bypassing triggers and rules.
//!
//! `UPDATE` cannot do that. Only a superuser can disable triggers without blocking writes, and not
//! all of them; rules and policies would apply too; and a row that breaks a `NOT VALID` check would
//! fail. Like `UPDATE`, this code makes new row versions, maintains indexes and writes WAL.

use std::num::NonZeroUsize;
use std::ptr;

use pgrx::itemptr::item_pointer_get_both;
use pgrx::pg_sys::{
    self, Datum, HeapTuple, LockTupleMode, LockWaitPolicy, Oid, ScanOptions, TM_Result,
};
use sequencer_rules::adopt::sweep::Batch;

use crate::pg::{clock, setting, text, user, version};

/// An ordinary table that the caller owns, locked for writing until the transaction ends.
pub struct Heap {
    relation: pg_sys::Relation,
    /// The attribute numbers of each source column and its target.
    pairs: Vec<(i32, i32)>,
    /// The row lock that an update of the target columns needs.
    row_lock: LockTupleMode::Type,
}

pub struct Filled {
    pub rows: u64,
    /// The first page that is not done.
    pub next_page: u32,
}

impl Heap {
    /// Opens the table and calls `work`. Each pair names a narrow integer column and a `bigint`
    /// one, on which the caller has found no constraint that matters. Returns `None` if the table
    /// is not an ordinary heap table, or if a pair does not name such columns.
    pub fn with<T>(
        table: Oid,
        pairs: &[(String, String)],
        work: impl FnOnce(&Self) -> T,
    ) -> Option<T> {
        // SAFETY: catalog look-ups inside a transaction, with the table locked.
        unsafe {
            let relation = pg_sys::try_table_open(table, pg_sys::RowExclusiveLock as i32);
            if relation.is_null() {
                return None;
            }
            let column = |name: &str, types: &[Oid]| {
                let number = pg_sys::get_attnum(table, text::encode(name).as_ptr());
                let is_fit = number > 0
                    && types.contains(&pg_sys::get_atttype(table, number))
                    && pg_sys::get_attgenerated(table, number) == 0;
                is_fit.then_some(i32::from(number))
            };
            let pair = |(source, target): &(String, String)| {
                column(source, &[pg_sys::INT2OID, pg_sys::INT4OID])
                    .zip(column(target, &[pg_sys::INT8OID]))
            };
            let is_heap = (*(*relation).rd_rel).relkind as u8 == pg_sys::RELKIND_RELATION
                && (*relation).rd_tableam == pg_sys::GetHeapamTableAmRoutine();
            let pairs = pairs.iter().map(pair).collect::<Option<_>>().filter(|_| is_heap);
            let result = pairs.map(|pairs: Vec<_>| {
                let keys = pg_sys::RelationGetIndexAttrBitmap(
                    relation,
                    pg_sys::IndexAttrBitmapKind::INDEX_ATTR_BITMAP_KEY,
                );
                let is_key = |&(_, target): &(i32, i32)| {
                    pg_sys::bms_is_member(target - pg_sys::FirstLowInvalidHeapAttributeNumber, keys)
                };
                let row_lock = if pairs.iter().any(is_key) {
                    LockTupleMode::LockTupleExclusive
                } else {
                    LockTupleMode::LockTupleNoKeyExclusive
                };
                work(&Self { relation, pairs, row_lock })
            });
            pg_sys::table_close(relation, pg_sys::NoLock as i32);
            result
        }
    }

    pub fn pages(&self) -> u32 {
        // SAFETY: the table is open.
        unsafe {
            pg_sys::RelationGetNumberOfBlocksInFork(self.relation, pg_sys::ForkNumber::MAIN_FORKNUM)
        }
    }

    /// Fills the batch's rows that need it, until `deadline_us` on the monotonic clock.
    ///
    /// We wait for a locked row only while we have locked none, and otherwise stop at that row. So
    /// we can deadlock only with a holder of that row who goes on to lock the whole table. A row
    /// that another transaction has changed meanwhile is skipped.
    pub fn fill(&self, batch: &Batch, deadline_us: i64) -> Filled {
        // SAFETY: inside a transaction, whose abort would undo the snapshot.
        unsafe {
            pg_sys::CheckTableNotInUse(self.relation, c"CALL".as_ptr());
            pg_sys::CheckCmdReplicaIdentity(self.relation, pg_sys::CmdType::CMD_UPDATE);
            pg_sys::PushActiveSnapshot(pg_sys::GetTransactionSnapshot());
            // Indexes may call the owner's functions, which get no more rights than under VACUUM.
            let owner = (*(*self.relation).rd_rel).relowner;
            let filled = user::with(owner, pg_sys::SECURITY_RESTRICTED_OPERATION, || {
                setting::with(version::MAINTENANCE_SETTINGS, || self.scan(batch, deadline_us))
            });
            pg_sys::PopActiveSnapshot();
            filled
        }
    }

    /// # Safety
    /// There is an active snapshot.
    unsafe fn scan(&self, batch: &Batch, deadline_us: i64) -> Filled {
        let pages = &batch.pages;
        let mut filled = Filled { rows: 0, next_page: pages.end };
        // A scan that ran past the table's end would wrap around to its start.
        let count = pages.end.min(self.pages()).saturating_sub(pages.start);
        if count == 0 {
            return filled;
        }
        // SAFETY: as in COPY FROM, which also writes rows with no plan. A scanned row stays valid
        // until the next is fetched.
        unsafe {
            let state = pg_sys::CreateExecutorState();
            let outer = pg_sys::MemoryContextSwitchTo((*state).es_query_cxt);
            let target = pg_sys::palloc0(size_of::<pg_sys::ResultRelInfo>()).cast();
            pg_sys::InitResultRelInfo(target, self.relation, 0, ptr::null_mut(), 0);
            pg_sys::ExecOpenIndices(target, false);
            let slot = pg_sys::MakeSingleTupleTableSlot(
                (*self.relation).rd_att,
                &raw const pg_sys::TTSOpsHeapTuple,
            );
            let row_memory = (*pg_sys::MakePerTupleExprContext(state)).ecxt_per_tuple_memory;
            for page in pages.start..pages.start + count {
                if page > pages.start && clock::monotonic_us() >= deadline_us {
                    filled.next_page = page;
                    break;
                }
                let scan = self.begin_page(page);
                while let Some(row) =
                    pg_sys::heap_getnext(scan, pg_sys::ScanDirection::ForwardScanDirection).as_mut()
                {
                    let (_, offset) = item_pointer_get_both(row.t_self);
                    pg_sys::MemoryContextSwitchTo(row_memory);
                    let new = if batch.takes(offset) { self.filled(row) } else { None };
                    pg_sys::MemoryContextSwitchTo((*state).es_query_cxt);
                    let lock = new.map(|_| self.lock(row, filled.rows == 0));
                    if lock == Some(TM_Result::TM_WouldBlock) {
                        filled.next_page = page;
                        break;
                    }
                    if let (Some(new), Some(TM_Result::TM_Ok)) = (new, lock) {
                        version::update_row(target, state, &mut row.t_self, new, slot);
                        pg_sys::ExecClearTuple(slot);
                        filled.rows += 1;
                    }
                    pg_sys::MemoryContextReset(row_memory);
                }
                pg_sys::heap_endscan(scan);
                if filled.next_page == page {
                    break;
                }
            }

            pg_sys::ExecDropSingleTupleTableSlot(slot);
            pg_sys::ExecCloseIndices(target);
            pg_sys::MemoryContextSwitchTo(outer);
            pg_sys::FreeExecutorState(state);
        }
        filled
    }

    /// Starts a scan of one page. An MVCC snapshot would make us a serializable reader of the whole
    /// table, and its writers would fail. But only such a scan frees the room of dead rows, so we do that here.
    ///
    /// # Safety
    /// The table has the page.
    unsafe fn begin_page(&self, page: u32) -> pg_sys::TableScanDesc {
        // SAFETY: the table is open. Pruning needs the page pinned, and not locked.
        unsafe {
            let buffer = pg_sys::ReadBuffer(self.relation, page);
            pg_sys::heap_page_prune_opt(self.relation, buffer);
            pg_sys::ReleaseBuffer(buffer);
            let (snapshot, flags) =
                (&raw mut pg_sys::SnapshotSelfData, ScanOptions::SO_TYPE_SEQSCAN);
            let scan = pg_sys::heap_beginscan(
                self.relation,
                snapshot,
                0,
                ptr::null_mut(),
                ptr::null_mut(),
                flags,
            );
            pg_sys::heap_setscanlimits(scan, page, 1);
            scan
        }
    }

    /// Returns a copy of the row with each target set to its source, or `None` if all are equal.
    ///
    /// # Safety
    /// `row` belongs to this table.
    unsafe fn filled(&self, row: HeapTuple) -> Option<HeapTuple> {
        // SAFETY: the caller's promise. The columns are integers, which a datum holds sign-extended.
        unsafe {
            let descriptor = (*self.relation).rd_att;
            let read = |column: i32| {
                let datum =
                    pgrx::heap_getattr_raw(row, NonZeroUsize::new(column as usize)?, descriptor);
                datum.map(|datum| datum.value())
            };
            let mut changed = None;
            for &(source, mut target) in &self.pairs {
                let value = read(source);
                if value != read(target) {
                    let (mut datum, mut is_null) =
                        (Datum::from(value.unwrap_or(0)), value.is_none());
                    let old = changed.unwrap_or(row);
                    changed = Some(pg_sys::heap_modify_tuple_by_cols(
                        old,
                        descriptor,
                        1,
                        &raw mut target,
                        &raw mut datum,
                        &raw mut is_null,
                    ));
                }
            }
            changed
        }
    }

    /// # Safety
    /// `row` belongs to this table, and is visible.
    unsafe fn lock(&self, row: &pg_sys::HeapTupleData, may_wait: bool) -> TM_Result::Type {
        let policy =
            if may_wait { LockWaitPolicy::LockWaitBlock } else { LockWaitPolicy::LockWaitSkip };
        let (mut row, mut buffer, mut failure) = (*row, 0, pg_sys::TM_FailureData::default());
        // SAFETY: the caller's promise. `heap_lock_tuple` pins the buffer, whatever its result.
        unsafe {
            let (command, mode) = (pg_sys::GetCurrentCommandId(true), self.row_lock);
            let result = pg_sys::heap_lock_tuple(
                self.relation,
                &mut row,
                command,
                mode,
                policy,
                false,
                &mut buffer,
                &mut failure,
            );
            pg_sys::ReleaseBuffer(buffer);
            result
        }
    }
}
