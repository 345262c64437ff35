//! The table that the planner is looking up, and what the planner can say of expressions near it.

use pgrx::PgList;
use pgrx::pg_sys::{self, NodeTag, Oid};

use crate::pg::builder::Builder;
use crate::pg::tree::Tree;

#[derive(Clone, Copy)]
pub struct Table<'t> {
    pub builder: Builder<'t>,
    pub oid: Oid,
    pub has_children: bool,
    root: *mut pg_sys::PlannerInfo,
    rel: *mut pg_sys::RelOptInfo,
}

pub struct Index<'t> {
    pub is_btree: bool,
    pub starts_with_expression: bool,
    /// A list of those keys that are expressions.
    pub expressions: Option<Tree<'t>>,
    pub predicate: Option<Tree<'t>>,
}

/// Given a list of conditions that must all hold, it may give others to take their place.
type Edit<'e, 't> = &'e dyn Fn(Tree<'t>) -> Option<Vec<Tree<'t>>>;

impl<'t> Table<'t> {
    /// # Safety
    /// These are the arguments of a call of `get_relation_info_hook` that lasts for `'t`.
    pub unsafe fn new(
        builder: Builder<'t>,
        root: *mut pg_sys::PlannerInfo,
        rel: *mut pg_sys::RelOptInfo,
        oid: Oid,
        has_children: bool,
    ) -> Self {
        Self { builder, oid, has_children, root, rel }
    }

    /// Its place in the query's range table.
    fn place(self) -> u32 {
        // SAFETY: `rel` is the planner's.
        unsafe { (*self.rel).relid }
    }

    pub fn has_column(self, expression: Tree) -> bool {
        expression.as_column().is_some_and(|var| {
            i64::from(var.varno) == i64::from(self.place()) && var.varlevelsup == 0
        })
    }

    pub fn indexes(self) -> Vec<Index<'t>> {
        // SAFETY: the planner has just built this list. Every index has a first key.
        unsafe {
            let read = |index: *mut pg_sys::IndexOptInfo| Index {
                is_btree: (*index).relam == pg_sys::BTREE_AM_OID,
                starts_with_expression: *(*index).indexkeys == 0,
                expressions: self.builder.take((*index).indexprs),
                predicate: self.builder.take((*index).indpred),
            };
            PgList::from_pg((*self.rel).indexlist).iter_ptr().map(read).collect()
        }
    }

    /// Offers `edit` every list of conditions in the query's joins, and in the table's policies.
    pub fn edit_conditions(self, edit: Edit<'_, 't>) {
        // SAFETY: the query is the planner's own copy, and each level of policies is a list.
        unsafe {
            // CREATE INDEX plans with no join tree.
            let Some(joins) = self.builder.take((*(*self.root).parse).jointree) else { return };
            self.edit_joins(joins, edit);

            let policies =
                (**(*self.root).simple_rte_array.add(self.place() as usize)).securityQuals;
            for level in 0..policies.as_ref().map_or(0, |list| list.length as usize) {
                self.edit_list(
                    (&raw mut (*(*policies).elements.add(level)).ptr_value).cast(),
                    edit,
                );
            }
        }
    }

    fn edit_joins(self, joins: Tree<'t>, edit: Edit<'_, 't>) {
        // SAFETY: the tag says what the root is, and a part of a valid tree is valid.
        let parts = unsafe {
            if joins.is(NodeTag::T_FromExpr) {
                let from = joins.as_ptr::<pg_sys::FromExpr>();
                self.edit_list(&raw mut (*from).quals, edit);
                [self.builder.take((*from).fromlist), None]
            } else if joins.is(NodeTag::T_JoinExpr) {
                let join = joins.as_ptr::<pg_sys::JoinExpr>();
                self.edit_list(&raw mut (*join).quals, edit);
                [self.builder.take((*join).larg), self.builder.take((*join).rarg)]
            } else {
                return;
            }
        };
        parts
            .into_iter()
            .flatten()
            .flat_map(Tree::elements)
            .for_each(|it| self.edit_joins(it, edit));
    }

    /// # Safety
    /// `conditions` is a place in the query that holds null or a tree.
    unsafe fn edit_list(self, conditions: *mut *mut pg_sys::Node, edit: Edit<'_, 't>) {
        // SAFETY: the caller's promise.
        unsafe {
            let list = self.builder.take(*conditions).filter(|tree| tree.is(NodeTag::T_List));
            if let Some(edited) = list.and_then(edit) {
                *conditions = self.builder.list(edited).cast();
            }
        }
    }

    /// Whether an expression has one value throughout a scan of the table, and can be copied.
    pub fn is_steady(self, expression: Tree<'t>) -> bool {
        // SAFETY: the tree is valid.
        unsafe {
            !pg_sys::contain_volatile_functions(expression.as_ptr())
                && !pg_sys::contain_subplans(expression.as_ptr())
                && !pg_sys::bms_is_member(self.place() as i32, self.tables_in(expression))
        }
    }

    pub fn reads_no_table(self, expression: Tree<'t>) -> bool {
        self.tables_in(expression).is_null()
    }

    /// The empty set is null.
    fn tables_in(self, expression: Tree<'t>) -> *mut pg_sys::Bitmapset {
        // SAFETY: the tree is valid, and `root` is the planner's.
        unsafe { pg_sys::pull_varnos(self.root, expression.as_ptr()) }
    }

    /// Whether the planner can tell an expression's value for its estimates. This evaluates it.
    pub fn can_estimate(self, expression: Tree<'t>) -> bool {
        // SAFETY: the tree is valid, and so is the result.
        let value = unsafe {
            self.builder.take(pg_sys::estimate_expression_value(self.root, expression.as_ptr()))
        };
        value.is_some_and(|value| value.is(NodeTag::T_Const))
    }

    /// A condition as the planner prepares its own: folded, and split into parts that must all hold.
    pub fn prepare(self, condition: Tree<'t>) -> Vec<Tree<'t>> {
        // SAFETY: the tree is valid, and so is each result.
        let parts = unsafe {
            let folded = pg_sys::eval_const_expressions(self.root, condition.as_ptr());
            self.builder
                .take(pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(folded.cast(), false)))
        };
        parts.into_iter().flat_map(Tree::elements).collect()
    }

    /// Keeps the plan from being reused by another role.
    pub fn depend_on_role(self) {
        // SAFETY: `root` is the planner's.
        unsafe { (*(*self.root).glob).dependsOnRole = true };
    }
}
