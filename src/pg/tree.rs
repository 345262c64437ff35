//! Reading PostgreSQL's expression trees without evaluating anything in them.

use std::ffi::c_void;
use std::ptr::NonNull;

use pgrx::pg_sys::{self, NodeTag, Oid};
use pgrx::{PgList, pg_guard};
use sequencer_core::id::layout::Layout;

use super::datum::{self, SnowflakeLayout};
use super::{function, input, text};

/// A node in a tree that lasts as long as the planning or the audit that looks at it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tree(NonNull<pg_sys::Node>);

/// A call of one of the extension's functions.
#[derive(Clone, Copy)]
pub struct OurCall {
    pub node: Tree,
    pub function: Oid,
    pub name: &'static str,
    arguments: *mut pg_sys::List,
}

/// Defines methods that give a node as a more specific type, if it is one.
macro_rules! views {
    ($($method:ident: $tag:ident => $type:ident,)+) => {$(
        pub fn $method<'a>(self) -> Option<&'a pg_sys::$type> {
            // SAFETY: the tag says what the node is.
            self.is(NodeTag::$tag).then(|| unsafe { self.0.cast().as_ref() })
        }
    )+};
}

/// The nodes in a list.
///
/// # Safety
/// `list` is null, or a list of pointers to nodes that [`Tree::new`] could take.
pub unsafe fn elements(list: *mut pg_sys::List) -> impl Iterator<Item = Tree> {
    // SAFETY: the caller's promise.
    let list = unsafe { PgList::<pg_sys::Node>::from_pg(list) };
    (0..list.len()).filter_map(move |index| NonNull::new(list.get_ptr(index)?).map(Tree))
}

/// The first two nodes in a list, such as an operator's operands.
///
/// # Safety
/// As for [`elements`].
pub unsafe fn pair(list: *mut pg_sys::List) -> Option<[Tree; 2]> {
    // SAFETY: the caller's promise.
    let mut nodes = unsafe { elements(list) };
    Some([nodes.next()?, nodes.next()?])
}

/// A new comparison, with its operands relabelled as the types that the operator takes.
///
/// # Safety
/// `operator` gives a boolean and uses no collation, and the operands have its types' representations.
pub unsafe fn comparison(operator: Oid, [left, right]: [Tree; 2]) -> Tree {
    let (none, form) = (Oid::INVALID, pg_sys::CoercionForm::COERCE_IMPLICIT_CAST);
    let (mut left_type, mut right_type) = (none, none);
    // SAFETY: the caller's promise. The constructors return valid nodes.
    unsafe {
        pg_sys::op_input_types(operator, &mut left_type, &mut right_type);
        let [left, right] = [(left, left_type), (right, right_type)].map(|(operand, of_type)| {
            pg_sys::applyRelabelType(operand.as_ptr(), of_type, -1, none, form, -1, false).cast()
        });
        let clause =
            pg_sys::make_opclause(operator, pg_sys::BOOLOID, false, left, right, none, none);
        pg_sys::set_opfuncid(clause.cast());
        Tree::new(clause).expect("a new node is not null")
    }
}

/// A new list of nodes.
pub fn list(nodes: impl IntoIterator<Item = Tree>) -> *mut pg_sys::List {
    // SAFETY: it appends to an empty list, or to one that it returned.
    nodes
        .into_iter()
        .fold(std::ptr::null_mut(), |list, node| unsafe { pg_sys::lappend(list, node.as_ptr()) })
}

impl Tree {
    /// # Safety
    /// `node` is null, or a valid tree in a memory context that outlives the result.
    pub unsafe fn new<T>(node: *mut T) -> Option<Self> {
        NonNull::new(node.cast()).map(Self)
    }

    /// Reads a `pg_node_tree`.
    ///
    /// # Safety
    /// `tree` came from a catalog. The reader trusts its input.
    pub unsafe fn parse(tree: &str) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::new(pg_sys::stringToNode(text::encode(tree).as_ptr())) }
    }

    pub fn as_ptr<T>(self) -> *mut T {
        self.0.as_ptr().cast()
    }

    pub fn is(self, tag: NodeTag) -> bool {
        // SAFETY: every node starts with its tag.
        unsafe { self.0.as_ref() }.type_ == tag
    }

    views! {
        as_constant: T_Const => Const,
        as_column: T_Var => Var,
        as_operator: T_OpExpr => OpExpr,
        as_function: T_FuncExpr => FuncExpr,
        as_named_argument: T_NamedArgExpr => NamedArgExpr,
        as_relabel: T_RelabelType => RelabelType,
        as_cast_to_domain: T_CoerceToDomain => CoerceToDomain,
        as_cast_via_text: T_CoerceViaIO => CoerceViaIO,
    }

    pub fn equals(self, other: Self) -> bool {
        // SAFETY: both are valid trees.
        unsafe { pg_sys::equal(self.as_ptr(), other.as_ptr()) }
    }

    /// The elements of a list, or else the node alone.
    pub fn flatten(self) -> Vec<Self> {
        if !self.is(NodeTag::T_List) {
            return vec![self];
        }
        // SAFETY: the tag says that it is a list of nodes.
        unsafe { elements(self.as_ptr()) }.collect()
    }

    /// The node under any casts that change nothing but the type's name.
    pub fn unlabelled(self) -> Self {
        // SAFETY: a part of a valid tree is valid.
        self.as_relabel()
            .and_then(|relabel| unsafe { Self::new(relabel.arg) })
            .map_or(self, Self::unlabelled)
    }

    /// The node under any casts.
    pub fn uncast(self) -> Self {
        let node = self.unlabelled();
        let is_cast = |call: &&pg_sys::FuncExpr| {
            call.funcformat != pg_sys::CoercionForm::COERCE_EXPLICIT_CALL
        };
        let operand = node
            .as_cast_via_text()
            .map(|cast| cast.arg)
            .or(node.as_cast_to_domain().map(|cast| cast.arg));
        // SAFETY: a part of a valid tree is valid.
        let operand = unsafe {
            match operand {
                Some(operand) => Self::new(operand),
                None => {
                    node.as_function().filter(is_cast).and_then(|cast| elements(cast.args).next())
                }
            }
        };
        operand.map_or(node, Self::uncast)
    }

    pub fn our_call(self) -> Option<OurCall> {
        let call = self.as_function()?;
        Some(OurCall {
            node: self,
            function: call.funcid,
            name: function::our_name(call.funcid)?.leak(),
            arguments: call.args,
        })
    }

    /// Every call of the extension's functions in the tree.
    pub fn our_calls(self) -> Vec<OurCall> {
        #[pg_guard]
        unsafe extern "C-unwind" fn visit(node: *mut pg_sys::Node, calls: *mut c_void) -> bool {
            // SAFETY: `node` is null or part of the tree, and `calls` is the vector below.
            unsafe {
                (*calls.cast::<Vec<OurCall>>()).extend(Tree::new(node).and_then(Tree::our_call));
                pg_sys::expression_tree_walker(node, Some(visit), calls)
            }
        }

        let mut calls = Vec::new();
        // SAFETY: the tree is valid, and the vector outlives the walk.
        unsafe { visit(self.as_ptr(), (&raw mut calls).cast()) };
        calls
    }

    /// The value of a text constant, if it is short enough to be parsed.
    pub fn text(self) -> Option<String> {
        let is_text = |constant: &&pg_sys::Const| {
            [pg_sys::TEXTOID, pg_sys::VARCHAROID].contains(&constant.consttype)
        };
        let constant = self
            .unlabelled()
            .as_constant()
            .filter(is_text)
            .filter(|constant| !constant.constisnull)?;
        // SAFETY: the constant is a text, and is copied at once.
        let bytes = unsafe { datum::text_bytes(constant.constvalue) };
        (bytes.len() <= input::MAX_BYTES).then(|| text::verbatim(bytes))
    }
}

impl OurCall {
    /// The argument for the parameter at `position`, whether it was passed by name or not.
    pub fn argument(&self, position: usize) -> Option<Tree> {
        // SAFETY: parts of a valid tree are valid.
        unsafe {
            elements(self.arguments).enumerate().find_map(|(index, argument)| {
                match argument.as_named_argument() {
                    Some(named) => {
                        Tree::new(named.arg).filter(|_| named.argnumber as usize == position)
                    }
                    None => (index == position).then_some(argument),
                }
            })
        }
    }

    /// The layout of a call of a Snowflake function, if it is a constant.
    pub fn layout(&self) -> Option<Layout> {
        if !self.name.starts_with("snowflake_") || self.name.starts_with("snowflake_layout") {
            return None;
        }
        // SAFETY: the last parameter of these functions is a layout.
        unsafe {
            let Some(argument) = self.argument(pg_sys::get_func_nargs(self.function) as usize - 1)
            else {
                return Some(Layout::default());
            };
            match argument.as_cast_via_text() {
                Some(cast) => Tree::new(cast.arg)?.text()?.parse().ok(),
                None => argument
                    .as_constant()
                    .filter(|it| !it.constisnull)
                    .map(|it| SnowflakeLayout::read(it.constvalue).0),
            }
        }
    }
}
