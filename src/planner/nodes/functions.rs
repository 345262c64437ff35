//! The table of which SQL function generates or decodes which kind of ID. The planner, the layout
//! check, the audit, partitioning and adoption all recognize calls by it.

use pgrx::pg_sys::Oid;
use sequencer_core::id::encoding::{Alphabet, Encoding};
use sequencer_core::id::layout::Layout;
use sequencer_core::id::typeid;
use sequencer_rules::Kind;

use super::tree::{Call, Tree};
use crate::layout;
use crate::pg::function;

const CROCKFORD: &Alphabet = Encoding::Crockford.alphabet();

#[rustfmt::skip]
pub static TABLE: &[Function] = &[
    row("snowflake_nextval",          Role::Generator).with_layout(0),
    row("snowflake_generate_ordered", Role::Generator).with_layout(0),
    row("snowflake_timestamp",        Role::Time).with_layout(1),
    row("snowflake_node",             Role::Field).with_layout(1),
    row("snowflake_slot",             Role::Field).with_layout(1),
    row("snowflake_worker",           Role::Field).with_layout(1),
    row("snowflake_sequence",         Role::Field).with_layout(1),
    row("snowflake_decode",           Role::AllFields).with_layout(1),
    row("snowflake_min",              Role::Bound).with_layout(1),
    row("snowflake_max",              Role::Bound).with_layout(1),
    row("snowflake_horizon",          Role::Bound).with_layout(0),
    row("id_encode",                  Role::Encoder),
    row("ulid_generate",              Role::Generator).of(Kind::Ulid).in_digits(CROCKFORD),
    row("ulid_generate_ordered",      Role::Generator).of(Kind::Ulid).in_digits(CROCKFORD),
    row("ulid_timestamp",             Role::Time).of(Kind::Ulid),
    row("uuidv7_generate",            Role::Generator).of(Kind::UuidV7),
    row("uuidv7_timestamp",           Role::Time).of(Kind::UuidV7),
    row("id_typeid",                  Role::Generator).in_digits(&typeid::ALPHABET),
    row("id_typeid_encode",           Role::TypeIdEncoder).in_digits(&typeid::ALPHABET),
    row("id_ksuid",                   Role::Generator).in_digits(Encoding::Base62.alphabet()),
];

pub struct Function {
    /// The function's name in `api.rs`: its C symbol without `_wrapper`. It may have several SQL names.
    pub symbol: &'static str,
    pub role: Role,
    /// For a function of Snowflake IDs, the position of its layout argument, counting from 0.
    pub layout: Option<usize>,
    /// The kind of ID, for a function that has no layout argument to decide it.
    kind: Option<Kind>,
    /// The alphabet in which the result prints, if a collation could sort it out of order.
    pub digits: Option<&'static Alphabet>,
}

/// What a function does. The ID is the first argument, except in a generator, bound or TypeID encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Returns a new ID for the current time.
    Generator,
    /// Returns an ID's time.
    Time,
    /// Returns another part of an ID, such as its node.
    Field,
    /// Returns an ID's time and its other parts, as a row.
    AllFields,
    /// Returns the first or last ID of the time in its first argument. The horizon finds its own time.
    Bound,
    /// Returns an ID as text, in the alphabet that the second argument names.
    Encoder,
    /// Returns an ID as text, after a prefix.
    TypeIdEncoder,
}

const fn row(symbol: &'static str, role: Role) -> Function {
    Function { symbol, role, layout: None, kind: None, digits: None }
}

impl Function {
    const fn with_layout(self, position: usize) -> Self {
        Self { layout: Some(position), ..self }
    }

    const fn of(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    const fn in_digits(self, digits: &'static Alphabet) -> Self {
        Self { digits: Some(digits), ..self }
    }

    pub fn find(oid: Oid) -> Option<&'static Self> {
        let name = function::our_name(oid)?;
        TABLE.iter().find(|function| function.symbol == &*name)
    }

    pub fn is_horizon(&self) -> bool {
        self.symbol == "snowflake_horizon"
    }

    pub fn generates_snowflakes(&self) -> bool {
        self.role == Role::Generator && self.layout.is_some()
    }
}

/// A call of a function in [`TABLE`].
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

    /// Returns the call's layout, if the function takes one and the argument is constant or omitted.
    pub fn layout(self) -> Option<Layout> {
        let argument = self.call.argument(self.function.layout?);
        argument.map_or_else(|| Some(Layout::default()), constant_layout)
    }

    /// Whether the call may have left its layout out. The planner fills in a missing argument, and
    /// the result looks like a `'default'` that was written in a view.
    pub fn may_lack_layout(self) -> bool {
        self.layout_argument()
            .is_none_or(|it| !it.has_location() && constant_layout(it) == Some(Layout::default()))
    }

    /// Returns the ID argument, if the call decodes an ID's time.
    pub fn decoded_id(self) -> Option<Tree<'t>> {
        self.call.argument(0).filter(|_| matches!(self.function.role, Role::Time | Role::AllFields))
    }

    /// Returns the kind of ID that the call makes or reads: `None` for text or a non-constant layout.
    pub fn kind(self) -> Option<Kind> {
        self.function.kind.or_else(|| self.layout().map(Kind::Snowflake))
    }
}

/// The layout that an expression gives, if it is a constant or a cast of a text constant.
pub fn constant_layout(expression: Tree) -> Option<Layout> {
    match expression.cast_via_text() {
        Some(operand) => Some(Layout::parse_leniently(&operand.text()?).ok()?.0),
        None => Some(Layout::from_bytes(&expression.own_constant(layout::TYPE)?)),
    }
}
