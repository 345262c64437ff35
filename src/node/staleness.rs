//! A flag that says that the node ID, `sequencer.on_copy`, or the sequence of the mark or claim may
//! have changed since this backend's generator last read them. It is kept outside the generator
//! because PostgreSQL can report a change in the middle of a call, while the generator is borrowed.

use std::cell::Cell;

use crate::pg::BackendLocal;

static IS_STALE: BackendLocal<Cell<bool>> = BackendLocal(Cell::new(true));

#[inline]
pub fn is_stale() -> bool {
    IS_STALE.get()
}

pub(super) fn set() {
    IS_STALE.set(true);
}

pub fn clear() {
    IS_STALE.set(false);
}
