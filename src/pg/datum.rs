//! SQL values as Rust types. Each `api.sql` must agree with the functions in its `api.rs`.

use std::borrow::Cow;
use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;
use std::ops::Bound;
use std::ptr;

use pgrx::pg_sys::{self, Datum, Oid};
use sequencer_core::id::time;

use super::error::{Code, Error};
use super::{function, input, text};

/// A type that a SQL function can take as an argument. [`argument!`] implements this trait.
pub trait Argument {
    /// # Safety
    /// `datum` has the SQL type that `Self` represents, and lasts as long as the result.
    unsafe fn read(datum: Datum) -> Self;
}

/// Lets functions take a type, given the body of [`Argument::read`].
macro_rules! argument {
    ($type:ty, |$datum:ident| $read:expr) => {
        #[allow(clippy::extra_unused_lifetimes, reason = "only some types borrow")]
        impl<'call> $crate::pg::datum::Argument for $type {
            #[inline]
            unsafe fn read($datum: pgrx::pg_sys::Datum) -> Self {
                $read
            }
        }

        // SAFETY: the argument is declared as the type that `$read` expects.
        unsafe impl<'call> pgrx::callconv::ArgAbi<'call> for $type {
            #[inline]
            unsafe fn unbox_arg_unchecked(arg: pgrx::callconv::Arg<'_, 'call>) -> Self {
                // SAFETY: any argument can be read as a datum, and this one as its declared type.
                unsafe {
                    let datum = arg.unbox_arg_using_from_datum().expect("it is not null");
                    $crate::pg::datum::Argument::read(datum)
                }
            }
        }
    };
}

/// A type that a SQL function can return. [`result!`] implements this trait.
pub trait Returned {
    /// Returns the value's datum, or `None` for NULL.
    fn write(self) -> Option<Datum>;
}

impl Returned for i64 {
    #[inline(always)]
    fn write(self) -> Option<Datum> {
        Some(self.into())
    }
}

impl<R: Returned> Returned for Option<R> {
    #[inline(always)]
    fn write(self) -> Option<Datum> {
        self?.write()
    }
}

/// Lets functions return a type, given how to make a datum of it.
macro_rules! result {
    ($type:ty, |$value:pat_param| $write:expr) => {
        impl $crate::pg::datum::Returned for $type {
            #[inline(always)]
            fn write(self) -> Option<pgrx::pg_sys::Datum> {
                let $value = self;
                Some($write)
            }
        }

        // SAFETY: the result is declared as the type that `$write` makes.
        unsafe impl pgrx::callconv::BoxRet for $type {
            #[inline(always)]
            unsafe fn box_into<'call>(
                self,
                fcinfo: &mut pgrx::callconv::FcInfo<'call>,
            ) -> pgrx::datum::Datum<'call> {
                let $value = self;
                let datum = $write;
                // SAFETY: as above.
                unsafe { fcinfo.return_raw_datum(datum) }
            }
        }
    };
}

pub(crate) use {argument, result};

/// Returns a pointer to a copy of `bytes` in the current memory context.
#[inline(always)]
pub fn allocate<const N: usize>(bytes: [u8; N]) -> Datum {
    let memory = palloc(N);
    // SAFETY: `memory` has room for `N` bytes.
    unsafe { memory.cast::<[u8; N]>().write(bytes) };
    Datum::from(memory)
}

/// Allocates `size` bytes in the current memory context.
#[inline(always)]
fn palloc(size: usize) -> *mut u8 {
    unsafe extern "C" {
        /// pgrx's binding would set up a jump buffer first, which costs more than the call.
        fn palloc_extended(size: usize, flags: c_int) -> *mut c_void;
    }

    #[cold]
    #[inline(never)]
    fn palloc_or_raise(size: usize) -> *mut c_void {
        // SAFETY: this call has no preconditions in a backend.
        unsafe { pg_sys::palloc(size) }
    }

    // SAFETY: for so small a size, this call raises no error, and returns null or writable memory.
    let memory = (size <= 1024)
        .then(|| unsafe { palloc_extended(size, pg_sys::MCXT_ALLOC_NO_OOM as c_int) });
    memory.filter(|memory| !memory.is_null()).unwrap_or_else(|| palloc_or_raise(size)).cast()
}

/// A `text` argument, in the database's encoding. Unlike reading a `&[u8]`, reading this calls into
/// PostgreSQL only if the value is toasted.
#[derive(Clone, Copy)]
pub struct Text<'call>(pub &'call [u8]);

pgrx::impl_sql_translatable!(Text<'_>, "text");
argument!(Text<'call>, |datum| {
    // SAFETY: the datum is a `text`, and any copy lasts as long as the call's memory context.
    unsafe {
        let mut text: *mut pg_sys::varlena = datum.cast_mut_ptr();
        if pgrx::varatt_is_1b_e(text) || pgrx::varatt_is_4b_c(text) {
            text = pg_sys::pg_detoast_datum_packed(text);
        }
        Self(pgrx::varlena_to_byte_slice(text))
    }
});

/// A result that may point into the current memory context. Safe code can leave that context and
/// so free it, as `Spi::connect` does, which is why it is checked when the result is returned.
pub struct InContext(Datum, pg_sys::MemoryContext);

impl InContext {
    #[inline(always)]
    pub fn new(datum: Datum) -> Self {
        // SAFETY: only this thread writes the variable.
        Self(datum, unsafe { pg_sys::CurrentMemoryContext })
    }

    #[inline(always)]
    pub fn into_datum(self) -> Datum {
        assert!(Self::new(self.0).1 == self.1, "a result was made in another memory context");
        self.0
    }
}

/// A newly allocated `text`, for a function to return.
pub struct NewText(InContext);

impl NewText {
    /// Copies `bytes`, which must be in the database's encoding.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        let size = pg_sys::VARHDRSZ + bytes.len();
        let text = palloc(size);
        // SAFETY: `text` has room for the header and the bytes, and any size that `palloc` accepts
        // fits in a varlena header.
        unsafe {
            pgrx::set_varsize_4b(text.cast(), size as i32);
            text.add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        Self(InContext::new(text.into()))
    }
}

pgrx::impl_sql_translatable!(NewText, "text");
result!(NewText, |NewText(text)| text.into_datum());

/// One of the extension's 16-byte types. It has no fixed OID, so we know it by its output function.
#[derive(Clone, Copy)]
pub struct OwnType {
    /// The output function's C symbol. The library's path is ignored, since it can be anything.
    pub output: &'static str,
}

impl OwnType {
    /// Whether `candidate` is this type, or a domain over it.
    pub fn is(self, candidate: Oid) -> bool {
        let mut output = Oid::INVALID;
        // SAFETY: catalog look-ups, inside a transaction.
        let length = unsafe {
            pg_sys::getTypeOutputInfo(candidate, &mut output, &mut false);
            pg_sys::get_typlen(candidate)
        };
        length == 16
            && function::library_and_symbol(output).is_some_and(|[_, it]| it == self.output)
    }
}

/// A `ulid` or a `uuid`.
#[derive(Clone, Copy)]
pub struct Uuid(pub u128);

pgrx::impl_sql_translatable!(Uuid, "uuid");
argument!(Uuid, |datum| {
    // SAFETY: the datum points at 16 bytes.
    Self(u128::from_be_bytes(unsafe { *datum.cast_mut_ptr() }))
});
result!(Uuid, |Uuid(value)| allocate(value.to_be_bytes()));

/// A `timestamptz` or `timestamp`: microseconds since 2000, with the ends of `i64` for infinity.
#[derive(Clone, Copy)]
pub struct Timestamp(pub i64);

impl Timestamp {
    const EPOCH_MS: i64 = 946_684_800_000;
    pub const MINUS_INFINITY: Self = Self(i64::MIN);
    pub const INFINITY: Self = Self(i64::MAX);
    /// PostgreSQL's `MIN_TIMESTAMP` and `END_TIMESTAMP`.
    const FINITE: std::ops::Range<i64> = -211_813_488_000_000_000..9_223_371_331_200_000_000;

    pub fn end(is_upper: bool) -> Self {
        if is_upper { Self::INFINITY } else { Self::MINUS_INFINITY }
    }

    /// Returns the next or the previous microsecond. An infinity is unchanged, and a step out of
    /// the finite range gives an infinity.
    pub fn next(self, is_later: bool) -> Self {
        match self.0.saturating_add(if is_later { 1 } else { -1 }) {
            next if Self::FINITE.contains(&next) => Self(next),
            beyond => Self::end(beyond > 0),
        }
    }

    /// Converts from Unix milliseconds. A time too late for a `timestamptz` becomes infinity.
    #[inline]
    pub fn from_ms(time_ms: i64) -> Self {
        if time_ms > time::MAX_MS {
            Self::INFINITY
        } else {
            Self((time_ms - Self::EPOCH_MS) * 1000)
        }
    }

    /// Converts from Unix microseconds, which must be in range for a `timestamptz`.
    #[inline]
    pub fn from_us(time_us: impl Into<i128>) -> Self {
        Self((time_us.into() - i128::from(Self::EPOCH_MS) * 1000) as i64)
    }

    /// Returns Unix microseconds. An infinity gives a value beyond every finite time.
    pub fn us(self) -> i128 {
        i128::from(self.0) + i128::from(Self::EPOCH_MS) * 1000
    }

    /// Returns Unix milliseconds, rounded down. An infinity gives `i64::MIN` or `i64::MAX`.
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
argument!(Name, |datum| {
    // SAFETY: a name is a C string.
    Self(unsafe { text::from_c(datum.cast_mut_ptr()) })
});

/// A `text` that holds a short name, such as a time zone's. It is truncated to `TZ_STRLEN_MAX`
/// bytes, since PostgreSQL reads no more of such a name either.
pub struct ShortName(pub String);

pgrx::impl_sql_translatable!(ShortName, "text");
argument!(ShortName, |datum| {
    let mut word = [0; pg_sys::TZ_STRLEN_MAX as usize + 1];
    // SAFETY: the datum is a `text`, and the call truncates it to a C string that fits in `word`.
    unsafe {
        pg_sys::text_to_cstring_buffer(datum.cast_mut_ptr(), word.as_mut_ptr(), word.len());
        Self(text::from_c(word.as_ptr()))
    }
});

/// A `tstzrange`: its lower and upper bound, or `None` if it is empty.
pub struct TimeRange(pub Option<[Bound<Timestamp>; 2]>);

pgrx::impl_sql_translatable!(TimeRange, "tstzrange");
argument!(TimeRange, |datum| {
    let ([mut lower, mut upper], mut is_empty) = ([pg_sys::RangeBound::default(); 2], false);
    // SAFETY: the datum is a `tstzrange`.
    unsafe {
        let of_type =
            pg_sys::lookup_type_cache(pg_sys::TSTZRANGEOID, pg_sys::TYPECACHE_RANGE_INFO as c_int);
        let range = pg_sys::pg_detoast_datum(datum.cast_mut_ptr());
        pg_sys::range_deserialize(of_type, range.cast(), &mut lower, &mut upper, &mut is_empty);
    }
    let read = |end: pg_sys::RangeBound| match Timestamp(end.val.value() as i64) {
        _ if end.infinite => Bound::Unbounded,
        at if end.inclusive => Bound::Included(at),
        at => Bound::Excluded(at),
    };
    Self((!is_empty).then(|| [lower, upper].map(read)))
});

/// A `jsonb`, which lasts as long as the call.
pub struct Json<'call>(Datum, PhantomData<&'call ()>);

pgrx::impl_sql_translatable!(Json<'_>, "jsonb");
argument!(Json<'call>, |datum| Self(datum, PhantomData));

impl Json<'_> {
    /// Returns the value as text, or an error if it is too long. `what` names it in the error.
    pub fn input(&self, what: &str) -> Result<String, Error> {
        // A few stored bytes can print as 131,072 digits, so check the stored size before printing.
        // A value whose text is within the limit is stored in at most 4 times the limit.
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
            input::read(what, json.expect("output is never null").to_bytes()).map(Cow::into_owned)
        }
    }
}

/// A receive function's argument: the unread rest of the message. Reading it consumes the message.
pub struct Received<'call>(pub &'call [u8]);

pgrx::impl_sql_translatable!(Received<'_>, "internal");
argument!(Received<'call>, |datum| {
    // SAFETY: the datum is a `StringInfo`, which has `length` bytes left.
    unsafe {
        let message: pg_sys::StringInfo = datum.cast_mut_ptr();
        let length = (*message).len - (*message).cursor;
        let bytes = pg_sys::pq_getmsgbytes(message, length);
        Self(std::slice::from_raw_parts(bytes.cast(), length as usize))
    }
});

/// The size limit of a [`Names`] array, which is enough for some 100,000 names.
const MAX_BYTES: usize = 8 << 20;

/// A `text[]`, `name[]` or `regclass[]`, which lasts as long as the call.
pub struct Names<'call>(Datum, PhantomData<&'call ()>);

pgrx::impl_sql_translatable!(Names<'_>, "text[]");
argument!(Names<'call>, |datum| Self(datum, PhantomData));

impl Names<'_> {
    /// Returns the elements as [`text::verbatim`] strings, or as decimal OIDs for a `regclass[]`.
    /// `what` names the argument in errors.
    pub fn read(&self, what: &str) -> Result<Vec<String>, Error> {
        // SAFETY: the datum is such an array, and its parts are in the call's memory context.
        unsafe {
            if pg_sys::toast_raw_datum_size(self.0) > MAX_BYTES {
                let error =
                    Error::new(Code::ERRCODE_PROGRAM_LIMIT_EXCEEDED, format!("{what} is too long"));
                return Err(error.detail(format!("The limit is {} MB.", MAX_BYTES >> 20)));
            }
            let array: *mut pg_sys::ArrayType =
                pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast();
            if pg_sys::array_contains_nulls(array) {
                let message = format!("{what} must not contain nulls");
                return Err(Error::new(Code::ERRCODE_NULL_VALUE_NOT_ALLOWED, message));
            }
            let element = (*array).elemtype;
            let (mut length, mut is_by_value, mut align) = (0, false, 0);
            pg_sys::get_typlenbyvalalign(element, &mut length, &mut is_by_value, &mut align);
            let (mut items, mut count) = (ptr::null_mut(), 0);
            pg_sys::deconstruct_array(
                array,
                element,
                length.into(),
                is_by_value,
                align,
                &mut items,
                ptr::null_mut(),
                &mut count,
            );
            let read = |item: &Datum| match element {
                pg_sys::REGCLASSOID => (item.value() as u32).to_string(),
                pg_sys::NAMEOID => text::from_c(item.cast_mut_ptr()),
                _ => text::from_c(pg_sys::text_to_cstring(item.cast_mut_ptr())),
            };
            Ok(std::slice::from_raw_parts(items, count as usize).iter().map(read).collect())
        }
    }
}
