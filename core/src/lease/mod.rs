//! Snowflake IDs that a service makes by itself, under leases from PostgreSQL.
//!
//! `snowflake_lease()` gives a worker number to one caller for one [`Term`]. A [`Holder`] keeps
//! such leases, and makes IDs whose time lies in their terms. It does no I/O, so the caller passes
//! in the leases, the time and the process ID.
//!
//! ```
//! use sequencer_core::id::layout::Layout;
//! use sequencer_core::lease::{Holder, Lease, Pause, Term};
//!
//! let (layout, process, now_ms) = (Layout::default(), std::process::id(), 1_780_272_000_000);
//! let mut holder = Holder::new(layout, process);
//! assert_eq!(holder.next_id(process, now_ms), Err(Pause::NoLease(Term::holding(now_ms))));
//!
//! for term in holder.wanted(process, now_ms) {
//!     // A service takes these three from a row of snowflake_lease().
//!     holder.accept(Lease { node: 16, slot: 1, term })?;
//! }
//! let parts = layout.decode(holder.next_id(process, now_ms)?).unwrap();
//! assert_eq!((parts.time_ms, parts.node, parts.slot), (now_ms, 16, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod book;
#[doc(hidden)]
pub mod grantor;
mod holder;
#[doc(hidden)]
pub mod nodes;
mod term;

pub use holder::{Holder, Pause};
pub use term::{Lease, Term};
