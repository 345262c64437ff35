//! A value in one of the extension's sequences, where it outlives rollbacks and travels with copies.
//!
//! A restore, or a script that resets every sequence, can overwrite it. So the extension signs what
//! it writes, in the sequence's `log_cnt`, which `setval` and `ALTER SEQUENCE … RESTART` clear.

use std::cell::Cell;
use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};
use sequencer_core::page::{Lsn, Page, Position, Tuple};

use crate::pg::cache::Change;
use crate::pg::error::{Code, Error};
use crate::pg::extension::{Extension, Version};
use crate::pg::sequence::{self, Sequence};

pub struct StoredValue {
    name: &'static CStr,
    /// The release that added it. In an older database, a sequence of its name is anybody's.
    since: Version,
    /// The sequence that this backend last took for it.
    last_oid: Cell<Oid>,
}

impl StoredValue {
    pub const fn new(name: &'static CStr, since: [u32; 3]) -> Self {
        Self { name, since: Version(since), last_oid: Cell::new(Oid::INVALID) }
    }

    pub fn exists(&self, extension: Extension) -> bool {
        extension.version() >= self.since
    }

    fn oid(&self, extension: Extension) -> Oid {
        // SAFETY: a catalog look-up, inside a transaction.
        let oid = unsafe { pg_sys::get_relname_relid(self.name.as_ptr(), extension.schema()) };
        self.last_oid.set(oid);
        oid
    }

    /// Whether the sequence may have been dropped, or given new storage.
    pub fn may_be_changed_by(&self, change: Change) -> bool {
        change.is_to(self.last_oid.get())
    }

    pub fn get(&self, extension: Extension) -> i64 {
        self.tuple(extension).position.last_value
    }

    pub fn tuple(&self, extension: Extension) -> Tuple {
        self.with(extension, Sequence::tuple)
    }

    pub fn set(&self, extension: Extension, value: i64) {
        let tuple = Tuple::signed(Position { last_value: value, is_called: true });
        self.write(extension, |sequence| sequence.page().log(tuple));
    }

    /// Tells a sequence that has never been used from one that a script later resets.
    pub fn sign_if_unused(&self, extension: Extension) {
        self.write(extension, |sequence| {
            let mut page = sequence.page();
            if page.tuple().position == (Position { last_value: 0, is_called: false }) {
                page.log(Tuple::UNUSED);
            }
        });
    }

    /// `ALTER SEQUENCE` waits until the transaction ends, or it could copy the page before the write.
    pub fn write<T>(&self, extension: Extension, work: impl FnOnce(&Sequence) -> T) -> T {
        sequence::lock_to_draw(self.oid(extension));
        self.with(extension, |sequence| work(durable(sequence)))
    }

    /// Makes the newest value durable, and returns the end of its record.
    pub fn flush(&self, extension: Extension) -> Lsn {
        self.with(extension, |sequence| durable(sequence).flush())
    }

    fn with<T>(&self, extension: Extension, work: impl FnOnce(&Sequence) -> T) -> T {
        Sequence::with(self.oid(extension), work).unwrap_or_else(|| {
            let message = format!("sequence \"{}\" does not exist", self.name.to_string_lossy());
            Error::new(Code::ERRCODE_UNDEFINED_TABLE, message)
                .detail("It belongs to the extension, and must keep its name and schema.")
                .raise()
        })
    }
}

/// Refuses a sequence in which a rollback or a crash would undo what is flushed.
fn durable(sequence: &Sequence) -> &Sequence {
    let (flaw, cure) = if sequence.is_unlogged() {
        (
            "It is unlogged, and so starts again after a crash.",
            "Use ALTER SEQUENCE with SET LOGGED.",
        )
    } else if sequence.has_new_storage() {
        (
            "It was altered in this transaction, so a rollback would undo what is stored now.",
            "Commit the change first.",
        )
    } else {
        return sequence;
    };
    let message = format!("cannot rely on sequence \"{}\"", sequence.name());
    Error::new(Code::ERRCODE_OBJECT_IN_USE, message).detail(flaw).hint(cure).raise()
}
