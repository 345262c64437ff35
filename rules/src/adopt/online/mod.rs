//! The online plan, which blocks no write while it scans a table or builds an index.
//!
//! 1. [`prepare`]: each narrow column gets a shadow, a trigger that keeps the two equal, and a
//!    check that proves it once the old rows are filled. Its indexes are built again on the shadow.
//! 2. [`swap`]: one short transaction puts the shadows in the columns' places.
//! 3. [`finish`]: constraints are validated and materialized views refreshed.
//!
//! Any step may fail or never be run. The catalogs show what has been done, and the swap refuses to
//! run unless a new survey finds nothing left to prepare.

pub mod finish;
pub mod prepare;
pub mod swap;

use super::sql;

/// Returns the call that locks tables without blocking their writers for long.
fn lock<'a>(qualifier: &str, tables: impl IntoIterator<Item = &'a str>) -> String {
    format!("SELECT {qualifier}snowflake_adopt_lock({})", sql::array(tables, "regclass"))
}

/// Returns the call that validates a constraint with no more rights than its table's owner has.
fn validate(qualifier: &str, table: &str, constraint: &str) -> String {
    let [table, name] = [table, &sql::unquote(constraint)].map(sql::literal);
    format!(
        "{qualifier}snowflake_adopt_validate({table}::pg_catalog.regclass, {name}::pg_catalog.name)"
    )
}
