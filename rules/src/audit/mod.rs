//! The audit's rules. Each takes the facts about one object, and returns its findings.

pub mod sequences;

use std::collections::BTreeMap;

use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::{Iso, YEAR_MS};
use sequencer_core::lease::Term;
use sequencer_core::lease::book::Book;
use sequencer_core::lease::nodes::Nodes;
use serde::Deserialize;

use crate::partition::in_other_layout;

/// The most severe sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub severity: Severity,
    pub object: String,
    pub finding: String,
    pub hint: String,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }

    pub fn finding(self, object: &str, finding: impl ToString, hint: impl ToString) -> Finding {
        Finding {
            severity: self,
            object: object.to_owned(),
            finding: finding.to_string(),
            hint: hint.to_string(),
        }
    }
}

const EXPIRY_NOTICE_MS: i64 = 10 * YEAR_MS;

/// `type_bits` is how many bits of a whole number the column's type holds, without the sign.
pub fn check_width(
    object: &str,
    layout: &Layout,
    type_name: &str,
    type_bits: i32,
) -> Option<Finding> {
    let bits = layout.bits();
    (type_bits < bits.min(63).into()).then(|| {
        Severity::Error.finding(
            object,
            format!("The default gives Snowflake IDs of {bits} bits, which type {type_name} cannot hold."),
            "Change the column's type to bigint.",
        )
    })
}

pub fn check_lifetime(object: &str, layout: &Layout, now_ms: i64) -> Option<Finding> {
    let (epoch_ms, expiry_ms) = (layout.epoch_ms(), layout.expiry_ms());
    if now_ms < epoch_ms {
        return Some(Severity::Error.finding(
            object,
            format!("The layout's epoch, {}, is in the future.", Iso(epoch_ms)),
            "Use a layout with an earlier epoch.",
        ));
    }
    let (severity, verb) = match expiry_ms.saturating_sub(now_ms) {
        ..=0 => (Severity::Error, "expired"),
        1..EXPIRY_NOTICE_MS => (Severity::Warning, "expires"),
        _ => return None,
    };
    Some(severity.finding(
        object,
        format!("The layout {verb} at {}.", Iso(expiry_ms)),
        "Move to a layout with more time bits, whose IDs are above the present ones.",
    ))
}

pub fn check_node_id(object: &str, layout: &Layout, node_id: u32) -> Option<Finding> {
    let max = layout.node().max();
    (u64::from(node_id) > max).then(|| {
        Severity::Error.finding(
            object,
            format!("The layout cannot hold node ID {node_id}: its highest is {max}."),
            "Use a layout with more node bits, or have a superuser lower sequencer.node_id.",
        )
    })
}

/// Reports a column that holds `highest`, which is far above the IDs that its default generates.
pub fn report_higher_ids(object: &str, layout: &Layout, highest: i64) -> Finding {
    Severity::Warning.finding(
        object,
        format!(
            "It holds {highest}, which is above the IDs that layout '{}' gives today. New rows sort before old ones, and the times of the old are misread.",
            layout.name()
        ),
        "If the default has changed, set it back to the layout of the old IDs, or to one with higher IDs.",
    )
}

/// Checks a call of `decoder` that reads more than the time, on a column whose default generates
/// IDs. The `decoded` and `generated` layouts must be equal.
pub fn check_decoder(
    object: &str,
    decoder: &str,
    decoded: &Layout,
    generated: &Layout,
) -> Option<Finding> {
    (generated != decoded).then(|| {
        Severity::Error.finding(
            object,
            format!(
                "It decodes with layout '{decoded}', but the column's default uses '{generated}'."
            ),
            format!("Create it again, passing the default's layout to {decoder}()."),
        )
    })
}

/// A call that misreads the times of a column's IDs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mistake {
    pub function: &'static str,
    /// The column's name, qualified with its table's.
    pub column: String,
    /// The reason that [`Kind::misreads`](crate::Kind::misreads) returned.
    pub reason: String,
}

impl Mistake {
    pub fn summary(&self) -> String {
        format!("{}() does not match the IDs in column {}", self.function, self.column)
    }

    /// Returns the mistake as a finding on the `object` that contains the call.
    pub fn finding(&self, object: &str, right_call: &str) -> Finding {
        Severity::Error.finding(
            object,
            format!("Its call of {}. {}", self.summary(), self.reason),
            format!("Create it again with {right_call}."),
        )
    }
}

/// A Citus node's reply when it was asked for its node ID.
#[derive(Debug, Deserialize)]
pub struct Answer {
    /// Its host and port.
    pub node: String,
    pub success: bool,
    /// The node ID, or empty if it is invalid or lost. Without `success`, the error message.
    pub result: String,
}

pub fn check_citus(answers: &[Answer]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for Answer { node, success, result } in answers {
        match (success, &**result) {
            (true, "") => findings.push(Severity::Error.finding(
                node,
                "Snowflake generation fails on this Citus node: its node ID is invalid or lost.",
                "Run the audit on that node.",
            )),
            (true, node_id) => holders.entry(node_id).or_default().push(&**node),
            (false, error) => findings.push(Severity::Warning.finding(
                node,
                format!("The node ID of this Citus node was not checked: {error}"),
                "Run the audit again when this role can log in to that node.",
            )),
        }
    }
    holders.retain(|_, nodes| nodes.len() > 1);
    findings.extend(holders.into_iter().map(|(node_id, nodes)| {
        Severity::Error.finding(
            "sequencer.node_id",
            format!("These Citus nodes share node ID {node_id}, so their IDs can repeat: {}.", nodes.join(", ")),
            "Have a superuser run ALTER DATABASE with SET sequencer.node_id = 'citus' on the coordinator.",
        )
    }));
    findings
}

/// Warns if the current or the next term is running out of leases, in the layout last requested.
pub fn check_leases(setting: &str, nodes: Nodes, book: Book, now_ms: i64) -> Option<Finding> {
    let now = Term::holding(now_ms);
    let (used, capacity) =
        (book.count(now).max(book.count(now + 1)), nodes.capacity(book.slot_bits));
    (used > 0 && 4 * used >= 3 * capacity).then(|| {
        Severity::Warning.finding(
            setting,
            format!("Services have taken {used} of a term's {capacity} leases."),
            "Let each process keep one holder. If they do, have a superuser widen the range, and then call snowflake_lease() at once, so that the gap ends before their leases do.",
        )
    })
}

/// Checks one bound of a range partition, on a column whose default uses the layout `own`.
pub fn check_bound(object: &str, bound: i64, own: &Layout, now_ms: i64) -> Option<Finding> {
    let (other, time_ms) = in_other_layout(bound, own, now_ms)?;
    let meant = Iso(time_ms);
    let read = own.decode(bound).map_or("no time".to_owned(), |it| Iso(it.time_ms).to_string());
    let own = own.name();
    Some(Severity::Warning.finding(
        object,
        format!("Its bound {bound} is {read} in the column's layout '{own}', but {meant} in layout '{other}'."),
        format!("If that was meant, attach it again with snowflake_min({}, '{own}').", meant.to_sql()),
    ))
}
