//! Functions for IDs that are held in PostgreSQL's own types. This file parses and caches two of
//! their arguments, a format's name and a NanoID's alphabet, and generates NanoIDs.

mod api;

use std::cell::RefCell;

use sequencer_core::id::excerpt;
use sequencer_core::id::nanoid::Alphabet;
use sequencer_core::id::notation::Notation;

use crate::layout;
use crate::pg::datum::NewText;
use crate::pg::error::{Code, Error};
use crate::pg::{BackendLocal, input, random, text};

struct CachedFormat {
    given: Vec<u8>,
    notation: Notation,
}

/// The last format argument, parsed. A statement usually passes the same format for every row.
static LAST_FORMAT: BackendLocal<RefCell<Option<CachedFormat>>> = BackendLocal(RefCell::new(None));

#[inline]
pub fn notation(format: &[u8]) -> Notation {
    if let Some(last) = LAST_FORMAT.borrow().as_ref().filter(|last| last.given == format) {
        return last.notation;
    }
    let notation = parse_notation(format).unwrap_or_else(|error| error.raise());
    LAST_FORMAT.replace(Some(CachedFormat { given: format.to_vec(), notation }));
    notation
}

#[cold]
fn parse_notation(format: &[u8]) -> Result<Notation, Error> {
    let name = input::read("a format", format)?;
    if name.contains(':') {
        return layout::parse(format, true).map(|it| Notation::Snowflake(it.0));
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

const INVALID: Code = Code::ERRCODE_INVALID_PARAMETER_VALUE;
const MAX_SIZE: i32 = 1024;

/// The last call's alphabet, as given and as parsed, and a reusable buffer for the ID.
struct CachedAlphabet {
    given: Vec<u8>,
    alphabet: Alphabet,
    id: String,
}

static LAST_NANOID: BackendLocal<RefCell<Option<CachedAlphabet>>> =
    BackendLocal(RefCell::new(None));

#[inline]
pub fn nanoid(size: i32, given: &[u8]) -> NewText {
    if !(1..=MAX_SIZE).contains(&size) {
        Error::new(INVALID, format!("size must be between 1 and {MAX_SIZE}, not {size}")).raise();
    }
    let mut last = LAST_NANOID.borrow_mut();
    let CachedAlphabet { alphabet, id, .. } = match &mut *last {
        Some(last) if last.given == given => last,
        last => {
            // Parse before copying `given`, because parsing rejects one that is too long.
            let alphabet = parse_alphabet(given);
            last.insert(CachedAlphabet { given: given.to_vec(), alphabet, id: String::new() })
        }
    };
    id.clear();
    random::with(|random| alphabet.draw(size as usize, random, id));
    text::from_utf8(id, NewText::of)
}

#[cold]
fn parse_alphabet(given: &[u8]) -> Alphabet {
    let text = input::read("an alphabet", given).unwrap_or_else(|error| error.raise());
    text.parse().unwrap_or_else(|cause| {
        Error::new(INVALID, "invalid alphabet for a NanoID")
            .detail(cause)
            .hint("List each character once, or give ranges such as 0-9a-z.")
            .raise()
    })
}
