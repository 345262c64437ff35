//! Text between the database's encoding and UTF-8.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_int};

use pgrx::pg_sys;
use sequencer_core::id::excerpt;

use super::error::{Code, Error};

/// Nothing that sequencer parses is anywhere near this long.
pub const MAX_INPUT_BYTES: usize = 1024;
const UTF8: c_int = pg_sys::pg_enc::PG_UTF8 as c_int;

/// Text of the database's encoding, as UTF-8.
#[inline]
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.is_ascii() {
        return String::from_utf8_lossy(bytes);
    }
    // SAFETY: the length is that of `bytes`. The result is `bytes` itself or a C string.
    unsafe {
        let converted = pg_sys::pg_server_to_any(bytes.as_ptr().cast(), bytes.len() as c_int, UTF8);
        if converted.cast_const() == bytes.as_ptr().cast() {
            String::from_utf8_lossy(bytes)
        } else {
            Cow::Owned(CStr::from_ptr(converted).to_string_lossy().into_owned())
        }
    }
}

/// Like [`decode`], for text that is about to be parsed as a `what`.
#[inline]
pub fn input<'a>(what: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    if bytes.len() > MAX_INPUT_BYTES {
        let start = excerpt(&String::from_utf8_lossy(&bytes[..MAX_INPUT_BYTES]));
        return Err(Error::new(
            Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
            format!("input for {what} is too long: \"{start}\""),
        )
        .detail(format!("The length is {} bytes; the limit is {MAX_INPUT_BYTES}.", bytes.len())));
    }
    Ok(decode(bytes))
}

/// Copies a C string that PostgreSQL returned.
///
/// # Safety
/// `text` is a C string.
pub(super) unsafe fn from_c(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    decode(unsafe { CStr::from_ptr(text) }.to_bytes()).into_owned()
}

/// UTF-8 text in the database's encoding.
pub(super) fn encode(text: &str) -> CString {
    let utf8 = CString::new(text).expect("text from PostgreSQL has no NUL");
    // SAFETY: the length is that of `utf8`. The result is `utf8` itself or another C string.
    unsafe { CStr::from_ptr(pg_sys::pg_any_to_server(utf8.as_ptr(), text.len() as c_int, UTF8)) }
        .to_owned()
}

/// Text that is safe in a message. pgrx passes messages on as UTF-8, so in a database of another
/// encoding all but ASCII is escaped.
pub(super) fn printable(text: String) -> String {
    // SAFETY: it has no preconditions.
    let is_utf8 = unsafe { pg_sys::GetDatabaseEncoding() } == UTF8;
    let is_safe = |character: char| character != '\0' && (is_utf8 || character.is_ascii());
    let show = |character: char| {
        if is_safe(character) {
            character.to_string()
        } else {
            character.escape_unicode().to_string()
        }
    };
    text.chars().map(show).collect()
}

pub(super) fn quote_identifier(name: &str) -> String {
    let name = encode(name);
    // SAFETY: it takes a C string and returns that or another.
    unsafe { from_c(pg_sys::quote_identifier(name.as_ptr())) }
}
