//! A value stored in one of the extension's sequences, so that it survives a rollback and is
//! included in every copy of the database.
//!
//! A restore, or a script that resets every sequence, can overwrite the value. To detect that, the
//! extension *stamps* what it writes: it puts the value's bitwise complement in the sequence's
//! `log_cnt`, which `setval` and `ALTER SEQUENCE … RESTART` clear.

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
    /// The release that added the sequence. Before that, a sequence of this name is not ours.
    since: Version,
    /// The OID that this backend found when it last looked the sequence up.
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
        let tuple = Tuple::stamped(Position { last_value: value, is_called: true });
        self.write(extension, |sequence| sequence.page().log(tuple));
    }

    /// Stamps a sequence that was never used, to tell it from one that a script resets later.
    pub fn stamp_if_unused(&self, extension: Extension) {
        self.write(extension, |sequence| {
            let mut page = sequence.page();
            if page.tuple().position == (Position { last_value: 0, is_called: false }) {
                page.log(Tuple::UNUSED);
            }
        });
    }

    /// Runs `work` on the sequence under a lock that blocks `ALTER SEQUENCE` until this transaction
    /// ends. Otherwise that command could copy the page as it was before the write.
    pub fn write<T>(&self, extension: Extension, work: impl FnOnce(&Sequence) -> T) -> T {
        sequence::lock_to_draw(self.oid(extension));
        self.with(extension, |sequence| work(durable(sequence)))
    }

    /// Makes the newest value durable, and returns the end LSN of its WAL record.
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

/// Returns `sequence`, or raises an error if a rollback or a crash could undo a flushed write.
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
