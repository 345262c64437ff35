//! Catalog look-ups for operators, and for the default B-tree operator family of a type.

use pgrx::pg_sys::{self, Oid};

use crate::pg::text;

pub fn operand_types(operator: Oid) -> [Oid; 2] {
    let (mut left, mut right) = (Oid::INVALID, Oid::INVALID);
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::op_input_types(operator, &mut left, &mut right) };
    [left, right]
}

/// Returns the strategy number of `operator` in the B-tree family of `of_type`, or 0 if it has none.
pub fn strategy(operator: Oid, of_type: Oid) -> u32 {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_op_opfamily_strategy(operator, family(of_type)) as u32 }
}

/// Returns the operator with this strategy in the B-tree family of `left`, or of a domain's base type.
pub fn find(strategy: u32, [left, right]: [Oid; 2]) -> Option<Oid> {
    // SAFETY: catalog look-ups, inside a transaction.
    let operator = unsafe {
        let left = pg_sys::getBaseType(left);
        pg_sys::get_opfamily_member(family(left), left, right, strategy as i16)
    };
    (operator != Oid::INVALID).then_some(operator)
}

pub fn is_in(operator: Oid, family: Oid) -> bool {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::op_in_opfamily(operator, family) }
}

pub fn function(operator: Oid) -> Oid {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::get_opcode(operator) }
}

pub fn family(of_type: Oid) -> Oid {
    // SAFETY: `lookup_type_cache` returns an entry, or raises an error if there is no such type.
    unsafe {
        (*pg_sys::lookup_type_cache(of_type, pg_sys::TYPECACHE_BTREE_OPFAMILY as i32)).btree_opf
    }
}

pub fn name(operator: Oid) -> String {
    // SAFETY: a catalog look-up, which gives null or a C string.
    unsafe {
        let name = pg_sys::get_opname(operator);
        if name.is_null() { String::new() } else { text::from_c(name) }
    }
}
