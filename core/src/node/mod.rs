//! A node's durable state, which is the mark and the claim, and its settings.

pub mod claim;
pub mod half;
pub mod mark;
pub mod settings;

use claim::{Claim, ClaimStore};

/// Writes this server's claim to `node_id`. The caller holds the mark's lock, and flushes afterwards.
pub fn claim_for<S: ClaimStore>(store: &mut S, node_id: u32) -> Result<(), S::Interrupt> {
    // The old claim may be all that shows which half the original used.
    half::choose(store)?;
    store.write_claim(Claim { node_id, server: store.server() })
}

/// Claims `node_id` for this server. The administrator vouches that the original has stopped.
pub fn take_over<S: ClaimStore>(store: &mut S, node_id: u32) -> Result<(), S::Interrupt> {
    store.lock()?;
    claim_for(store, node_id)?;
    store.flush()?;
    store.unlock();
    Ok(())
}
