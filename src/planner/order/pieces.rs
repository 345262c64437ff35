//! Recognizes an `ORDER BY` on an ID's time, and splits the index into pieces that, read one after
//! another, return every row once and in that order. Also finds the pieces that a query can skip.

use pgrx::PgList;
use pgrx::pg_sys::{
    self, ConstraintExclusionType, NodeTag, PathKey, RelOptInfo, RelOptKind, RestrictInfo,
    TIMESTAMPTZOID,
};
use sequencer_core::id::timeline::Edge;

use crate::pg::datum::Timestamp;
use crate::pg::version;
use crate::planner::nodes::operator;
use crate::planner::nodes::tree::Tree;
use crate::planner::time_filter::decoded::{Decoded, Span};
use crate::planner::time_filter::hints;
use crate::planner::time_filter::table::Table;

pub struct Piece<'t> {
    pub has_times: bool,
    /// The quals on the ID that say where in the index the piece lies.
    pub bounds: Vec<Tree<'t>>,
    /// A qual that picks the piece's rows from the other rows within those bounds.
    pub filter: Option<Tree<'t>>,
}

/// A span that is not empty, with constants for its first and last ID.
struct SpanWithEnds<'t> {
    span: Span,
    ends: [Tree<'t>; 2],
}

/// Returns the pieces in the order to read them, or `None` if the layout is not known at plan time.
pub fn split<'t>(order: &Order<'t>) -> Option<Vec<Piece<'t>>> {
    let decoded = order.decoded;
    let mut spans = Vec::new();
    for span in decoded.spans() {
        let ends = [end(decoded, &span, false)?, end(decoded, &span, true)?];
        if !ends[0].is_null_constant() {
            spans.push(SpanWithEnds { span, ends });
        }
    }
    let timed: Vec<_> = spans.iter().map(|it| timed(decoded, it)).collect::<Option<_>>()?;
    let mut groups = [timed, untimed(decoded, &spans)?];
    if order.is_descending {
        groups.iter_mut().for_each(|group| group.reverse());
    }
    if order.has_nulls_first {
        groups.reverse();
    }
    Some(groups.into_iter().flatten().collect())
}

fn end<'t>(decoded: Decoded<'t>, span: &Span, is_upper: bool) -> Option<Tree<'t>> {
    let instant = decoded.table.builder.timestamp(Timestamp::end(is_upper));
    let id = decoded.table.fold(decoded.bound(span, Edge::inclusive(is_upper), instant)?);
    id.is(NodeTag::T_Const).then_some(id)
}

fn timed<'t>(
    decoded: Decoded<'t>,
    SpanWithEnds { span, ends }: &SpanWithEnds<'t>,
) -> Option<Piece<'t>> {
    let builder = decoded.table.builder;
    let sides = [false, true].into_iter().filter(|&side| span.ids_without_time.lie_beyond(side));
    let bounds = sides.map(|side| decoded.compare(Edge::inclusive(side), ends[usize::from(side)]));
    let mut bounds: Vec<_> = bounds.collect::<Option<_>>()?;
    if bounds.is_empty() {
        bounds.push(builder.is_not_null(decoded.column));
    }
    let filter = span.ids_without_time.among.then(|| builder.is_not_null(decoded.time()));
    Some(Piece { has_times: true, bounds, filter })
}

/// Returns the pieces that hold the rows with no time, in the order of their IDs.
fn untimed<'t>(decoded: Decoded<'t>, spans: &[SpanWithEnds<'t>]) -> Option<Vec<Piece<'t>>> {
    let builder = decoded.table.builder;
    if spans.is_empty() || spans.iter().any(|it| it.span.ids_without_time.among) {
        let filter = Some(builder.is_null(decoded.time()));
        return Some(vec![Piece { has_times: false, bounds: Vec::new(), filter }]);
    }
    let (mut gaps, mut above_last) = (Vec::new(), None);
    for &SpanWithEnds { ref span, ends: [first, last] } in spans.iter().rev() {
        if span.ids_without_time.below {
            let below_first = decoded.compare(Edge::exclusive(true), first)?;
            gaps.push(above_last.into_iter().chain([below_first]).collect());
        }
        above_last = if span.ids_without_time.above {
            Some(decoded.compare(Edge::exclusive(false), last)?)
        } else {
            None
        };
    }
    gaps.extend(above_last.map(|it| vec![it]));
    gaps.push(vec![builder.is_null(decoded.column)]);
    Some(gaps.into_iter().map(|bounds| Piece { has_times: false, bounds, filter: None }).collect())
}

pub struct Order<'t> {
    pub decoded: Decoded<'t>,
    pub is_descending: bool,
    pub has_nulls_first: bool,
    /// The query's pathkeys that the index provides: the time, and the ID if that is the next key.
    pub keys: Vec<*mut PathKey>,
}

impl<'t> Order<'t> {
    pub fn wanted_of(table: Table<'t>) -> Option<Self> {
        // SAFETY: the structures are the planner's, and so are the results.
        unsafe {
            let (root, rel) = (table.root(), table.rel());
            let keys = PgList::<PathKey>::from_pg((*root).query_pathkeys);
            let first = keys.head().filter(|_| !(*rel).indexlist.is_null())?;
            if (*first).pk_opfamily != operator::family(TIMESTAMPTZOID) {
                return None;
            }

            let output = (*(*rel).reltarget).exprs.cast();
            let columns = pg_sys::pull_var_clause(output, pg_sys::PVC_INCLUDE_PLACEHOLDERS as i32);
            let time = pg_sys::find_computable_ec_member(
                root,
                (*first).pk_eclass,
                columns,
                (*rel).relids,
                false,
            );
            let decoded = Decoded::recognize(table, table.builder.take(time.as_ref()?.em_expr)?)?;

            let is_descending = version::is_descending(&*first);
            let by_id = keys.get_ptr(1).filter(|&key| {
                let (class, id) = ((*key).pk_eclass, decoded.column);
                (*key).pk_opfamily == operator::family(id.result_type())
                    && version::is_descending(&*key) == is_descending
                    && (*key).pk_nulls_first == is_descending
                    && !pg_sys::find_ec_member_matching_expr(class, id.as_ptr(), (*rel).relids)
                        .is_null()
            });
            let keys = [first].into_iter().chain(by_id).collect();
            Some(Self { decoded, is_descending, has_nulls_first: (*first).pk_nulls_first, keys })
        }
    }
}

/// Returns the pieces that neither the query's quals nor the table's constraints rule out.
pub fn needed<'a, 't>(decoded: Decoded<'t>, pieces: &'a [Piece<'t>]) -> Vec<&'a Piece<'t>> {
    let table = decoded.table;
    let untimed = table.builder.is_null(decoded.time());
    let is_needed = |piece: &&Piece<'t>| {
        let mut facts = piece.bounds.clone();
        facts.push(if piece.has_times {
            table.builder.is_not_null(decoded.time())
        } else {
            untimed
        });
        !is_ruled_out(table, &facts)
    };
    pieces.iter().filter(is_needed).collect()
}

/// Returns `RestrictInfo`s that hold only within a piece: for each `OR` qual, the one arm that the
/// piece's bounds do not refute, if exactly one is left.
pub fn arms_within<'t>(table: Table<'t>, piece: &Piece<'t>) -> *mut pg_sys::List {
    let builder = table.builder;
    let mut found = Vec::new();
    // SAFETY: the structures are the planner's, and so are the parts of its conditions.
    unsafe {
        for restriction in
            PgList::<RestrictInfo>::from_pg((*table.rel()).baserestrictinfo).iter_ptr()
        {
            let Some(arms) = builder.take((*restriction).clause).and_then(Tree::as_any) else {
                continue;
            };
            let is_possible = |&arm: &Tree<'t>| {
                !pg_sys::predicate_refuted_by(
                    builder.list(piece.bounds.iter().copied()),
                    builder.list([arm]),
                    true,
                )
            };
            if let [arm] = Vec::from_iter(arms.elements().filter(is_possible))[..] {
                let (parts, level) =
                    (arm.as_all().unwrap_or(arm).elements(), (*restriction).security_level);
                found
                    .extend(parts.map(|it| version::restriction(table.root(), it.as_ptr(), level)));
            }
        }
    }
    builder.nodes(found)
}

/// Whether no row of the query's result can satisfy all of `facts`, which are immutable quals.
fn is_ruled_out<'t>(table: Table<'t>, facts: &[Tree<'t>]) -> bool {
    let (builder, root) = (table.builder, table.root());
    // SAFETY: the structures are the planner's, and the copy is as valid as they are.
    unsafe {
        // Try the query's quals, including stable ones. A strict qual rules out IDs with no time.
        if pg_sys::predicate_refuted_by(
            builder.list(facts.iter().copied()),
            hints::without_hints(table, (*table.rel()).baserestrictinfo),
            true,
        ) {
            return true;
        }
        // Try the table's constraints.
        let facts =
            builder.nodes(facts.iter().map(|it| version::restriction(root, it.as_ptr(), 0)));
        // For a base relation, the planner would use the partition constraint too. But below a default
        // partition that constraint can change with no lock on the table, so no plan may rely on it.
        let piece = RelOptInfo {
            reloptkind: RelOptKind::RELOPT_OTHER_MEMBER_REL,
            baserestrictinfo: facts,
            ..*table.rel()
        };
        let _always = AlwaysExclude::start();
        pg_sys::relation_excluded_by_constraints(root, builder.allocate(piece), table.entry())
    }
}

/// Sets `constraint_exclusion = on` until it is dropped. The field is the value to restore.
struct AlwaysExclude(i32);

impl AlwaysExclude {
    fn start() -> Self {
        let on = ConstraintExclusionType::CONSTRAINT_EXCLUSION_ON as i32;
        // SAFETY: only this thread touches the variable.
        Self(unsafe { (&raw mut pg_sys::constraint_exclusion).replace(on) })
    }
}

impl Drop for AlwaysExclude {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { pg_sys::constraint_exclusion = self.0 };
    }
}
