//! Calls from SQL: [`Caller`], which describes the current call and tells where the extension is
//! installed, and [`inline_extern!`], a cheaper alternative to `#[pg_extern]`.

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

/// The current call's `FunctionCallInfo`. A function takes it as an extra last parameter, which its
/// SQL declaration does not have.
#[derive(Clone, Copy)]
pub struct Caller<'call>(&'call pg_sys::FunctionCallInfoBaseData);

pgrx::impl_sql_translatable!(Caller<'_>, "internal");

// SAFETY: a `Caller` consumes no SQL argument, and borrows the call's data only during the call.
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
    /// `fcinfo` belongs to a call that lasts at least as long as the result.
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

    /// Returns the extension, or raises an error if its SQL objects are older than the library. Use
    /// it in a function that relies on the objects of this release.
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

    /// Returns the value that this call site keeps in `fn_extra` from one call to the next. The
    /// first call creates it with `make`, which runs in `fn_mcxt`.
    #[inline]
    pub fn state<T: Copy + 'static>(self, make: impl FnOnce() -> T) -> T {
        #[repr(C)]
        struct Tagged<T>(TypeId, T);
        const { assert!(align_of::<Tagged<T>>() <= pg_sys::MAXIMUM_ALIGNOF as usize) };

        let info = self.0.flinfo;
        // SAFETY: only this method uses `fn_extra`, except in a set-returning function. The
        // `TypeId` comes first, and identifies the type of the value after it.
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

    /// Returns the call's expression node (`fn_expr`), or null.
    pub fn expression(self) -> *mut pg_sys::Node {
        // SAFETY: our functions are called by OID, so there is an `flinfo`.
        unsafe { (*self.0.flinfo).fn_expr }
    }

    /// For an input function, whether its text may come from a stored expression or a function's
    /// body, and not from the client. For the client's own literals and parameters, there is no
    /// `fn_expr`, and [`error::context_depth`] is at most 1.
    pub fn may_have_stored_input(self) -> bool {
        !self.expression().is_null() || error::context_depth() > 1
    }

    /// Whether this is a non-atomic `CALL`, that is, one made outside any transaction block.
    pub fn may_commit(self) -> bool {
        let context = self.0.context;
        // SAFETY: a call's context is null or a `Node`.
        unsafe {
            pgrx::is_a(context, pg_sys::NodeTag::T_CallContext)
                && !(*context.cast::<pg_sys::CallContext>()).atomic
        }
    }

    /// Reports an input function's error. If the caller asked for soft errors, this saves the error
    /// and returns `None`. Otherwise it raises the error.
    pub fn fail<T>(self, error: Error) -> Option<T> {
        // SAFETY: a call's context is null or a `Node`.
        if !unsafe { version::save_soft_error(self.0.context, &error) } {
            error.raise();
        }
        None
    }
}

/// Exports a strict function, given with the names of its parameters. Use it for a function so
/// cheap that `#[pg_extern]` would add a tenth to its cost.
///
/// Like pgrx's entry point, this one catches any unwinding, so the function may panic or raise an
/// error. But it catches inline, reads the arguments directly, and enters pgrx's guard only to
/// report an error.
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

/// A parameter type of an [`inline_extern!`] function.
pub trait Parameter {
    /// # Safety
    /// `fcinfo` belongs to the current call. If `Self` is a SQL argument, the argument at index
    /// `taken` has that type and is not null.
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
/// `fcinfo` belongs to a call from PostgreSQL, and no Rust frame between PostgreSQL's and this one
/// has anything to drop.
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

/// Resumes the caught panic inside pgrx's guard, which raises it as a PostgreSQL error. That error
/// longjmps over the caller's frame.
#[pg_guard]
#[cold]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
unsafe extern "C-unwind" fn report(cause: Box<dyn Any + Send>) -> Datum {
    panic::resume_unwind(cause)
}
