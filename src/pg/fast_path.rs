//! Entry points for the few functions that cost less than pgrx's guard around them.
//!
//! The guard turns panics into errors, and lets errors unwind Rust's frames. A call that can do
//! neither has no need of it. So these first make an attempt that gives up rather than fail, and
//! enter the guard only to do the call in full.

use pgrx::pg_sys::{self, Datum};

use super::datum::{SnowflakeLayout, UlidText, Uuid};
use super::extension::Extension;

/// Exports a function as `#[pg_extern]` would, from an attempt and the call in full.
/// The attempt must not panic, nor call anything that can raise an error.
macro_rules! fast_path {
    ($name:literal, $attempt:expr, $in_full:expr) => {
        #[allow(unsafe_code)]
        const _: () = {
            use pgrx::pg_sys::{Datum, FunctionCallInfo, Pg_finfo_record};

            #[unsafe(export_name = concat!("pg_finfo_", $name, "_wrapper"))]
            extern "C" fn calling_convention() -> &'static Pg_finfo_record {
                &Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!($name, "_wrapper"))]
            unsafe extern "C-unwind" fn entry(fcinfo: FunctionCallInfo) -> Datum {
                let (attempt, in_full) = ($attempt, $in_full);
                // SAFETY: PostgreSQL calls this as `sql/` declares it, and this frame owns nothing.
                unsafe { $crate::pg::fast_path::call(fcinfo, attempt, in_full) }
            }
        };
    };
}
pub(crate) use fast_path;

/// # Safety
/// `fcinfo` is that of a strict function with the argument `A` and the result `R`, which
/// PostgreSQL is calling directly.
#[inline(always)]
pub unsafe fn call<A: Argument, R: Returned>(
    fcinfo: pg_sys::FunctionCallInfo,
    attempt: impl FnOnce(A) -> Option<R> + Copy,
    in_full: impl FnOnce(A, Extension) -> R + Copy,
) -> Datum {
    // SAFETY: the caller's promise. Everything on this frame is `Copy`, so an error may jump over it.
    unsafe {
        let guarded = move || in_full(A::read(fcinfo), Extension::of((*(*fcinfo).flinfo).fn_oid));
        attempt(A::read(fcinfo))
            .unwrap_or_else(|| pg_sys::panic::pgrx_extern_c_guard(guarded))
            .into_datum()
    }
}

pub trait Argument: Copy {
    /// # Safety
    /// This is the type of the call's only argument, or `()` if it has none.
    unsafe fn read(fcinfo: pg_sys::FunctionCallInfo) -> Self;
}

pub trait Returned: Copy {
    /// # Safety
    /// No frame between here and PostgreSQL's owns anything, since running out of memory jumps over them.
    unsafe fn into_datum(self) -> Datum;
}

impl Argument for () {
    unsafe fn read(_: pg_sys::FunctionCallInfo) {}
}

impl Argument for SnowflakeLayout {
    #[inline]
    unsafe fn read(fcinfo: pg_sys::FunctionCallInfo) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::read((*(*fcinfo).args.as_ptr()).value) }
    }
}

impl Argument for Uuid {
    #[inline]
    unsafe fn read(fcinfo: pg_sys::FunctionCallInfo) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::read((*(*fcinfo).args.as_ptr()).value) }
    }
}

impl Returned for i64 {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        self.into()
    }
}

impl Returned for Uuid {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        // SAFETY: the caller's promise.
        unsafe { allocate(self.0.to_be_bytes()) }
    }
}

impl Returned for UlidText {
    #[inline]
    unsafe fn into_datum(self) -> Datum {
        let mut terminated = [0; 27];
        terminated[..26].copy_from_slice(&self.0);
        // SAFETY: the caller's promise.
        unsafe { allocate(terminated) }
    }
}

/// # Safety
/// As for [`Returned::into_datum`].
#[inline]
unsafe fn allocate<const N: usize>(bytes: [u8; N]) -> Datum {
    unsafe extern "C-unwind" {
        /// pgrx's binding would set up a jump buffer first.
        fn palloc(size: usize) -> *mut std::ffi::c_void;
    }

    // SAFETY: palloc returns `N` writable bytes, or does not return.
    unsafe {
        let copy = palloc(N).cast::<[u8; N]>();
        copy.write(bytes);
        Datum::from(copy)
    }
}
