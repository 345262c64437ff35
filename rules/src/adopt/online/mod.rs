//! The plan that blocks no write while it scans or builds.
//!
//! 1. [`prepare`]: each narrow column gets a shadow, a trigger that keeps it equal, and a check that
//!    proves so once the old rows are filled. Its indexes are built again on the shadow.
//! 2. [`swap`]: one short transaction puts the shadows in the columns' places.
//! 3. [`finish`]: constraints are validated and materialized views filled.
//!
//! Any step may fail or never be run. What is done shows in the catalogs, and the swap refuses
//! unless a new survey leaves nothing to prepare.

pub mod finish;
pub mod prepare;
pub mod swap;

use super::sql;

/// The call that locks tables without holding up their writers for long.
fn lock<'a>(qualifier: &str, tables: impl IntoIterator<Item = &'a str>) -> String {
    format!("SELECT {qualifier}snowflake_adopt_lock({})", sql::array(tables, "regclass"))
}

/// The call that validates a constraint with no more rights than its table's owner has.
fn validate(qualifier: &str, table: &str, constraint: &str) -> String {
    let [table, name] = [table, &sql::unquote(constraint)].map(sql::literal);
    format!(
        "{qualifier}snowflake_adopt_validate({table}::pg_catalog.regclass, {name}::pg_catalog.name)"
    )
}
