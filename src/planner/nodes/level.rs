//! One level of a `Query`, stored in a view or being planned, and the tracing of an expression
//! through subqueries, joins and views to the table columns and calls that supply its values.

use std::collections::HashSet;
use std::rc::Rc;

use pgrx::PgList;
use pgrx::pg_sys::{self, NodeTag, Oid, ParamKind, RTEKind, SetOperation, SubLinkType};

use super::builder::Builder;
use super::planning::{self, Planning};
use super::relation::{self, Column};
use super::tree::{Call, Tree};
use crate::pg::{clock, server, text, version};

/// A `Query`, and the queries that it is nested in.
#[derive(Clone)]
pub struct Level<'t> {
    query: Tree<'t>,
    /// Null unless this copy of the `Query` is being planned, or has been.
    planner: *mut pg_sys::PlannerInfo,
    outer: Option<Rc<Self>>,
}

/// What a `Var`, a `Param` or a subquery refers to.
pub(super) enum Source<'t> {
    Expression(Level<'t>, Tree<'t>),
    Table(Column),
    View(Column),
}

impl<'t> Level<'t> {
    pub fn of_view(builder: Builder<'t>, view: Oid) -> Option<Self> {
        let query = relation::view_query(builder, view)?;
        Some(Self { query, planner: std::ptr::null_mut(), outer: None })
    }

    /// # Safety
    /// `root` is null, or a valid `PlannerInfo` that lasts for `'t`.
    pub unsafe fn of_planner(builder: Builder<'t>, root: *mut pg_sys::PlannerInfo) -> Option<Self> {
        // SAFETY: the caller's promise. The outer levels last longer than `root`.
        unsafe {
            let query = builder.take(root.as_ref()?.parse)?;
            let outer = Self::of_planner(builder, (*root).parent_root).map(Rc::new);
            Some(Self { query, planner: root, outer })
        }
    }

    /// Returns the level of `query`, one of this level's [`parts`](Self::parts), if it is a subquery.
    pub fn inner(&self, query: Tree<'t>) -> Option<Self> {
        query.is(NodeTag::T_Query).then(|| Self {
            query,
            planner: std::ptr::null_mut(),
            outer: Some(Rc::new(self.clone())),
        })
    }

    /// Returns every node of this level. A subquery counts as one node.
    pub fn parts(&self) -> Vec<Tree<'t>> {
        // The columns of a flattened UNION ALL are in `append_rel_list`, not in the `Query`.
        // SAFETY: the planner is null or valid, and `append_rel_list` is a list of nodes.
        let branches =
            unsafe { self.planner.as_ref().and_then(|it| Tree::new(it.append_rel_list)) };
        [self.query].into_iter().chain(branches).flat_map(Tree::parts).collect()
    }

    /// Returns the quals that all of this level's rows must pass. Also returns the lists of quals that
    /// concern only some rows: those of each outer join, and of each `WHEN` of a `MERGE`.
    pub fn conditions(&self) -> (Vec<Tree<'t>>, Vec<Tree<'t>>) {
        let Some(query) = self.query.as_query() else { return Default::default() };
        // SAFETY: a part of a valid tree is valid.
        unsafe {
            let joins = Tree::new(query.jointree).into_iter().flat_map(Tree::parts);
            // The `ON` of a `MERGE` holds for every row that it matches, whatever join it becomes.
            let is_merge = version::is_merge(query.commandType);
            let (outer, inner): (Vec<_>, Vec<_>) =
                joins.partition(|it| it.is_outer_join() && !is_merge);
            let entries = Tree::new(query.rtable).into_iter().flat_map(Tree::elements);
            let barriers = entries.filter_map(|it| Tree::new(it.as_entry()?.securityQuals));
            let of_all = (inner.into_iter().filter_map(Tree::join_conditions))
                .chain(barriers.flat_map(Tree::elements))
                .chain(Tree::new(query.havingQual));
            let of_some = (outer.into_iter().filter_map(Tree::join_conditions)).chain(
                version::merge_conditions(&query).into_iter().filter_map(|it| Tree::new(it)),
            );
            (of_all.flat_map(Tree::elements).collect(), of_some.collect())
        }
    }

    /// Returns how many levels this one is nested in.
    pub fn depth(&self) -> usize {
        self.outwards().count() - 1
    }

    /// Whether this level's range table has a subquery at `place`.
    pub fn has_subquery_at(&self, place: i64) -> bool {
        self.entry(place).is_some_and(|it| it.rtekind == RTEKind::RTE_SUBQUERY)
    }

    /// Returns the views that this level and its outer levels read, from the outermost in.
    pub fn views(&self) -> impl Iterator<Item = Oid> {
        // SAFETY: a part of a valid tree is valid.
        let tables =
            self.outwards().filter_map(|it| unsafe { Tree::new(it.query.as_query()?.rtable) });
        Vec::from_iter(tables).into_iter().rev().flat_map(relation::views_in)
    }

    /// Returns the name by which the statement can refer to a table's column. `tree` is an expression
    /// that leads to that column, if there is one at this level.
    pub fn name_of(
        &self,
        builder: Builder<'t>,
        column: Column,
        tree: Option<Tree<'t>>,
    ) -> Option<String> {
        let in_views = || shown_by(builder, self.views(), column).next().unwrap_or(column).name();
        tree.and_then(|it| self.written_name(it.uncast())).or_else(in_views)
    }

    /// Returns the name of a column that is in the statement's text, qualified if it could be ambiguous.
    fn written_name(&self, tree: Tree<'t>) -> Option<String> {
        let column = tree.as_column().filter(|_| tree.has_location())?;
        let level = self.outwards().nth(column.varlevelsup as usize)?;
        let relations = level.parts().into_iter().filter_map(Tree::as_entry_reference).count();
        let is_alone = relations <= 1
            && column.varlevelsup == 0
            && !version::is_merge(level.query.as_query()?.commandType);
        // SAFETY: every entry has an `eref`, which holds C strings.
        let [table, name] = unsafe {
            let names = *level.entry(column.varno)?.eref;
            let name = version::string_value(nth(names.colnames, column.varattno)?.as_ptr());
            [names.aliasname, name].map(|it| text::quote_identifier(&text::from_c(it)))
        };
        Some(if is_alone { name } else { format!("{table}.{name}") })
    }

    /// Makes the statement's cached plan invalid when one of these tables changes.
    pub fn depend_on(&self, tables: impl Iterator<Item = Oid>) {
        // SAFETY: each planner is null or valid, and this runs in its memory context.
        unsafe {
            let Some(planner) = self.outwards().find_map(|it| it.planner.as_ref()) else { return };
            let list = &raw mut (*planner.glob).relationOids;
            tables.for_each(|table| *list = pg_sys::list_append_unique_oid(*list, table));
        }
    }

    fn planning(&self) -> Option<Planning> {
        // SAFETY: the planner is null or valid.
        self.outwards().find_map(|level| unsafe { Planning::of(level.planner) })
    }

    /// Returns what a `Var` refers to. A column of a set operation has several sources.
    pub(super) fn column(&self, column: pg_sys::Var) -> Option<Vec<Source<'t>>> {
        let level = self.outwards().nth(column.varlevelsup as usize)?;
        level.column_of(level.entry(column.varno)?, column.varattno)
    }

    /// Returns what a `PARAM_EXEC` parameter refers to: an initplan's result, or an outer level's value.
    pub(super) fn parameter(
        &self,
        builder: Builder<'t>,
        wanted: pg_sys::Param,
    ) -> Option<Vec<Source<'t>>> {
        if wanted.paramkind != ParamKind::PARAM_EXEC {
            return None;
        }
        // SAFETY: each planner is null or valid, and its lists hold what their names say.
        self.outwards().find_map(|level| unsafe {
            let planner = level.planner.as_ref()?;
            let passed = PgList::<pg_sys::PlannerParamItem>::from_pg(planner.plan_params);
            if let Some(it) = passed.iter_ptr().find(|&it| (*it).paramId == wanted.paramid) {
                return level.expressions(Tree::new((*it).item));
            }
            let sets_it = |plan: &Tree| {
                let set = (*plan.as_ptr::<pg_sys::SubPlan>()).setParam;
                pg_sys::list_member_int(set, wanted.paramid)
            };
            level.result_of(builder, Tree::new(planner.init_plans)?.elements().find(sets_it)?)
        })
    }

    /// Returns the source of a scalar subquery's result, for a `SubLink` or a `SubPlan`.
    pub(super) fn result_of(
        &self,
        builder: Builder<'t>,
        subquery: Tree<'t>,
    ) -> Option<Vec<Source<'t>>> {
        // SAFETY: a part of a valid tree is valid, and the planner keeps a root for each subplan.
        let level = unsafe {
            if let Some(link) = subquery.as_sublink() {
                if link.subLinkType != SubLinkType::EXPR_SUBLINK {
                    return None;
                }
                self.inner(Tree::new(link.subselect)?)
            } else {
                let plan = subquery.as_subplan()?;
                if plan.subLinkType != SubLinkType::EXPR_SUBLINK {
                    return None;
                }
                let planner = self.outwards().find_map(|level| level.planner.as_ref())?;
                Self::of_planner(builder, nth((*planner.glob).subroots, plan.plan_id)?.as_ptr())
            }
        };
        level?.output(1)
    }

    /// Returns the sources of this query's output column `number`.
    pub(super) fn output(&self, number: i16) -> Option<Vec<Source<'t>>> {
        let query = self.query.as_query()?;
        // SAFETY: a part of a valid tree is valid.
        unsafe {
            if let Some(operation) = Tree::new(query.setOperations) {
                return self.output_of_arm(operation, number);
            }
            let is_select = query.commandType == pg_sys::CmdType::CMD_SELECT;
            let targets = if is_select { query.targetList } else { query.returningList };
            self.expressions(Tree::new(pg_sys::get_tle_by_resno(targets, number).as_ref()?.expr))
        }
    }

    fn output_of_arm(&self, arm: Tree<'t>, number: i16) -> Option<Vec<Source<'t>>> {
        server::check_stack();
        let Some(operation) = arm.as_set_operation() else {
            return self.column_of(self.entry(arm.as_entry_reference()?.rtindex)?, number);
        };
        let arms = [operation.larg, operation.rarg];
        let contributing_arms =
            if operation.op == SetOperation::SETOP_EXCEPT { &arms[..1] } else { &arms };
        // SAFETY: a part of a valid tree is valid.
        let contributing_arms =
            contributing_arms.iter().filter_map(|&arm| unsafe { Tree::new(arm) });
        Some(
            contributing_arms.filter_map(|arm| self.output_of_arm(arm, number)).flatten().collect(),
        )
    }

    fn column_of(&self, entry: pg_sys::RangeTblEntry, number: i16) -> Option<Vec<Source<'t>>> {
        // Zero is the whole row, and negative numbers are system columns.
        if number <= 0 {
            return None;
        }
        // SAFETY: a part of a valid tree is valid, and `rtekind` says which fields are set.
        unsafe {
            match entry.rtekind {
                RTEKind::RTE_RELATION => {
                    let column = Column { table: entry.relid, number };
                    let is_view = entry.relkind as u8 == pg_sys::RELKIND_VIEW;
                    Some(vec![if is_view { Source::View(column) } else { Source::Table(column) }])
                }
                RTEKind::RTE_SUBQUERY => self.inner(Tree::new(entry.subquery)?)?.output(number),
                RTEKind::RTE_CTE => self.common_table(&entry)?.output(number),
                RTEKind::RTE_JOIN => self.expressions(nth(entry.joinaliasvars, number)),
                RTEKind::RTE_VALUES => {
                    let rows = Tree::new(entry.values_lists)?.elements();
                    self.expressions(rows.filter_map(|row| nth(row.as_ptr(), number)))
                }
                RTEKind::RTE_FUNCTION => {
                    let first = nth(entry.functions, 1)?.as_ptr::<pg_sys::RangeTblFunction>();
                    // A call that returns a row stands for its first field, as `snowflake_decode` does for the time.
                    self.expressions(Tree::new((*first).funcexpr).filter(|_| number == 1))
                }
                _ => self.expressions(nth(version::grouping_expressions(&entry), number)),
            }
        }
    }

    /// # Safety
    /// `entry` is in this level's range table, and names a `WITH` query.
    unsafe fn common_table(&self, entry: &pg_sys::RangeTblEntry) -> Option<Self> {
        let owner = self.outwards().nth(entry.ctelevelsup as usize)?;
        // SAFETY: the list holds `WITH` queries, and the names are C strings.
        unsafe {
            let all = PgList::<pg_sys::CommonTableExpr>::from_pg(owner.query.as_query()?.cteList);
            let named =
                all.iter_ptr().find(|&it| libc::strcmp((*it).ctename, entry.ctename) == 0)?;
            owner.inner(Tree::new((*named).ctequery)?)
        }
    }

    fn entry(&self, place: impl TryInto<usize>) -> Option<pg_sys::RangeTblEntry> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { nth(self.query.as_query()?.rtable, place) }?.as_entry()
    }

    /// Returns the trees as sources at this level, or `None` if there are no trees.
    pub(super) fn expressions(
        &self,
        trees: impl IntoIterator<Item = Tree<'t>>,
    ) -> Option<Vec<Source<'t>>> {
        let all = Vec::from_iter(trees.into_iter().map(|it| Source::Expression(self.clone(), it)));
        (!all.is_empty()).then_some(all)
    }

    /// Returns this level, and then each outer level in turn.
    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |level| level.outer.as_deref())
    }
}

/// Returns the list's element at `place`, counting from 1.
///
/// # Safety
/// `list` is null, or a list of nodes and nulls that lasts for `'t`.
unsafe fn nth<'t>(list: *mut pg_sys::List, place: impl TryInto<usize>) -> Option<Tree<'t>> {
    let index = place.try_into().ok()?.checked_sub(1)?;
    // SAFETY: the caller's promise.
    unsafe { Tree::new(PgList::<pg_sys::Node>::from_pg(list).get_ptr(index)?) }
}

/// The columns and calls whose values reach an expression unchanged, apart from casts. Tracing
/// stops at arithmetic and the like.
#[derive(Default)]
pub struct Origins<'t> {
    /// Columns of tables.
    pub columns: Vec<Column>,
    /// For each function result, the calls that may have returned it. Only a folded one has several.
    pub results: Vec<Vec<Call<'t>>>,
    /// The calls that were not folded, each with the level that its arguments belong to.
    pub calls: Vec<(Level<'t>, Call<'t>)>,
}

pub fn trace<'t>(builder: Builder<'t>, start: &Level<'t>, expression: Tree<'t>) -> Origins<'t> {
    follow(builder, start.planning(), Source::Expression(start.clone(), expression))
}

/// Traces a column of a view or of a materialized view.
pub fn trace_view(builder: Builder<'_>, column: Column) -> Origins<'_> {
    follow(builder, None, Source::View(column))
}

/// Returns the columns of these views that show a table's column.
pub fn shown_by(
    builder: Builder<'_>,
    views: impl Iterator<Item = Oid>,
    column: Column,
) -> impl Iterator<Item = Column> {
    let columns_of = |table| {
        (1..).map(move |number| Column { table, number }).take_while(|it| it.name().is_some())
    };
    views.flat_map(columns_of).filter(move |&it| trace_view(builder, it).columns.contains(&column))
}

fn follow<'t>(builder: Builder<'t>, planning: Option<Planning>, start: Source<'t>) -> Origins<'t> {
    let mut origins = Origins::default();
    let mut pending = vec![start];
    // Recursive queries have cycles, and views can have them too.
    let (mut seen_trees, mut seen_columns) = (HashSet::new(), HashSet::new());
    while let Some(referent) = pending.pop() {
        clock::check_for_cancel();
        let next = match referent {
            Source::Table(column) | Source::View(column) if !seen_columns.insert(column) => None,
            Source::Table(column) => {
                origins.columns.push(column);
                None
            }
            Source::View(Column { table, number }) => {
                Level::of_view(builder, table).and_then(|view| view.output(number))
            }
            Source::Expression(_, tree) if !seen_trees.insert(tree) => None,
            Source::Expression(level, tree) => {
                let tree = tree.uncast();
                origins.results.extend(calls_behind(planning, tree));
                origins.calls.extend(tree.as_call().map(|call| (level.clone(), call)));
                step(builder, &level, tree)
            }
        };
        pending.extend(next.into_iter().flatten().rev());
    }
    origins
}

fn calls_behind(planning: Option<Planning>, tree: Tree<'_>) -> Option<Vec<Call<'_>>> {
    let calls = match tree.as_call() {
        Some(call) => vec![call],
        None => planning::calls_folded_to(planning?, tree),
    };
    (!calls.is_empty()).then_some(calls)
}

/// Returns the sources that pass their values directly to `tree`.
fn step<'t>(builder: Builder<'t>, level: &Level<'t>, tree: Tree<'t>) -> Option<Vec<Source<'t>>> {
    if let Some(column) = tree.as_column() {
        level.column(column)
    } else if let Some(parameter) = tree.as_parameter() {
        level.parameter(builder, parameter)
    } else if let Some(choices) = tree.choices() {
        level.expressions(choices.elements())
    } else {
        level.result_of(builder, tree)
    }
}
