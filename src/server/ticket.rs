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

/// What is left of the blocks that this backend has reserved for itself, by sequence OID.
/// It is never borrowed across a call into PostgreSQL, which could call back to change it.
static HELD: BackendLocal<RefCell<BTreeMap<u32, Block>>> =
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
    require_access(oid);
    let ticket = as_ticket(&sequence);
    let block = sequence.reserve(ticket).unwrap_or_else(|| {
        let message =
            format!("reached maximum value of ticket \"{}\" ({})", sequence.name(), ticket.max);
        Error::new(Code::ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message).raise()
    });
    sequence.flush();
    block
}

#[inline]
pub fn next_value(oid: Oid) -> i64 {
    require_access(oid);
    let held = HELD.borrow_mut().get_mut(&oid.to_u32()).and_then(Iterator::next);
    held.unwrap_or_else(|| {
        let mut block = reserve(oid);
        let first = block.next().expect("a block is never empty");
        HELD.borrow_mut().insert(oid.to_u32(), block);
        first
    })
}

/// Arranges to give up a block when its sequence is altered or dropped.
pub fn watch_sequences() {
    unsafe extern "C-unwind" fn on_change(_: Datum, relation: Oid) {
        if relation == Oid::INVALID {
            HELD.borrow_mut().clear();
        } else {
            HELD.borrow_mut().remove(&relation.to_u32());
        }
    }

    // SAFETY: the callback cannot fail, and the library is never unloaded.
    unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(on_change), Datum::null()) };
}

#[inline]
fn require_access(oid: Oid) {
    sequence::require_privilege(oid, pg_sys::ACL_USAGE | pg_sys::ACL_UPDATE);
    error::require_read_write("draw from a ticket");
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
