//! Arrays of names, as arguments.

use std::marker::PhantomData;
use std::ptr;

use pgrx::pg_sys::{self, Datum};

use super::datum::argument;
use super::error::{Code, Error};
use super::text;

/// Room for some 100,000 names.
const MAX_BYTES: usize = 8 << 20;

/// A `text[]`, `name[]` or `regclass[]`, which lasts as long as the call.
pub struct Names<'call>(Datum, PhantomData<&'call ()>);

pgrx::impl_sql_translatable!(Names<'_>, "text[]");
argument!(Names<'call>, |datum| Self(datum, PhantomData));

impl Names<'_> {
    /// Its elements verbatim, or as OIDs if they are relations. `what` names the argument.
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
