//! The claim: the node ID that a database last generated under, and on which server.
//!
//! Every copy of the database has the same claim, but each server has its own fingerprint. So a server
//! that finds its node ID claimed by another is either a copy or a replacement. It cannot tell which,
//! so `sequencer.on_copy` decides what it does until an administrator settles the matter.
//!
//! A claim is written under the mark's lock, and flushed with the mark before an ID is issued.
//! So any copy that has one of a server's rows also has its claim.

use std::fmt;

use sha2::{Digest, Sha256};

use super::mark::MarkStore;
use super::settings::NodeId;

/// Identifies a server, by a hash of things that a restart keeps and two running servers do not share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint(pub(super) u32);

impl Fingerprint {
    /// Databases store the result, so the algorithm must never change. The result is never 0.
    pub fn of(host_name: &[u8], port: u16, data_directory: &[u8]) -> Self {
        let parts = [host_name, port.to_string().as_bytes(), data_directory].join(&0);
        let [a, b, c, d, ..] = <[u8; 32]>::from(Sha256::digest(parts));
        Self(u32::from_be_bytes([a, b, c, d]).max(1))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

/// The default is the claim of a database that has generated nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub node_id: u32,
    pub server: Fingerprint,
}

impl Claim {
    /// Reads the stored form, which ARCHITECTURE.md describes.
    pub fn from_value(value: i64) -> Self {
        Self { node_id: (value >> 32) as u32, server: Fingerprint(value as u32) }
    }

    pub fn to_value(self) -> i64 {
        i64::from(self.node_id) << 32 | i64::from(self.server.0)
    }

    pub(super) fn is_of_other_server(self, server: Fingerprint) -> bool {
        // A script that resets sequences leaves 0 or 1.
        self.server != server && self.to_value() > 1
    }
}

/// The storage of a database's claim and [half](super::half). [`MarkStore::flush`] makes them durable too.
pub trait ClaimStore: MarkStore {
    fn server(&self) -> Fingerprint;

    /// The timeline on which the server writes WAL. A promotion or a recovery to a point in time starts a new one.
    fn timeline(&self) -> u32;

    /// Returns the newest claim, or `None` in a database of release 0.1.0, which cannot store one.
    fn read_claim(&mut self) -> Result<Option<Claim>, Self::Interrupt>;

    /// Replaces the claim, whether or not the caller's transaction commits.
    fn write_claim(&mut self, claim: Claim) -> Result<(), Self::Interrupt>;

    /// Returns the newest stored half, or `None` in a database of a release before 0.3.0.
    fn read_half(&mut self) -> Result<Option<i64>, Self::Interrupt>;

    /// Replaces the stored half, whether or not the caller's transaction commits.
    fn write_half(&mut self, value: i64) -> Result<(), Self::Interrupt>;
}

/// What the claim means to a backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimStatus {
    /// There is nothing to do: this server already holds the claim under this node ID, the node ID
    /// is only a session's or a role's, or the database cannot store a claim.
    Settled,
    /// There is no claim, or another server holds it under a different node ID.
    Open,
    /// This server holds the claim under this different node ID, which may be the older or the newer.
    Renumbered(u32),
    /// Another server holds the claim under the backend's node ID.
    Copy(Claim),
}

pub fn status<S: ClaimStore>(store: &mut S, node_id: NodeId) -> Result<ClaimStatus, S::Interrupt> {
    if !node_id.is_the_servers() {
        return Ok(ClaimStatus::Settled);
    }
    let Some(found) = store.read_claim()? else { return Ok(ClaimStatus::Settled) };
    let server = store.server();
    Ok(match (found.server == server, found.node_id == node_id.number()) {
        (true, true) => ClaimStatus::Settled,
        (true, false) => ClaimStatus::Renumbered(found.node_id),
        (false, true) if found.is_of_other_server(server) => ClaimStatus::Copy(found),
        (false, _) => ClaimStatus::Open,
    })
}
