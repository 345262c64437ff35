//! Rewrites a `ulid` comparison with `uuid`'s operators, where an index or partition key needs them.
//!
//! The two types compare alike, but an index or partition key in one of `uuid`'s operator families
//! knows nothing of `ulid`'s operators, and PostgreSQL's families are not ours to extend.

use pgrx::pg_sys::{self, BOOLOID, Oid, UUIDOID};

use super::nodes::builder::Builder;
use super::nodes::operator;
use super::nodes::tree::{Call, Tree};
use crate::pg::function;

/// Returns a comparison of a `uuid` column with a `ulid`, rewritten with `uuid`'s operator.
///
/// A `ulid` column compared with a `uuid` constant is left alone. The planner would not see that
/// `uuid`'s `=` fixes a column of a `ulid` index, and would sort rows that the index has in order.
pub fn simplify<'t>(builder: Builder<'t>, call: Call<'t>) -> Option<Tree<'t>> {
    let operands = [call.argument(0)?, call.argument(1)?];
    let reads_uuid_column = |it: &Tree| it.result_type() == UUIDOID && it.reads_a_column();
    if call.result_type != BOOLOID || !operands.iter().any(reads_uuid_column) {
        return None;
    }
    builder.comparison(uuid_operator(call.function)?, operands)
}

/// Returns index quals that let a `uuid` operator class, such as btree_gin's, serve a `ulid` comparison.
///
/// # Safety
/// The request is the planner's.
pub unsafe fn index_conditions<'t>(
    builder: Builder<'t>,
    request: &mut pg_sys::SupportRequestIndexCondition,
) -> Option<Tree<'t>> {
    // SAFETY: the caller's promise. For an operator, the planner has checked that the other
    // operand can be evaluated before the scan.
    unsafe {
        let (_, mut operands) = builder.take(request.node)?.as_operator()?;
        let mut operator = uuid_operator(request.funcid)?;
        if request.indexarg == 1 {
            operands.reverse();
            operator = pg_sys::get_commutator(operator);
        }
        if !operator::is_in(operator, request.opfamily) {
            return None;
        }
        let condition = builder.comparison(operator, operands)?;
        request.lossy = false;
        builder.take(builder.list([condition]))
    }
}

/// Returns the `uuid` operator that runs the same built-in code as `function`.
fn uuid_operator(function: Oid) -> Option<Oid> {
    let strategy = match function::built_in_name(function)?.as_str() {
        "uuid_lt" => pg_sys::BTLessStrategyNumber,
        "uuid_le" => pg_sys::BTLessEqualStrategyNumber,
        "uuid_eq" => pg_sys::BTEqualStrategyNumber,
        "uuid_ge" => pg_sys::BTGreaterEqualStrategyNumber,
        "uuid_gt" => pg_sys::BTGreaterStrategyNumber,
        _ => return None,
    };
    operator::find(strategy, [UUIDOID; 2])
}
