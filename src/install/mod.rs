//! The steps of `CREATE EXTENSION` and `ALTER EXTENSION … UPDATE` that SQL cannot take.

mod api;
pub mod takeovers;
