//! sequencer: Snowflake IDs, ULIDs, UUIDv7 and tickets for PostgreSQL.
//!
//! - `sql/` declares what users see.
//! - [`api`] has the functions behind it. Each converts, calls and converts back.
//! - [`server`] is PostgreSQL's side of the work, and has the unsafe code.
//! - [`sequencer_core`] has the formats and the generators, and knows nothing of PostgreSQL.

#[deny(unsafe_code)]
mod api;
mod server;
#[cfg(any(test, feature = "pg_test"))]
mod tests;

use pgrx::{extension_sql_file, pg_guard};

pgrx::pg_module_magic!(name, version);

extension_sql_file!("../sql/layout.sql", name = "layout", bootstrap);
extension_sql_file!("../sql/time_filters.sql", name = "time_filters");
extension_sql_file!("../sql/snowflake.sql", name = "snowflake", requires = ["time_filters"]);
extension_sql_file!("../sql/mark.sql", name = "mark");
extension_sql_file!("../sql/ulid_type.sql", name = "ulid_type");
extension_sql_file!("../sql/ulid_operators.sql", name = "ulid_operators", requires = ["ulid_type"]);
extension_sql_file!(
    "../sql/ulid_indexes.sql",
    name = "ulid_indexes",
    requires = ["ulid_operators"]
);
extension_sql_file!("../sql/ulid_gist.sql", name = "ulid_gist", requires = ["ulid_operators"]);
extension_sql_file!("../sql/timed.sql", name = "timed", requires = ["ulid_type", "time_filters"]);
extension_sql_file!("../sql/ticket.sql", name = "ticket");
extension_sql_file!("../sql/showing.sql", name = "showing");
extension_sql_file!("../sql/advisor.sql", name = "advisor");
extension_sql_file!("../sql/privileges.sql", name = "privileges", finalize);

/// Runs in the postmaster if the library is preloaded, and otherwise in each backend that uses it.
#[pg_guard]
pub extern "C-unwind" fn _PG_init() {
    server::settings::define();
    server::shared::reserve_if_preloading();
    server::invalidation::watch();
    server::transaction::watch();
    server::planner::install_hook();
}

/// What pgrx-tests asks of the crate under test.
#[cfg(test)]
pub mod pg_test {
    pub fn setup(_options: Vec<&str>) {}

    pub fn postgresql_conf_options() -> Vec<&'static str> {
        vec!["timezone = 'UTC'", "fsync = off"]
    }
}
