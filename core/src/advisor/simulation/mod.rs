//! A simulated server for the shipped generators to run on: a clock that misbehaves on request,
//! shared memory that a crash wipes, and WAL that a crash loses unless it was flushed.
//!
//! There are no threads. Whenever the generator reaches out to its host, a [`Session`] calls
//! back into its driver, which may run other backends, move the clock, cancel the call or crash
//! the server before it returns. One seed therefore gives one run.

mod logged;
mod machine;
mod sequence;
mod session;

pub use machine::{Clock, Database, Machine, Time};
pub use sequence::Sequence;
pub use session::{Cancelled, Point, Session};
