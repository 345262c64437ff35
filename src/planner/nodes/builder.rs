//! Builds expression trees. Each constructor checks the types of its operands, because the executor
//! will not.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

use pgrx::pg_guard;
use pgrx::pg_sys::{
    self, BOOLOID, BoolExprType, CoercionForm, MinMaxOp, NodeTag, Oid, TEXTOID, TIMESTAMPTZOID,
};

use super::operator;
use super::tree::Tree;
use crate::pg::datum::Timestamp;
use crate::pg::extension::Extension;
use crate::pg::{text, version};

const NO_COLLATION: Oid = Oid::INVALID;
/// Makes trees in a memory context that lasts for `'t`.
#[derive(Clone, Copy)]
pub struct Builder<'t>(pg_sys::MemoryContext, PhantomData<&'t ()>);

/// Runs `action` with a builder for the current memory context. No tree can outlive `action`.
pub fn scope<T>(action: impl for<'t> FnOnce(Builder<'t>) -> T) -> T {
    action(Builder(current_context(), PhantomData))
}

fn current_context() -> pg_sys::MemoryContext {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::CurrentMemoryContext }
}

impl<'t> Builder<'t> {
    /// Wraps a `Node` pointer from PostgreSQL as a [`Tree`]. Returns `None` for null.
    ///
    /// # Safety
    /// `root` is null, or points to a valid tree that is in the current memory context or outlasts
    /// this builder's [`scope`].
    pub unsafe fn take<T>(self, root: *mut T) -> Option<Tree<'t>> {
        self.check_context();
        // SAFETY: the caller's promise.
        unsafe { Tree::new(root) }
    }

    /// Reads a `pg_node_tree`.
    ///
    /// # Safety
    /// `stored` came from a catalog. `stringToNode` trusts its input.
    pub unsafe fn parse(self, stored: &str) -> Option<Tree<'t>> {
        // SAFETY: the caller's promise.
        unsafe { self.take(pg_sys::stringToNode(text::encode(stored).as_ptr())) }
    }

    /// Returns a `List` of the trees. An empty list is the null pointer, `NIL`.
    pub fn list(self, trees: impl IntoIterator<Item = Tree<'t>>) -> *mut pg_sys::List {
        self.nodes(trees.into_iter().map(Tree::as_ptr::<pg_sys::Node>))
    }

    /// Like [`list`](Self::list), for planner structures such as paths and `RestrictInfo`s.
    pub fn nodes<T>(self, nodes: impl IntoIterator<Item = *mut T>) -> *mut pg_sys::List {
        self.check_context();
        // SAFETY: `lappend` gets `NIL`, or a list that it returned.
        let append = |list, node: *mut T| unsafe { pg_sys::lappend(list, node.cast()) };
        nodes.into_iter().fold(std::ptr::null_mut(), append)
    }

    /// Returns a `palloc`ed copy of `value`.
    pub fn allocate<T: Copy>(self, value: T) -> *mut T {
        self.check_context();
        const { assert!(align_of::<T>() <= pg_sys::MAXIMUM_ALIGNOF as usize) };
        // SAFETY: the memory is large enough, and aligned.
        unsafe {
            let copy = pg_sys::palloc(size_of::<T>()).cast::<T>();
            copy.write(value);
            copy
        }
    }

    pub fn text(self, value: &str) -> Tree<'t> {
        let value = text::to_datum(value);
        // SAFETY: a `text` has variable length, and is passed by reference.
        unsafe { self.made(pg_sys::makeConst(TEXTOID, -1, NO_COLLATION, -1, value, false, false)) }
    }

    pub fn boolean(self, value: bool) -> Tree<'t> {
        // SAFETY: `makeBoolConst` returns a new tree.
        unsafe { self.made(pg_sys::makeBoolConst(value, false)) }
    }

    pub fn timestamp(self, value: Timestamp) -> Tree<'t> {
        let value = value.0.into();
        // SAFETY: a `timestamptz` has 8 bytes, and is passed by value.
        unsafe {
            self.made(pg_sys::makeConst(TIMESTAMPTZOID, -1, NO_COLLATION, 8, value, false, true))
        }
    }

    pub fn bigint(self, value: i64) -> Tree<'t> {
        let value = value.into();
        // SAFETY: a `bigint` has 8 bytes, and is passed by value.
        unsafe {
            self.made(pg_sys::makeConst(pg_sys::INT8OID, -1, NO_COLLATION, 8, value, false, true))
        }
    }

    /// Returns a parameter that no statement has, to be [replaced](Self::replace) before it is evaluated.
    pub fn blank(self, of_type: Oid) -> Tree<'t> {
        let blank = pg_sys::Param {
            xpr: pg_sys::Expr { type_: NodeTag::T_Param },
            paramkind: pg_sys::ParamKind::PARAM_EXTERN,
            paramtype: of_type,
            paramtypmod: -1,
            location: -1,
            ..Default::default()
        };
        // SAFETY: `blank` is a valid tree.
        unsafe { self.made(self.allocate(blank)) }
    }

    /// Returns a copy of `tree` with `new` in place of each part that equals `old`, if both have one type.
    pub fn replace(self, tree: Tree<'t>, old: Tree<'t>, new: Tree<'t>) -> Option<Tree<'t>> {
        type Node = *mut pg_sys::Node;

        #[pg_guard]
        unsafe extern "C-unwind" fn visit(part: Node, pair: *mut c_void) -> Node {
            // SAFETY: `part` is null or part of the tree, and `pair` is the array below. Before 16,
            // the headers declare a mutator without its parameters.
            unsafe {
                let [old, new] = *pair.cast::<[Node; 2]>();
                if pg_sys::equal(part.cast(), old.cast()) {
                    return new;
                }
                #[allow(
                    clippy::missing_transmute_annotations,
                    reason = "the type depends on the version"
                )]
                version::expression_tree_mutator(
                    part,
                    Some(std::mem::transmute(visit as *const ())),
                    pair,
                )
            }
        }

        if old.result_type() != new.result_type() {
            return None;
        }
        let mut pair: [Node; 2] = [old.as_ptr(), new.as_ptr()];
        let pair = (&raw mut pair).cast();
        // SAFETY: the trees are valid, and the closure owns nothing.
        unsafe { self.take(pg_sys::ffi::pg_guard_ffi_boundary(|| visit(tree.as_ptr(), pair))) }
    }

    pub fn all(self, conditions: Vec<Tree<'t>>) -> Tree<'t> {
        self.combine(BoolExprType::AND_EXPR, conditions)
    }

    pub fn any(self, conditions: Vec<Tree<'t>>) -> Tree<'t> {
        self.combine(BoolExprType::OR_EXPR, conditions)
    }

    fn combine(self, how: BoolExprType::Type, conditions: Vec<Tree<'t>>) -> Tree<'t> {
        assert!(!conditions.is_empty() && conditions.iter().all(|it| it.result_type() == BOOLOID));
        if let [only] = conditions[..] {
            return only;
        }
        // SAFETY: the conditions are boolean expressions.
        unsafe { self.made(pg_sys::makeBoolExpr(how, self.list(conditions), -1)) }
    }

    pub fn is_null(self, expression: Tree<'t>) -> Tree<'t> {
        self.null_test(expression, pg_sys::NullTestType::IS_NULL)
    }

    pub fn is_not_null(self, expression: Tree<'t>) -> Tree<'t> {
        self.null_test(expression, pg_sys::NullTestType::IS_NOT_NULL)
    }

    fn null_test(self, expression: Tree<'t>, test: pg_sys::NullTestType::Type) -> Tree<'t> {
        let test = pg_sys::NullTest {
            xpr: pg_sys::Expr { type_: NodeTag::T_NullTest },
            arg: expression.as_ptr(),
            nulltesttype: test,
            argisrow: false,
            location: -1,
        };
        // SAFETY: `test` is a valid tree.
        unsafe { self.made(self.allocate(test)) }
    }

    /// `NULLIF(condition, false)`.
    pub fn null_if_false(self, condition: Tree<'t>) -> Tree<'t> {
        assert!(condition.result_type() == BOOLOID);
        let choice = pg_sys::NullIfExpr {
            xpr: pg_sys::Expr { type_: NodeTag::T_NullIfExpr },
            opno: pg_sys::BooleanEqualOperator.into(),
            opfuncid: pg_sys::F_BOOLEQ.into(),
            opresulttype: BOOLOID,
            args: self.list([condition, self.boolean(false)]),
            location: -1,
            ..Default::default()
        };
        // SAFETY: `choice` is a valid tree.
        unsafe { self.made(self.allocate(choice)) }
    }

    /// Returns `GREATEST` or `LEAST` of the operands, if the second can be relabelled as the type
    /// of the first. That type must have a sort order and no collation.
    pub fn min_max(self, is_greatest: bool, [first, second]: [Tree<'t>; 2]) -> Option<Tree<'t>> {
        let choice = pg_sys::MinMaxExpr {
            xpr: pg_sys::Expr { type_: NodeTag::T_MinMaxExpr },
            minmaxtype: first.result_type(),
            op: if is_greatest { MinMaxOp::IS_GREATEST } else { MinMaxOp::IS_LEAST },
            args: self.list([first, self.relabel(second, first.result_type())?]),
            location: -1,
            ..Default::default()
        };
        // SAFETY: `choice` is a valid tree.
        Some(unsafe { self.made(self.allocate(choice)) })
    }

    /// Returns an `OpExpr`, if the operator exists, is boolean, and the operands can be relabelled
    /// for it.
    pub fn comparison(self, operator: Oid, [left, right]: [Tree<'t>; 2]) -> Option<Tree<'t>> {
        // SAFETY: a catalog look-up, which gives no type for an operator that does not exist.
        if unsafe { pg_sys::get_op_rettype(operator) } != BOOLOID {
            return None;
        }
        let (types, none) = (operator::operand_types(operator), NO_COLLATION);
        let left = self.relabel(left, types[0])?.as_ptr();
        let right = self.relabel(right, types[1])?.as_ptr();
        // SAFETY: the operands and the result have the operator's types.
        unsafe {
            let clause = pg_sys::make_opclause(operator, BOOLOID, false, left, right, none, none);
            pg_sys::set_opfuncid(clause.cast());
            Some(self.made(clause))
        }
    }

    fn relabel(self, operand: Tree<'t>, wanted: Oid) -> Option<Tree<'t>> {
        let (root, form) = (operand.as_ptr(), CoercionForm::COERCE_IMPLICIT_CAST);
        // SAFETY: the two types have one representation.
        unsafe {
            pg_sys::IsBinaryCoercible(operand.result_type(), wanted).then(|| {
                self.made(pg_sys::applyRelabelType(root, wanted, -1, NO_COLLATION, form, -1, false))
            })
        }
    }

    /// Returns a call of the extension's function with this name and these argument types, if the
    /// database has that function and the current role may execute it.
    pub fn call(
        self,
        extension: Extension,
        name: &CStr,
        arguments: &[Tree<'t>],
    ) -> Option<Tree<'t>> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.result_type()).collect();
        let function =
            extension.find_function(name, &types).filter(|&it| version::may_execute(it))?;
        let (arguments, none) = (self.list(arguments.iter().copied()), NO_COLLATION);
        // SAFETY: the arguments and the result have the function's types.
        unsafe {
            let (result, form) =
                (pg_sys::get_func_rettype(function), CoercionForm::COERCE_EXPLICIT_CALL);
            Some(self.made(pg_sys::makeFuncExpr(function, result, arguments, none, none, form)))
        }
    }

    /// Panics in another memory context. Safe code can enter a shorter-lived one, as `Spi::connect`
    /// does.
    fn check_context(self) {
        assert!(self.0 == current_context(), "a tree was made in another memory context");
    }

    /// # Safety
    /// `root` points to a valid tree that has just been made.
    unsafe fn made<T>(self, root: *mut T) -> Tree<'t> {
        // SAFETY: a new tree is in the current memory context.
        unsafe { self.take(root) }.expect("a new tree is not null")
    }
}
