//! SQL values as Rust types. The declarations in `sql/` must agree with the functions in `api`.

use std::borrow::Cow;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr;

use pgrx::callconv::{Arg, ArgAbi, BoxRet, FcInfo};
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{FromDatum, IntoDatum};
use sequencer_core::id::layout::Layout;
use sequencer_core::id::time;

use super::error::{Code, Error};
use super::{input, text};

/// Lets functions take a type, given how to read it from a datum that is not null.
macro_rules! argument {
    ($type:ty, |$datum:ident| $read:expr) => {
        // SAFETY: `sql/` declares the argument as the type that `$read` expects.
        unsafe impl<'call> ArgAbi<'call> for $type {
            #[inline]
            unsafe fn unbox_arg_unchecked(arg: Arg<'_, 'call>) -> Self {
                // SAFETY: any argument can be read as a datum, and this one as its declared type.
                unsafe {
                    let $datum: Datum = arg.unbox_arg_using_from_datum().expect("it is not null");
                    $read
                }
            }
        }
    };
}

/// Lets functions return a type, alone or in a [`Row`], given how to make a datum of it.
macro_rules! result {
    ($type:ty, |$value:pat_param| $write:expr) => {
        impl IntoDatum for $type {
            #[inline]
            fn into_datum(self) -> Option<Datum> {
                let $value = self;
                Some($write)
            }

            /// Only arrays and SPI ask, and neither is given this type.
            fn type_oid() -> Oid {
                Oid::INVALID
            }
        }

        // SAFETY: `sql/` declares the result as the type that `$write` makes.
        unsafe impl BoxRet for $type {
            #[inline]
            unsafe fn box_into<'call>(
                self,
                fcinfo: &mut FcInfo<'call>,
            ) -> pgrx::datum::Datum<'call> {
                let $value = self;
                let datum = $write;
                // SAFETY: as above.
                unsafe { fcinfo.return_raw_datum(datum) }
            }
        }
    };
}

/// A copy of `bytes` in the current memory context.
#[inline]
fn allocate<const N: usize>(bytes: [u8; N]) -> Datum {
    // SAFETY: palloc returns `N` writable bytes, or raises an error.
    unsafe {
        let copy = pg_sys::palloc(N).cast::<[u8; N]>();
        copy.write(bytes);
        Datum::from(copy)
    }
}

/// A `ulid` or a `uuid`.
#[derive(Clone, Copy)]
pub struct Uuid(pub u128);

impl Uuid {
    /// # Safety
    /// `datum` is a `ulid` or a `uuid`.
    #[inline]
    pub unsafe fn read(datum: Datum) -> Self {
        // SAFETY: the datum points at 16 bytes.
        Self(u128::from_be_bytes(unsafe { datum.cast_mut_ptr::<[u8; 16]>().read() }))
    }
}

pgrx::impl_sql_translatable!(Uuid, "uuid");
argument!(Uuid, |datum| Self::read(datum));
result!(Uuid, |Uuid(value)| allocate(value.to_be_bytes()));

/// A `snowflake_layout`.
#[derive(Clone, Copy)]
pub struct SnowflakeLayout(pub Layout);

impl SnowflakeLayout {
    /// # Safety
    /// `datum` is a `snowflake_layout`.
    #[inline]
    pub unsafe fn read(datum: Datum) -> Self {
        // SAFETY: the datum points at 16 bytes.
        Self(Layout::from_bytes(unsafe { &*datum.cast_mut_ptr() }))
    }
}

pgrx::impl_sql_translatable!(SnowflakeLayout, "snowflake_layout");
argument!(SnowflakeLayout, |datum| Self::read(datum));
result!(SnowflakeLayout, |SnowflakeLayout(layout)| allocate(layout.to_bytes()));

/// A `timestamptz` or `timestamp`: microseconds since 2000, with the ends of `i64` for infinity.
#[derive(Clone, Copy)]
pub struct Timestamp(pub i64);

impl Timestamp {
    const EPOCH_MS: i64 = 946_684_800_000;
    pub const MINUS_INFINITY: Self = Self(i64::MIN);
    pub const INFINITY: Self = Self(i64::MAX);

    /// A time that is too late to be held becomes infinity.
    #[inline]
    pub fn from_ms(time_ms: i64) -> Self {
        if time_ms > time::MAX_MS {
            Self::INFINITY
        } else {
            Self((time_ms - Self::EPOCH_MS) * 1000)
        }
    }

    /// Unix microseconds. An infinity is beyond every finite time.
    pub fn us(self) -> i128 {
        i128::from(self.0) + i128::from(Self::EPOCH_MS) * 1000
    }

    /// The Unix millisecond that holds this time.
    pub fn ms(self) -> i64 {
        match self.0 {
            infinite @ (i64::MIN | i64::MAX) => infinite,
            micros => micros.div_euclid(1000) + Self::EPOCH_MS,
        }
    }
}

pgrx::impl_sql_translatable!(Timestamp, "timestamptz");
argument!(Timestamp, |datum| Self(datum.value() as i64));
result!(Timestamp, |Timestamp(micros)| Datum::from(micros));

/// A `date`: days since 2000.
pub struct Date(pub i32);

pgrx::impl_sql_translatable!(Date, "date");
argument!(Date, |datum| Self(datum.value() as i32));

/// A `name`.
pub struct Name(pub String);

pgrx::impl_sql_translatable!(Name, "name");
argument!(Name, |datum| Self(text::from_c(datum.cast_mut_ptr())));

/// A `jsonb`, which lasts as long as the call.
pub struct Json<'call>(Datum, PhantomData<&'call ()>);

pgrx::impl_sql_translatable!(Json<'_>, "jsonb");
argument!(Json<'call>, |datum| Self(datum, PhantomData));

impl Json<'_> {
    /// Its text, which is about to be parsed as a `what`.
    pub fn input(&self, what: &str) -> Result<Cow<'_, str>, Error> {
        // A few stored bytes can print as 131,072 digits, so the text is not worked out for a
        // value that is too large already. One that prints within the limit stores in 4 times that.
        // SAFETY: the datum is a `jsonb`, and its text is in the call's memory context.
        unsafe {
            if pg_sys::toast_raw_datum_size(self.0) > 5 * input::MAX_BYTES {
                let error = Error::new(
                    Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                    format!("input for {what} is too long"),
                );
                return Err(error.detail(format!("The limit is {} bytes.", input::MAX_BYTES)));
            }
            let json = pgrx::direct_function_call::<&CStr>(pg_sys::jsonb_out, &[Some(self.0)]);
            input::read(what, json.expect("output is never null").to_bytes())
        }
    }
}

/// What the planner passes to a support function.
pub struct SupportRequest(pub *mut pg_sys::Node);

pgrx::impl_sql_translatable!(SupportRequest, "internal");
argument!(SupportRequest, |datum| Self(datum.cast_mut_ptr()));

/// What it gets back. A null pointer declines.
pub struct SupportAnswer(pub *mut pg_sys::Node);

pgrx::impl_sql_translatable!(SupportAnswer, "internal");
result!(SupportAnswer, |SupportAnswer(node)| Datum::from(node));

/// The unread part of a message, which a receive function takes and uses up.
pub struct Received<'call>(pub &'call [u8]);

pgrx::impl_sql_translatable!(Received<'_>, "internal");
argument!(Received<'call>, |datum| {
    let message: pg_sys::StringInfo = datum.cast_mut_ptr();
    let length = (*message).len - (*message).cursor;
    let bytes = pg_sys::pq_getmsgbytes(message, length);
    Self(std::slice::from_raw_parts(bytes.cast(), length as usize))
});

/// A `text` that may hold more than ASCII.
pub struct Text(pub String);

result!(Text, |Text(text)| text::encode(&text)
    .to_bytes()
    .into_datum()
    .expect("bytes are never null"));

/// The `cstring` of a ULID.
#[derive(Clone, Copy)]
pub struct UlidText(pub [u8; 26]);

/// One row of a function's output parameters. [`row!`] makes one.
pub struct Row(pub Vec<Option<Datum>>);

macro_rules! row {
    ($($column:expr),+ $(,)?) => {
        $crate::pg::datum::Row(vec![$(pgrx::IntoDatum::into_datum($column)),+])
    };
}
pub(crate) use row;

pgrx::impl_sql_translatable!(Row, "record");

// SAFETY: `sql/` declares the columns as the types that the function puts in the row.
unsafe impl BoxRet for Row {
    unsafe fn box_into<'call>(self, fcinfo: &mut FcInfo<'call>) -> pgrx::datum::Datum<'call> {
        let mut nulls: Vec<_> = self.0.iter().map(Option::is_none).collect();
        let mut values: Vec<_> =
            self.0.iter().map(|column| column.unwrap_or(Datum::null())).collect();
        let mut descriptor = ptr::null_mut();
        // SAFETY: the descriptor is checked to have as many columns as the arrays.
        unsafe {
            pg_sys::get_call_result_type(fcinfo.as_mut_ptr(), ptr::null_mut(), &mut descriptor);
            assert_eq!(
                descriptor.as_ref().map(|descriptor| descriptor.natts as usize),
                Some(values.len())
            );
            let tuple = pg_sys::heap_form_tuple(
                pg_sys::BlessTupleDesc(descriptor),
                values.as_mut_ptr(),
                nulls.as_mut_ptr(),
            );
            fcinfo.return_raw_datum(pg_sys::HeapTupleHeaderGetDatum((*tuple).t_data))
        }
    }
}

/// The text in a `text` datum, in the database's encoding.
///
/// # Safety
/// `datum` is a `text` that lasts as long as the result.
pub unsafe fn text_bytes<'a>(datum: Datum) -> &'a [u8] {
    // SAFETY: `text` is laid out as `bytea` is.
    unsafe { FromDatum::from_datum(datum, false) }.unwrap_or_default()
}
