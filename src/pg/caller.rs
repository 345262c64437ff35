//! The SQL function that is being called, which tells where the extension is installed.
//!
//! An entry point for a function so cheap that `#[pg_extern]` adds a tenth to its cost.
//!
//! Like pgrx's, it catches whatever unwinds, so the function has no duty not to panic or fail. But
//! it does so inline, reads the arguments directly, and enters pgrx's guard only to report an error.

use std::any::Any;
use std::any::TypeId;
use std::panic;
use std::panic::AssertUnwindSafe;

use pgrx::PgMemoryContexts;
use pgrx::callconv::{Arg, ArgAbi};
use pgrx::pg_guard;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, NullableDatum};

use super::datum::{Argument, Returned};
use super::error;
use super::error::{Code, Error};
use super::extension::{Extension, Version};
use super::version;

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

    /// A value that lasts from one call to the next at this place in a statement. The first call
    /// gets it from `make`, which runs in a memory context that lasts as long.
    #[inline]
    pub fn state<T: Copy + 'static>(self, make: impl FnOnce() -> T) -> T {
        #[repr(C)]
        struct Tagged<T>(TypeId, T);
        const { assert!(align_of::<Tagged<T>>() <= pg_sys::MAXIMUM_ALIGNOF as usize) };

        let info = self.0.flinfo;
        // SAFETY: only this method uses `fn_extra`, except in a function that returns a set. The
        // tag comes first, and says what follows it.
        unsafe {
            assert!(!(*info).fn_retset);
            if (*info).fn_extra.is_null() {
                (*info).fn_extra = PgMemoryContexts::For((*info).fn_mcxt).switch_to(|memory| {
                    let state = memory.palloc_struct::<Tagged<T>>();
                    state.write(Tagged(TypeId::of::<T>(), make()));
                    state.cast()
                });
            }
            assert!((*info).fn_extra.cast::<TypeId>().read() == TypeId::of::<T>());
            (*(*info).fn_extra.cast::<Tagged<T>>()).1
        }
    }

    /// The expression that makes the call, or null.
    pub fn expression(self) -> *mut pg_sys::Node {
        // SAFETY: there is an `flinfo`.
        unsafe { (*self.0.flinfo).fn_expr }
    }

    /// For an input function, whether its text may come from a stored expression or a function's
    /// body, and not from the client. The client's own literals and parameters have no expression,
    /// and one entry in the context of errors.
    pub fn may_have_stored_input(self) -> bool {
        !self.expression().is_null() || error::context_depth() > 1
    }

    /// Whether it is a procedure that was called outside any transaction block.
    pub fn may_commit(self) -> bool {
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

/// Exports a strict function, given with the names of its parameters.
macro_rules! inline_extern {
    ($function:ident($($parameter:ident),*)) => {
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_", stringify!($function), "_wrapper"))]
            extern "C" fn calling_convention() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!(stringify!($function), "_wrapper"))]
            unsafe extern "C-unwind" fn entry(fcinfo: FunctionCallInfo) -> Datum {
                // SAFETY: PostgreSQL calls this as `api.sql` declares it.
                unsafe {
                    $crate::pg::caller::enter(fcinfo, |_taken| {
                        $(let $parameter = $crate::pg::caller::Parameter::take(fcinfo, _taken);)*
                        $function($($parameter),*)
                    })
                }
            }
        };
    };
}
pub(crate) use inline_extern;

/// What such a function can take.
pub trait Parameter {
    /// # Safety
    /// The call is under way. If this is an argument, it follows the `taken` ones and is not null.
    unsafe fn take(fcinfo: FunctionCallInfo, taken: &mut usize) -> Self;
}

impl<A: Argument> Parameter for A {
    #[inline(always)]
    unsafe fn take(fcinfo: FunctionCallInfo, taken: &mut usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let argument = (&raw const (*fcinfo).args).cast::<NullableDatum>().add(*taken);
            *taken += 1;
            A::read((*argument).value)
        }
    }
}

impl Parameter for Caller<'_> {
    #[inline(always)]
    unsafe fn take(fcinfo: FunctionCallInfo, _: &mut usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(fcinfo) }
    }
}

/// # Safety
/// PostgreSQL is making this call, and no frame between here and its own has anything to drop.
#[inline(always)]
pub unsafe fn enter<R: Returned>(
    fcinfo: FunctionCallInfo,
    function: impl FnOnce(&mut usize) -> R + Copy,
) -> Datum {
    // SAFETY: the caller's promise.
    unsafe {
        match panic::catch_unwind(AssertUnwindSafe(|| function(&mut 0).write())) {
            Ok(Some(datum)) => datum,
            Ok(None) => pgrx::pg_return_null(fcinfo),
            Err(cause) => report(cause),
        }
    }
}

/// Has pgrx raise what was caught as an error, which jumps over the caller's frame.
#[pg_guard]
#[cold]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
unsafe extern "C-unwind" fn report(cause: Box<dyn Any + Send>) -> Datum {
    panic::resume_unwind(cause)
}
