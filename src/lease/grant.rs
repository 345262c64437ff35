//! The core's grantor, on this server's clock and timeline and this database's book.

use sequencer_core::id::layout::Layout;
use sequencer_core::lease::Lease;
use sequencer_core::lease::grantor::Grantor;

use super::{nodes, refusal};
use crate::node::{copies, leases, store};
use crate::pg::extension::Extension;
use crate::pg::{clock, transaction, version};

pub fn lease(extension: Extension, layout: &Layout, next: bool) -> Lease {
    transaction::require_read_write("grant a lease");
    let nodes = nodes::get(extension).and_then(|nodes| nodes.ok_or_else(nodes::explain_unset));
    let nodes = nodes.unwrap_or_else(|error| error.raise());
    copies::admit(extension, &copies::LEASING).unwrap_or_else(|error| error.raise());

    let grantor = Grantor { nodes, server: store::fingerprint(), timeline: version::timeline() };
    let book = leases::open(extension);
    // The clock is read once the page is locked, or another backend could turn the book past it.
    let outcome = grantor.grant(book.page(), layout, clock::now_ms(), next);
    outcome.unwrap_or_else(|refused| refusal::explain(refused, nodes).raise())
}
