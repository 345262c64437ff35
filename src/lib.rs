//! sequencer: Snowflake IDs, ULIDs, UUIDv7 and tickets for PostgreSQL.
//!
//! - Each feature has a folder, where `api.sql` declares its SQL objects and `api.rs` has the code.
//! - [`pg`] has what any extension needs from PostgreSQL.
//! - [`sequencer_core`] has the formats and generators, and [`sequencer_rules`] the rest of the logic.

mod adopt;
mod advisor;
mod audit;
mod formats;
mod horizon;
mod install;
mod layout;
mod lease;
mod node;
mod partition;
mod pg;
mod planner;
mod snowflake;
#[cfg(any(test, feature = "pg_test"))]
mod tests;
mod ticket;
mod ulid;

use pgrx::{extension_sql_file, pg_guard};

pgrx::pg_module_magic!(name, version);

// The install script is these files joined together. `make` joins them in the order given here, and
// cargo-pgrx orders them by their `requires`.
extension_sql_file!("layout/api.sql", name = "layout", bootstrap);
extension_sql_file!("planner/api.sql", name = "planner");
extension_sql_file!("snowflake/api.sql", name = "snowflake", requires = ["planner"]);
extension_sql_file!("horizon/api.sql", name = "horizon", requires = ["planner"]);
extension_sql_file!("node/api.sql", name = "node");
extension_sql_file!("lease/api.sql", name = "lease");
extension_sql_file!("ulid/type.sql", name = "ulid_type");
extension_sql_file!("ulid/operators.sql", name = "operators", requires = ["ulid_type"]);
extension_sql_file!("ulid/indexes.sql", name = "indexes", requires = ["operators"]);
extension_sql_file!("ulid/gist.sql", name = "gist", requires = ["operators"]);
extension_sql_file!("ulid/api.sql", name = "ulid", requires = ["ulid_type", "planner"]);
extension_sql_file!("ticket/api.sql", name = "ticket", requires = ["planner"]);
extension_sql_file!("formats/api.sql", name = "formats", requires = ["planner"]);
extension_sql_file!("adopt/api.sql", name = "adopt");
extension_sql_file!("partition/api.sql", name = "partition");
extension_sql_file!("audit/api.sql", name = "audit");
extension_sql_file!("advisor/api.sql", name = "advisor");
extension_sql_file!("install/api.sql", name = "install", finalize);

/// Runs in the postmaster if the library is preloaded, and otherwise in each backend that uses it.
#[pg_guard]
pub extern "C-unwind" fn _PG_init() {
    pg::transaction::watch();
    pg::cache::init();
    node::init();
    lease::init();
    ticket::init();
    planner::init();
    adopt::fill::init();
    pg::setting::reserve_prefix();
}

/// The hooks that pgrx-tests requires of the crate under test.
#[cfg(test)]
pub mod pg_test {
    pub fn setup(_options: Vec<&str>) {}

    pub fn postgresql_conf_options() -> Vec<&'static str> {
        vec!["timezone = 'UTC'", "fsync = off"]
    }
}
