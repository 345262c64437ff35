//! The current database's mark, kept in the sequence `sequencer_mark`.

use std::cell::Cell;
use std::convert::Infallible;

use pgrx::IntoDatum;
use pgrx::pg_sys::{self, Oid};
use sequencer_core::generator::log_ahead::Lsn;
use sequencer_core::generator::mark::{Mark, MarkStore};

use super::{segment, staleness};
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::invalidation::Change;
use crate::pg::local::BackendLocal;
use crate::pg::sequence::Sequence;
use crate::pg::{clock, transaction};

/// The sequence that this backend last took for the mark.
static LAST_OID: BackendLocal<Cell<Oid>> = BackendLocal(Cell::new(Oid::INVALID));
/// The end of the record that this backend last flushed for it.
static FLUSHED_LSN: BackendLocal<Cell<Lsn>> = BackendLocal(Cell::new(0));

/// Notes that this transaction has drawn an ID under the mark as last flushed.
#[inline]
pub fn rely_on_flush() {
    transaction::rely_on(FLUSHED_LSN.get());
}

/// How far the clock is behind a time that it is known to have reached.
pub fn clock_behind_ms(mark: Mark) -> i64 {
    let reached_ms = segment::get().snowflake.reached_ms(mark);
    (reached_ms - clock::now_ms()).max(0)
}

/// The sequence may have been dropped, or given new storage.
pub(super) fn notice(change: Change) {
    if change.is_to(LAST_OID.get()) {
        staleness::set();
    }
}

/// Interrupts unwind, so its operations have no error to return.
pub struct MarkSequence(pub Extension);

impl MarkSequence {
    pub fn oid(&self) -> Oid {
        // SAFETY: a catalog look-up, inside a transaction.
        LAST_OID
            .set(unsafe { pg_sys::get_relname_relid(c"sequencer_mark".as_ptr(), self.0.schema()) });
        LAST_OID.get()
    }

    fn open(&self) -> Sequence {
        Sequence::open_briefly(self.oid()).unwrap_or_else(|| {
            Error::new(Code::ERRCODE_UNDEFINED_TABLE, "sequence \"sequencer_mark\" does not exist")
                .detail("It belongs to the extension, and must keep its name and schema.")
                .raise()
        })
    }

    /// Opens it, unless a rollback or a crash would undo what is flushed there.
    fn open_durable(&self) -> Sequence {
        let sequence = self.open();
        let (flaw, cure) = if sequence.is_unlogged() {
            (
                "It is unlogged, and so starts again after a crash.",
                "Use ALTER SEQUENCE with SET LOGGED.",
            )
        } else if sequence.has_new_storage() {
            (
                "It was altered in this transaction, so a rollback would lower it.",
                "Commit the change first.",
            )
        } else {
            return sequence;
        };
        Error::new(Code::ERRCODE_OBJECT_IN_USE, "cannot rely on sequence \"sequencer_mark\"")
            .detail(flaw)
            .hint(cure)
            .raise()
    }

    pub fn get(&self) -> Mark {
        Mark::from_value(self.open().position().last_value)
    }

    /// One lock for each database. It is not on the relation, so nothing else conflicts with it.
    fn lock_tag() -> pg_sys::LOCKTAG {
        pg_sys::LOCKTAG {
            // SAFETY: it is set once, as the backend starts.
            locktag_field1: unsafe { pg_sys::MyDatabaseId }.to_u32(),
            locktag_field2: pg_sys::RelationRelationId.to_u32(),
            locktag_field3: 0,
            locktag_field4: u16::from_be_bytes(*b"sq"),
            locktag_type: pg_sys::LockTagType::LOCKTAG_OBJECT as u8,
            locktag_lockmethodid: pg_sys::DEFAULT_LOCKMETHOD as u8,
        }
    }

    fn acquire(dont_wait: bool) -> bool {
        // SAFETY: inside a transaction, whose abort would release the lock.
        unsafe {
            pg_sys::PreventCommandIfParallelMode(c"snowflake_nextval()".as_ptr());
            pg_sys::LockAcquire(&Self::lock_tag(), pg_sys::ExclusiveLock as i32, false, dont_wait)
                != pg_sys::LockAcquireResult::LOCKACQUIRE_NOT_AVAIL
        }
    }
}

impl MarkStore for MarkSequence {
    type Interrupt = Infallible;

    fn read(&mut self) -> Result<Mark, Infallible> {
        Ok(self.get())
    }

    fn lock(&mut self) -> Result<(), Infallible> {
        Self::acquire(false);
        Ok(())
    }

    fn try_lock(&mut self) -> Result<bool, Infallible> {
        Ok(Self::acquire(true))
    }

    /// Any role may generate IDs, so `setval` runs as the sequence's owner.
    fn write(&mut self, mark: Mark) -> Result<(), Infallible> {
        let owner = self.open_durable().owner();
        let arguments = [self.oid().into_datum(), mark.to_value().into_datum()];
        let (mut user, mut context) = (Oid::INVALID, 0);
        // SAFETY: setval takes a regclass and a bigint, and runs no code of the user's. If it
        // fails, the abort restores the user.
        unsafe {
            pg_sys::GetUserIdAndSecContext(&mut user, &mut context);
            pg_sys::SetUserIdAndSecContext(
                owner,
                context | pg_sys::SECURITY_LOCAL_USERID_CHANGE as i32,
            );
            pgrx::direct_function_call_as_datum(pg_sys::setval_oid, &arguments);
            pg_sys::SetUserIdAndSecContext(user, context);
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        FLUSHED_LSN.set(self.open_durable().flush());
        Ok(())
    }

    fn unlock(&mut self) {
        // SAFETY: the generator unlocks only what it has locked.
        unsafe { pg_sys::LockRelease(&Self::lock_tag(), pg_sys::ExclusiveLock as i32, false) };
    }
}
