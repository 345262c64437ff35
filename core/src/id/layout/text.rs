//! A layout as text: a preset's name, or its fields from high bits to low.
//!
//! ```text
//! time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 tick:1ms
//! ```

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::fields::{Field, Layout, MAX_SEQUENCE_BITS, MAX_SLOT_BITS, MAX_WORKER_BITS, Tick};
use crate::id::excerpt;
use crate::id::time::Iso;

/// The presets' names and fields. A name never changes its meaning.
pub const PRESETS: [(&str, &str); 12] = [
    ("default", "time:41 node:5 slot:5 sequence:12"),
    ("cluster", "time:41 node:10 sequence:12"),
    ("javascript", "time:38 node:4 sequence:11 tick:10ms"),
    ("twitter", "time:41 node:5 slot:5 sequence:12 epoch:1288834974657"),
    ("discord", "time:42 node:5 slot:5 sequence:12 epoch:2015-01-01"),
    ("instagram", "time:41 node:13 sequence:10 epoch:1314220021721"),
    ("sonyflake", "time:39 sequence:8 node:16 epoch:2014-09-01 tick:10ms"),
    ("mastodon", "time:48 sequence:16 epoch:1970-01-01"),
    ("pgedge", "time:41 node:10 sequence:12 epoch:2023-01-01"),
    ("pg_snowid", "time:42 node:10 sequence:12"),
    ("tsid", "time:42 node:10 sequence:12 epoch:2020-01-01"),
    ("shardingsphere", "time:41 node:10 sequence:12 epoch:2016-11-01"),
];

/// 2024-01-01.
const DEFAULT_EPOCH_MS: i64 = 1_704_067_200_000;
/// The allowed epochs: the years 1 to 9998, whose text parses back to the same time.
const EPOCHS_MS: std::ops::Range<i64> = -62_135_596_800_000..253_370_764_800_000;

/// Why text is not a valid layout.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum ParseError {
    #[error("The layout is empty.")]
    Empty,
    #[error("There is no preset named \"{0}\".")]
    UnknownPreset(String),
    #[error("Expected a field such as \"time:41\", but found \"{0}\".")]
    NotAField(String),
    #[error("There is no field named \"{0}\".")]
    UnknownField(String),
    #[error("Field \"{0}\" is given twice.")]
    Repeated(String),
    #[error("Field \"{0}\" is missing.")]
    Missing(&'static str),
    #[error("Field \"time\" must come first.")]
    TimeNotFirst,
    #[error("Field \"{name}\" must have between {min} and {max} bits, not \"{found}\".")]
    Width { name: &'static str, min: u8, max: u8, found: String },
    #[error("Fields \"node\" and \"slot\" have {0} bits together; the limit is {MAX_WORKER_BITS}.")]
    WorkerTooWide(u8),
    #[error("The fields have {0} bits together; the limit is 64.")]
    TooWide(u8),
    #[error("The tick must be 1ms, 10ms, 100ms or 1s, not \"{0}\".")]
    Tick(String),
    #[error(
        "The epoch must be an ISO 8601 time or Unix milliseconds in the years 1 to 9998, not \"{0}\"."
    )]
    Epoch(String),
    #[error("Epoch {number} looks like {kind}, but a number means Unix milliseconds.")]
    AmbiguousEpoch { number: i64, kind: &'static str, meant_ms: i64 },
    #[error("The epoch is not a whole number of {0} ticks.")]
    EpochBetweenTicks(Tick),
}

impl ParseError {
    /// Returns advice on what to write instead.
    pub fn hint(&self) -> String {
        match *self {
            Self::AmbiguousEpoch { number, meant_ms, .. } => format!(
                "Write \"epoch:{}\". If milliseconds were meant, or IDs have been made with them, write \"epoch:{}\".",
                Iso(meant_ms),
                Iso(number)
            ),
            _ => "Name a preset from snowflake_layouts, or list fields, as in \"time:41 node:10 sequence:12 epoch:2024-01-01\".".to_owned(),
        }
    }
}

impl FromStr for Layout {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (layout, epoch_warning) = Self::parse_leniently(text)?;
        epoch_warning.map_or(Ok(layout), Err)
    }
}

impl Default for Layout {
    fn default() -> Self {
        presets().next().expect("the default is the first preset").1
    }
}

impl Layout {
    /// Parses text that may have been stored before ambiguous epochs were refused. Such an epoch is
    /// read as milliseconds, and its error is returned beside the layout.
    pub fn parse_leniently(text: &str) -> Result<(Self, Option<ParseError>), ParseError> {
        match &split_fields(text)[..] {
            [] => Err(ParseError::Empty),
            [name] if !name.contains(':') => {
                let preset = PRESETS.iter().find(|(preset, _)| preset == name);
                Self::parse_leniently(
                    preset.ok_or_else(|| ParseError::UnknownPreset(excerpt(name)))?.1,
                )
            }
            fields => parse_fields(fields),
        }
    }

    /// Returns the name of the preset that equals this layout, or else the list of its fields.
    pub fn name(&self) -> String {
        let preset = presets().find(|(_, layout)| layout == self);
        preset.map_or_else(|| self.to_string(), |(name, _)| name.to_owned())
    }
}

/// The presets' names and layouts, in order.
pub fn presets() -> impl Iterator<Item = (&'static str, Layout)> {
    static PARSED: LazyLock<[(&str, Layout); PRESETS.len()]> = LazyLock::new(|| {
        PRESETS.map(|(name, fields)| (name, fields.parse().expect("the presets are valid")))
    });
    PARSED.iter().copied()
}

/// Returns the SQL for a column's default. Without the cast, PostgreSQL would prefer an overload
/// that takes `text`, which any user might have created.
#[doc(hidden)]
pub fn generator_call(qualifier: &str, layout: impl fmt::Display) -> String {
    format!("{qualifier}snowflake_generate('{layout}'::{qualifier}snowflake_layout)")
}

/// Splits text before each word that is a name, so that `tick : 10 ms` stays in one piece.
fn split_fields(text: &str) -> Vec<String> {
    let mut fields: Vec<String> = Vec::new();
    for word in text.to_lowercase().replace(',', " ").split_whitespace() {
        let is_name = word.starts_with(char::is_alphabetic) && !matches!(word, "ms" | "s");
        match fields.last_mut() {
            Some(field) if !is_name || field.ends_with(':') && !word.contains(':') => {
                field.extend([" ", word]);
            }
            _ => fields.push(word.to_owned()),
        }
    }
    fields
}

fn parse_fields(fields: &[String]) -> Result<(Layout, Option<ParseError>), ParseError> {
    let mut seen = Vec::new();
    let (mut widths, mut epoch_warning) = (Vec::new(), None);
    let mut tick = Tick::Millisecond;
    let mut epoch_ns = i128::from(DEFAULT_EPOCH_MS) * 1_000_000;
    for field in fields {
        let (name, value) =
            field.split_once(':').ok_or_else(|| ParseError::NotAField(excerpt(field)))?;
        let (name, value) = (name.trim(), value.trim());
        if seen.contains(&name) {
            return Err(ParseError::Repeated(name.to_owned()));
        }
        seen.push(name);
        match name {
            "time" => widths.push(parse_width("time", value, 1, 63)?),
            "node" => widths.push(parse_width("node", value, 0, MAX_WORKER_BITS)?),
            "slot" => widths.push(parse_width("slot", value, 0, MAX_SLOT_BITS)?),
            "sequence" => widths.push(parse_width("sequence", value, 1, MAX_SEQUENCE_BITS)?),
            "epoch" => {
                epoch_warning = check_epoch_number(value).err();
                epoch_ns = parse_epoch_ns(value).ok_or_else(|| ParseError::Epoch(excerpt(value)))?
            }
            "tick" => tick = parse_tick(value).ok_or_else(|| ParseError::Tick(excerpt(value)))?,
            _ => return Err(ParseError::UnknownField(excerpt(name))),
        }
    }
    if let Some(name) = ["time", "sequence"].into_iter().find(|name| !seen.contains(name)) {
        return Err(ParseError::Missing(name));
    }
    // The generator counts in Unix ticks, so every layout's ticks must start where those do.
    if epoch_ns % (i128::from(tick.ms()) * 1_000_000) != 0 {
        return Err(epoch_warning.unwrap_or(ParseError::EpochBetweenTicks(tick)));
    }
    Ok((arrange(&widths, (epoch_ns / 1_000_000) as i64, tick)?, epoch_warning))
}

/// Builds a layout from its fields' names and widths, given in order from high bits to low.
fn arrange(widths: &[(&str, u8)], epoch_ms: i64, tick: Tick) -> Result<Layout, ParseError> {
    let field = |wanted: &str| {
        let at = widths.iter().position(|&(name, bits)| name == wanted && bits > 0);
        at.map_or_else(Field::default, |at| Field {
            bits: widths[at].1,
            shift: widths[at + 1..].iter().map(|(_, bits)| bits).sum(),
        })
    };
    let [time, node, slot, sequence] = ["time", "node", "slot", "sequence"].map(field);
    let layout = Layout { epoch_ms, tick, time, node, slot, sequence };
    if widths[0].0 != "time" {
        Err(ParseError::TimeNotFirst)
    } else if node.bits + slot.bits > MAX_WORKER_BITS {
        Err(ParseError::WorkerTooWide(node.bits + slot.bits))
    } else if layout.bits() > 64 {
        Err(ParseError::TooWide(layout.bits()))
    } else {
        Ok(layout)
    }
}

fn parse_width(
    name: &'static str,
    value: &str,
    min: u8,
    max: u8,
) -> Result<(&'static str, u8), ParseError> {
    match value.parse() {
        Ok(bits) if (min..=max).contains(&bits) => Ok((name, bits)),
        _ => Err(ParseError::Width { name, min, max, found: excerpt(value) }),
    }
}

fn parse_tick(value: &str) -> Option<Tick> {
    let value = value.replace(' ', "");
    Tick::ALL
        .into_iter()
        .find(|tick| value == tick.to_string() || value == format!("{}ms", tick.ms()))
}

/// Refuses a number that was probably not meant as Unix milliseconds.
fn check_epoch_number(value: &str) -> Result<(), ParseError> {
    // Reads the digits as YYYYMMDDhhmmss, if that gives a year that people would choose.
    let from_digits = |digits: i64| {
        let time = DateTime::strptime("%Y%m%d%H%M%S", digits.to_string()).ok()?;
        let time =
            Offset::UTC.to_timestamp(time).ok().filter(|_| (1900..2200).contains(&time.year()))?;
        Some(time.as_millisecond())
    };
    let Ok(number @ 1..) = value.parse::<i64>() else { return Ok(()) };
    let (kind, meant_ms) = match number.ilog10() + 1 {
        4 => ("a year", from_digits(number * 10_000_000_000 + 101_000_000)),
        6 => ("a year and month", from_digits(number * 100_000_000 + 1_000_000)),
        8 => ("a date", from_digits(number * 1_000_000)),
        9 | 10 => ("Unix seconds", Some(number * 1000)),
        12 => ("a date and time", from_digits(number * 100)),
        14 => ("a date and time", from_digits(number)),
        _ => return Ok(()),
    };
    meant_ms.map_or(Ok(()), |meant_ms| Err(ParseError::AmbiguousEpoch { number, kind, meant_ms }))
}

fn parse_epoch_ns(value: &str) -> Option<i128> {
    let epoch = if value.bytes().all(|byte| byte.is_ascii_digit()) {
        Timestamp::from_millisecond(value.parse().ok()?).ok()?
    } else if value.contains('[') {
        // The parser would skip a zone's name, and read a local time as UTC.
        return None;
    } else {
        let in_utc = || Offset::UTC.to_timestamp(value.parse::<DateTime>().ok()?).ok();
        value.parse().ok().or_else(in_utc)?
    };
    EPOCHS_MS.contains(&epoch.as_millisecond()).then(|| epoch.as_nanosecond())
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Second => f.write_str("1s"),
            _ => write!(f, "{}ms", self.ms()),
        }
    }
}

/// Always writes the full list of fields, so that a dump never depends on a preset.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = [
            ("time", self.time),
            ("node", self.node),
            ("slot", self.slot),
            ("sequence", self.sequence),
        ];
        fields.sort_by_key(|(_, field)| Reverse(field.shift));
        for (name, field) in fields.into_iter().filter(|(_, field)| field.bits > 0) {
            write!(f, "{name}:{} ", field.bits)?;
        }
        write!(f, "epoch:{} tick:{}", Iso(self.epoch_ms), self.tick)
    }
}
