//! Reading and resetting the current database's book of leases, in the sequence `sequencer_leases`.

use pgrx::PgLogLevel;
use sequencer_core::id::time::Iso;
use sequencer_core::lease::book::Book;

use crate::node::stored_value::StoredValue;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{BackendLocal, clock};

pub static BOOK: BackendLocal<StoredValue> =
    BackendLocal(StoredValue::new(c"sequencer_leases", [0, 2, 0]));

pub fn read(extension: Extension) -> Option<Book> {
    BOOK.exists(extension).then(|| Book::from_value(BOOK.get(extension)))
}

pub fn stamp_if_unused(extension: Extension) {
    BOOK.stamp_if_unused(extension);
}

/// Discards the book if it is far ahead of the clock. That starts a gap in which no lease is
/// granted, but keeping such a book would refuse leases for longer.
pub fn reset(extension: Extension) {
    let Some(book) = read(extension).filter(|book| book.is_far_ahead_of(clock::now_ms())) else {
        return;
    };
    BOOK.set(extension, Book::FORGOTTEN);
    BOOK.flush(extension);
    Error::new(Code::ERRCODE_WARNING, "after this reset, leases from ahead of the clock may be granted again")
        .detail(format!("Leases may have been granted up to {}.", Iso((book.term + 1).expires_at_ms())))
        .hint("Set other nodes aside in sequencer.lease_nodes, or remove the IDs that were made under those leases.")
        .report(PgLogLevel::WARNING);
}
