//! A sequence's one page, for what `nextval` and `setval` do not offer: reading it without
//! side effects, flushing it, and cutting a whole block from it.

use pgrx::pg_sys::{self, Oid};
use sequencer_core::generator::ticket::{Block, Position, Ticket};

use super::error::{Code, Error};
use super::text;

/// `FormData_pg_sequence_data`, the tuple on the page. pgrx does not bind commands/sequence.h.
#[repr(C)]
struct Tuple {
    last_value: i64,
    /// How many more values `nextval` may hand out on the strength of its last WAL record.
    log_cnt: i64,
    is_called: bool,
}

/// `FormData_pg_sequence`, the row in the catalog.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Parameters {
    relid: Oid,
    typid: Oid,
    pub start: i64,
    pub increment: i64,
    pub max: i64,
    pub min: i64,
    pub cache: i64,
    pub cycle: bool,
}

pub struct Sequence {
    relation: pg_sys::Relation,
    /// The lock to release on closing.
    brief_lock: u32,
}

impl Sequence {
    /// Opens a sequence to look at it, and holds its lock no longer than that.
    pub fn open_briefly(oid: Oid) -> Option<Self> {
        Self::open(oid, pg_sys::AccessShareLock, pg_sys::AccessShareLock)
    }

    /// Opens a sequence to draw from it, under the lock that `nextval` holds until commit.
    pub fn open_to_draw(oid: Oid) -> Option<Self> {
        Self::open(oid, pg_sys::RowExclusiveLock, pg_sys::NoLock)
    }

    fn open(oid: Oid, lock: u32, brief_lock: u32) -> Option<Self> {
        // SAFETY: inside a transaction it returns an open relation or null.
        let relation = unsafe { pg_sys::try_relation_open(oid, lock as i32) };
        let sequence = (!relation.is_null()).then(|| Self { relation, brief_lock })?;
        if sequence.class().relkind as u8 != pg_sys::RELKIND_SEQUENCE {
            Error::new(
                Code::ERRCODE_WRONG_OBJECT_TYPE,
                format!("\"{}\" is not a sequence", sequence.name()),
            )
            .raise();
        }
        Some(sequence)
    }

    fn class(&self) -> &pg_sys::FormData_pg_class {
        // SAFETY: an open relation has its catalog row.
        unsafe { &*(*self.relation).rd_rel }
    }

    pub fn name(&self) -> String {
        // SAFETY: a name is a C string.
        unsafe { text::from_c(self.class().relname.data.as_ptr()) }
    }

    pub fn owner(&self) -> Oid {
        self.class().relowner
    }

    pub fn is_unlogged(&self) -> bool {
        self.class().relpersistence as u8 == pg_sys::RELPERSISTENCE_UNLOGGED
    }

    fn is_permanent(&self) -> bool {
        self.class().relpersistence as u8 == pg_sys::RELPERSISTENCE_PERMANENT
    }

    pub fn parameters(&self) -> Parameters {
        // SAFETY: the lock keeps the sequence's row in the catalog, and it is copied while pinned.
        unsafe {
            let row = pg_sys::SearchSysCache1(
                pg_sys::SysCacheIdentifier::SEQRELID as i32,
                self.class().oid.into(),
            );
            assert!(!row.is_null(), "a locked sequence is not in the catalog");
            let parameters = pg_sys::GETSTRUCT(row).cast::<Parameters>().read();
            pg_sys::ReleaseSysCache(row);
            parameters
        }
    }

    pub fn position(&self) -> Position {
        // SAFETY: the buffer holds this sequence's page, and is locked.
        self.with_buffer(pg_sys::BUFFER_LOCK_SHARE, |buffer| unsafe {
            position_on(pg_sys::BufferGetPage(buffer))
        })
    }

    /// Makes the sequence's latest change durable, whichever backend made it.
    ///
    /// The page knows that record's end. `XactLastRecEnd` would miss another backend's, and the
    /// insert pointer can be past the last record, where a flush fails. This does not wait for
    /// synchronous standbys: that wait cannot be cancelled with an error.
    pub fn flush(&self) {
        if self.is_permanent() {
            // SAFETY: the buffer is locked for the read, and not for the flush.
            unsafe {
                pg_sys::XLogFlush(self.with_buffer(pg_sys::BUFFER_LOCK_SHARE, |buffer| {
                    pg_sys::BufferGetLSNAtomic(buffer)
                }))
            }
        }
    }

    /// Cuts a block, atomically and outside the transaction. It still has to be flushed.
    ///
    /// `nextval` cannot be asked for a block: it keeps the rest in a private cache, from where
    /// it would hand them out a second time. This keeps to its rules for the page, so the two
    /// can take turns. In particular it logs ahead, which spares most blocks a flush of their own.
    pub fn reserve(&self, ticket: Ticket) -> Option<Block> {
        if self.is_permanent() {
            // As for nextval: with an XID, the commit waits for synchronous standbys.
            // SAFETY: inside a transaction, and with no buffer locked.
            unsafe { pg_sys::GetTopTransactionId() };
        }
        // SAFETY: the buffer is locked exclusively. A failure part way only skips values.
        self.with_buffer(pg_sys::BUFFER_LOCK_EXCLUSIVE, |buffer| unsafe {
            let page = pg_sys::BufferGetPage(buffer);
            let found = position_on(page);
            let mut position = found;
            let block = ticket.reserve(&mut position)?;
            let mut logged = (*tuple_on(page)).log_cnt - ticket.block;

            // Recovery starts at the last checkpoint, and would miss a record from before it.
            // Dirtying the buffer first makes a checkpoint that begins just now wait for it.
            pg_sys::MarkBufferDirty(buffer);
            if logged < 0
                || !found.is_called
                || pg_sys::BufferGetLSNAtomic(buffer) <= pg_sys::GetRedoRecPtr()
            {
                let ahead;
                (ahead, logged) = ticket.look_ahead(position);
                let record = pg_sys::GenericXLogStart(self.relation);
                // A full image, since the page differs from what replaying its last record gives.
                let image = pg_sys::GenericXLogRegisterBuffer(
                    record,
                    buffer,
                    pg_sys::GENERIC_XLOG_FULL_IMAGE as i32,
                );
                store_on(image, ahead, 0);
                pg_sys::GenericXLogFinish(record);
            }
            store_on(page, position, logged);
            Some(block)
        })
    }

    fn with_buffer<T>(&self, lock: u32, action: impl FnOnce(pg_sys::Buffer) -> T) -> T {
        // SAFETY: the relation is open, and a sequence always has block 0.
        unsafe {
            let buffer = pg_sys::ReadBuffer(self.relation, 0);
            pg_sys::LockBuffer(buffer, lock as i32);
            let result = action(buffer);
            pg_sys::UnlockReleaseBuffer(buffer);
            result
        }
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the relation is open, and is closed only here.
            unsafe { pg_sys::relation_close(self.relation, self.brief_lock as i32) };
        }
    }
}

/// # Safety
/// `page` is a sequence's, and nobody else is changing it.
unsafe fn tuple_on(page: pg_sys::Page) -> *mut Tuple {
    // SAFETY: such a page holds exactly one tuple, which has no nulls.
    unsafe {
        let header: pg_sys::HeapTupleHeader =
            pg_sys::PageGetItem(page, pg_sys::PageGetItemId(page, 1)).cast();
        header.byte_add((*header).t_hoff.into()).cast()
    }
}

/// # Safety
/// As for [`tuple_on`].
unsafe fn position_on(page: pg_sys::Page) -> Position {
    // SAFETY: the caller's promise.
    let tuple = unsafe { &*tuple_on(page) };
    Position { last_value: tuple.last_value, is_called: tuple.is_called }
}

/// # Safety
/// As for [`tuple_on`], and nobody else is reading the page.
unsafe fn store_on(page: pg_sys::Page, position: Position, log_cnt: i64) {
    // SAFETY: the caller's promise.
    let tuple = unsafe { &mut *tuple_on(page) };
    (tuple.last_value, tuple.log_cnt, tuple.is_called) =
        (position.last_value, log_cnt, position.is_called);
}

/// Raises an error unless the current role has one of `privileges` on the sequence.
pub fn require_privilege(oid: Oid, privileges: u32) {
    // SAFETY: catalog look-ups, inside a transaction. A missing relation raises an error.
    unsafe {
        let verdict =
            pg_sys::pg_class_aclcheck(oid, pg_sys::GetUserId(), privileges as pg_sys::AclMode);
        if verdict != pg_sys::AclResult::ACLCHECK_OK {
            pg_sys::aclcheck_error(
                verdict,
                pg_sys::ObjectType::OBJECT_SEQUENCE,
                pg_sys::get_rel_name(oid),
            );
        }
    }
}
