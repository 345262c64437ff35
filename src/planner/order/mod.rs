//! `ORDER BY` an ID's time, which is also how the planner finds its `min` and `max`.
//!
//! An index has the IDs in the order of their times, but for those with no time, which sort
//! together as nulls, and for the latest of a 64-bit layout, which are negative. So it is read in
//! pieces, one after another.
//!
//! Making a scan of an index's pieces.
//!
//! The planner is asked for its own scan of the index, which knows the query's conditions and their
//! costs. Each piece is a copy of that, with its bounds added.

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

/// Offers the planner a scan in the query's order for each index that can give it.
pub fn add_scans(table: Table) {
    if let Some(order) = Order::wanted_of(table)
        && let Some(pieces) = pieces::split(&order)
    {
        add_paths(&order, &pieces);
    }
}

pub fn add_paths(order: &Order, pieces: &[Piece]) {
    let table = order.decoded.table;
    // SAFETY: the structures are the planner's, which has made its own scans of the table.
    unsafe {
        let rel = table.rel();
        if !(*rel).lateral_relids.is_null()
            || !(*table.entry()).tablesample.is_null()
            || pg_sys::is_dummy_rel(rel)
        {
            return;
        }
        let pieces = pieces::needed(order.decoded, pieces);
        // When a locked row turns out to have changed, only one scan of its table gets to check it again.
        if pieces.is_empty() || pieces.len() > 1 && !(*table.root()).rowMarks.is_null() {
            return;
        }
        for index in PgList::<IndexOptInfo>::from_pg((*rel).indexlist).iter_ptr() {
            if let Some(model) = Model::new(order, &*index) {
                pg_sys::add_path(rel, model.in_pieces(&pieces));
            }
        }
    }
}

/// The planner's scan of an index, in which the IDs come in order.
struct Model<'a, 't> {
    order: &'a Order<'t>,
    table: Table<'t>,
    index: &'a IndexOptInfo,
    /// The ID's place among the index's columns.
    column: usize,
    scan: IndexPath,
}

impl<'a, 't> Model<'a, 't> {
    /// # Safety
    /// The index is the table's.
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
            let model = is_usual.then(|| Self {
                order,
                table,
                index,
                column,
                scan: plain_scan(table, index),
            })?;
            (0..column).all(|earlier| model.pins(earlier)).then_some(model)
        }
    }

    /// Whether the scan reads just one value of an earlier column.
    fn pins(&self, column: usize) -> bool {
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
            // One piece is all that the query can find, and so needs no bounds.
            let (bounds, filter) =
                if pieces.len() == 1 { (&[][..], None) } else { (&piece.bounds[..], piece.filter) };
            builder.allocate(self.confined(scan, keys, bounds, filter))
        }));
        if let [only] = scans[..] {
            return only.cast();
        }
        let scans = builder.nodes(scans);
        // SAFETY: the scans are all of this table, and have the keys.
        unsafe {
            // The planner would take these for partitions. With no conditions it does not prune
            // them, and under a projection it does not mix them with their table's siblings.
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

    /// A scan with the piece's own rows and costs. The rows are taken to be in the `timed` pieces,
    /// if there are any.
    fn estimated(&self, piece: &Piece<'t>, timed: usize, is_first: bool) -> IndexPath {
        let share = if timed == 0 { 1.0 } else { f64::from(piece.has_times) / timed as f64 };
        let (arms, mut scan) = (pieces::arms_within(self.table, piece), self.scan);
        let pg_sys::Path { startup_cost, total_cost, .. } = &mut scan.path;
        if !piece.has_times && piece.filter.is_some() {
            // A search for rare rows among the others reads to the end.
            *startup_cost = if is_first { *total_cost } else { *startup_cost };
        } else if piece.has_times && !arms.is_null() {
            // SAFETY: both lists are of restrictions on the index's table.
            scan = unsafe {
                let indrestrictinfo = pg_sys::list_concat_copy(self.index.indrestrictinfo, arms);
                plain_scan(self.table, &IndexOptInfo { indrestrictinfo, ..*self.index })
            };
        } else {
            *total_cost = *startup_cost + (*total_cost - *startup_cost) * share;
        }
        if piece.has_times && piece.filter.is_some() {
            // All those with no time may come before the first row.
            let pg_sys::Path { startup_cost, total_cost, .. } = &mut scan.path;
            let passed_over = share_without_time(self.order.decoded).unwrap_or(0.0);
            *startup_cost += (*total_cost - *startup_cost) * passed_over;
        }
        scan.path.rows *= share;
        scan
    }

    /// The scan within bounds, in the wanted direction.
    fn confined(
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

            let written = hints::without(table, self.index.indrestrictinfo);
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

/// The planner's scan of this index alone: not for a bitmap, a join or workers, and with no array's
/// elements searched in turn.
///
/// # Safety
/// The index is the table's.
unsafe fn plain_scan(table: Table, index: &IndexOptInfo) -> IndexPath {
    let (builder, root, none) = (table.builder, table.root(), null_mut());
    // `create_index_paths` is the only way in. It would add to the table's scans, of which the planner
    // keeps only the best, so it gets a copy with none, with this index alone and no join.
    // SAFETY: the copies are as valid as the planner's own, and it adds its scans only to them.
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
        // It makes none that has no condition, order or other use that it knows of.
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

/// Their share of the rows, unless the table has no statistics.
///
/// Nearly all random UUIDs sort above next year's first ID, and the planner can estimate that.
pub fn share_without_time(decoded: Decoded) -> Option<f64> {
    let table = decoded.table;
    // SAFETY: it reads a variable.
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
