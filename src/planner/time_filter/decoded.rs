//! Recognizes a column's decoded time, also under conversions to a date, a local time or a truncated
//! time. Builds the expressions that undo those conversions, and the bounds on the column's IDs.

use std::ffi::CStr;

use pgrx::pg_sys::{self, DATEOID, NodeTag, Oid, TIMESTAMPOID, TIMESTAMPTZOID};
use sequencer_core::id::layout::SignedRange;
use sequencer_core::id::timeline::{Edge, IdsWithoutTime, TimeOrdered};
use sequencer_core::id::ulid::Ulid;
use sequencer_core::id::uuid_v7::UuidV7;
use sequencer_rules::Kind;

use super::calendar::Zone;
use super::table::Table;
use crate::pg::extension::Extension;
use crate::pg::version;
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::operator;
use crate::planner::nodes::tree::{Call, Tree};

/// A range of IDs in which times rise with values. A 64-bit Snowflake layout has two.
pub struct Span {
    /// The argument that tells the bound function which range is meant: `is_negative` or `is_version_7`.
    flag: bool,
    pub ids_without_time: IdsWithoutTime,
}

#[derive(Clone, Copy)]
pub struct Decoded<'t> {
    pub table: Table<'t>,
    pub decoder: KnownCall<'t>,
    pub column: Tree<'t>,
}

impl<'t> Decoded<'t> {
    /// Returns `None` unless `expression` decodes the time of one of the table's columns, and the
    /// role may execute the decoder.
    pub fn recognize(table: Table<'t>, expression: Tree<'t>) -> Option<Self> {
        let call = expression.as_call().filter(|call| call.result_type == TIMESTAMPTZOID)?;
        let decoder = KnownCall::recognize(call).filter(|it| it.function.role == Role::Time)?;
        let column = call.argument(0)?.unlabelled();
        let has_layout = decoder.function.layout.is_none() || is_given(decoder.layout_argument()?);
        if !has_layout || !table.has_column(column) {
            return None;
        }
        table.depend_on_role();
        version::may_execute(call.function).then_some(Self { table, decoder, column })
    }

    pub fn time(self) -> Tree<'t> {
        self.decoder.call.tree
    }

    /// Returns the spans that hold all IDs with a time. Of two, the second has later times but
    /// lower IDs.
    pub fn spans(self) -> Vec<Span> {
        let one = |flag, ids_without_time| vec![Span { flag, ids_without_time }];
        match self.decoder.kind() {
            Some(Kind::Ulid) => one(false, Ulid.ids_without_time()),
            Some(Kind::UuidV7) => one(true, UuidV7.ids_without_time()),
            Some(Kind::Snowflake(layout)) if layout.bits() < 64 => {
                one(false, SignedRange { layout, is_negative: false }.ids_without_time())
            }
            // The latest times may be negative IDs.
            Some(Kind::Snowflake(_)) | None => {
                let ids_without_time = IdsWithoutTime { below: true, among: false, above: true };
                vec![Span { flag: false, ids_without_time }, Span { flag: true, ids_without_time }]
            }
        }
    }

    /// Returns a call that gives the span's last ID below an upper edge, or its first above a lower one.
    pub fn bound(self, span: &Span, edge: Edge, instant: Tree<'t>) -> Option<Tree<'t>> {
        let flags = [edge.is_upper, edge.is_inclusive, span.flag];
        let mut arguments = vec![instant];
        arguments.extend(flags.map(|flag| self.table.builder.boolean(flag)));
        arguments.extend(self.decoder.layout_argument());
        let function = match self.decoder.kind() {
            Some(Kind::Snowflake(_)) | None => c"sequencer_snowflake_bound",
            Some(Kind::Ulid | Kind::UuidV7) => c"sequencer_uuid_bound",
        };
        self.call(function, &arguments)
    }

    /// Returns `id < bound`, or whichever comparison the edge stands for.
    pub fn compare(self, edge: Edge, bound: Tree<'t>) -> Option<Tree<'t>> {
        let strategy = match (edge.is_upper, edge.is_inclusive) {
            (true, false) => pg_sys::BTLessStrategyNumber,
            (true, true) => pg_sys::BTLessEqualStrategyNumber,
            (false, true) => pg_sys::BTGreaterEqualStrategyNumber,
            (false, false) => pg_sys::BTGreaterStrategyNumber,
        };
        let operator = operator::find(strategy, [self.column, bound].map(Tree::result_type))
            .filter(|&operator| version::may_execute(operator::function(operator)))?;
        self.table.builder.comparison(operator, [self.column, bound])
    }

    /// Returns a call of another of the extension's functions.
    pub fn call(self, name: &CStr, arguments: &[Tree<'t>]) -> Option<Tree<'t>> {
        self.table.builder.call(Extension::of(self.decoder.call.function), name, arguments)
    }
}

/// Whether a layout is a constant or a parameter. Evaluating any other expression before the scan
/// could fail where the query as written would not.
fn is_given(layout: Tree) -> bool {
    layout.is(NodeTag::T_Const) || layout.uncast().is(NodeTag::T_Param)
}

/// A decoded time under any number of conversions, such as `::date` or `AT TIME ZONE`.
pub struct Converted<'t> {
    pub decoded: Decoded<'t>,
    /// The conversions, from the outermost to the innermost.
    steps: Vec<Step<'t>>,
    result_type: Oid,
}

/// One conversion of a time. A zone of `None` is the session's.
#[derive(Clone, Copy)]
enum Step<'t> {
    /// From an instant to its local time, or back.
    Zone(Option<Tree<'t>>),
    /// From a local time to the start of its unit. A unit of `None` is a day.
    Truncate(Option<Tree<'t>>),
    TruncateInstant {
        unit: Tree<'t>,
        zone: Option<Tree<'t>>,
    },
}

impl<'t> Converted<'t> {
    pub fn recognize(table: Table<'t>, expression: Tree<'t>) -> Option<Self> {
        let (mut call, mut steps) = (expression.as_call()?, Vec::new());
        while let Some(operand) = Step::peel(call, &mut steps) {
            call = operand.as_call()?;
        }
        let decoded = Decoded::recognize(table, call.tree)?;
        let is_constant_in_query = steps
            .iter()
            .flat_map(|step| step.names())
            .flatten()
            .all(|it| table.is_constant_in_query(it));
        is_constant_in_query.then(|| Self { decoded, steps, result_type: expression.result_type() })
    }

    /// Whether this is the decoded time itself, with no conversion.
    pub fn is_plain(&self) -> bool {
        self.steps.is_empty()
    }

    /// Turns a limit on the converted time into a limit on the decoded time. If there is a
    /// conversion, the new limit lets in more rows.
    pub fn undo(&self, mut edge: Edge, at: Tree<'t>) -> Option<(Edge, Tree<'t>)> {
        let (decoded, builder) = (self.decoded, self.decoded.table.builder);
        // Convert `at` as PostgreSQL's cross-type comparisons convert their operands.
        let (mut at, cast) = match (self.result_type, at.result_type()) {
            (TIMESTAMPTZOID, TIMESTAMPTZOID) | (DATEOID | TIMESTAMPOID, TIMESTAMPOID) => (at, None),
            (TIMESTAMPTZOID, _) => (decoded.call(c"sequencer_instant", &[at])?, None),
            (_, DATEOID) => (decoded.call(c"sequencer_local_time", &[at])?, None),
            _ => (at, Some(Step::Zone(None))),
        };
        let or = |name: Option<Tree<'t>>, default| name.unwrap_or_else(|| builder.text(default));
        for step in cast.iter().chain(&self.steps) {
            let mut arguments =
                vec![at, builder.boolean(edge.is_upper), builder.boolean(edge.is_inclusive)];
            let (function, names) = match *step {
                Step::Zone(zone) => (c"sequencer_zone_bound", vec![or(zone, Zone::OF_SESSION)]),
                Step::Truncate(unit) => (c"sequencer_trunc_bound", vec![or(unit, "day")]),
                Step::TruncateInstant { unit, zone } => {
                    (c"sequencer_trunc_bound", vec![unit, or(zone, Zone::OF_SESSION)])
                }
            };
            arguments.extend(names);
            (edge, at) = (Edge::inclusive(edge.is_upper), decoded.call(function, &arguments)?);
        }
        Some((edge, at))
    }
}

impl<'t> Step<'t> {
    /// If the call converts a time, adds its conversions to `steps` and returns the operand.
    fn peel(call: Call<'t>, steps: &mut Vec<Self>) -> Option<Tree<'t>> {
        let (first, second) = (|| call.argument(0), || call.argument(1));
        let (day, session) = (Self::Truncate(None), Self::Zone(None));
        let (found, operand): (&[Self], _) = match call.function.to_u32() {
            pg_sys::F_DATE_TIMESTAMPTZ => (&[day, session], first()),
            pg_sys::F_DATE_TIMESTAMP => (&[day], first()),
            pg_sys::F_TIMESTAMP_DATE => (&[], first()),
            pg_sys::F_TIMESTAMP_TIMESTAMPTZ
            | pg_sys::F_TIMESTAMPTZ_TIMESTAMP
            | pg_sys::F_TIMESTAMPTZ_DATE => (&[session], first()),
            // AT LOCAL
            #[cfg(any(feature = "pg17", feature = "pg18"))]
            pg_sys::F_TIMEZONE_TIMESTAMP | pg_sys::F_TIMEZONE_TIMESTAMPTZ => (&[session], first()),
            pg_sys::F_TIMEZONE_TEXT_TIMESTAMP | pg_sys::F_TIMEZONE_TEXT_TIMESTAMPTZ => {
                (&[Self::Zone(Some(first()?))], second())
            }
            pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMP => (&[Self::Truncate(Some(first()?))], second()),
            pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMPTZ | pg_sys::F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT => {
                (&[Self::TruncateInstant { unit: first()?, zone: call.argument(2) }], second())
            }
            _ => return None,
        };
        steps.extend(found);
        operand
    }

    /// Returns the expressions that name the step's unit and zone.
    fn names(self) -> [Option<Tree<'t>>; 2] {
        match self {
            Self::Zone(name) | Self::Truncate(name) => [name, None],
            Self::TruncateInstant { unit, zone } => [Some(unit), zone],
        }
    }
}
