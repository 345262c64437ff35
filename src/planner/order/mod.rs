//! Builds index paths for `ORDER BY` an ID's time, which is also how the planner finds its `min`
//! and `max`.
//!
//! An index has the IDs in the order of their times, with two exceptions: IDs without a time, which
//! must sort together as nulls, and the latest IDs of a 64-bit layout, which are negative. So we
//! read the index in [`pieces`], one after another.
//!
//! We ask the planner for its own `IndexPath`, which has the query's quals and their costs. Each
//! piece is a copy of that path with the piece's bounds added, and an `Append` joins the pieces.

mod pieces;

use std::ptr::null_mut;

use pgrx::PgList;
use pgrx::pg_sys::{
    self, IndexClause, IndexOptInfo, IndexPath, JoinType, List, RelOptInfo, ScanDirection,
};
use pieces::{Order, Piece};
use sequencer_core::id::timeline::Edge;

use super::nodes::operator;
use super::nodes::tree::Tree;
use super::time_filter::decoded::Decoded;
use super::time_filter::hints;
use super::time_filter::table::Table;
use crate::pg::datum::Timestamp;
use crate::pg::version;

/// Adds a path in the query's order for each index that can provide that order.
pub fn add_scans(table: Table) {
    if let Some(order) = Order::wanted_of(table)
        && let Some(pieces) = pieces::split(&order)
    {
        add_paths(&order, &pieces);
    }
}

pub fn add_paths(order: &Order, pieces: &[Piece]) {
    let table = order.decoded.table;
    // SAFETY: the structures are the planner's, and it has built its own paths for the table.
    unsafe {
        let rel = table.rel();
        if !(*rel).lateral_relids.is_null()
            || !(*table.entry()).tablesample.is_null()
            || pg_sys::is_dummy_rel(rel)
        {
            return;
        }
        let pieces = pieces::needed(order.decoded, pieces);
        // When a locked row has changed, EvalPlanQual returns it to only one scan of its table.
        if pieces.is_empty() || pieces.len() > 1 && !(*table.root()).rowMarks.is_null() {
            return;
        }
        for index in PgList::<IndexOptInfo>::from_pg((*rel).indexlist).iter_ptr() {
            if let Some(base_path) = BasePath::new(order, &*index) {
                pg_sys::add_path(rel, base_path.in_pieces(&pieces));
            }
        }
    }
}

/// The planner's own path for an index that returns the IDs in order. Each piece copies it.
struct BasePath<'a, 't> {
    order: &'a Order<'t>,
    table: Table<'t>,
    index: &'a IndexOptInfo,
    /// The ID's position among the index's key columns.
    column: usize,
    scan: IndexPath,
}

impl<'a, 't> BasePath<'a, 't> {
    /// # Safety
    /// `index` is one of the table's indexes.
    unsafe fn new(order: &'a Order<'t>, index: &'a IndexOptInfo) -> Option<Self> {
        let (table, id) = (order.decoded.table, order.decoded.column);
        if index.relam != pg_sys::BTREE_AM_OID || !index.indpred.is_null() && !index.predOK {
            return None;
        }
        // SAFETY: a B-tree has an element in each of these arrays for each key.
        unsafe {
            let number = i32::from(id.as_column()?.varattno);
            let column =
                (0..index.nkeycolumns as usize).find(|&it| *index.indexkeys.add(it) == number)?;
            let is_usual = *index.opfamily.add(column) == operator::family(id.result_type())
                && *index.nulls_first.add(column) == *index.reverse_sort.add(column);
            let base_path = is_usual.then(|| Self {
                order,
                table,
                index,
                column,
                scan: plain_scan(table, index),
            })?;
            (0..column).all(|earlier| base_path.has_equality_on(earlier)).then_some(base_path)
        }
    }

    /// Whether the index quals fix `column`, which comes before the ID, to a single value.
    fn has_equality_on(&self, column: usize) -> bool {
        // SAFETY: the clauses are the planner's, and the column is a key.
        unsafe {
            let on_column =
                clauses(&self.scan).into_iter().filter(|&it| (*it).indexcol as usize == column);
            let mut conditions = on_column
                .filter_map(|it| {
                    self.table.builder.take(pg_sys::get_actual_clauses((*it).indexquals))
                })
                .flat_map(Tree::elements);
            conditions.any(|condition| {
                condition.as_operator().is_some_and(|(operator, _)| {
                    let strategy = pg_sys::get_op_opfamily_strategy(
                        operator,
                        *self.index.opfamily.add(column),
                    );
                    strategy as u32 == pg_sys::BTEqualStrategyNumber
                })
            })
        }
    }

    fn in_pieces(&self, pieces: &[&Piece<'t>]) -> *mut pg_sys::Path {
        let (builder, root, rel) = (self.table.builder, self.table.root(), self.table.rel());
        let keys = builder.nodes(self.order.keys.iter().copied());
        let timed = pieces.iter().filter(|piece| piece.has_times).count();
        let scans = Vec::from_iter(pieces.iter().enumerate().map(|(place, piece)| {
            let scan = self.estimated(piece, timed, place == 0);
            // If the query can find rows in only one piece, that piece needs no bounds or filter.
            let (bounds, filter) =
                if pieces.len() == 1 { (&[][..], None) } else { (&piece.bounds[..], piece.filter) };
            builder.allocate(self.with_bounds(scan, keys, bounds, filter))
        }));
        if let [only] = scans[..] {
            return only.cast();
        }
        let scans = builder.nodes(scans);
        // SAFETY: the paths all scan this table, and have these pathkeys.
        unsafe {
            // The planner would take the pieces for partitions. With no quals on the rel it does not
            // prune them, and under a projection it does not mix them with the table's siblings.
            let bare = builder.allocate(RelOptInfo { baserestrictinfo: null_mut(), ..*rel });
            let all = pg_sys::create_append_path(
                root,
                bare,
                scans,
                null_mut(),
                keys,
                null_mut(),
                0,
                false,
                (*rel).rows,
            );
            pg_sys::create_projection_path(root, rel, all.cast(), (*rel).reltarget).cast()
        }
    }

    /// Returns a path with the piece's own row count and costs. `timed` counts the pieces whose IDs
    /// have times. If there are any, we assume that they hold all the rows.
    fn estimated(&self, piece: &Piece<'t>, timed: usize, is_first: bool) -> IndexPath {
        let share = if timed == 0 { 1.0 } else { f64::from(piece.has_times) / timed as f64 };
        let (arms, mut scan) = (pieces::arms_within(self.table, piece), self.scan);
        let pg_sys::Path { startup_cost, total_cost, .. } = &mut scan.path;
        if !piece.has_times && piece.filter.is_some() {
            // IDs without a time are rare, so a scan that filters for them reads to the end.
            *startup_cost = if is_first { *total_cost } else { *startup_cost };
        } else if piece.has_times && !arms.is_null() {
            // SAFETY: both lists hold `RestrictInfo`s on the index's table.
            scan = unsafe {
                let indrestrictinfo = pg_sys::list_concat_copy(self.index.indrestrictinfo, arms);
                plain_scan(self.table, &IndexOptInfo { indrestrictinfo, ..*self.index })
            };
        } else {
            *total_cost = *startup_cost + (*total_cost - *startup_cost) * share;
        }
        if piece.has_times && piece.filter.is_some() {
            // The scan may pass over every ID without a time before it returns its first row.
            let pg_sys::Path { startup_cost, total_cost, .. } = &mut scan.path;
            let passed_over = share_without_time(self.order.decoded).unwrap_or(0.0);
            *startup_cost += (*total_cost - *startup_cost) * passed_over;
        }
        scan.path.rows *= share;
        scan
    }

    /// Returns `scan` with the bounds as index quals, the filter added, and the wanted direction.
    fn with_bounds(
        &self,
        mut scan: IndexPath,
        keys: *mut List,
        bounds: &[Tree<'t>],
        filter: Option<Tree<'t>>,
    ) -> IndexPath {
        let (table, builder) = (self.table, self.table.builder);
        // SAFETY: the structures are the planner's. Each bound compares the ID with a constant, by an
        // operator of the index's family, or tests it for null.
        unsafe {
            let restriction =
                |condition: Tree| version::restriction(table.root(), condition.as_ptr(), 0);
            let mut clauses = clauses(&scan);
            clauses.extend(bounds.iter().map(|&bound| {
                let rinfo = restriction(bound);
                builder.allocate(IndexClause {
                    type_: pg_sys::NodeTag::T_IndexClause,
                    rinfo,
                    indexquals: builder.nodes([rinfo]),
                    indexcol: self.column as i16,
                    ..Default::default()
                })
            }));
            clauses.sort_by_key(|&it| (*it).indexcol);
            scan.indexclauses = builder.nodes(clauses);

            let written = hints::without_hints(table, self.index.indrestrictinfo);
            let indrestrictinfo =
                pg_sys::list_concat_copy(written, builder.nodes(filter.map(restriction)));
            scan.indexinfo = builder.allocate(IndexOptInfo { indrestrictinfo, ..*self.index });
            scan.indexscandir =
                if *self.index.reverse_sort.add(self.column) == self.order.is_descending {
                    ScanDirection::ForwardScanDirection
                } else {
                    ScanDirection::BackwardScanDirection
                };
        }
        (scan.path.parent, scan.path.pathkeys) = (table.rel(), keys);
        scan
    }
}

fn clauses(scan: &IndexPath) -> Vec<*mut IndexClause> {
    // SAFETY: the list is the planner's.
    unsafe { PgList::from_pg(scan.indexclauses) }.iter_ptr().collect()
}

/// Returns the planner's plain `IndexPath` for this index. It is not for a bitmap, parameterized or
/// parallel, and does not search for an array's elements in turn.
///
/// # Safety
/// `index` is one of the table's indexes.
unsafe fn plain_scan(table: Table, index: &IndexOptInfo) -> IndexPath {
    let (builder, root, none) = (table.builder, table.root(), null_mut());
    // `create_index_paths` is the only entry point. It adds to the rel's paths, of which the planner
    // keeps only the best, so we pass a copy of the rel with no paths, no joins and only this index.
    // SAFETY: the copies are as valid as the originals, and the planner adds paths only to them.
    unsafe {
        let rel = builder.allocate(RelOptInfo {
            pathlist: none,
            partial_pathlist: none,
            baserestrictinfo: none,
            joininfo: none,
            has_eclass_joins: false,
            ..*table.rel()
        });
        let index = builder.allocate(IndexOptInfo {
            rel,
            amhasgetbitmap: false,
            amcanparallel: false,
            amsearcharray: false,
            ..*index
        });
        (*rel).indexlist = builder.nodes([index]);
        pg_sys::create_index_paths(root, rel);
        // The planner makes no path if it sees no qual, order or other use for the index.
        *PgList::<IndexPath>::from_pg((*rel).pathlist).head().unwrap_or_else(|| {
            let forward = ScanDirection::ForwardScanDirection;
            pg_sys::create_index_path(
                root,
                index,
                none,
                none,
                none,
                none,
                forward,
                false,
                null_mut(),
                1.0,
                false,
            )
        })
    }
}

const YEAR_US: i64 = 365 * 24 * 3600 * 1_000_000;

/// Estimates the fraction of rows whose IDs have no time. Returns `None` without statistics.
///
/// Nearly all random UUIDs sort above next year's first ID, and the planner can estimate that.
pub fn share_without_time(decoded: Decoded) -> Option<f64> {
    let table = decoded.table;
    // SAFETY: the function only reads a variable.
    let next_year = Timestamp(unsafe { pg_sys::GetCurrentStatementStartTimestamp() } + YEAR_US);
    let (span, edge) = (decoded.spans().pop()?, Edge::inclusive(false));
    let first = decoded.bound(&span, edge, table.builder.timestamp(next_year))?;
    let is_later = decoded.compare(edge, table.fold(first))?.as_ptr();
    // SAFETY: the condition is on one of the planner's tables.
    let share = unsafe {
        let no_join = std::ptr::null_mut();
        pg_sys::clause_selectivity(table.root(), is_later, 0, JoinType::JOIN_INNER, no_join)
    };
    (share != pg_sys::DEFAULT_INEQ_SEL).then_some(share)
}
