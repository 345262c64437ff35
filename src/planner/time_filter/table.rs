//! A table that is being planned, and what a rewrite needs to know about it: which expressions can
//! be evaluated before its scan, and whether an index, partition key or constraint uses a decoder.

use std::cell::LazyCell;

use pgrx::PgList;
use pgrx::pg_sys::{self, ConstraintExclusionType, NodeTag, Oid};

use crate::pg::catalog::{self, Entry};
use crate::pg::server;
use crate::planner::nodes::builder::Builder;
use crate::planner::nodes::tree::Tree;
use crate::planner::nodes::{operator, relation};

#[derive(Clone, Copy)]
pub struct Table<'t> {
    pub builder: Builder<'t>,
    root: *mut pg_sys::PlannerInfo,
    rel: *mut pg_sys::RelOptInfo,
    entry: *mut pg_sys::RangeTblEntry,
    /// Whether another qual may keep the qual being rewritten from ever being evaluated.
    is_guarded: bool,
}

pub struct Index<'t> {
    pub is_btree: bool,
    pub starts_with_expression: bool,
    /// A list of the index's keys that are expressions.
    pub expressions: Option<Tree<'t>>,
    pub predicate: Option<Tree<'t>>,
}

impl<'t> Table<'t> {
    /// # Safety
    /// `root` and `rel` are the planner's, and last for `'t`. `rel` is a table that it has looked up.
    pub unsafe fn new(
        builder: Builder<'t>,
        root: *mut pg_sys::PlannerInfo,
        rel: *mut pg_sys::RelOptInfo,
    ) -> Self {
        // SAFETY: the caller's promise.
        let entry = unsafe { *(*root).simple_rte_array.add((*rel).relid as usize) };
        Self { builder, root, rel, entry, is_guarded: false }
    }

    /// Returns the table that an expression reads, if it reads only one and that has a `RelOptInfo`.
    ///
    /// # Safety
    /// `root` is null, or the `PlannerInfo` of the query that contains the expression.
    pub unsafe fn read_by(
        builder: Builder<'t>,
        root: *mut pg_sys::PlannerInfo,
        expression: Tree<'t>,
    ) -> Option<Self> {
        let mut place = 0;
        // SAFETY: the caller's promise. The array has an element for every rti in the expression.
        unsafe {
            let tables = root.as_ref()?.simple_rel_array;
            if tables.is_null() {
                return None;
            }
            if !pg_sys::bms_get_singleton_member(
                pg_sys::pull_varnos(root, expression.as_ptr()),
                &mut place,
            ) {
                return None;
            }
            let rel = *tables.add(place as usize);
            (rel.as_ref()?.rtekind == pg_sys::RTEKind::RTE_RELATION)
                .then(|| Self::new(builder, root, rel))
        }
    }

    /// Notes that the qual being rewritten may be guarded by another, as in `$1 = '' OR … >= $1::date`.
    /// An index scan or partition pruning would evaluate the bound whatever the guard says.
    pub fn guarded_if(self, is_guarded: bool) -> Self {
        Self { is_guarded: self.is_guarded || is_guarded, ..self }
    }

    /// Returns each list of quals in the join trees of the table's query and of its outer queries.
    pub fn conditions_around(self) -> impl Iterator<Item = Tree<'t>> {
        // SAFETY: the structures are the planner's.
        unsafe {
            let roots = std::iter::successors(self.root.as_ref(), |it| it.parent_root.as_ref());
            let joins = roots.filter_map(move |it| self.builder.take((*it.parse).jointree));
            joins.flat_map(Tree::parts).filter_map(Tree::join_conditions)
        }
    }

    pub fn root(self) -> *mut pg_sys::PlannerInfo {
        self.root
    }

    pub fn rel(self) -> *mut pg_sys::RelOptInfo {
        self.rel
    }

    pub fn entry(self) -> *mut pg_sys::RangeTblEntry {
        self.entry
    }

    /// Returns the table's index in the query's range table.
    pub fn rti(self) -> u32 {
        // SAFETY: `rel` is the planner's.
        unsafe { (*self.rel).relid }
    }

    pub fn oid(self) -> Oid {
        // SAFETY: `entry` is the planner's.
        unsafe { (*self.entry).relid }
    }

    pub fn has_children(self) -> bool {
        // SAFETY: as above.
        unsafe { (*self.entry).inh }
    }

    /// Whether this is a plain table or materialized view that the query reads without any children.
    pub fn is_stored_here(self) -> bool {
        // SAFETY: as above.
        let kind = unsafe { (*self.entry).relkind } as u8;
        !self.has_children() && [pg_sys::RELKIND_RELATION, pg_sys::RELKIND_MATVIEW].contains(&kind)
    }

    pub fn is_foreign(self) -> bool {
        // SAFETY: as above.
        unsafe { (*self.entry).relkind as u8 == pg_sys::RELKIND_FOREIGN_TABLE }
    }

    /// Whether constraint exclusion applies, so that the quals are compared with `CHECK` constraints.
    pub fn may_be_excluded(self) -> bool {
        // SAFETY: only this thread writes the setting, and `rel` is the planner's.
        let (setting, kind) = unsafe { (pg_sys::constraint_exclusion, (*self.rel).reloptkind) };
        match setting as ConstraintExclusionType::Type {
            ConstraintExclusionType::CONSTRAINT_EXCLUSION_OFF => false,
            ConstraintExclusionType::CONSTRAINT_EXCLUSION_ON => true,
            _ => self.has_children() || kind != pg_sys::RelOptKind::RELOPT_BASEREL,
        }
    }

    pub fn has_column(self, expression: Tree) -> bool {
        expression.as_column().is_some_and(|var| {
            i64::from(var.varno) == i64::from(self.rti()) && var.varlevelsup == 0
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

    /// Whether an expression has one value throughout a scan of the table, and can be evaluated
    /// before it.
    pub fn is_constant_in_scan(self, expression: Tree<'t>) -> bool {
        // SAFETY: the tree is valid.
        let has_one_value = unsafe {
            !pg_sys::contain_volatile_functions(expression.as_ptr())
                && !pg_sys::contain_subplans(expression.as_ptr())
                && !pg_sys::bms_is_member(self.rti() as i32, self.tables_in(expression))
        };
        has_one_value
            && (!self.is_guarded || is_safe_to_evaluate(expression))
            && !self.may_fail_if_evaluated_early(expression)
    }

    /// Whether an expression is constant in a scan, and also the same in every rescan for a join.
    pub fn is_constant_in_query(self, expression: Tree<'t>) -> bool {
        self.tables_in(expression).is_null() && self.is_constant_in_scan(expression)
    }

    /// Whether evaluating an expression before the scan could raise an error that the original qual
    /// would not. An empty table's filter never runs, but an index scan evaluates its bounds at
    /// once. An expression that the planner can estimate is evaluated either way.
    fn may_fail_if_evaluated_early(self, expression: Tree<'t>) -> bool {
        let is_given = expression
            .as_parameter()
            .is_some_and(|it| it.paramkind == pg_sys::ParamKind::PARAM_EXTERN);
        let cannot_fail =
            is_given || expression.is(NodeTag::T_Const) || expression.is(NodeTag::T_Var);
        !cannot_fail && self.has_no_pages() && !self.can_estimate(expression)
    }

    /// Checks the file, because the planner assumes at least 10 pages for a table never vacuumed.
    fn has_no_pages(self) -> bool {
        // SAFETY: the planner has locked the table, and the table has storage.
        self.is_stored_here()
            && unsafe {
                let table = pg_sys::table_open(self.oid(), pg_sys::NoLock as i32);
                let pages = pg_sys::RelationGetNumberOfBlocksInFork(
                    table,
                    pg_sys::ForkNumber::MAIN_FORKNUM,
                );
                pg_sys::table_close(table, pg_sys::NoLock as i32);
                pages == 0
            }
    }

    pub fn is_only_one_in(self, expression: Tree<'t>) -> bool {
        let mut place = 0;
        // SAFETY: the set is PostgreSQL's.
        let is_one =
            unsafe { pg_sys::bms_get_singleton_member(self.tables_in(expression), &mut place) };
        is_one && place as u32 == self.rti()
    }

    /// Returns the rtis that an expression reads. The empty set is null.
    fn tables_in(self, expression: Tree<'t>) -> *mut pg_sys::Bitmapset {
        // SAFETY: the tree is valid, and `root` is the planner's.
        unsafe { pg_sys::pull_varnos(self.root, expression.as_ptr()) }
    }

    /// Whether the planner can reduce an expression to a constant for its estimates. This evaluates it.
    pub fn can_estimate(self, expression: Tree<'t>) -> bool {
        // SAFETY: the tree is valid, and so is the result.
        let value = unsafe {
            self.builder.take(pg_sys::estimate_expression_value(self.root, expression.as_ptr()))
        };
        value.is_some_and(|value| value.is(NodeTag::T_Const))
    }

    /// Returns the expression with its constant parts folded.
    pub fn fold(self, expression: Tree<'t>) -> Tree<'t> {
        // SAFETY: the tree is valid, and so is the result.
        let folded = unsafe {
            self.builder.take(pg_sys::eval_const_expressions(self.root, expression.as_ptr()))
        };
        folded.unwrap_or(expression)
    }

    /// Preprocesses a qual as the planner does its own: folded, and split into implicitly ANDed parts.
    pub fn prepare(self, condition: Tree<'t>) -> Vec<Tree<'t>> {
        let folded = self.fold(condition).as_ptr();
        // SAFETY: the tree is valid, and so is each result.
        let parts = unsafe {
            self.builder.take(pg_sys::make_ands_implicit(pg_sys::canonicalize_qual(folded, false)))
        };
        parts.into_iter().flat_map(Tree::elements).collect()
    }

    /// Keeps the plan from being reused by another role.
    pub fn depend_on_role(self) {
        // SAFETY: `root` is the planner's.
        unsafe { (*(*self.root).glob).dependsOnRole = true };
    }
}

/// Whether an expression is a plain value, or else built-in arithmetic on times that parses no text
/// and divides by no variable.
fn is_safe_to_evaluate(expression: Tree) -> bool {
    use pg_sys::{DATEOID, INTERVALOID, TIMESTAMPOID, TIMESTAMPTZOID};
    /// Functions that may take an integer variable. They fail only if it is huge.
    const OF_NUMBERS: [u32; 7] = [
        pg_sys::F_DATE_MII,
        pg_sys::F_DATE_PLI,
        pg_sys::F_FLOAT8_INT4,
        pg_sys::F_FLOAT8_INT8,
        pg_sys::F_INTERVAL_MUL,
        pg_sys::F_MAKE_INTERVAL,
        pg_sys::F_MUL_D_INTERVAL,
    ];

    server::check_stack();
    let is_time = |part: &Tree| {
        [DATEOID, INTERVALOID, TIMESTAMPOID, TIMESTAMPTZOID].contains(&part.result_type())
    };
    let (function, arguments) = match (expression.as_call(), expression.as_operator()) {
        (Some(call), _) => (call.function, Vec::from_iter(call.arguments())),
        (_, Some((operator, operands))) => (operator::function(operator), operands.into()),
        _ => {
            // A float can be infinite.
            let is_variable = expression.is(NodeTag::T_Param) || expression.is(NodeTag::T_Var);
            return expression.is(NodeTag::T_Const)
                || expression.is(NodeTag::T_SQLValueFunction)
                || is_variable && expression.result_type() != pg_sys::FLOAT8OID;
        }
    };
    let is_on_times = function.to_u32() < pg_sys::FirstNormalObjectId
        && is_time(&expression)
        && arguments.iter().all(|it| is_time(it) || it.is(NodeTag::T_Const));
    (is_on_times || OF_NUMBERS.contains(&function.to_u32()))
        && arguments.into_iter().all(is_safe_to_evaluate)
}

/// Whether the table has an index that serves a comparison of `operand` as well as the primary key could.
pub fn has_index_on<'t>(table: Table<'t>, operand: Tree<'t>) -> bool {
    !table.has_children()
        && table.indexes().into_iter().any(|index| {
            let first = index.expressions.and_then(|keys| keys.elements().next());
            index.is_btree
                && index.predicate.is_none()
                && index.starts_with_expression
                && first.is_some_and(|key| key.equals(operand))
        })
}

/// Whether an index, partition key or `CHECK` constraint calls `function`, on the table or on any
/// table under it. Those serve a qual only as it was written.
pub fn has_index_or_constraint_on(table: Table, function: Oid) -> bool {
    if table.has_children() || table.may_be_excluded() {
        let family = LazyCell::new(|| relation::with_descendants(table.oid()));
        let is_wanted = |row: &Entry| keyed_table(table, row).filter(|it| family.contains(it));
        return catalog::DEPENDENTS
            .find([pg_sys::ProcedureRelationId, function], is_wanted)
            .is_some();
    }
    let lists = table.indexes().into_iter().flat_map(|it| [it.expressions, it.predicate]);
    lists.flatten().flat_map(Tree::calls).any(|call| call.function == function)
}

/// Returns the table whose index, partition key or constraint a row of pg_depend is about.
fn keyed_table(table: Table, row: &Entry) -> Option<Oid> {
    // SAFETY: the row starts with `classid` and `objid`. The condition comes from a catalog.
    unsafe {
        match (row.get(1)?, row.get(2)?) {
            (pg_sys::RelationRelationId, relation) => {
                let indexed = pg_sys::IndexGetRelation(relation, true);
                Some(if indexed == Oid::INVALID { relation } else { indexed })
            }
            (catalog::CONSTRAINTS, constraint) if table.may_be_excluded() => {
                let (checked, condition) = catalog::check_constraint(constraint)?;
                // A constraint that only tests a time for null excludes no range of IDs.
                table.builder.parse(&condition)?.tested_for_null().is_none().then_some(checked)
            }
            _ => None,
        }
    }
}
