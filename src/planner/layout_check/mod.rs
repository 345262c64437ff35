//! Refuses a statement that would get an ID's time wrong.
//!
//! | Module | What it finds | When |
//! |---|---|---|
//! | [`calls`] | A decoder or a bound in another layout than its column's | As a query is planned, and in the audit |
//! | [`definitions`] | Such a decoder in an index or a generated column | As that is created |
//! | [`limits`] | The conditions that mean "older than" | As a query is planned |
//! | [`execution`] | Such a condition whose value is wrong for its column | As the plan starts, each time |
//! | [`remote_horizon`] | A horizon that is compared with another server's IDs | As a query is planned |

pub mod calls;
pub mod definitions;
pub mod execution;
pub mod limits;
mod policy;
pub mod remote_horizon;

pub use policy::{define, is_on};
