//! The current database's mark, kept in the sequence `sequencer_mark`.

use std::cell::Cell;
use std::convert::Infallible;

use pgrx::pg_sys::{self, Oid};
use pgrx::{IntoDatum, PgLogLevel};
use sequencer_core::generator::mark::{MAX_TIME_MS, Mark, MarkStore};
use sequencer_core::id::time::Iso;

use super::caller::Extension;
use super::error::{self, Code, Error};
use super::local::BackendLocal;
use super::sequence::{self, Sequence};
use super::{clock, shared};

/// The sequence that this backend last took for the mark.
pub(super) static LAST_OID: BackendLocal<Cell<Oid>> = BackendLocal(Cell::new(Oid::INVALID));

/// Interrupts unwind, so its operations have no error to return.
pub struct MarkSequence(pub Extension);

impl MarkSequence {
    fn oid(&self) -> Oid {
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
        let owner = self.open().owner();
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
        self.open().flush();
        Ok(())
    }

    fn unlock(&mut self) {
        // SAFETY: the generator unlocks only what it has locked.
        unsafe { pg_sys::LockRelease(&Self::lock_tag(), pg_sys::ExclusiveLock as i32, false) };
    }
}

pub fn advance(extension: Extension, time_ms: i64) {
    let mut mark = MarkSequence(extension);
    sequence::require_privilege(mark.oid(), pg_sys::ACL_UPDATE);
    error::require_read_write("advance the mark");
    if time_ms > MAX_TIME_MS || time_ms == i64::MIN {
        Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, "time is out of range for the mark")
            .detail(format!("The time must be finite, and no later than {}.", Iso(MAX_TIME_MS)))
            .raise();
    }
    let Ok(()) = shared::get().node.advance(&mut mark, time_ms);
}

pub fn reset_clock(extension: Extension) {
    // SAFETY: a catalog look-up, inside a transaction.
    if !unsafe { pg_sys::superuser() } {
        Error::new(
            Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
            "permission denied to reset sequencer's clock",
        )
        .detail("Only a superuser may, since it affects every database.")
        .raise();
    }
    error::require_read_write("reset sequencer's clock");
    let (shared, mut mark) = (shared::get(), MarkSequence(extension));
    let reached_ms = shared.node.reached_ms(mark.get());
    let Ok(()) = shared.node.reset(&mut mark, shared::new_tag(), clock::now_us());

    let detail = format!(
        "IDs may have been issued up to {}; the clock reads {}.",
        Iso(reached_ms),
        Iso(clock::now_ms())
    );
    if shared.reset_log.allows_one() {
        Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, "sequencer's clock was reset")
            .detail(&detail)
            .report(PgLogLevel::LOG);
    }
    Error::new(Code::ERRCODE_WARNING, "after this reset, Snowflake IDs from ahead of the clock may be issued again")
        .detail(detail)
        .hint("Give this server a new sequencer.node_id, or remove those IDs before the clock reaches them.")
        .report(PgLogLevel::WARNING);
}
