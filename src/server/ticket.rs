//! Tickets on PostgreSQL's sequences.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pgrx::IntoDatum;
use pgrx::pg_sys::{self, Datum, Oid};
use sequencer_core::generator::ticket::{Block, Position, Ticket};
use sequencer_core::id::excerpt;

use super::error::{self, Code, Error};
use super::local::BackendLocal;
use super::sequence::{self, Sequence};
use super::{spi, text};

/// What is left of the blocks that this backend has reserved for itself, by sequence and role.
/// Holding one shows that the role may use the sequence.
///
/// It is never borrowed across a call into PostgreSQL, which could call back to change it.
static HELD: BackendLocal<RefCell<BTreeMap<(u32, u32), Block>>> =
    BackendLocal(RefCell::new(BTreeMap::new()));

/// Creates the sequence `name`, which is written as for `regclass`.
pub fn create(name: &str, ticket: Ticket, position: Position) -> Oid {
    if name == "-" || name.bytes().all(|byte| byte.is_ascii_digit()) {
        Error::new(
            Code::ERRCODE_INVALID_NAME,
            format!("invalid ticket name: \"{}\"", excerpt(name)),
        )
        .detail("A name must not be empty, and one that looks like an OID needs double quotes.")
        .raise();
    }
    let name = text::encode(name).to_bytes().into_datum().expect("bytes are never null");
    // SAFETY: `name` is a text, and each call takes what the one before returned or raises an error.
    let (schema, relname, qualified) = unsafe {
        let relation =
            pg_sys::makeRangeVarFromNameList(pg_sys::textToQualifiedNameList(name.cast_mut_ptr()));
        let (schema, relname) =
            (pg_sys::RangeVarGetCreationNamespace(relation), (*relation).relname);
        (
            schema,
            relname,
            text::from_c(pg_sys::quote_qualified_identifier(
                pg_sys::get_namespace_name(schema),
                relname,
            )),
        )
    };
    let (Ticket { step, block, .. }, first) = (ticket, position.last_value);
    spi::execute(&format!(
        "CREATE SEQUENCE {qualified} INCREMENT {step} MINVALUE 0 START {first} CACHE {block}"
    ));
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_relname_relid(relname, schema) }
}

/// A block that nobody else will ever get, even after a crash.
pub fn reserve(oid: Oid) -> Block {
    let sequence = Sequence::open_to_draw(oid).unwrap_or_else(|| {
        Error::new(
            Code::ERRCODE_UNDEFINED_TABLE,
            format!("ticket with OID {} does not exist", oid.to_u32()),
        )
        .raise()
    });
    sequence::require_privilege(oid, pg_sys::ACL_USAGE | pg_sys::ACL_UPDATE);
    error::require_read_write("draw from a ticket");
    let ticket = as_ticket(&sequence);
    let block = sequence.reserve(ticket).unwrap_or_else(|| {
        let message =
            format!("reached maximum value of ticket \"{}\" ({})", sequence.name(), ticket.max);
        Error::new(Code::ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message).raise()
    });
    sequence.flush();
    block
}

pub fn next_value(oid: Oid) -> i64 {
    // SAFETY: it has no preconditions in a backend.
    let key = (oid.to_u32(), unsafe { pg_sys::GetUserId() }.to_u32());
    let held =
        HELD.borrow_mut().get_mut(&key).filter(|_| !error::is_read_only()).and_then(Iterator::next);
    held.unwrap_or_else(|| {
        let mut block = reserve(oid);
        let first = block.next().expect("a block is never empty");
        HELD.borrow_mut().insert(key, block);
        first
    })
}

/// Arranges to give up a block when its sequence changes, or anything that decides privileges.
pub fn watch_sequences() {
    use pg_sys::SysCacheIdentifier::{AUTHMEMROLEMEM, AUTHOID, DATABASEOID};

    unsafe extern "C-unwind" fn on_relation(_: Datum, changed: Oid) {
        HELD.borrow_mut()
            .retain(|&(sequence, _), _| changed != Oid::INVALID && changed.to_u32() != sequence);
    }

    unsafe extern "C-unwind" fn on_roles(_: Datum, _cache: i32, _hash: u32) {
        HELD.borrow_mut().clear();
    }

    // SAFETY: the callbacks cannot fail, and the library is never unloaded.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(on_relation), Datum::null());
        for cache in [AUTHOID, AUTHMEMROLEMEM, DATABASEOID] {
            pg_sys::CacheRegisterSyscacheCallback(cache as i32, Some(on_roles), Datum::null());
        }
    }
}

fn as_ticket(sequence: &Sequence) -> Ticket {
    let parameters = sequence.parameters();
    let (flaw, cure) = if parameters.increment < 0 {
        ("It falls.", "a positive INCREMENT")
    } else if parameters.cycle {
        ("It cycles, and so repeats its values.", "NO CYCLE")
    } else if sequence.is_unlogged() {
        ("It is unlogged, and so starts again after a crash.", "SET LOGGED")
    } else {
        return Ticket { step: parameters.increment, block: parameters.cache, max: parameters.max };
    };
    Error::new(
        Code::ERRCODE_INVALID_PARAMETER_VALUE,
        format!("sequence \"{}\" cannot be used as a ticket", sequence.name()),
    )
    .detail(flaw)
    .hint(format!("Use ALTER SEQUENCE with {cure}."))
    .raise()
}
