//! Finds defaults, generated columns, indexes, partition keys and views that misuse the extension.
//!
//! The expressions are read and never evaluated: they are other roles' code.

use std::collections::{HashMap, HashSet};

use pgrx::{PgMemoryContexts, pg_sys};
use sequencer_core::id::encoding::{Alphabet, Encoding};
use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::DAY_MS;
use sequencer_core::node::settings::NodeId;
use sequencer_rules::audit::{self, Finding, Severity};
use sequencer_rules::time_limit;
use serde::Deserialize;

use crate::node::id;
use crate::pg::{clock, lock, setting, spi, subtransaction, user};
use crate::planner::layout_check::calls;
use crate::planner::nodes::builder::{self, Builder};
use crate::planner::nodes::functions::{KnownCall, Role};
use crate::planner::nodes::relation::{self, Column};
use crate::planner::nodes::tree::Tree;
use crate::planner::nodes::values;

#[derive(Deserialize)]
struct Stored {
    table: u32,
    owner: u32,
    object: String,
    /// The column's number, if the expression is a column's default.
    default_of: Option<i16>,
    is_inherited: bool,
    /// The `pg_node_tree`, or `None` if it is too large to check.
    tree: Option<String>,
    /// The collation of each expression in the tree whose value is stored.
    collations: Vec<u32>,
    column_type: Option<String>,
    column_bits: Option<i32>,
}

/// A call in a stored expression, and the collation of that expression's result.
struct Use<'t> {
    stored: &'t Stored,
    known: KnownCall<'t>,
    collation: u32,
    /// Whether the call is the whole expression, apart from casts, and not just a part of it.
    is_value: bool,
}

pub fn check() -> Vec<Finding> {
    let mut stored: Vec<Stored> = spi::scan(include_str!("expressions.sql"), &[]);
    stored.sort_by_key(|stored| stored.is_inherited);
    let mut findings = builder::scope(|builder| {
        let uses: Vec<_> = stored.iter().flat_map(|stored| uses_in(builder, stored)).collect();
        check_uses(builder, &stored, &uses)
    });
    findings.extend(stored.iter().filter(|it| it.tree.is_none()).map(report_unread));
    findings
}

fn check_uses(builder: Builder, stored: &[Stored], uses: &[Use]) -> Vec<Finding> {
    let generators =
        uses.iter().filter(|it| it.is_value && it.known.function.role == Role::Generator);
    let defaults: HashMap<_, _> = generators
        .filter_map(|it| Some(((it.stored.table, it.stored.default_of?), it.known.layout()?)))
        .collect();

    // Partitions would only repeat their parent's findings.
    let own: HashSet<_> = stored.iter().filter(|it| !it.is_inherited).map(|it| &it.tree).collect();
    let (mut findings, mut verdicts) = (Vec::new(), HashMap::new());
    for found in uses.iter().filter(|it| !it.stored.is_inherited || !own.contains(&it.stored.tree))
    {
        match found.known.function.role {
            Role::Generator => {
                findings.extend(check_generator(found));
                findings.extend(check_order(found));
            }
            Role::Time => findings.extend(check_time(builder, found)),
            Role::Field | Role::AllFields => findings.extend(check_field_reader(found, &defaults)),
            Role::Bound | Role::Encoder | Role::TypeIdEncoder => {}
        }
        findings.extend(check_collation(found, &mut verdicts));
    }
    findings.extend(check_preloading(&defaults));
    findings
}

fn report_unread(stored: &Stored) -> Finding {
    Severity::Info.finding(
        &stored.object,
        "Its expression is too large to check.",
        "If it generates or decodes IDs, check its layouts by hand.",
    )
}

fn uses_in<'t>(builder: Builder<'t>, stored: &'t Stored) -> Vec<Use<'t>> {
    clock::check_for_cancel();
    // SAFETY: the query read the tree from a catalog.
    let tree = stored.tree.as_ref().and_then(|tree| unsafe { builder.parse(tree) });
    let collations = stored.collations.iter().copied().chain(std::iter::repeat(0));
    let in_expression = |(expression, collation): (Tree<'t>, u32)| {
        expression.calls().into_iter().filter_map(KnownCall::recognize).map(move |known| Use {
            stored,
            known,
            collation,
            is_value: known.call.tree == expression.uncast(),
        })
    };
    tree.into_iter().flat_map(Tree::elements).zip(collations).flat_map(in_expression).collect()
}

fn check_generator(Use { stored, known, is_value, .. }: &Use) -> Vec<Finding> {
    let Some(layout) = known.layout() else { return Vec::new() };
    let (object, node_id) = (&*stored.object, id::get().map_or(0, NodeId::number));
    let column_type = stored.column_type.as_deref().zip(stored.column_bits).filter(|_| *is_value);
    let findings = [
        column_type.and_then(|(name, bits)| audit::check_width(object, &layout, name, bits)),
        audit::check_lifetime(object, &layout, clock::now_ms()),
        audit::check_node_id(object, &layout, node_id),
    ];
    findings.into_iter().flatten().collect()
}

/// Finds a column that holds IDs above those that its default now generates.
fn check_order(&Use { stored, known, is_value, .. }: &Use) -> Option<Finding> {
    let column = Column { table: stored.table.into(), number: stored.default_of? };
    let sees_all = || column.is_readable() && !relation::hides_rows(column.table);
    let layout = known.layout().filter(|_| is_value && sees_all())?;
    // Another node's clock, or a test's fixture, may be a little ahead.
    let later =
        layout.max_id(clock::now_ms() + DAY_MS).checked_add(1).filter(|&it| it > 0)?..=i64::MAX;
    if !values::may_hold(column, &later)? {
        return None;
    }
    // Planning the query runs the functions in the table's indexes, which are its owner's code.
    let mut highest = None;
    let look = || {
        highest = user::as_owner(stored.owner.into(), || {
            sees_all().then(|| values::highest(column, &later))?
        })
    };
    subtransaction::try_locking(|| lock::with_timeout(1, look));
    highest.map(|id| audit::report_higher_ids(&stored.object, &layout, id))
}

fn check_preloading(defaults: &HashMap<(u32, i16), Layout>) -> Option<Finding> {
    let now_ms = clock::now_ms();
    let bound = Layout::default().min_id(now_ms);
    let is_lower = |it: &Layout| {
        now_ms < it.expiry_ms() && time_limit::meant_in_default(bound, it, now_ms).is_some()
    };
    let &(table, number) =
        defaults.iter().filter(|(_, layout)| is_lower(layout)).map(|it| it.0).min()?;
    let column = Column { table: table.into(), number }.full_name()?;
    (!setting::is_preloaded()).then(|| {
        Severity::Info.finding(
            "session_preload_libraries",
            format!("A cutoff that was computed in the default layout is above every ID in {column}. A DELETE with such a number is refused only in a session that has loaded the library."),
            "Have a superuser add sequencer to session_preload_libraries.",
        )
    })
}

fn check_time(builder: Builder, Use { stored, known, .. }: &Use) -> Option<Finding> {
    let found = calls::in_stored_call(builder, *known, stored.table.into())?;
    Some(found.mistake.finding(&stored.object, &found.right_call))
}

fn check_field_reader(
    Use { stored, known, .. }: &Use,
    defaults: &HashMap<(u32, i16), Layout>,
) -> Option<Finding> {
    let column = known.call.argument(0)?.unlabelled().as_column()?.varattno;
    let generated = defaults.get(&(stored.table, column))?;
    audit::check_decoder(&stored.object, known.function.symbol, &known.layout()?, generated)
}

/// `verdicts` remembers whether each collation keeps each alphabet's order.
fn check_collation(found: &Use, verdicts: &mut HashMap<(u32, &[u8]), bool>) -> Option<Finding> {
    let &Use { stored, known: KnownCall { call, function }, collation, is_value } = found;
    let Alphabet { digits, .. } = match function.role {
        _ if collation == 0 || !is_value => return None,
        Role::Encoder => call
            .argument(1)
            .map_or(Some(Encoding::Base62), |name| Encoding::named(&name.text()?))?
            .alphabet(),
        Role::Generator | Role::TypeIdEncoder => function.digits?,
        Role::Time | Role::Field | Role::AllFields | Role::Bound => return None,
    };
    // If an alphabet's bytes are out of order, no collation would sort it correctly.
    let is_sound = !digits.is_sorted()
        || *verdicts.entry((collation, digits)).or_insert_with(|| keeps_order(collation, digits));
    (!is_sound).then(|| {
        Severity::Warning.finding(
            &stored.object,
            "Encoded IDs are stored under a collation that does not sort them in ID order.",
            "Declare the column or index with COLLATE \"C\".",
        )
    })
}

/// Whether a collation keeps the digits' order. Tries every pair, since some languages sort a pair
/// as one letter.
fn keeps_order(collation: u32, digits: &[u8]) -> bool {
    let pairs = digits.iter().flat_map(|&high| digits.iter().map(move |&low| [high, low]));
    // SAFETY: both strings have two bytes of ASCII, and the collation is a column's.
    pairs.is_sorted_by(|a, b| unsafe { pg_sys::varstr_cmp(a.as_ptr().cast(), 2, b.as_ptr().cast(), 2, collation.into()) } < 0)
}

#[derive(Deserialize)]
struct View {
    oid: u32,
    object: String,
}

pub fn check_views() -> Vec<Finding> {
    spi::scan(VIEWS_SQL, &[]).iter().flat_map(check_view).collect()
}

fn check_view(&View { oid, ref object }: &View) -> Vec<Finding> {
    // A view's tree can take megabytes, so each is freed before the next is read.
    // SAFETY: no tree leaves the scope, and the results are in Rust's memory.
    let found = unsafe {
        PgMemoryContexts::new("sequencer view")
            .switch_to(|_| builder::scope(|builder| calls::in_view(builder, oid.into())))
    };
    found.iter().map(|it| it.mistake.finding(object, &it.right_call)).collect()
}

/// The views, materialized or not, that call one of the extension's functions.
const VIEWS_SQL: &str = "
    SELECT DISTINCT r.ev_class::bigint AS oid, r.ev_class::regclass::text AS object
    FROM pg_proc AS p
    JOIN pg_depend AS d ON d.refclassid = 'pg_proc'::regclass AND d.refobjid = p.oid
    JOIN pg_rewrite AS r ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    WHERE p.probin ~ '(^|/)sequencer$' AND r.ev_type = '1'";
