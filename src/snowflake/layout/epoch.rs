//! The warning about an epoch that looks like something other than Unix milliseconds.

use std::cell::Cell;

use pgrx::{PgLogLevel, pg_sys};
use sequencer_core::id::layout::Doubt;
use sequencer_core::id::time::Iso;

use crate::pg::error::{Code, Error};
use crate::pg::local::BackendLocal;

/// The start of the statement that was last warned, and the number. A cast can run for every row.
static WARNED: BackendLocal<Cell<(i64, i64)>> = BackendLocal(Cell::new((0, 0)));

pub fn warn(Doubt { number, kind, meant }: Doubt) {
    // SAFETY: it has no preconditions.
    let occasion = (unsafe { pg_sys::GetCurrentStatementStartTimestamp() }, number);
    if WARNED.replace(occasion) != occasion {
        Error::new(Code::ERRCODE_WARNING, format!("epoch {number} looks like {kind}, but is read as Unix milliseconds"))
            .hint(format!(
                "If that was not meant, write \"epoch:{meant}\". If it was, or IDs have been made with it, write \"epoch:{}\".",
                Iso(number)
            ))
            .report(PgLogLevel::WARNING);
    }
}
