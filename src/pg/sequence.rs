//! Direct access to a sequence and its single page, for what `nextval` and `setval` do not offer:
//! reading it without side effects, flushing its WAL, and logging and storing any value on it.

use pgrx::pg_sys::{self, Oid};
use sequencer_core::page::{Lsn, Page, Position, Tuple};

use super::error::{Code, Error};
use super::{server, text, transaction, version};

/// `FormData_pg_sequence_data`, the tuple on the page. pgrx does not bind commands/sequence.h.
#[repr(C, packed)]
struct StoredTuple {
    last_value: i64,
    log_cnt: i64,
    is_called: bool,
}

/// `FormData_pg_sequence`, the row in the catalog.
#[repr(C, packed)]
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

// Both are packed because a tuple ends with its last column, without a C struct's padding.
const _: () = assert!(size_of::<StoredTuple>() == 17 && size_of::<Parameters>() == 49);

pub struct Sequence {
    relation: pg_sys::Relation,
    /// The lock to release on closing.
    lock: u32,
}

impl Sequence {
    /// Opens and locks a sequence, runs `work` on it, and closes and unlocks it. Returns `None` if
    /// the sequence does not exist. `work` only borrows it, because the end of a transaction or a
    /// subtransaction would close the relation.
    pub fn with<T>(oid: Oid, work: impl FnOnce(&Self) -> T) -> Option<T> {
        Self::open(oid, pg_sys::AccessShareLock).as_ref().map(work)
    }

    /// Like [`Self::with`], but takes the lock of [`lock_to_draw`], for a caller that draws values.
    pub fn with_to_draw<T>(oid: Oid, work: impl FnOnce(&Self) -> T) -> Option<T> {
        lock_to_draw(oid);
        Self::open(oid, pg_sys::NoLock).as_ref().map(work)
    }

    fn open(oid: Oid, lock: u32) -> Option<Self> {
        // SAFETY: inside a transaction it returns an open relation or null.
        let relation = unsafe { pg_sys::try_relation_open(oid, lock as i32) };
        let sequence = (!relation.is_null()).then(|| Self { relation, lock })?;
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

    /// Returns the name, quoted and schema-qualified.
    pub fn qualified_name(&self) -> String {
        // SAFETY: a locked relation's schema exists, and both names are C strings.
        unsafe {
            let schema = pg_sys::get_namespace_name(self.class().relnamespace);
            text::from_c(pg_sys::quote_qualified_identifier(
                schema,
                self.class().relname.data.as_ptr(),
            ))
        }
    }

    pub fn is_unlogged(&self) -> bool {
        self.class().relpersistence as u8 == pg_sys::RELPERSISTENCE_UNLOGGED
    }

    /// Whether this transaction gave the sequence a new file, so a rollback would undo new draws.
    pub fn has_new_storage(&self) -> bool {
        // SAFETY: the relation is open.
        version::has_new_storage(unsafe { &*self.relation })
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

    pub fn tuple(&self) -> Tuple {
        self.lock_page(pg_sys::BUFFER_LOCK_SHARE).read()
    }

    /// Flushes the sequence's latest WAL record, whoever wrote it, and returns its end LSN.
    pub fn flush(&self) -> Lsn {
        self.lock_page(pg_sys::BUFFER_LOCK_SHARE).unlock_and_flush()
    }

    /// Returns the page, locked exclusively, for a change that is atomic and not transactional.
    ///
    /// `nextval` cannot reserve a block of values for us: it keeps the rest of the block in a
    /// private cache, and would hand those values out a second time.
    pub fn page(&self) -> impl Page {
        let page = self.lock_page(pg_sys::BUFFER_LOCK_EXCLUSIVE);
        // Dirty the buffer first, so that a checkpoint that begins now waits for our change.
        // SAFETY: the buffer is locked exclusively.
        unsafe { pg_sys::MarkBufferDirty(page.buffer) };
        DirtyPage(page)
    }

    fn lock_page(&self, mode: u32) -> LockedPage<'_> {
        // SAFETY: the relation is open, and a sequence always has block 0.
        unsafe {
            let buffer = pg_sys::ReadBuffer(self.relation, 0);
            pg_sys::LockBuffer(buffer, mode as i32);
            LockedPage { sequence: self, buffer }
        }
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the relation is open, and is closed only here.
            unsafe { pg_sys::relation_close(self.relation, self.lock as i32) };
        }
    }
}

/// A sequence's page, in a buffer that is pinned and locked.
struct LockedPage<'a> {
    sequence: &'a Sequence,
    buffer: pg_sys::Buffer,
}

impl LockedPage<'_> {
    fn read(&self) -> Tuple {
        // SAFETY: the buffer holds a sequence's page, and is locked.
        let &StoredTuple { last_value, log_cnt, is_called } =
            unsafe { &*tuple_on(pg_sys::BufferGetPage(self.buffer)) };
        Tuple { position: Position { last_value, is_called }, log_count: log_cnt }
    }

    fn lsn(&self) -> Lsn {
        // SAFETY: the buffer is locked.
        unsafe { pg_sys::BufferGetLSNAtomic(self.buffer) }
    }

    /// Flushes WAL up to the page's LSN, and returns that LSN. `XactLastRecEnd` would miss another
    /// backend's record, and the insert pointer can be past the last record, where a flush fails.
    /// We wait for synchronous standbys at commit, since that wait cannot be cancelled with an
    /// error.
    fn unlock_and_flush(self) -> Lsn {
        let lsn = if self.sequence.is_permanent() { self.lsn() } else { 0 };
        drop(self);
        // SAFETY: no buffer is locked.
        unsafe { pg_sys::XLogFlush(lsn) };
        transaction::rely_on(lsn);
        lsn
    }
}

impl Drop for LockedPage<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the buffer is pinned and locked, and is released only here.
            unsafe { pg_sys::UnlockReleaseBuffer(self.buffer) };
        }
    }
}

/// A page that is locked exclusively and marked dirty.
struct DirtyPage<'a>(LockedPage<'a>);

impl Page for DirtyPage<'_> {
    fn tuple(&self) -> Tuple {
        self.0.read()
    }

    fn file(&self) -> u64 {
        let database = server::database();
        u64::from(database.to_u32()) << 32 | u64::from(self.0.sequence.class().relfilenode.to_u32())
    }

    fn lsn(&self) -> Lsn {
        self.0.lsn()
    }

    fn redo_lsn(&self) -> Lsn {
        // SAFETY: this call has no preconditions in a backend.
        unsafe { pg_sys::GetRedoRecPtr() }
    }

    /// Logs a full-page image, since the page differs from what replaying its last record gives.
    fn log(&mut self, image: Tuple) {
        // SAFETY: the buffer is locked exclusively, and the record has its own copy of the page.
        unsafe {
            let record = pg_sys::GenericXLogStart(self.0.sequence.relation);
            let flags = pg_sys::GENERIC_XLOG_FULL_IMAGE as i32;
            store_on(pg_sys::GenericXLogRegisterBuffer(record, self.0.buffer, flags), image);
            pg_sys::GenericXLogFinish(record);
        }
    }

    fn store(&mut self, tuple: Tuple) {
        // SAFETY: the buffer is locked exclusively.
        unsafe { store_on(pg_sys::BufferGetPage(self.0.buffer), tuple) };
    }

    fn flush(self) {
        self.0.unlock_and_flush();
    }
}

/// # Safety
/// `page` is a sequence's page, and nobody else is changing it.
unsafe fn tuple_on(page: pg_sys::Page) -> *mut StoredTuple {
    // SAFETY: such a page holds exactly one tuple, which has no nulls.
    unsafe {
        let header: pg_sys::HeapTupleHeader =
            pg_sys::PageGetItem(page, pg_sys::PageGetItemId(page, 1)).cast();
        header.byte_add((*header).t_hoff.into()).cast()
    }
}

/// # Safety
/// As for [`tuple_on`], and nobody else is reading the page.
unsafe fn store_on(page: pg_sys::Page, Tuple { position, log_count }: Tuple) {
    // SAFETY: the caller's promise.
    let tuple = unsafe { &mut *tuple_on(page) };
    (tuple.last_value, tuple.log_cnt, tuple.is_called) =
        (position.last_value, log_count, position.is_called);
}

/// Takes the lock that `nextval` takes, and holds it until the top-level transaction ends, so that
/// `ALTER SEQUENCE` must wait. On return, any invalidation for the sequence has been processed.
pub fn lock_to_draw(oid: Oid) {
    // SAFETY: inside a transaction, whose abort would restore the resource owner.
    unsafe {
        let owner = pg_sys::CurrentResourceOwner;
        pg_sys::CurrentResourceOwner = pg_sys::TopTransactionResourceOwner;
        pg_sys::LockRelationOid(oid, pg_sys::RowExclusiveLock as i32);
        pg_sys::CurrentResourceOwner = owner;
    }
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
