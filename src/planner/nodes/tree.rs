//! Reads PostgreSQL's expression trees without evaluating anything in them.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::NonNull;

use pgrx::pg_sys::{self, NodeTag, Oid};
use pgrx::{FromDatum, PgList, pg_guard};

use crate::pg::caller::Caller;
use crate::pg::datum::OwnType;
use crate::pg::{input, text};

/// A non-null `Node`, usually an expression or a `List`, in memory that lasts for `'t`. Get one
/// from a [`Builder`](super::builder::Builder), or as a part of another tree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tree<'t>(NonNull<pg_sys::Node>, PhantomData<&'t ()>);

/// A call of a function.
#[derive(Clone, Copy)]
pub struct Call<'t> {
    pub tree: Tree<'t>,
    pub function: Oid,
    pub result_type: Oid,
    arguments: Option<Tree<'t>>,
}

/// Defines methods that return a copy of the root `Node` as a specific struct, if it has that tag.
/// A reference would be unsound, because PostgreSQL fills in fields of a tree as it reads them.
macro_rules! views {
    ($($visibility:vis $method:ident: $tag:ident => $type:ident,)+) => {$(
        $visibility fn $method(self) -> Option<pg_sys::$type> {
            // SAFETY: the tag says what the root is.
            self.is(NodeTag::$tag).then(|| unsafe { self.0.cast().read() })
        }
    )+};
}

impl<'t> Tree<'t> {
    /// # Safety
    /// `root` is null, or points to a valid tree that lasts for `'t`.
    pub(super) unsafe fn new<T>(root: *mut T) -> Option<Self> {
        NonNull::new(root.cast()).map(|root| Self(root, PhantomData))
    }

    pub fn as_ptr<T>(self) -> *mut T {
        self.0.as_ptr().cast()
    }

    pub fn is(self, tag: NodeTag) -> bool {
        // SAFETY: every `Node` starts with its tag.
        unsafe { self.0.read() }.type_ == tag
    }

    views! {
        pub as_column: T_Var => Var,
        pub as_parameter: T_Param => Param,
        pub constant_root: T_Const => Const,
        field_root: T_FieldSelect => FieldSelect,
        null_test_root: T_NullTest => NullTest,
        null_if_root: T_NullIfExpr => NullIfExpr,
        logic_root: T_BoolExpr => BoolExpr,
        row_comparison_root: T_RowCompareExpr => RowCompareExpr,
        operator_root: T_OpExpr => OpExpr,
        function_root: T_FuncExpr => FuncExpr,
        named_argument_root: T_NamedArgExpr => NamedArgExpr,
        relabel_root: T_RelabelType => RelabelType,
        cast_to_domain_root: T_CoerceToDomain => CoerceToDomain,
        cast_via_text_root: T_CoerceViaIO => CoerceViaIO,
        coalesce_root: T_CoalesceExpr => CoalesceExpr,
        extreme_root: T_MinMaxExpr => MinMaxExpr,
        aggregate_root: T_Aggref => Aggref,
        target_root: T_TargetEntry => TargetEntry,
        placeholder_root: T_PlaceHolderVar => PlaceHolderVar,
        list_join_root: T_FromExpr => FromExpr,
        join_root: T_JoinExpr => JoinExpr,
        pub(super) as_query: T_Query => Query,
        pub(super) as_entry: T_RangeTblEntry => RangeTblEntry,
        pub(super) as_entry_reference: T_RangeTblRef => RangeTblRef,
        pub(super) as_set_operation: T_SetOperationStmt => SetOperationStmt,
        pub(super) as_sublink: T_SubLink => SubLink,
        pub(super) as_subplan: T_SubPlan => SubPlan,
    }

    pub fn equals(self, other: Self) -> bool {
        // SAFETY: both are valid trees.
        unsafe { pg_sys::equal(self.as_ptr(), other.as_ptr()) }
    }

    /// Returns the expression's type. Raises an error if the node is not an expression.
    pub fn result_type(self) -> Oid {
        // SAFETY: the tree is valid.
        unsafe { pg_sys::exprType(self.as_ptr()) }
    }

    pub fn reads_a_column(self) -> bool {
        // SAFETY: the tree is valid.
        unsafe { pg_sys::contain_var_clause(self.as_ptr()) }
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: the tree is valid.
        unsafe { pg_sys::contain_volatile_functions(self.as_ptr()) }
    }

    /// Whether the expression costs so much that the planner will not duplicate it by inlining a
    /// SQL function, even if it is not volatile. This is `inline_function`'s own test.
    pub fn is_too_costly_to_inline(self) -> bool {
        let mut cost = pg_sys::QualCost::default();
        // SAFETY: the tree is valid, and only this thread writes the variable.
        unsafe {
            pg_sys::cost_qual_eval_node(&mut cost, self.as_ptr(), std::ptr::null_mut());
            cost.startup + cost.per_tuple > 10.0 * pg_sys::cpu_operator_cost
        }
    }

    /// Returns the elements of a `List`, or the tree itself if it is not a list.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        let is_list = self.is(NodeTag::T_List);
        let list = if is_list { self.as_ptr() } else { std::ptr::null_mut() };
        // SAFETY: the tag says that it is a list of trees, and a part of a valid tree is valid.
        let elements = unsafe {
            let list = PgList::<pg_sys::Node>::from_pg(list);
            (0..list.len()).filter_map(move |index| Self::new(list.get_ptr(index)?))
        };
        elements.chain((!is_list).then_some(self))
    }

    /// Returns the operator and its operands, if this is a binary `OpExpr`.
    pub fn as_operator(self) -> Option<(Oid, [Self; 2])> {
        let root = self.operator_root()?;
        // SAFETY: a part of a valid tree is valid.
        Some((root.opno, unsafe { Self::new(root.args) }?.pair()?))
    }

    /// Returns the operator and operands for each pair of fields, if this is a `RowCompareExpr`.
    pub fn as_row_comparison(self) -> Option<impl Iterator<Item = (Oid, [Self; 2])>> {
        let root = self.row_comparison_root()?;
        // SAFETY: `opnos` lists OIDs, the other two list trees, and a part of a valid tree is valid.
        let (operators, left, right) = unsafe {
            (PgList::<Oid>::from_pg(root.opnos), Self::new(root.largs)?, Self::new(root.rargs)?)
        };
        let pairs = left.elements().zip(right.elements()).map(<[Self; 2]>::from);
        Some(Vec::from_iter(operators.iter_oid()).into_iter().zip(pairs))
    }

    /// Returns the pairs of operands that this node compares: one for a boolean operator, and one for
    /// each field of a row comparison.
    pub fn compared_pairs(self) -> impl Iterator<Item = [Self; 2]> {
        let single = self.as_operator().filter(|_| self.result_type() == pg_sys::BOOLOID);
        single
            .into_iter()
            .chain(self.as_row_comparison().into_iter().flatten())
            .map(|(_, operands)| operands)
    }

    /// Returns the list of operands, if this is an `AND`.
    pub fn as_all(self) -> Option<Self> {
        self.as_logic(pg_sys::BoolExprType::AND_EXPR)
    }

    /// Returns the list of arms, if this is an `OR`.
    pub fn as_any(self) -> Option<Self> {
        self.as_logic(pg_sys::BoolExprType::OR_EXPR)
    }

    fn as_logic(self, how: pg_sys::BoolExprType::Type) -> Option<Self> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(self.logic_root().filter(|it| it.boolop == how)?.args) }
    }

    /// Returns the operand, if this is `IS NULL` or `IS NOT NULL`.
    pub fn tested_for_null(self) -> Option<Self> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(self.null_test_root()?.arg) }
    }

    /// Returns the row and the field's number, if this is a `FieldSelect`.
    pub fn as_field(self) -> Option<(Self, i16)> {
        let root = self.field_root()?;
        // SAFETY: a part of a valid tree is valid.
        Some((unsafe { Self::new(root.arg) }?, root.fieldnum))
    }

    pub fn first_of_null_if(self) -> Option<Self> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(self.null_if_root()?.args) }?.elements().next()
    }

    /// Whether this is a join whose quals leave the rows of one side in place.
    pub fn is_outer_join(self) -> bool {
        use pg_sys::JoinType::{JOIN_INNER, JOIN_SEMI};
        self.join_root().is_some_and(|it| ![JOIN_INNER, JOIN_SEMI].contains(&it.jointype))
    }

    /// Returns the list of quals, if this is a `FromExpr` or a `JoinExpr` that has any.
    pub fn join_conditions(self) -> Option<Self> {
        let quals =
            self.list_join_root().map(|it| it.quals).or_else(|| Some(self.join_root()?.quals));
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(quals?) }
    }

    /// Returns the `location` of an `OpExpr` or a `NullTest`.
    pub fn location(self) -> Option<i32> {
        self.operator_root().map(|it| it.location).or(self.null_test_root().map(|it| it.location))
    }

    /// Returns the expression, if this is a `TargetEntry` that the query sorts or groups by.
    pub fn sorted_by(self) -> Option<Self> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(self.target_root().filter(|it| it.ressortgroupref != 0)?.expr) }
    }

    pub fn is_null_constant(self) -> bool {
        self.constant_root().is_some_and(|it| it.constisnull)
    }

    pub fn as_call(self) -> Option<Call<'t>> {
        let root = self.function_root()?;
        // SAFETY: a part of a valid tree is valid.
        let arguments = unsafe { Self::new(root.args) };
        Some(Call {
            tree: self,
            function: root.funcid,
            result_type: root.funcresulttype,
            arguments,
        })
    }

    fn pair(self) -> Option<[Self; 2]> {
        let mut elements = self.elements();
        Some([elements.next()?, elements.next()?])
    }

    /// Returns the operand, if this is a `CoerceViaIO`.
    pub fn cast_via_text(self) -> Option<Self> {
        // SAFETY: a part of a valid tree is valid.
        unsafe { Self::new(self.cast_via_text_root()?.arg) }
    }

    /// Returns the tree without any `RelabelType`s at its top.
    pub fn unlabelled(self) -> Self {
        // SAFETY: a part of a valid tree is valid.
        let operand = self.relabel_root().and_then(|relabel| unsafe { Self::new(relabel.arg) });
        operand.map_or(self, Self::unlabelled)
    }

    /// Returns the tree without any casts at its top.
    pub fn uncast(self) -> Self {
        let tree = self.unlabelled();
        // SAFETY: a part of a valid tree is valid.
        let to_domain = || unsafe { Self::new(tree.cast_to_domain_root()?.arg) };
        let by_function = || {
            use pg_sys::CoercionForm::{COERCE_EXPLICIT_CAST, COERCE_IMPLICIT_CAST};
            let form = tree.function_root()?.funcformat;
            tree.as_call()
                .filter(|_| matches!(form, COERCE_EXPLICIT_CAST | COERCE_IMPLICIT_CAST))?
                .argument(0)
        };
        tree.cast_via_text().or_else(to_domain).or_else(by_function).map_or(tree, Self::uncast)
    }

    /// Returns every function call in the tree.
    pub fn calls(self) -> Vec<Call<'t>> {
        #[pg_guard]
        unsafe extern "C-unwind" fn visit(part: *mut pg_sys::Node, calls: *mut c_void) -> bool {
            // SAFETY: `part` is null or part of the tree, and `calls` is the vector below.
            unsafe {
                (*calls.cast::<Vec<Call>>()).extend(Tree::new(part).and_then(Tree::as_call));
                pg_sys::expression_tree_walker(part, Some(visit), calls)
            }
        }

        let mut calls = Vec::new();
        let list = (&raw mut calls).cast();
        // SAFETY: the tree is valid, and the vector outlives the walk. The closure owns nothing.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| visit(self.as_ptr(), list)) };
        calls
    }

    /// Returns every node of an expression, or of a `Query`'s own level. A subquery counts as one node.
    pub fn parts(self) -> Vec<Self> {
        #[pg_guard]
        unsafe extern "C-unwind" fn visit(part: *mut pg_sys::Node, parts: *mut c_void) -> bool {
            // SAFETY: `part` is null or part of the tree, and `parts` is the vector below.
            unsafe {
                (*parts.cast::<Vec<Tree>>()).extend(Tree::new(part));
                pg_sys::expression_tree_walker(part, Some(visit), parts)
            }
        }

        let mut parts = Vec::new();
        let (list, flags) = ((&raw mut parts).cast(), pg_sys::QTW_IGNORE_JOINALIASES as i32);
        // SAFETY: the tree is valid, and the vector outlives the walk.
        unsafe { pg_sys::query_or_expression_tree_walker(self.as_ptr(), Some(visit), list, flags) };
        parts
    }

    /// Returns the operand or list of operands, if this node always yields one of their values, as
    /// `COALESCE`, `GREATEST` and `max(bigint)` do.
    pub(super) fn choices(self) -> Option<Self> {
        use pg_sys::{F_MAX_INT8, F_MAX_TIMESTAMPTZ, F_MIN_INT8, F_MIN_TIMESTAMPTZ};
        let picks = |it: &pg_sys::Aggref| {
            [F_MIN_INT8, F_MAX_INT8, F_MIN_TIMESTAMPTZ, F_MAX_TIMESTAMPTZ]
                .contains(&it.aggfnoid.to_u32())
        };
        let list = (self.coalesce_root().map(|it| it.args))
            .or_else(|| Some(self.extreme_root()?.args))
            .or_else(|| Some(self.aggregate_root().filter(picks)?.args));
        let single =
            || self.target_root().map(|it| it.expr).or(self.placeholder_root().map(|it| it.phexpr));
        // SAFETY: a part of a valid tree is valid.
        unsafe { list.map_or_else(|| Self::new(single()?), |list| Self::new(list)) }
    }

    /// The tags of constants and calls.
    const PLAIN: [NodeTag; 8] = [
        NodeTag::T_CoerceViaIO,
        NodeTag::T_Const,
        NodeTag::T_FuncExpr,
        NodeTag::T_List,
        NodeTag::T_NamedArgExpr,
        NodeTag::T_OpExpr,
        NodeTag::T_RelabelType,
        NodeTag::T_SQLValueFunction,
    ];

    /// Whether the tree has only constants and calls, and so needs no query around it.
    pub fn is_self_contained(self) -> bool {
        self.parts().iter().all(|part| Self::PLAIN.iter().any(|&tag| part.is(tag)))
    }

    /// Whether the expression has one value throughout a statement, which needs only the statement's
    /// parameters to compute.
    pub fn is_known_at_start(self) -> bool {
        const ALSO: [NodeTag; 8] = [
            NodeTag::T_BoolExpr,
            NodeTag::T_CaseExpr,
            NodeTag::T_CoalesceExpr,
            NodeTag::T_CoerceToDomain,
            NodeTag::T_FieldSelect,
            NodeTag::T_MinMaxExpr,
            NodeTag::T_NullIfExpr,
            NodeTag::T_NullTest,
        ];
        let is_known = |part: &Self| match part.as_parameter() {
            Some(parameter) => parameter.paramkind == pg_sys::ParamKind::PARAM_EXTERN,
            None => Self::PLAIN.iter().chain(&ALSO).any(|&tag| part.is(tag)),
        };
        self.parts().iter().all(is_known) && !self.is_volatile()
    }

    /// Returns the tree as the text of a `pg_node_tree`.
    pub fn serialize(self) -> String {
        // SAFETY: the tree is valid, and the result is a C string.
        unsafe { text::from_c(pg_sys::nodeToString(self.as_ptr())) }
    }

    /// Whether the parser read this expression from the current statement's text. A tree from a
    /// catalog has no locations.
    pub fn has_location(self) -> bool {
        // SAFETY: the tree is valid.
        unsafe { pg_sys::exprLocation(self.as_ptr()) >= 0 }
    }

    /// Returns the expression as SQL, if it [stands alone](Self::is_self_contained).
    pub fn to_sql(self) -> Option<String> {
        let context = std::ptr::null_mut();
        // SAFETY: only a `Var` or `Param` needs a deparse context. The result is a C string.
        self.is_self_contained().then(|| unsafe {
            text::from_c(pg_sys::deparse_expression(self.as_ptr(), context, false, false))
        })
    }

    /// Returns the value of a `bigint` constant that has no `location`, and so is not a literal.
    pub(super) fn folded_bigint(self) -> Option<i64> {
        let constant =
            self.constant_root().filter(|it| it.consttype == pg_sys::INT8OID && it.location < 0)?;
        // SAFETY: the constant is a `bigint`.
        unsafe { i64::from_datum(constant.constvalue, constant.constisnull) }
    }

    /// Returns the value of a text constant, if it is short enough to be parsed.
    pub fn text(self) -> Option<String> {
        let constant = self.unlabelled().constant_root()?;
        if ![pg_sys::TEXTOID, pg_sys::VARCHAROID].contains(&constant.consttype) {
            return None;
        }
        // SAFETY: both types are laid out as `bytea` is, and the bytes are copied at once.
        let bytes = unsafe { <&[u8]>::from_datum(constant.constvalue, constant.constisnull) }?;
        (bytes.len() <= input::MAX_BYTES).then(|| text::verbatim(bytes))
    }

    /// Returns the bytes of a non-null constant, if it has our type `of_type`.
    pub fn own_constant(self, of_type: OwnType) -> Option<[u8; 16]> {
        let constant =
            self.constant_root().filter(|it| !it.constisnull && of_type.is(it.consttype))?;
        // SAFETY: a value of that type is a pointer to 16 bytes.
        Some(unsafe { constant.constvalue.cast_mut_ptr::<[u8; 16]>().read() })
    }
}

impl<'t> Call<'t> {
    pub fn arguments(self) -> impl Iterator<Item = Tree<'t>> {
        self.arguments.into_iter().flat_map(Tree::elements)
    }

    /// Returns the argument for the parameter at `position`, whether it was passed by name or not.
    pub fn argument(self, position: usize) -> Option<Tree<'t>> {
        self.arguments?.elements().enumerate().find_map(|(index, argument)| {
            match argument.named_argument_root() {
                // SAFETY: a part of a valid tree is valid.
                Some(named) if named.argnumber as usize == position => unsafe {
                    Tree::new(named.arg)
                },
                Some(_) => None,
                None => (index == position).then_some(argument),
            }
        })
    }
}

impl<'call> Caller<'call> {
    /// Returns the `FuncExpr` through which this function was called, if there is one.
    pub fn call(self) -> Option<Call<'call>> {
        // SAFETY: the expression is null or outlasts the call.
        unsafe { Tree::new(self.expression()) }?.as_call()
    }
}
