//! A layout as an argument, a result, a column and a constant.

use sequencer_core::id::layout::Layout;

use crate::pg::datum::{OwnType, allocate, argument, result};
use crate::pg::row::Value;
use crate::pg::tree::Tree;

const TYPE: OwnType = OwnType { output: "snowflake_layout_out_wrapper" };

/// A `snowflake_layout`.
#[derive(Clone, Copy)]
pub struct SnowflakeLayout(pub Layout);

pgrx::impl_sql_translatable!(SnowflakeLayout, "snowflake_layout");
argument!(SnowflakeLayout, |datum| {
    // SAFETY: the datum points at 16 bytes.
    Self(Layout::from_bytes(unsafe { &*datum.cast_mut_ptr() }))
});
result!(SnowflakeLayout, |SnowflakeLayout(layout)| allocate(layout.to_bytes()));

/// The same, left as it is stored. A generator mostly needs only to recognize it.
#[derive(Clone, Copy)]
pub struct StoredLayout(pub [u8; 16]);

pgrx::impl_sql_translatable!(StoredLayout, "snowflake_layout");
argument!(StoredLayout, |datum| {
    // SAFETY: the datum points at 16 bytes.
    Self(unsafe { *datum.cast_mut_ptr() })
});

impl From<SnowflakeLayout> for Value {
    fn from(SnowflakeLayout(layout): SnowflakeLayout) -> Self {
        Self::Own(TYPE, layout.to_bytes())
    }
}

/// The layout that an expression gives, if it is a constant or a cast of a text constant.
pub fn constant(expression: Tree) -> Option<Layout> {
    match expression.cast_via_text() {
        Some(operand) => Some(Layout::parse_leniently(&operand.text()?).ok()?.0),
        None => Some(Layout::from_bytes(&expression.own_constant(TYPE)?)),
    }
}
