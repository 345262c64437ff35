//! Reads and builds PostgreSQL's `Node` trees, and looks up what they refer to. This file has the
//! argument and result types of a planner support function.

pub mod builder;
pub mod column_kind;
pub mod functions;
pub mod level;
pub mod operator;
pub mod planning;
pub mod relation;
pub mod tree;
pub mod values;

use std::marker::PhantomData;

use builder::Builder;
use pgrx::pg_sys::{self, Datum, NodeTag};
use tree::{Call, Tree};

use crate::pg::datum::{InContext, argument, result};

/// What the planner passes to a support function.
pub struct SupportRequest<'call>(*mut pg_sys::Node, PhantomData<&'call ()>);

pgrx::impl_sql_translatable!(SupportRequest<'_>, "internal");
argument!(SupportRequest<'call>, |datum| Self(datum.cast_mut_ptr(), PhantomData));

impl SupportRequest<'_> {
    /// Returns the call to simplify and the `PlannerInfo`, which is null outside a query.
    pub fn to_simplify<'t>(
        &self,
        builder: Builder<'t>,
    ) -> Option<(Call<'t>, *mut pg_sys::PlannerInfo)> {
        // SAFETY: the tag says what the request is, and it refers to trees that outlast the call.
        unsafe {
            let request =
                self.cast::<pg_sys::SupportRequestSimplify>(NodeTag::T_SupportRequestSimplify)?;
            Some((builder.take((*request).fcall)?.as_call()?, (*request).root))
        }
    }

    pub fn for_index_conditions(&self) -> Option<*mut pg_sys::SupportRequestIndexCondition> {
        self.cast(NodeTag::T_SupportRequestIndexCondition)
    }

    fn cast<T>(&self, tag: NodeTag) -> Option<*mut T> {
        // SAFETY: every support request is a `Node`.
        unsafe { pgrx::is_a(self.0, tag) }.then_some(self.0.cast())
    }
}

/// What a support function returns to the planner. A null pointer declines the request.
pub struct SupportAnswer(InContext);

pgrx::impl_sql_translatable!(SupportAnswer, "internal");
result!(SupportAnswer, |SupportAnswer(root)| root.into_datum());

impl From<Option<Tree<'_>>> for SupportAnswer {
    fn from(answer: Option<Tree>) -> Self {
        Self(InContext::new(answer.map_or(Datum::null(), |it| it.as_ptr::<pg_sys::Node>().into())))
    }
}
