//! What a backend does about the claim, each time that it reads the mark.

use super::claim::{Claim, ClaimStore, Standing, standing};
use super::host::{Host, Outcome};
use super::outcome::{Failure, Refusal};
use super::settings::{NodeId, OnCopy};

/// Applies [`OnCopy`] if this server is a copy.
///
/// A backend that has missed its server's new node ID is refused first. It would go on under the
/// number that an administrator meant to give up, and claim that again.
pub(super) fn check<H: Host>(host: &mut H, node_id: NodeId, is_news: bool) -> Outcome<Standing, H> {
    let standing = standing(host.mark(), node_id).map_err(Failure::Interrupted)?;
    let claimed = if let Standing::Renumbered(claimed) = standing { Some(claimed) } else { None };
    if host.is_outdated(node_id, claimed) {
        return Err(Refusal::NodeIdOutdated.into());
    }
    match (standing, host.on_copy()) {
        (Standing::Copy(claim), OnCopy::Error) => return Err(Refusal::Copy(claim).into()),
        (Standing::Copy(claim), OnCopy::Warn) => host.report_copy(claim, is_news),
        _ => {}
    }
    Ok(standing)
}

/// Checks the claim, and replaces it if that is due. The caller holds the lock, and then flushes.
pub(super) fn renew<H: Host>(host: &mut H, node_id: NodeId, is_news: bool) -> Outcome<(), H> {
    if let Standing::Open | Standing::Renumbered(_) = check(host, node_id, is_news)? {
        let claim = Claim { node_id: node_id.number(), server: host.mark().server() };
        host.mark().write_claim(claim).map_err(Failure::Interrupted)?;
    }
    Ok(())
}
