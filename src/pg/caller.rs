//! The SQL function that is being called, which tells where the extension is installed.

use pgrx::callconv::{Arg, ArgAbi};
use pgrx::pg_sys::{self, FunctionCallInfo};

use super::error::{Code, Error};
use super::extension::{Extension, Version};
use super::tree::{Call, Tree};
use super::{portal, version};

/// A last argument that SQL does not pass.
#[derive(Clone, Copy)]
pub struct Caller<'call>(&'call pg_sys::FunctionCallInfoBaseData);

pgrx::impl_sql_translatable!(Caller<'_>, "internal");

// SAFETY: it takes no SQL argument, and borrows the call's data for no longer than the call.
unsafe impl<'call> ArgAbi<'call> for Caller<'call> {
    #[inline]
    unsafe fn unbox_arg_unchecked(arg: Arg<'_, 'call>) -> Self {
        // SAFETY: as above.
        unsafe { Self::new(FunctionCallInfo::unbox_arg_unchecked(arg)) }
    }

    fn is_virtual_arg() -> bool {
        true
    }
}

impl<'call> Caller<'call> {
    /// # Safety
    /// The call is under way for as long as the result lasts.
    #[inline]
    pub(super) unsafe fn new(fcinfo: FunctionCallInfo) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { &*fcinfo })
    }

    #[inline]
    pub fn extension(self) -> Extension {
        // SAFETY: a function that is called by its OID, as ours are, has an `flinfo`.
        Extension::of(unsafe { (*self.0.flinfo).fn_oid })
    }

    /// The extension, for a function that relies on the SQL objects of this release.
    pub fn updated_extension(self) -> Extension {
        let extension = self.extension();
        if extension.version() < Version::OF_LIBRARY {
            Error::new(
                Code::ERRCODE_OBJECT_IN_USE,
                "sequencer has not been updated in this database",
            )
            .detail(format!("The library is of version {}.", env!("CARGO_PKG_VERSION")))
            .hint("Run ALTER EXTENSION sequencer UPDATE.")
            .raise();
        }
        extension
    }

    /// What lasts from one call to the next at this place in a statement.
    #[inline]
    pub(super) fn place(self) -> *mut pg_sys::FmgrInfo {
        self.0.flinfo
    }

    /// Whether this is the statement's first call from this place. Only the first to ask is told so.
    #[inline]
    pub fn is_first_here(self) -> bool {
        // SAFETY: the place's `fn_extra` is ours to use. It is only compared with null.
        unsafe { (&raw mut (*self.0.flinfo).fn_extra).replace(self.0.flinfo.cast()).is_null() }
    }

    /// The call as an expression, if one is being evaluated.
    pub(super) fn call(self) -> Option<Call<'call>> {
        // SAFETY: there is an `flinfo`, whose expression is null or outlasts the call.
        unsafe { Tree::new((*self.0.flinfo).fn_expr) }?.as_call()
    }

    /// For an input function, whether its text may come from a stored expression or a function's
    /// body, and not from the client. The client's own literals and parameters have no expression,
    /// and one entry in the context of errors.
    pub fn may_have_stored_input(self) -> bool {
        // SAFETY: there is an `flinfo`.
        unsafe { !(*self.0.flinfo).fn_expr.is_null() || portal::error_contexts() > 1 }
    }

    /// Whether it is a procedure that was called outside any transaction block.
    pub(super) fn may_commit(self) -> bool {
        let context = self.0.context;
        // SAFETY: a call's context is null or a tree.
        unsafe {
            pgrx::is_a(context, pg_sys::NodeTag::T_CallContext)
                && !(*context.cast::<pg_sys::CallContext>()).atomic
        }
    }

    /// Raises an input function's error, unless its caller has asked to be handed it instead.
    pub fn fail<T>(self, error: Error) -> Option<T> {
        // SAFETY: a call's context is null or a tree.
        if !unsafe { version::save_soft_error(self.0.context, &error) } {
            error.raise();
        }
        None
    }
}
