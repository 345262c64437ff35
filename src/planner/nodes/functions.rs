//! Which SQL function generates or decodes which kind of ID. The planner, the layout check, the
//! audit, partitioning and adoption all ask here.

use pgrx::pg_sys::Oid;
use sequencer_core::id::layout::Layout;

use super::tree::{Call, Tree};
use crate::formats::{KSUID, TYPEID};
use crate::kind::Kind;
use crate::layout;
use crate::pg::function;
use crate::snowflake::SNOWFLAKE;
use crate::ulid::{ULID, UUID_V7};

#[rustfmt::skip]
pub static TABLE: &[Function] = &[
    //  symbol                   role             kind        layout
    row("snowflake_nextval",     Role::Generator, &SNOWFLAKE, Some(0)),
    row("snowflake_timestamp",   Role::Time,      &SNOWFLAKE, Some(1)),
    row("snowflake_node",        Role::Part,      &SNOWFLAKE, Some(1)),
    row("snowflake_slot",        Role::Part,      &SNOWFLAKE, Some(1)),
    row("snowflake_worker",      Role::Part,      &SNOWFLAKE, Some(1)),
    row("snowflake_sequence",    Role::Part,      &SNOWFLAKE, Some(1)),
    row("snowflake_decode",      Role::Whole,     &SNOWFLAKE, Some(1)),
    row("snowflake_min",         Role::Bound,     &SNOWFLAKE, Some(1)),
    row("snowflake_max",         Role::Bound,     &SNOWFLAKE, Some(1)),
    row("snowflake_horizon",     Role::Bound,     &SNOWFLAKE, Some(0)),
    row("id_encode",             Role::Encoder,   &SNOWFLAKE, None),
    row("ulid_generate",         Role::Generator, &ULID,      None),
    row("ulid_generate_ordered", Role::Generator, &ULID,      None),
    row("ulid_timestamp",        Role::Time,      &ULID,      None),
    row("uuidv7_generate",       Role::Generator, &UUID_V7,   None),
    row("uuidv7_timestamp",      Role::Time,      &UUID_V7,   None),
    row("id_typeid",             Role::Generator, &TYPEID,    None),
    row("id_typeid_encode",      Role::Prefixer,  &TYPEID,    None),
    row("id_ksuid",              Role::Generator, &KSUID,     None),
];

pub struct Function {
    /// Its name in `api.rs`, which is its symbol without `_wrapper`. SQL may have several names for it.
    pub symbol: &'static str,
    pub role: Role,
    pub kind: &'static Kind,
    /// The place of its layout argument, counting from 0.
    pub layout: Option<usize>,
}

/// What a function does. All but a generator, a bound and a prefixer take the ID first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Gives an ID of the present.
    Generator,
    /// Gives an ID's time.
    Time,
    /// Gives other parts of it.
    Part,
    /// Gives its time and the other parts, as a row.
    Whole,
    /// Gives the first or last ID of a time, which it takes first unless it finds its own.
    Bound,
    /// Gives an ID as text, in the alphabet that comes second.
    Encoder,
    /// Gives an ID as text, after a prefix.
    Prefixer,
}

const fn row(
    symbol: &'static str,
    role: Role,
    kind: &'static Kind,
    layout: Option<usize>,
) -> Function {
    Function { symbol, role, kind, layout }
}

impl Function {
    pub fn find(oid: Oid) -> Option<&'static Self> {
        let name = function::our_name(oid)?;
        TABLE.iter().find(|function| function.symbol == &*name)
    }

    pub fn is_horizon(&self) -> bool {
        self.symbol == "snowflake_horizon"
    }

    pub fn generates(&self, kind: &Kind) -> bool {
        self.role == Role::Generator && std::ptr::eq(self.kind, kind)
    }
}

/// A call of a function in the table.
#[derive(Clone, Copy)]
pub struct KnownCall<'t> {
    pub call: Call<'t>,
    pub function: &'static Function,
}

impl<'t> KnownCall<'t> {
    pub fn recognize(call: Call<'t>) -> Option<Self> {
        Some(Self { call, function: Function::find(call.function)? })
    }

    pub fn layout_argument(self) -> Option<Tree<'t>> {
        self.call.argument(self.function.layout?)
    }

    /// Its layout, if it takes one and that is a constant or left out.
    pub fn layout(self) -> Option<Layout> {
        let argument = self.call.argument(self.function.layout?);
        argument.map_or_else(|| Some(Layout::default()), layout::constant)
    }
}
