//! One row of a function's output parameters.

use std::ptr;

use pgrx::callconv::{BoxRet, FcInfo};
use pgrx::datetime::Interval;
use pgrx::pg_sys::{self, Datum};
use pgrx::{IntoDatum, PgTupleDesc};

use super::datum::{self, OwnType, Timestamp};
use super::error::{Code, Error};
use super::text;

/// A result row, built with [`row!`]. Returning it checks it against the function's declaration.
pub struct Row(pub Vec<Value>);

macro_rules! row {
    ($($column:expr),+ $(,)?) => {
        $crate::pg::row::Row(vec![$($column.into()),+])
    };
}
pub(crate) use row;

/// The value of one column. Any text in it must consist of ASCII and [`text::verbatim`] strings.
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i32),
    Bigint(i64),
    Float(f64),
    Timestamp(Timestamp),
    Interval(Interval),
    Text(String),
    Texts(Vec<String>),
    Json(serde_json::Value),
    Own(OwnType, [u8; 16]),
}

macro_rules! conversions {
    ($($type:ty => $variant:ident,)+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

conversions! {
    bool => Boolean,
    i32 => Integer,
    i64 => Bigint,
    f64 => Float,
    Timestamp => Timestamp,
    Interval => Interval,
    &str => Text,
    String => Text,
    Vec<String> => Texts,
    serde_json::Value => Json,
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

impl Value {
    fn has_type(&self, declared: pg_sys::Oid) -> bool {
        match self {
            Self::Null => true,
            Self::Boolean(_) => declared == pg_sys::BOOLOID,
            Self::Integer(_) => declared == pg_sys::INT4OID,
            Self::Bigint(_) => declared == pg_sys::INT8OID,
            Self::Float(_) => declared == pg_sys::FLOAT8OID,
            Self::Timestamp(_) => declared == pg_sys::TIMESTAMPTZOID,
            Self::Interval(_) => declared == pg_sys::INTERVALOID,
            Self::Text(_) => declared == pg_sys::TEXTOID,
            Self::Texts(_) => declared == pg_sys::TEXTARRAYOID,
            Self::Json(_) => declared == pg_sys::JSONBOID,
            Self::Own(own, _) => own.is(declared),
        }
    }

    fn into_datum(self) -> Option<Datum> {
        match self {
            Self::Null => None,
            Self::Boolean(value) => value.into_datum(),
            Self::Integer(value) => value.into_datum(),
            Self::Bigint(value) => value.into_datum(),
            Self::Float(value) => value.into_datum(),
            Self::Timestamp(value) => value.0.into_datum(),
            Self::Interval(value) => value.into_datum(),
            Self::Text(value) => Some(text::to_datum(&value)),
            Self::Texts(values) => {
                let mut texts: Vec<_> = values.iter().map(|value| text::to_datum(value)).collect();
                let (count, align) = (texts.len() as i32, pg_sys::TYPALIGN_INT as _);
                // SAFETY: `texts` has `count` elements, and this is how a `text` is stored.
                Some(Datum::from(unsafe {
                    pg_sys::construct_array(
                        texts.as_mut_ptr(),
                        count,
                        pg_sys::TEXTOID,
                        -1,
                        false,
                        align,
                    )
                }))
            }
            Self::Json(value) => pgrx::JsonB(value).into_datum(),
            Self::Own(_, bytes) => Some(datum::allocate(bytes)),
        }
    }
}

pgrx::impl_sql_translatable!(Row, "record");

// SAFETY: `box_into` forms a tuple only if the values have the declared types.
unsafe impl BoxRet for Row {
    unsafe fn box_into<'call>(self, fcinfo: &mut FcInfo<'call>) -> pgrx::datum::Datum<'call> {
        let mut descriptor = ptr::null_mut();
        // SAFETY: `fcinfo` is the current call's, and `PgTupleDesc` only borrows the descriptor.
        let declared = unsafe {
            pg_sys::get_call_result_type(fcinfo.as_mut_ptr(), ptr::null_mut(), &mut descriptor);
            (!descriptor.is_null()).then(|| PgTupleDesc::from_pg_unchecked(descriptor))
        };
        let is_as_declared = declared.is_some_and(|columns| {
            columns.len() == self.0.len()
                && columns
                    .iter()
                    .zip(&self.0)
                    .all(|(column, value)| value.has_type(column.atttypid))
        });
        if !is_as_declared {
            let message = "function return row and declared return row do not match";
            Error::new(Code::ERRCODE_DATATYPE_MISMATCH, message).raise();
        }
        let datums = self.0.into_iter().map(Value::into_datum);
        let (mut values, mut nulls): (Vec<_>, Vec<_>) =
            datums.map(|datum| (datum.unwrap_or(Datum::null()), datum.is_none())).unzip();
        // SAFETY: the arrays have the descriptor's length and types.
        unsafe {
            let descriptor = pg_sys::BlessTupleDesc(descriptor);
            let tuple =
                pg_sys::heap_form_tuple(descriptor, values.as_mut_ptr(), nulls.as_mut_ptr());
            fcinfo.return_raw_datum(pg_sys::HeapTupleHeaderGetDatum((*tuple).t_data))
        }
    }
}
