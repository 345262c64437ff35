//! Reading a JSON object of options, and naming the key that is wrong.

use sequencer_core::id::excerpt;
use sequencer_core::id::layout::{Layout, ParseError};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Number;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    #[error("Expected a JSON object.")]
    NotAnObject,
    #[error("Key \"{key}\": {problem}.")]
    Key { key: String, problem: String },
    #[error("The plan has {found} {what}; the limit is {limit}.")]
    TooLarge { what: &'static str, found: i128, limit: i64 },
}

pub(super) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, InputError> {
    // serde would also fill a struct from an array.
    if !json.trim_start().starts_with('{') {
        return Err(InputError::NotAnObject);
    }
    let mut reader = serde_json::Deserializer::from_str(json);
    let options = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let problem = error.inner().to_string();
        let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
        InputError::Key {
            key: excerpt(&error.path().to_string()),
            problem: problem.trim_end_matches('.').replace('`', "\""),
        }
    })?;
    reader.end().map(|()| options).map_err(|_| InputError::NotAnObject)
}

/// A whole number within limits. As in JSON itself, `1000` and `1000.0` are the same number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Whole<const MIN: i64, const MAX: i64 = { i64::MAX }>(pub i64);

impl<'de, const MIN: i64, const MAX: i64> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = Number::deserialize(deserializer)?;
        let is_exact = |float: &f64| float.fract() == 0.0 && float.abs() < 2_f64.powi(53);
        let whole =
            number.as_i64().or_else(|| number.as_f64().filter(is_exact).map(|float| float as i64));
        whole.filter(|whole| (MIN..=MAX).contains(whole)).map(Self).ok_or_else(|| {
            D::Error::custom(format!(
                "must be a whole number between {MIN} and {MAX}, not {number}"
            ))
        })
    }
}

/// A layout, given as text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GivenLayout(pub Layout);

impl<'de> Deserialize<'de> for GivenLayout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map(Self).map_err(|cause: ParseError| match cause {
            ParseError::AmbiguousEpoch { .. } => {
                D::Error::custom(format!("{cause} {}", cause.hint()))
            }
            _ => D::Error::custom(cause),
        })
    }
}
