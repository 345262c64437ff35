//! Refuses an index or a generated column that misreads its column, in the statement that creates it.
//!
//! PostgreSQL simplifies a new expression to see whether it is immutable. That calls our support
//! function, which loads the library if need be, and the object is created right after. An
//! expression that is only copied, as by `REINDEX` or for a new partition, has no parse locations,
//! and so is not checked again.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};

use pgrx::pg_guard;
use pgrx::pg_sys::{self, ObjectAccessType, Oid};

use super::calls;
use super::policy::Gravity;
use crate::pg::transaction::{self, Command};
use crate::pg::{BackendLocal, catalog};
use crate::planner::nodes::builder::{self, Builder};
use crate::planner::nodes::functions::KnownCall;
use crate::planner::nodes::relation::{self, Column};
use crate::planner::nodes::tree::Tree;

/// The command that has just simplified a decoder from its own text, outside any query.
static WROTE_DECODER: BackendLocal<Cell<Option<Command>>> = BackendLocal(Cell::new(None));
/// The start time of the latest statement that created generated columns with decoders, and those
/// columns. The default or foreign key that gives their IDs a layout may come later in that statement.
static NEW_COLUMNS: BackendLocal<RefCell<(i64, Vec<Column>)>> =
    BackendLocal(RefCell::new((0, Vec::new())));
static PREVIOUS_HOOK: BackendLocal<Cell<Option<pg_sys::object_access_hook_type>>> =
    BackendLocal(Cell::new(None));

/// Notes a call that was simplified outside any query.
pub fn note(known: KnownCall) {
    if !known.decoded_id().is_some_and(Tree::has_location) {
        return;
    }
    WROTE_DECODER.set(Some(transaction::command()));
    // The hook is set only now, because PostgreSQL also calls it for each function of every query.
    if PREVIOUS_HOOK.get().is_none() {
        // SAFETY: only this thread touches the hook.
        unsafe {
            PREVIOUS_HOOK.set(Some(pg_sys::object_access_hook));
            pg_sys::object_access_hook = Some(on_object_access);
        }
    }
}

unsafe extern "C-unwind" fn on_object_access(
    access: ObjectAccessType::Type,
    class: Oid,
    object: Oid,
    part: c_int,
    argument: *mut c_void,
) {
    // SAFETY: the arguments are PostgreSQL's, and this frame holds nothing to drop.
    unsafe {
        if let Some(previous) = PREVIOUS_HOOK.get().flatten() {
            previous(access, class, object, part, argument);
        }
        if access == ObjectAccessType::OAT_POST_CREATE {
            let is_internal = (*argument.cast::<pg_sys::ObjectAccessPostCreate>()).is_internal;
            on_create(class, object, part as i16, is_internal);
        }
    }
}

#[pg_guard]
extern "C-unwind" fn on_create(class: Oid, object: Oid, number: i16, is_internal: bool) {
    // An index is internal when `ALTER TABLE` builds it again.
    let is_new = !is_internal && WROTE_DECODER.get() == Some(transaction::command());
    // SAFETY: this call has no preconditions.
    let statement = unsafe { pg_sys::GetCurrentStatementStartTimestamp() };
    if NEW_COLUMNS.borrow().0 != statement {
        NEW_COLUMNS.replace((statement, Vec::new()));
    }
    if is_new && class == catalog::COLUMN_DEFAULTS {
        NEW_COLUMNS.borrow_mut().1.push(Column { table: object, number });
    }
    let columns = NEW_COLUMNS.borrow().1.clone();
    builder::scope(|builder| match class {
        pg_sys::RelationRelationId if is_new => {
            transaction::see_own_changes();
            if let Some((table, trees)) = relation::index_definition(builder, object) {
                check(builder, table, trees);
            }
        }
        // A foreign key is visible by the time that its last trigger is created.
        catalog::COLUMN_DEFAULTS | pg_sys::TriggerRelationId => {
            for column in columns {
                if class == catalog::COLUMN_DEFAULTS {
                    transaction::see_own_changes();
                }
                check(builder, column.table, column.own_default(builder));
            }
        }
        _ => {}
    });
}

fn check<'t>(builder: Builder<'t>, table: Oid, trees: impl IntoIterator<Item = Tree<'t>>) {
    for known in trees.into_iter().flat_map(Tree::calls).filter_map(KnownCall::recognize) {
        if let Some(found) = calls::in_stored_call(builder, known, table) {
            NEW_COLUMNS.borrow_mut().1.retain(|it| it.table != table);
            found.report(Gravity::Wrong);
        }
    }
}
