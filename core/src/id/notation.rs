//! The ways in which an ID that holds a time can be written.

use super::encoding::DecodeError;
use super::ksuid::Ksuid;
use super::layout::{Layout, presets};
use super::object_id::ObjectId;
use super::timed::TIME_SHIFT;
use super::typeid::TypeId;
use super::{decimal, ulid, uuid, xid};

/// What SQL's `id_timestamp` takes as a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each has its module")]
pub enum Notation {
    Ulid,
    Uuid,
    TypeId,
    Ksuid,
    ObjectId,
    Xid,
    /// A Snowflake ID of this layout, in decimal.
    Snowflake(Layout),
}

impl Notation {
    /// Returns every notation that has a name: the other formats, and then the Snowflake presets.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let formats = [
            ("uuid", Self::Uuid),
            ("ulid", Self::Ulid),
            ("typeid", Self::TypeId),
            ("ksuid", Self::Ksuid),
            ("objectid", Self::ObjectId),
            ("xid", Self::Xid),
        ];
        formats.into_iter().chain(presets().map(|(name, layout)| (name, Self::Snowflake(layout))))
    }

    /// Returns the notation with this name, ignoring case.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|(known, _)| name.trim().eq_ignore_ascii_case(known)).map(|(_, it)| it)
    }

    /// Returns an ID's time in Unix microseconds, or `None` for a valid ID that has no time.
    #[inline]
    pub fn time_us(self, text: &str) -> Result<Option<i128>, DecodeError> {
        let from_ms = |time_ms: i64| i128::from(time_ms) * 1000;
        Ok(match self {
            Self::Ulid => Some(from_ms((ulid::parse(text)? >> TIME_SHIFT) as i64)),
            Self::Uuid => uuid::time_us(uuid::parse(text)?).map(i128::from),
            Self::TypeId => TypeId::parse(text)?.time_us().map(i128::from),
            Self::Ksuid => Some(from_ms(Ksuid::parse(text)?.time_ms())),
            Self::ObjectId => Some(from_ms(ObjectId::parse(text)?.time_ms())),
            Self::Xid => Some(from_ms(xid::parse(text)?.time_ms())),
            Self::Snowflake(layout) => {
                layout.decode(decimal::parse(text)?).map(|it| from_ms(it.time_ms))
            }
        })
    }
}
