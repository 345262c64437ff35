//! Tickets: IDs that need no clock, drawn in blocks from a sequence. This file creates tickets,
//! reserves and caches their blocks, and checks that each ticket stays in its stripe.

mod api;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use pgrx::pg_sys::{self, Oid};
use sequencer_core::id::excerpt;
use sequencer_core::node::settings::OnCopy;
use sequencer_core::page::{Lsn, Page, Position};
use sequencer_core::ticket::{self, Block, Series, Ticket};
use serde::Deserialize;

use crate::node::{copies, settings};
use crate::pg::cache::Change;
use crate::pg::caller::Caller;
use crate::pg::error::{Code, Error};
use crate::pg::extension::{Extension, Version};
use crate::pg::sequence::{self, Parameters, Sequence};
use crate::pg::transaction::{self, Command};
use crate::pg::{BackendLocal, clock, spi, text, user};
use crate::planner::nodes::level::Level;
use crate::planner::nodes::tree::Tree;
use crate::planner::nodes::{SupportAnswer, SupportRequest, builder};

pub fn init() {
    crate::pg::cache::listen(give_up_blocks);
}

/// What is left of a block that this backend has reserved for itself.
struct Held {
    block: Block,
    series: Series,
    /// The LSN up to which WAL must survive for the block to stay reserved.
    lsn: Lsn,
    /// The last command that locked the sequence and found the block still valid.
    last_checked_by: Command,
}

/// This backend's blocks, by sequence and role. An entry shows that the role may use the sequence.
///
/// Never borrow this across a call into PostgreSQL, whose invalidation callback could change it.
static HELD: BackendLocal<RefCell<BTreeMap<(u32, u32), Held>>> =
    BackendLocal(RefCell::new(BTreeMap::new()));

/// Creates the ticket's sequence, and returns its OID. `name` is written as for `regclass`.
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

/// Reserves and returns a block that nobody else will ever get, even after a rollback or a crash.
pub fn reserve(extension: Extension, oid: Oid) -> Block {
    with_ticket(oid, |sequence| {
        if sequence.has_new_storage() {
            let message = format!(
                "cannot reserve a block of ticket \"{}\" in the transaction that altered it",
                sequence.name()
            );
            Error::new(Code::ERRCODE_OBJECT_IN_USE, message)
                .detail(
                    "A rollback would undo the reservation, and the block would be issued again.",
                )
                .hint("Commit the change first.")
                .raise();
        }
        reserve_from(extension, sequence).0
    })
}

pub fn next_value(caller: Caller<'_>, oid: Oid) -> i64 {
    let key = (oid.to_u32(), user::current().to_u32());
    let from_held = || {
        let mut all = HELD.borrow_mut();
        let held =
            all.get_mut(&key).filter(|held| held.last_checked_by == transaction::command())?;
        if transaction::is_read_only() { None } else { held.block.next() }
    };
    // `setval` sends no invalidation, so each statement checks the page before using a held block.
    let from_held_once_checked = || {
        let series = Series::of_tuple(Sequence::with_to_draw(oid, Sequence::tuple)?);
        HELD.borrow_mut().get_mut(&key).filter(|held| Some(held.series) == series).map(|held| {
            held.last_checked_by = transaction::command();
            transaction::rely_on(held.lsn);
        })?;
        from_held()
    };
    let mut is_first_call = false;
    caller.state(|| is_first_call = true);
    let unchecked = if is_first_call { None } else { from_held() };
    unchecked.or_else(from_held_once_checked).unwrap_or_else(|| {
        HELD.borrow_mut().remove(&key);
        let (mut block, series) = with_ticket(oid, |it| reserve_from(caller.extension(), it));
        let first = block.next().expect("a block is never empty");
        let (lsn, last_checked_by) = (transaction::relied_on(), transaction::command());
        HELD.borrow_mut().insert(key, Held { block, series, lsn, last_checked_by });
        first
    })
}

/// Discards a held block if its sequence changes, and all blocks if privileges may have changed.
pub fn give_up_blocks(change: Change) {
    // `HELD` is already borrowed only if an insert into it ran out of memory and is ending the
    // session.
    if let Ok(mut held) = HELD.try_borrow_mut() {
        held.retain(|&(sequence, _), _| change != Change::Roles && !change.is_to(sequence.into()));
    }
}

fn with_ticket<T>(oid: Oid, work: impl FnOnce(&Sequence) -> T) -> T {
    let checked = |sequence: &Sequence| {
        sequence::require_privilege(oid, pg_sys::ACL_USAGE | pg_sys::ACL_UPDATE);
        transaction::require_read_write("draw from a ticket");
        work(sequence)
    };
    Sequence::with_to_draw(oid, checked).unwrap_or_else(|| {
        let message = format!("ticket with OID {} does not exist", oid.to_u32());
        Error::new(Code::ERRCODE_UNDEFINED_TABLE, message).raise()
    })
}

fn reserve_from(extension: Extension, sequence: &Sequence) -> (Block, Series) {
    let (ticket, start) = (as_ticket(sequence), sequence.parameters().start);
    check_for_copy(extension);
    // Enforce stripes only once the database is updated to 0.3.0. The update is what tells an
    // administrator of this rule, so inserts must not start to fail before it.
    let keeps_stripe = extension.version() >= Version([0, 3, 0]);
    let page = sequence.page();
    let (last_value, series) = (page.tuple().position.last_value, Series::of(&page));
    let to_stripe = ticket.distance_to_stripe(start, last_value);
    if keeps_stripe && to_stripe > 0 {
        drop(page);
        explain_wrong_stripe(sequence, ticket, last_value, to_stripe).raise();
    }
    let block = ticket::reserve(&ticket, page).unwrap_or_else(|| {
        let message =
            format!("reached maximum value of ticket \"{}\" ({})", sequence.name(), ticket.max);
        Error::new(Code::ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message).raise()
    });
    (block, series)
}

/// Applies `sequencer.on_copy` about once a second, as the Snowflake generator does.
fn check_for_copy(extension: Extension) {
    const INTERVAL_US: i64 = 1_000_000;
    /// The policy under which this backend last passed the check, and when.
    static ADMITTED: BackendLocal<Cell<Option<(OnCopy, i64)>>> = BackendLocal(Cell::new(None));

    let (on_copy, now_us) = (settings::on_copy(), clock::monotonic_us());
    if ADMITTED
        .get()
        .is_some_and(|(policy, at_us)| policy == on_copy && now_us < at_us + INTERVAL_US)
    {
        return;
    }
    // Tickets need no node ID, except to tell a copy from its original.
    if let Err(error) = copies::check_and_claim(extension, &copies::DRAWING_TICKETS)
        && on_copy == OnCopy::Error
    {
        error.raise();
    }
    ADMITTED.set(Some((on_copy, now_us)));
}

/// Returns the name of each ticket that is outside its stripe, and the error that its callers get.
pub fn outside_their_stripes() -> Vec<(String, Error)> {
    #[derive(Deserialize)]
    struct Found {
        oid: u32,
    }

    let check = |sequence: &Sequence| {
        let (parameters, last_value) =
            (sequence.parameters(), sequence.tuple().position.last_value);
        let ticket = ticket_of(parameters);
        let to_stripe = ticket.distance_to_stripe(parameters.start, last_value);
        (to_stripe > 0).then(|| {
            (
                sequence.qualified_name(),
                explain_wrong_stripe(sequence, ticket, last_value, to_stripe),
            )
        })
    };
    spi::query(STRIPED_SQL, &[])
        .into_iter()
        .filter_map(|Found { oid }| Sequence::with(oid.into(), check)?)
        .collect()
}

/// Returns an error that offers both fixes, because a `setval` that missed the stripe looks just
/// like a deliberate move to another stripe.
fn explain_wrong_stripe(
    sequence: &Sequence,
    ticket: Ticket,
    last_value: i64,
    to_stripe: i64,
) -> Error {
    let (name, step) = (sequence.qualified_name(), ticket.step);
    let [found, own] = [last_value, sequence.parameters().start].map(|it| it.rem_euclid(step));
    Error::new(Code::ERRCODE_OBJECT_IN_USE, format!("ticket \"{}\" has been set to a value outside its stripe", sequence.name()))
        .detail(format!("Its START is in stripe {own} of {step}, but it stands at {last_value}, in stripe {found}. Another server may issue those values."))
        .hint(format!(
            "If this server's stripe is {own}, run ALTER SEQUENCE {name} RESTART {}. If it is {found}, run ALTER SEQUENCE {name} START {last_value}.",
            last_value.saturating_add(to_stripe)
        ))
}

fn ticket_of(parameters: Parameters) -> Ticket {
    Ticket { step: parameters.increment, block: parameters.cache, max: parameters.max }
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
        return ticket_of(parameters);
    };
    Error::new(
        Code::ERRCODE_INVALID_PARAMETER_VALUE,
        format!("sequence \"{}\" cannot be used as a ticket", sequence.name()),
    )
    .detail(flaw)
    .hint(format!("Use ALTER SEQUENCE with {cure}."))
    .raise()
}

/// Refuses `(ticket_reserve(…)).*`, which PostgreSQL expands to one call for each column. `first`
/// and `last` would come from different blocks, and span values that other callers have.
pub fn refuse_split_block(request: SupportRequest) -> SupportAnswer {
    builder::scope(|builder| {
        let (call, root) = request.to_simplify(builder)?;
        // SAFETY: the root is null, or that of the planner which is calling.
        let parts = unsafe { Level::of_planner(builder, root) }?.parts();
        let mut fields: Vec<_> = parts.into_iter().filter_map(Tree::as_field).collect();
        fields.retain(|(row, _)| row.as_call().is_some_and(|it| it.function == call.function));
        let is_split = |&(row, number): &(Tree, i16)| {
            fields.iter().any(|it| it.1 != number && it.0.equals(row))
        };
        if fields.iter().any(is_split) {
            let prefix = Extension::of(call.function).prefix();
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, "cannot take the columns of a block from separate calls of ticket_reserve()")
                .detail("PostgreSQL would call the function once for each column, and each call reserves another block.")
                .hint(format!("Call it in FROM, as in SELECT * FROM {prefix}ticket_reserve(...)."))
                .raise();
        }
        Some(())
    });
    None.into()
}

/// Finds the sequences with an increment above 1 that the caller may read, and that serve as
/// tickets. Either a default passes them to `ticket_nextval` or its alias, or they have the MINVALUE
/// and CACHE that `ticket_create` gives, and are not just used by `nextval` in defaults.
const STRIPED_SQL: &str = "
    SELECT seqrelid::bigint AS oid
    FROM pg_sequence JOIN pg_class AS c ON c.oid = seqrelid AND relpersistence = 'p'
    WHERE seqincrement > 1 AND NOT seqcycle AND has_sequence_privilege(seqrelid, 'SELECT, USAGE')
      AND coalesce((
          SELECT CASE WHEN bool_or(p.prosrc = 'ticket_nextval_wrapper') THEN true WHEN bool_and(p.oid IS NULL) THEN false END
          FROM pg_depend AS on_sequence
          JOIN pg_depend AS other USING (classid, objid)
          LEFT JOIN pg_proc AS p ON (p.tableoid, p.oid) = (other.refclassid, other.refobjid)
          WHERE (on_sequence.refclassid, on_sequence.refobjid) = (c.tableoid, c.oid) AND classid = 'pg_attrdef'::regclass
      ), seqmin = 0 AND seqcache > 1)
    ORDER BY 1";
