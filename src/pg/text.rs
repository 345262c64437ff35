//! Converting text between the database's encoding and Rust's strings, and building identifiers.
//!
//! Text that we parse or hash is converted to UTF-8. Names are only passed back to PostgreSQL, and
//! may have no UTF-8 form. So if the database is not in UTF-8 they are kept *verbatim*: each
//! non-ASCII byte is held as a *stand-in*, a character from a Unicode private-use plane.

use std::ffi::{CStr, CString, c_char, c_int};

use pgrx::pg_sys;

const UTF8: c_int = pg_sys::pg_enc::PG_UTF8 as c_int;
const SQL_ASCII: c_int = pg_sys::pg_enc::PG_SQL_ASCII as c_int;
/// A byte's stand-in is the code point `STAND_INS + byte`.
const STAND_INS: u32 = 0x10_0000;

fn database_encoding() -> c_int {
    // SAFETY: this call has no preconditions.
    unsafe { pg_sys::GetDatabaseEncoding() }
}

/// Converts `bytes` from the database's encoding to UTF-8, and calls `action` on the result. Any
/// copy is in PostgreSQL's memory.
pub fn with_utf8<T>(bytes: &[u8], action: impl FnOnce(&str) -> T) -> T {
    let mut utf8 = bytes;
    if !bytes.is_ascii() {
        // SAFETY: the length is that of `bytes`. The result is `bytes` itself or a C string.
        unsafe {
            let converted =
                pg_sys::pg_server_to_any(bytes.as_ptr().cast(), bytes.len() as c_int, UTF8);
            if converted.cast_const() != bytes.as_ptr().cast() {
                utf8 = CStr::from_ptr(converted).to_bytes();
            }
        }
    }
    action(&String::from_utf8_lossy(utf8))
}

/// Returns `bytes` converted to UTF-8, or `None` where [`with_utf8`] would raise an error.
pub fn try_utf8(bytes: &[u8]) -> Option<String> {
    let is_as_it_is = bytes.is_ascii() || matches!(database_encoding(), UTF8 | SQL_ASCII);
    String::from_utf8(if is_as_it_is { bytes.to_vec() } else { convert(bytes, UTF8)? }).ok()
}

/// Converts `text` to the database's encoding, and calls `action` on the result. Raises an error if
/// that encoding lacks one of the characters.
#[inline]
pub fn from_utf8<T>(text: &str, action: impl FnOnce(&[u8]) -> T) -> T {
    let mut bytes = text.as_bytes();
    if !text.is_ascii() {
        // SAFETY: the length is that of `bytes`. The result is `bytes` itself or a C string.
        unsafe {
            let converted =
                pg_sys::pg_any_to_server(bytes.as_ptr().cast(), bytes.len() as c_int, UTF8);
            if converted.cast_const() != bytes.as_ptr().cast() {
                bytes = CStr::from_ptr(converted).to_bytes();
            }
        }
    }
    action(bytes)
}

/// Turns text in the database's encoding into a string from which [`encode`] restores the bytes.
pub fn verbatim(bytes: &[u8]) -> String {
    if bytes.is_ascii() || database_encoding() == UTF8 {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let hold =
        |byte: u8| char::from_u32(u32::from(byte) + if byte.is_ascii() { 0 } else { STAND_INS });
    bytes.iter().copied().filter_map(hold).collect()
}

/// Copies a C string that PostgreSQL returned, verbatim.
///
/// # Safety
/// `text` is a C string.
pub unsafe fn from_c(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    verbatim(unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Returns `text` in the database's encoding. A stand-in becomes its byte again, and PostgreSQL
/// converts any other character. Non-ASCII never becomes ASCII, so quoted text stays safely quoted.
pub fn encode(text: &str) -> CString {
    let mut bytes = Vec::with_capacity(text.len());
    if text.is_ascii() || database_encoding() == UTF8 {
        bytes.extend(text.as_bytes());
    } else {
        for character in text.chars() {
            match held_byte(character) {
                Some(byte) => bytes.push(byte),
                None => from_utf8(character.encode_utf8(&mut [0; 4]), |it| bytes.extend(it)),
            }
        }
    }
    CString::new(bytes).expect("text from PostgreSQL has no NUL")
}

/// Returns the byte that `character` stands in for, if it is a stand-in.
fn held_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STAND_INS)?).ok().filter(|byte| !byte.is_ascii())
}

/// Like [`encode`], but returns a `text` datum in the current memory context.
pub fn to_datum(text: &str) -> pg_sys::Datum {
    // SAFETY: the argument is a C string, which the call copies.
    unsafe { pg_sys::cstring_to_text(encode(text).as_ptr()) }.into()
}

/// Returns `text` made safe for a message. pgrx passes messages on as UTF-8, so in a database of
/// another encoding every non-ASCII character is escaped.
pub fn printable(text: String) -> String {
    let is_utf8 = database_encoding() == UTF8;
    let show = |character: char| match held_byte(character) {
        _ if character != '\0' && (is_utf8 || character.is_ascii()) => character.to_string(),
        Some(byte) => format!("\\x{byte:02x}"),
        None => character.escape_unicode().to_string(),
    };
    text.chars().map(show).collect()
}

/// Returns `text` for a result row, escaped if converting it to the client's encoding would fail.
pub fn for_client(text: String) -> String {
    if text.is_ascii() || can_be_sent(encode(&text).to_bytes()) { text } else { printable(text) }
}

/// Whether `pg_server_to_client` would succeed.
fn can_be_sent(bytes: &[u8]) -> bool {
    // SAFETY: this call has no preconditions.
    let (server, client) = (database_encoding(), unsafe { pg_sys::pg_get_client_encoding() });
    if client == server || client == SQL_ASCII {
        true
    } else if server == SQL_ASCII {
        let length = bytes.len() as c_int;
        // SAFETY: the length is that of `bytes`.
        length == unsafe { pg_sys::pg_encoding_verifymbstr(client, bytes.as_ptr().cast(), length) }
    } else {
        convert(bytes, client).is_some()
    }
}

/// Converts `bytes` from the database's encoding to `to`. Returns `None` unless all of it converts.
fn convert(bytes: &[u8], to: c_int) -> Option<Vec<u8>> {
    let (from, mut converted) = (database_encoding(), vec![0; bytes.len() * 4 + 1]);
    // SAFETY: the lengths are those of the buffers. A character grows to 4 bytes at most.
    let used = unsafe {
        pg_sys::pg_do_encoding_conversion_buf(
            Some(pg_sys::FindDefaultConversionProc(from, to))
                .filter(|&it| it != pg_sys::InvalidOid)?,
            from,
            to,
            bytes.as_ptr().cast_mut(),
            bytes.len() as c_int,
            converted.as_mut_ptr(),
            converted.len() as c_int,
            true,
        )
    };
    converted.truncate(converted.iter().position(|&byte| byte == 0)?);
    (used as usize == bytes.len()).then_some(converted)
}

pub fn quote_identifier(name: &str) -> String {
    let name = encode(name);
    // SAFETY: the call takes a C string, and returns the same one or a new one.
    unsafe { from_c(pg_sys::quote_identifier(name.as_ptr())) }
}

/// Returns `name_label`, with `name` truncated to fit an identifier. `label` must be short.
pub fn labelled_name(name: &str, label: &str) -> String {
    let (name, label) = (encode(name), encode(label));
    assert!(label.count_bytes() < pg_sys::NAMEDATALEN as usize - 2);
    // SAFETY: the call takes C strings, of which the second may be null, and returns a new one.
    unsafe { from_c(pg_sys::makeObjectName(name.as_ptr(), std::ptr::null(), label.as_ptr())) }
}
