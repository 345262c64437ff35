//! Recognizing time filters.

use pgrx::pg_sys::{self, NodeTag, Oid};

use super::Table;
use crate::pg::clock;
use crate::pg::tree::{self, OurCall, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Snowflake,
    Ulid,
    UuidV7,
}

/// One side of a range of times.
pub struct Edge {
    pub comparison: Tree,
    /// A `timestamptz`, `timestamp` or `date` that stays the same throughout a scan.
    pub bound: Tree,
    pub bound_type: Oid,
    pub is_upper: bool,
    pub is_inclusive: bool,
}

/// All the comparisons, in one list of conditions, of one column's decoded time.
pub struct Filter {
    pub kind: Kind,
    pub decoder: OurCall,
    pub column: Tree,
    pub edges: Vec<Edge>,
}

impl Filter {
    pub fn find_all(table: Table, conditions: impl Iterator<Item = Tree>) -> Vec<Self> {
        let mut filters: Vec<Self> = Vec::new();
        for found in conditions.filter_map(|condition| Self::recognize(table, condition)) {
            clock::check_for_cancel();
            match filters.iter_mut().find(|filter| filter.decoder.node.equals(found.decoder.node)) {
                Some(filter) => filter.edges.extend(found.edges),
                None => filters.push(found),
            }
        }
        filters
    }

    fn recognize(table: Table, comparison: Tree) -> Option<Self> {
        let operator = comparison.as_operator()?;
        // SAFETY: a part of a valid tree is valid.
        let [left, right] = unsafe { tree::pair(operator.args) }?;
        let (mut filter, bound, is_reversed) = match Self::on_column(table, left) {
            Some(filter) => (filter, right, false),
            None => (Self::on_column(table, right)?, left, true),
        };

        let (mut left_type, mut right_type) = (Oid::INVALID, Oid::INVALID);
        // SAFETY: catalog look-ups, inside a transaction.
        let strategy = unsafe {
            pg_sys::op_input_types(operator.opno, &mut left_type, &mut right_type);
            pg_sys::get_op_opfamily_strategy(operator.opno, btree_family(pg_sys::TIMESTAMPTZOID))
                as u32
        };
        let (sides, is_inclusive): (&[bool], _) = match strategy {
            pg_sys::BTLessStrategyNumber => (&[true], false),
            pg_sys::BTLessEqualStrategyNumber => (&[true], true),
            // Between two tables an equality is worth more as it is, for a hash or merge join.
            pg_sys::BTEqualStrategyNumber if tables_in(table, bound).is_null() => {
                (&[false, true], true)
            }
            pg_sys::BTGreaterEqualStrategyNumber => (&[false], true),
            pg_sys::BTGreaterStrategyNumber => (&[false], false),
            _ => return None,
        };
        let bound_type = if is_reversed { left_type } else { right_type };
        let edge = |&is_upper: &bool| Edge {
            comparison,
            bound,
            bound_type,
            is_upper: is_upper != is_reversed,
            is_inclusive,
        };
        filter.edges = sides.iter().map(edge).collect();
        is_steady(table, bound).then_some(filter)
    }

    /// A filter without edges, if `operand` decodes the time in one of the table's columns.
    fn on_column(table: Table, operand: Tree) -> Option<Self> {
        operand.as_function().filter(|call| call.funcresulttype == pg_sys::TIMESTAMPTZOID)?;
        let decoder = operand.our_call()?;
        let kind = match decoder.name {
            "snowflake_timestamp" if is_given(decoder.argument(1)?) => Kind::Snowflake,
            "ulid_timestamp" => Kind::Ulid,
            "uuidv7_timestamp" => Kind::UuidV7,
            _ => return None,
        };
        let column = decoder.argument(0)?.unlabelled();
        column
            .as_column()
            .filter(|var| i64::from(var.varno) == i64::from(table.index) && var.varlevelsup == 0)?;
        Some(Self { kind, decoder, column, edges: Vec::new() })
    }
}

/// Whether a layout is a constant or a parameter. Working one out ahead of the scan could fail
/// where the query as written would not.
fn is_given(layout: Tree) -> bool {
    layout.is(NodeTag::T_Const) || layout.uncast().is(NodeTag::T_Param)
}

/// Whether an expression has one value throughout a scan of the table, and can be copied.
fn is_steady(table: Table, expression: Tree) -> bool {
    // SAFETY: the tree is valid.
    unsafe {
        !pg_sys::contain_volatile_functions(expression.as_ptr())
            && !pg_sys::contain_subplans(expression.as_ptr())
            && !pg_sys::bms_is_member(table.index as i32, tables_in(table, expression))
    }
}

/// The tables that an expression reads. The empty set is null.
fn tables_in(table: Table, expression: Tree) -> *mut pg_sys::Bitmapset {
    // SAFETY: the tree is valid, and belongs to the query that `root` is planning.
    unsafe { pg_sys::pull_varnos(table.root, expression.as_ptr()) }
}

pub fn btree_family(of_type: Oid) -> Oid {
    // SAFETY: it returns a cache entry for any type that exists.
    unsafe {
        (*pg_sys::lookup_type_cache(of_type, pg_sys::TYPECACHE_BTREE_OPFAMILY as i32)).btree_opf
    }
}
