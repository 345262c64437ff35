//! The casts, zones and truncations between a decoder and what a query compares.

use pgrx::pg_sys::{self, DATEOID, Oid, TIMESTAMPOID, TIMESTAMPTZOID};
use sequencer_core::id::timeline::Edge;

use super::decoded::Decoded;
use super::table::Table;
use crate::pg::calendar::Zone;
use crate::pg::tree::{Call, Tree};

/// A decoded time, after any number of steps.
pub struct Converted<'t> {
    pub decoded: Decoded<'t>,
    /// From the last to the first.
    steps: Vec<Step<'t>>,
    result_type: Oid,
}

/// A zone of `None` is the session's.
#[derive(Clone, Copy)]
enum Step<'t> {
    /// From an instant to its local time, or back.
    Zone(Option<Tree<'t>>),
    /// To the start of a local time's unit, which for `None` is a day.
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
        let is_fixed =
            steps.iter().flat_map(|step| step.names()).flatten().all(|it| table.is_fixed(it));
        is_fixed.then(|| Self { decoded, steps, result_type: expression.result_type() })
    }

    /// Whether this is the decoded time itself.
    pub fn is_plain(&self) -> bool {
        self.steps.is_empty()
    }

    /// From a limit on this to one on the decoded time. Unless it is plain, that lets in more.
    pub fn undo(&self, mut edge: Edge, at: Tree<'t>) -> Option<(Edge, Tree<'t>)> {
        let (decoded, builder) = (self.decoded, self.decoded.table.builder);
        // As PostgreSQL's comparisons of mixed types convert their operands.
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
    /// If the call converts a time, adds its steps and gives that time.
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

    /// The expressions that name its unit and zone.
    fn names(self) -> [Option<Tree<'t>>; 2] {
        match self {
            Self::Zone(name) | Self::Truncate(name) => [name, None],
            Self::TruncateInstant { unit, zone } => [Some(unit), zone],
        }
    }
}
