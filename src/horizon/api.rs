//! The SQL function `snowflake_horizon()`.

use pgrx::pg_extern;

use crate::layout::SnowflakeLayout;
use crate::pg::caller::Caller;

#[pg_extern(sql = false)]
fn snowflake_horizon(layout: SnowflakeLayout, caller: Caller<'_>) -> i64 {
    super::get(caller.extension(), &layout.0)
}
