//! The half of its node's IDs that a database uses, so that a copy of it can use the other.
//!
//! A clone, a promoted standby and a split brain look alike from inside, and all have their original's
//! node ID. So a database stores its half, with the server and the timeline that chose it. A server
//! that finds another's choice takes the other half, and flushes that before its first ID. The two
//! then share no ID, whatever their clocks say and however much WAL the copy lacks.
//!
//! One bit can only keep two servers apart. A second copy of one original takes the same half as the
//! first, and a copy of a copy takes the half of the original.

use super::claim::{ClaimStore, Fingerprint};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Half {
    #[default]
    Lower = 0,
    Upper = 1,
}

/// Returns the stored form of a server's choice, which ARCHITECTURE.md describes.
fn to_value(server: Fingerprint, timeline: u32, half: Half) -> i64 {
    i64::from(timeline & (u32::MAX >> 2)) << 33 | i64::from(server.0) << 1 | half as i64
}

/// Returns this server's half, and whether that replaced another's choice. The caller holds the mark's lock,
/// has not yet renewed the claim, and flushes afterwards.
pub(crate) fn choose<S: ClaimStore>(store: &mut S) -> Result<(Half, bool), S::Interrupt> {
    let (server, timeline, stored) = (store.server(), store.timeline(), store.read_half()?);
    let is_upper = match stored {
        // A script that resets sequences leaves 0 or 1.
        Some(value @ 2..) => {
            let is_ours = value & !1 == to_value(server, timeline, Half::Lower);
            (value & 1 == 1) == is_ours
        }
        // Nobody has chosen, as in a database of 0.2.0. Its claim still shows whether this is a copy.
        _ => store.read_claim()?.is_some_and(|claim| claim.is_of_other_server(server)),
    };
    let half = if is_upper { Half::Upper } else { Half::Lower };
    let value = to_value(server, timeline, half);
    let is_new = stored.is_some_and(|it| it != value);
    if is_new {
        store.write_half(value)?;
    }
    Ok((half, is_new && stored > Some(1)))
}
