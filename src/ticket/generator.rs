//! Tickets on PostgreSQL's sequences.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pgrx::PgLogLevel;
use pgrx::pg_sys::{self, Oid};
use sequencer_core::generator::log_ahead::{self, Lsn};
use sequencer_core::generator::ticket::{Block, Position, Ticket};
use sequencer_core::id::excerpt;

use crate::pg::error::{Code, Error};
use crate::pg::invalidation::Change;
use crate::pg::local::BackendLocal;
use crate::pg::sequence::{self, Sequence};
use crate::pg::{spi, text, transaction};

/// What is left of a block that this backend has reserved for itself.
struct Held {
    block: Block,
    /// The WAL that covers it.
    lsn: Lsn,
    /// The last transaction that locked the sequence for it.
    locked_in: u64,
}

/// By sequence and role. Holding a block shows that the role may use the sequence.
///
/// It is never borrowed across a call into PostgreSQL, which could call back to change it.
static HELD: BackendLocal<RefCell<BTreeMap<(u32, u32), Held>>> =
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
    let name = text::to_datum(name);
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

/// A block that nobody else will ever get, even after a rollback or a crash.
pub fn reserve(oid: Oid) -> Block {
    let sequence = open(oid);
    let block = reserve_from(&sequence);
    if sequence.has_new_storage() {
        Error::new(
            Code::ERRCODE_WARNING,
            "this block will be issued again if the transaction does not commit",
        )
        .detail(format!(
            "Ticket \"{}\" was altered in it, and a rollback undoes all that is drawn after that.",
            sequence.name()
        ))
        .hint("Commit before handing out the block's values.")
        .report(PgLogLevel::WARNING);
    }
    block
}

pub fn next_value(oid: Oid) -> i64 {
    // SAFETY: it has no preconditions in a backend.
    let key = (oid.to_u32(), unsafe { pg_sys::GetUserId() }.to_u32());
    let from_held = || {
        let mut all = HELD.borrow_mut();
        let held = all.get_mut(&key).filter(|held| held.locked_in == transaction::number())?;
        if transaction::is_read_only() { None } else { held.block.next() }
    };
    let from_held_once_locked = || {
        sequence::lock_to_draw(oid);
        HELD.borrow_mut().entry(key).and_modify(|held| {
            held.locked_in = transaction::number();
            transaction::rely_on(held.lsn);
        });
        from_held()
    };
    from_held().or_else(from_held_once_locked).unwrap_or_else(|| {
        let mut block = reserve_from(&open(oid));
        let first = block.next().expect("a block is never empty");
        let held = Held { block, lsn: transaction::relied_on(), locked_in: transaction::number() };
        HELD.borrow_mut().insert(key, held);
        first
    })
}

/// A block goes when its sequence changes, or anything that decides privileges.
pub fn give_up_blocks(change: Change) {
    // It is borrowed only if the session is ending for want of memory to add to it.
    if let Ok(mut held) = HELD.try_borrow_mut() {
        held.retain(|&(sequence, _), _| change != Change::Roles && !change.is_to(sequence.into()));
    }
}

fn open(oid: Oid) -> Sequence {
    let sequence = Sequence::open_to_draw(oid).unwrap_or_else(|| {
        Error::new(
            Code::ERRCODE_UNDEFINED_TABLE,
            format!("ticket with OID {} does not exist", oid.to_u32()),
        )
        .raise()
    });
    sequence::require_privilege(oid, pg_sys::ACL_USAGE | pg_sys::ACL_UPDATE);
    transaction::require_read_write("draw from a ticket");
    sequence
}

fn reserve_from(sequence: &Sequence) -> Block {
    let ticket = as_ticket(sequence);
    log_ahead::reserve(&ticket, sequence.page()).unwrap_or_else(|| {
        let message =
            format!("reached maximum value of ticket \"{}\" ({})", sequence.name(), ticket.max);
        Error::new(Code::ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message).raise()
    })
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
