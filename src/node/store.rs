//! The current database's mark and claim, and the lock that their writers hold.

use std::cell::Cell;
use std::convert::Infallible;
use std::iter;

use pgrx::pg_sys::{self, Oid};
use sequencer_core::generator::claim::{Claim, ClaimStore, Fingerprint};
use sequencer_core::generator::log_ahead::Lsn;
use sequencer_core::generator::mark::{Mark, MarkStore};

use super::register::Register;
use super::{segment, staleness};
use crate::pg::extension::Extension;
use crate::pg::invalidation::Change;
use crate::pg::local::BackendLocal;
use crate::pg::{clock, sequence, server, transaction};

static MARK: BackendLocal<Register> = BackendLocal(Register::new(c"sequencer_mark"));
static CLAIM: BackendLocal<Register> = BackendLocal(Register::new(c"sequencer_claim"));
/// The end of the record that this backend last flushed for them.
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

/// It is not kept, since a host can be renamed under a running server.
pub fn fingerprint() -> Fingerprint {
    Fingerprint::of(&server::host_name(), server::port(), &server::data_directory())
}

pub(super) fn notice(change: Change) {
    if MARK.is_touched_by(change) || CLAIM.is_touched_by(change) {
        staleness::set();
    }
}

/// Interrupts unwind, so its operations have no error to return.
pub struct Store(pub Extension);

impl Store {
    /// For those who may advance the mark.
    pub(super) fn open_to_amend(extension: Extension, action: &str) -> Self {
        sequence::require_privilege(MARK.oid(extension), pg_sys::ACL_UPDATE);
        transaction::require_read_write(action);
        Self(extension)
    }

    pub fn mark(&self) -> Mark {
        Mark::from_value(MARK.get(self.0))
    }

    /// Where the extension has not been updated, a sequence of the claim's name is anybody's.
    pub fn has_claim(&self) -> bool {
        self.0.find_function(c"sequencer_claim", &[]).is_some()
    }

    pub fn sequences(&self) -> Vec<Oid> {
        iter::once(MARK.oid(self.0)).chain(self.has_claim().then(|| CLAIM.oid(self.0))).collect()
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

impl MarkStore for Store {
    type Interrupt = Infallible;

    fn read(&mut self) -> Result<Mark, Infallible> {
        Ok(self.mark())
    }

    fn lock(&mut self) -> Result<(), Infallible> {
        Self::acquire(false);
        Ok(())
    }

    fn try_lock(&mut self) -> Result<bool, Infallible> {
        Ok(Self::acquire(true))
    }

    fn write(&mut self, mark: Mark) -> Result<(), Infallible> {
        MARK.set(self.0, mark.to_value());
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        let of_mark = MARK.flush(self.0);
        let of_claim = if self.has_claim() { CLAIM.flush(self.0) } else { 0 };
        FLUSHED_LSN.set(of_mark.max(of_claim));
        Ok(())
    }

    fn unlock(&mut self) {
        // SAFETY: the generator unlocks only what it has locked.
        unsafe { pg_sys::LockRelease(&Self::lock_tag(), pg_sys::ExclusiveLock as i32, false) };
    }
}

impl ClaimStore for Store {
    fn server(&self) -> Fingerprint {
        fingerprint()
    }

    fn read_claim(&mut self) -> Result<Option<Claim>, Infallible> {
        Ok(self.has_claim().then(|| Claim::from_value(CLAIM.get(self.0))))
    }

    fn write_claim(&mut self, claim: Claim) -> Result<(), Infallible> {
        CLAIM.set(self.0, claim.to_value());
        Ok(())
    }
}
