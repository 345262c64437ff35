//! The current database's mark, claim and half, and the lock that their writers hold.

use std::cell::Cell;
use std::convert::Infallible;

use pgrx::pg_sys;
use sequencer_core::node::claim::{Claim, ClaimStore, Fingerprint};
use sequencer_core::node::mark::{Mark, MarkStore};
use sequencer_core::page::Lsn;

use super::stored_value::StoredValue;
use super::{segment, settings, staleness};
use crate::pg::cache::Change;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{BackendLocal, clock, server, transaction, user, version};

static MARK: BackendLocal<StoredValue> =
    BackendLocal(StoredValue::new(c"sequencer_mark", [0, 1, 0]));
static CLAIM: BackendLocal<StoredValue> =
    BackendLocal(StoredValue::new(c"sequencer_claim", [0, 2, 0]));
static HALF: BackendLocal<StoredValue> =
    BackendLocal(StoredValue::new(c"sequencer_half", [0, 3, 0]));
/// The LSN up to which this backend last flushed them.
static FLUSHED_LSN: BackendLocal<Cell<Lsn>> = BackendLocal(Cell::new(0));

/// Records that this transaction has drawn an ID that depends on the last flush of the mark.
#[inline]
pub fn rely_on_flush() {
    transaction::rely_on(FLUSHED_LSN.get());
}

/// Returns how far the clock is behind the latest time that it is known to have reached, or 0.
pub fn clock_behind_ms(mark: Mark) -> i64 {
    let reached_ms = segment::get().snowflake.reached_ms(mark);
    (reached_ms - clock::now_ms()).max(0)
}

/// Returns this server's fingerprint. It is not cached, since a running host can be renamed.
pub fn fingerprint() -> Fingerprint {
    Fingerprint::of(&server::host_name(), server::port(), &server::data_directory())
}

pub fn stamp_if_unused(extension: Extension) {
    MARK.stamp_if_unused(extension);
    CLAIM.stamp_if_unused(extension);
}

pub(super) fn on_invalidation(change: Change) {
    if [&MARK, &CLAIM, &HALF].iter().any(|it| it.may_be_changed_by(change)) {
        staleness::set();
    }
}

/// The current database's mark, claim and half, as the core uses them. An interrupt unwinds, so the
/// operations have no error to return.
pub struct Store(pub Extension);

impl Store {
    /// Raises an error unless the caller has the rights of the database's or the extension's owner,
    /// and the transaction can write. A privilege on the mark is not enough, since
    /// `GRANT ALL ON ALL SEQUENCES` gives that to roles which are not meant to administer anything.
    pub fn open_for_admin(extension: Extension, action: &str) -> Self {
        if ![pg_sys::ROLE_PG_DATABASE_OWNER.into(), extension.owner()]
            .into_iter()
            .any(user::has_rights_of)
        {
            Error::new(
                Code::ERRCODE_INSUFFICIENT_PRIVILEGE,
                format!("permission denied to {action}"),
            )
            .detail("Only the database's owner and the extension's owner may.")
            .raise();
        }
        transaction::require_read_write(action);
        Self(extension)
    }

    /// Returns the mark as stored. Unlike [`MarkStore::read`], this does not raise an unstamped one.
    pub fn mark(&self) -> Mark {
        Mark::from_value(MARK.get(self.0))
    }

    /// The tag of the writers' lock, one per database. It is not a lock on the sequence, so nothing
    /// else conflicts with it.
    fn lock_tag() -> pg_sys::LOCKTAG {
        pg_sys::LOCKTAG {
            locktag_field1: server::database().to_u32(),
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
        let tuple = MARK.tuple(self.0);
        let mark = Mark::from_value(tuple.position.last_value);
        Ok(if tuple.is_stamped() {
            mark
        } else {
            mark.distrusted(server::last_start_ms(), settings::max_drift_ms())
        })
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
        let present = [&MARK, &CLAIM, &HALF].into_iter().filter(|it| it.exists(self.0));
        FLUSHED_LSN.set(present.map(|it| it.flush(self.0)).max().unwrap_or(0));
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

    fn timeline(&self) -> u32 {
        version::timeline()
    }

    fn read_claim(&mut self) -> Result<Option<Claim>, Infallible> {
        Ok(CLAIM.exists(self.0).then(|| Claim::from_value(CLAIM.get(self.0))))
    }

    fn write_claim(&mut self, claim: Claim) -> Result<(), Infallible> {
        CLAIM.set(self.0, claim.to_value());
        Ok(())
    }

    fn read_half(&mut self) -> Result<Option<i64>, Infallible> {
        Ok(HALF.exists(self.0).then(|| HALF.get(self.0)))
    }

    fn write_half(&mut self, value: i64) -> Result<(), Infallible> {
        HALF.set(self.0, value);
        Ok(())
    }
}
