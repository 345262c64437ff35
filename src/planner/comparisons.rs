//! Comparisons of a `ulid`, restated with `uuid`'s operators where only those will serve.
//!
//! The two types compare alike, but an index or partition key in one of `uuid`'s operator families
//! knows nothing of `ulid`'s operators, and PostgreSQL's families are not ours to extend.

use pgrx::pg_sys::{self, BOOLOID, NodeTag, Oid, UUIDOID};

use super::filter::btree_family;
use crate::pg::datum::{SupportAnswer, SupportRequest};
use crate::pg::function;
use crate::pg::tree::{self, Tree};

/// Answers the planner about any of the extension's functions.
pub fn support(request: SupportRequest) -> SupportAnswer {
    // SAFETY: a request is a node, whose tag says what it is, and which refers to valid trees.
    let answer = unsafe {
        match (*request.0).type_ {
            NodeTag::T_SupportRequestSimplify => simplify(&*request.0.cast()),
            NodeTag::T_SupportRequestIndexCondition => index_conditions(&mut *request.0.cast()),
            _ => None,
        }
    };
    SupportAnswer(answer.map_or(std::ptr::null_mut(), Tree::as_ptr))
}

/// Restates a comparison of a `uuid` column with a `ulid`.
///
/// One with a `uuid` constant stays. The planner would not see that `uuid`'s `=` pins a column of
/// a `ulid` index, and would sort what that index has in order.
///
/// # Safety
/// The request is the planner's.
unsafe fn simplify(request: &pg_sys::SupportRequestSimplify) -> Option<Tree> {
    // SAFETY: the caller's promise. A `ulid` has the representation of a `uuid`.
    unsafe {
        let call = &*request.fcall;
        let operands = tree::pair(call.args).filter(|_| call.funcresulttype == BOOLOID)?;
        let reads_uuid_column = |operand: &Tree| {
            pg_sys::exprType(operand.as_ptr()) == UUIDOID
                && pg_sys::contain_var_clause(operand.as_ptr())
        };
        operands.iter().any(reads_uuid_column).then_some(())?;
        Some(tree::comparison(uuid_operator(call.funcid)?, operands))
    }
}

/// Lets an index in one of `uuid`'s classes, such as btree_gin's, serve a comparison of a `ulid`.
///
/// # Safety
/// The request is the planner's.
unsafe fn index_conditions(request: &mut pg_sys::SupportRequestIndexCondition) -> Option<Tree> {
    // SAFETY: the caller's promise. For an operator, the planner has checked that the other
    // operand can be worked out ahead of the scan.
    unsafe {
        let mut operands = tree::pair(Tree::new(request.node)?.as_operator()?.args)?;
        let mut operator = uuid_operator(request.funcid)?;
        if request.indexarg == 1 {
            operands.reverse();
            operator = pg_sys::get_commutator(operator);
        }
        pg_sys::op_in_opfamily(operator, request.opfamily).then_some(())?;
        request.lossy = false;
        Tree::new(tree::list([tree::comparison(operator, operands)]))
    }
}

/// The operator of `uuid` whose code `function` runs.
fn uuid_operator(function: Oid) -> Option<Oid> {
    let strategy = match function::built_in_name(function)?.as_str() {
        "uuid_lt" => pg_sys::BTLessStrategyNumber,
        "uuid_le" => pg_sys::BTLessEqualStrategyNumber,
        "uuid_eq" => pg_sys::BTEqualStrategyNumber,
        "uuid_ge" => pg_sys::BTGreaterEqualStrategyNumber,
        "uuid_gt" => pg_sys::BTGreaterStrategyNumber,
        _ => return None,
    };
    // SAFETY: a catalog look-up, inside a transaction.
    Some(unsafe {
        pg_sys::get_opfamily_member(btree_family(UUIDOID), UUIDOID, UUIDOID, strategy as i16)
    })
}
