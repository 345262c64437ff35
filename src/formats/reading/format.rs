//! The argument that says how an ID is written.

use std::cell::RefCell;

use sequencer_core::id::excerpt;
use sequencer_core::id::notation::Notation;

use crate::pg::error::{Code, Error};
use crate::pg::input;
use crate::pg::local::BackendLocal;
use crate::snowflake::layout;

struct Read {
    given: Vec<u8>,
    notation: Notation,
}

/// A statement gives the same one for row after row.
static LAST: BackendLocal<RefCell<Option<Read>>> = BackendLocal(RefCell::new(None));

#[inline]
pub fn get(format: &[u8]) -> Notation {
    if let Some(last) = LAST.borrow().as_ref().filter(|last| last.given == format) {
        return last.notation;
    }
    let notation = parse(format).unwrap_or_else(|error| error.raise());
    LAST.replace(Some(Read { given: format.to_vec(), notation }));
    notation
}

#[cold]
fn parse(format: &[u8]) -> Result<Notation, Error> {
    let name = input::read("a format", format)?;
    if name.contains(':') {
        return layout::input::parse(format, true).map(|it| Notation::Snowflake(it.0));
    }
    Notation::named(&name).ok_or_else(|| {
        Error::new(Code::ERRCODE_INVALID_PARAMETER_VALUE, format!("unknown ID format \"{}\"", excerpt(&name)))
            .hint("Use \"ulid\", \"uuid\", \"typeid\", \"ksuid\", \"objectid\" or \"xid\". For a Snowflake ID give its layout, such as \"default\" or \"discord\".")
    })
}

pub fn describe(notation: Notation) -> &'static str {
    match notation {
        Notation::Ulid => "a ULID",
        Notation::Uuid => "a UUID",
        Notation::TypeId => "a TypeID",
        Notation::Ksuid => "a KSUID",
        Notation::ObjectId => "an ObjectId",
        Notation::Xid => "an xid",
        Notation::Snowflake(_) => "a Snowflake ID",
    }
}
