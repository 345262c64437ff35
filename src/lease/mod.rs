//! Granting and auditing leases, under which services generate Snowflake IDs themselves.

mod api;
pub mod book;
pub mod nodes;

use sequencer_core::id::layout::Layout;
use sequencer_core::id::time::Iso;
use sequencer_core::lease::grantor::{Grantor, Refusal};
use sequencer_core::lease::nodes::Nodes;
use sequencer_core::lease::{Lease, Term};
use sequencer_core::node::mark::MAX_TIME_MS;
use sequencer_rules::audit::{self, Finding, Severity};

use crate::node::{copies, store};
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::{clock, transaction, version};

pub fn init() {
    nodes::define();
}

pub fn grant(extension: Extension, layout: &Layout, next: bool) -> Lease {
    transaction::require_read_write("grant a lease");
    let nodes = nodes::get(extension).and_then(|nodes| nodes.ok_or_else(nodes::explain_unset));
    let nodes = nodes.unwrap_or_else(|error| error.raise());
    copies::check_and_claim(extension, &copies::LEASING).unwrap_or_else(|error| error.raise());

    let grantor = Grantor { nodes, server: store::fingerprint(), timeline: version::timeline() };
    // Read the clock only after locking the page. Otherwise another backend could move the book on
    // to a term later than our reading.
    let outcome = book::BOOK
        .write(extension, |book| grantor.grant(book.page(), layout, clock::now_ms(), next));
    outcome.unwrap_or_else(|refused| explain(refused, nodes).raise())
}

const RETRY: Code = Code::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
const NO_FIT: Code = Code::ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;

pub fn explain(refusal: Refusal, nodes: Nodes) -> Error {
    let start = |term: Term| Iso(term.starts_at_ms());
    match refusal {
        Refusal::Full { term, capacity, retry_ms } => {
            Error::new(RETRY, "could not grant a lease because the term is full")
                .detail(format!("All {capacity} leases are taken for the term that starts at {}.", start(term)))
                .hint(format!("Retry in {retry_ms} ms. If that happens often, have a superuser widen sequencer.lease_nodes, which costs a gap."))
        }
        Refusal::Gap { first, retry_ms } => {
            Error::new(RETRY, "could not grant a lease because earlier leases may be unrecorded")
                .detail(format!(
                    "After a restore, a failover, a move, a reset or a change of sequencer.lease_nodes, leases begin again at {}.",
                    start(first)
                ))
                .hint(format!("Retry in {retry_ms} ms."))
        }
        Refusal::ClockBehind { first, retry_ms } => {
            Error::new(RETRY, "could not grant a lease because the system clock moved backwards")
                .detail(format!("The leases from before {} are no longer recorded.", start(first)))
                .hint(format!(
                    "Retry in {retry_ms} ms. If the clock was ahead and is now right, a superuser can call sequencer_reset_clock()."
                ))
        }
        Refusal::ClockOutOfRange(time) => {
            Error::new(RETRY, "could not grant a lease because the system clock is out of range")
                .detail(format!("The clock reads {time}; the range is {} to {}.", Iso(0), Iso(MAX_TIME_MS)))
                .hint("Correct the clock, then retry.")
        }
        Refusal::Layout(cause) => {
            Error::new(Code::ERRCODE_DATETIME_FIELD_OVERFLOW, "cannot grant a lease for a time outside the layout")
                .detail(cause)
                .hint("Check the system clock, and the layout's epoch, tick and time bits.")
        }
        Refusal::NodesTooWide { max } => {
            Error::new(NO_FIT, "sequencer.lease_nodes does not fit the layout")
                .detail(format!("The range is {nodes}, and the layout holds node IDs from 0 to {max}."))
                .hint("Use a layout with more node bits, or have a superuser lower the range.")
        }
        Refusal::OneWorker => {
            Error::new(NO_FIT, "sequencer.lease_nodes has only one worker in the layout")
                .detail("A server grants from half of the workers, and the layout has no slots.")
                .hint("Have a superuser set at least two node IDs aside.")
        }
    }
}

pub fn audit(extension: Extension) -> Option<Finding> {
    let book = book::read(extension)?;
    // The audit reports a problem with the node ID separately.
    copies::node_id_and_foreign_claim(extension).ok()?;
    match nodes::get(extension) {
        Ok(nodes) => audit::check_leases(nodes::NAME, nodes?, book, clock::now_ms()),
        Err(error) => Some(Severity::Error.finding(
            nodes::NAME,
            format!(
                "No lease can be granted: {}. {}",
                error.message,
                error.detail.unwrap_or_default()
            ),
            error.hint.unwrap_or_default(),
        )),
    }
}
