//! This backend's NanoIDs.

use std::cell::RefCell;

use sequencer_core::id::nanoid::Alphabet;

use crate::pg::datum::NewText;
use crate::pg::error::{Code, Error};
use crate::pg::local::BackendLocal;
use crate::pg::{input, random, text};

const INVALID: Code = Code::ERRCODE_INVALID_PARAMETER_VALUE;
const MAX_SIZE: i32 = 1024;

/// The last call's alphabet, and room for an ID.
struct Last {
    given: Vec<u8>,
    alphabet: Alphabet,
    id: String,
}

static LAST: BackendLocal<RefCell<Option<Last>>> = BackendLocal(RefCell::new(None));

#[inline]
pub fn generate(size: i32, given: &[u8]) -> NewText {
    if !(1..=MAX_SIZE).contains(&size) {
        Error::new(INVALID, format!("size must be between 1 and {MAX_SIZE}, not {size}")).raise();
    }
    let mut last = LAST.borrow_mut();
    let Last { alphabet, id, .. } = match &mut *last {
        Some(last) if last.given == given => last,
        last => {
            // Parsing checks the length, so it comes before the copy.
            let alphabet = parse(given);
            last.insert(Last { given: given.to_vec(), alphabet, id: String::new() })
        }
    };
    id.clear();
    random::with(|random| alphabet.draw(size as usize, random, id));
    text::from_utf8(id, NewText::of)
}

#[cold]
fn parse(given: &[u8]) -> Alphabet {
    let text = input::read("an alphabet", given).unwrap_or_else(|error| error.raise());
    text.parse().unwrap_or_else(|cause| {
        Error::new(INVALID, "invalid alphabet for a NanoID")
            .detail(cause)
            .hint("List each character once, or give ranges such as 0-9a-z.")
            .raise()
    })
}
