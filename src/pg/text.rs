//! Text between the database's encoding and Rust's strings.
//!
//! Text that is parsed or hashed is converted to UTF-8. Names only pass through, and need not have
//! a UTF-8 form. So in a database of another encoding they are kept *verbatim*: each byte beyond
//! ASCII is held as a stand-in from a private-use plane.

use std::ffi::{CStr, CString, c_char, c_int};

use pgrx::pg_sys;

const UTF8: c_int = pg_sys::pg_enc::PG_UTF8 as c_int;
const SQL_ASCII: c_int = pg_sys::pg_enc::PG_SQL_ASCII as c_int;
/// A byte's stand-in is this much above it.
const STAND_INS: u32 = 0x10_0000;

fn database_encoding() -> c_int {
    // SAFETY: it has no preconditions.
    unsafe { pg_sys::GetDatabaseEncoding() }
}

/// Shows `action` text of the database's encoding as UTF-8. Any copy is in PostgreSQL's memory.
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

/// The same text, or `None` where that would fail.
pub fn try_utf8(bytes: &[u8]) -> Option<String> {
    let is_as_it_is = bytes.is_ascii() || matches!(database_encoding(), UTF8 | SQL_ASCII);
    String::from_utf8(if is_as_it_is { bytes.to_vec() } else { convert(bytes, UTF8)? }).ok()
}

/// Shows `action` text in the database's encoding, which must have all its characters.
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

/// Text of the database's encoding, as [`encode`] gives it back.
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

/// Text in the database's encoding. A stand-in becomes its byte again, and PostgreSQL converts any
/// other character. Neither can give ASCII, so text that has been quoted stays quoted.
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

/// The byte that a character is the stand-in for.
fn held_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STAND_INS)?).ok().filter(|byte| !byte.is_ascii())
}

/// The same as a `text`, in the current memory context.
pub fn to_datum(text: &str) -> pg_sys::Datum {
    // SAFETY: it copies a C string.
    unsafe { pg_sys::cstring_to_text(encode(text).as_ptr()) }.into()
}

/// Text that is safe in a message. pgrx passes messages on as UTF-8, so in a database of another
/// encoding all but ASCII is escaped.
pub fn printable(text: String) -> String {
    let is_utf8 = database_encoding() == UTF8;
    let show = |character: char| match held_byte(character) {
        _ if character != '\0' && (is_utf8 || character.is_ascii()) => character.to_string(),
        Some(byte) => format!("\\x{byte:02x}"),
        None => character.escape_unicode().to_string(),
    };
    text.chars().map(show).collect()
}

/// Text for a report, escaped if sending it would fail the whole query.
pub fn for_client(text: String) -> String {
    if text.is_ascii() || can_be_sent(encode(&text).to_bytes()) { text } else { printable(text) }
}

/// Whether `pg_server_to_client` would succeed.
fn can_be_sent(bytes: &[u8]) -> bool {
    // SAFETY: it has no preconditions.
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

/// Text of the database's encoding in another, if PostgreSQL can convert all of it.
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
    // SAFETY: it takes a C string and returns that or another.
    unsafe { from_c(pg_sys::quote_identifier(name.as_ptr())) }
}

/// `name_label`, with as much of `name` as an identifier has room for. `label` is short.
pub fn labelled_name(name: &str, label: &str) -> String {
    let (name, label) = (encode(name), encode(label));
    // SAFETY: it takes C strings, of which the second may be null, and returns another.
    unsafe { from_c(pg_sys::makeObjectName(name.as_ptr(), std::ptr::null(), label.as_ptr())) }
}
