//! Finds every format that a pasted ID could be in, and decodes the ID in each.

mod paste;

use std::cmp::Reverse;

use paste::{Link, Number, Rounding};
use serde_json::{Value, json};

use super::ksuid::Ksuid;
use super::layout::Layout;
use super::notation::Notation;
use super::object_id::ObjectId;
use super::time::{DAY_MS, YEAR_MS};
use super::typeid::TypeId;
use super::{ulid, uuid, xid};

/// The longest text worth searching. It holds a long log line.
pub const MAX_BYTES: usize = 8192;
/// The clock that made an ID may have been this far ahead.
const SKEW_MS: i64 = 60_000;
/// 1990-01-01, the earliest plausible time. Only version 1 UUIDs come close to that age.
const EARLIEST_MS: i64 = 631_152_000_000;

/// The result of decoding an ID as one particular format.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The format's name in [`Notation::all`].
    pub format: &'static str,
    /// The ID's time in Unix microseconds, if it has one.
    pub time_us: Option<i128>,
    /// A JSON object with the ID as that format writes it, and the ID's other fields.
    pub parts: Value,
    /// Whether a generator of that format could have made the ID by now.
    pub plausible: bool,
}

/// How well an ID's bits support a reading, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Against,
    None,
    /// The Snowflake ID's sequence number is small, as it is in most real IDs.
    For,
}

/// Returns the readings of `text`, likeliest first. If the text is more than an ID, returns the
/// plausible readings of each ID in it. There are none if it holds no ID.
pub fn inspect(text: &str, now_ms: i64) -> Vec<Reading> {
    let text = paste::visible(text);
    let id = paste::unwrap(&text);
    // Try lower case too: a phone's keyboard or the start of a sentence may capitalize a TypeID.
    let bare = || Link { candidates: vec![id.to_owned(), id.to_ascii_lowercase()], preset: None };
    let Link { candidates, preset } = Link::parse(id).unwrap_or_else(bare);
    let mut readings = candidates.iter().map(|candidate| read_all(candidate, preset, now_ms));
    let whole = readings.find(|readings| !readings.is_empty()).unwrap_or_default();
    if whole.iter().any(|it| it.time_us.is_some()) {
        return whole;
    }

    let mut found = Vec::new();
    for word in paste::words(&paste::without_escapes(&text)) {
        let site = word.link.and_then(Link::parse).and_then(|it| it.preset);
        for reading in read_word(word.text, site, now_ms) {
            if !found.contains(&reading) {
                found.push(reading);
            }
        }
    }
    let others = Vec::from_iter(whole.into_iter().filter(|it| !found.contains(it)));
    [found, others].concat()
}

/// Returns the plausible readings of a word, or of what follows its prefix. One that has a time is
/// preferred, since a prefix and a ULID also pass for a TypeID that has none.
fn read_word(word: &str, site: Option<&str>, now_ms: i64) -> Vec<Reading> {
    let plausible =
        |part| Vec::from_iter(read_all(part, site, now_ms).into_iter().filter(|it| it.plausible));
    // Log lines often have the time in Unix microseconds.
    let is_time = |part: &str| {
        part.parse::<i64>().is_ok_and(|it| (it / 1000).abs_diff(now_ms) < YEAR_MS as u64)
    };
    let all = paste::parts(word)
        .filter(|part| !is_time(part))
        .map(plausible)
        .filter(|readings| !readings.is_empty());
    all.min_by_key(|readings| readings[0].time_us.is_none()).unwrap_or_default()
}

fn read_all(text: &str, site: Option<&str>, now_ms: i64) -> Vec<Reading> {
    let (decimal, tsid) = (Number::parse(text), Number::of_tsid(text));
    let plausible_us =
        i128::from(EARLIEST_MS) * 1000..=(i128::from(now_ms) + i128::from(SKEW_MS)) * 1000;
    let read = |(format, notation): (&'static str, Notation)| {
        let (time_us, (parts, evidence)) = match notation {
            Notation::Snowflake(layout) => {
                let number = decimal.or(tsid.filter(|_| format == "tsid"))?;
                (notation.time_us(&number.id.to_string()).ok()?, snowflake(layout, number)?)
            }
            _ => (notation.time_us(text).ok()?, other(notation, text)?),
        };
        let plausible =
            evidence != Evidence::Against && time_us.is_none_or(|it| plausible_us.contains(&it));
        let rank = Reverse((plausible, site == Some(format), evidence));
        Some((rank, Reading { format, time_us, parts, plausible }))
    };
    let mut ranked: Vec<_> = Notation::all().filter_map(read).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, reading)| reading).collect()
}

/// Decodes a number as a Snowflake ID, or returns `None` if it is too small to reach the time bits.
/// A time on the layout's first day counts against the reading, as it suggests a serial number.
fn snowflake(layout: Layout, Number { id, rounding }: Number) -> Option<(Value, Evidence)> {
    let found = layout.decode(id).filter(|it| it.time_ms > layout.epoch_ms())?;
    // Write the ID as a string, or JavaScript would round it again.
    let mut parts = json!({"id": id.cast_unsigned().to_string()});
    if rounding != Some(Rounding::Certain) {
        let fields = [
            ("node", layout.node(), found.node),
            ("slot", layout.slot(), found.slot),
            ("sequence", layout.sequence(), found.sequence),
        ];
        for (name, _, value) in fields.into_iter().filter(|(_, field, _)| field.bits > 0) {
            parts[name] = value.into();
        }
    }
    if let Some(rounding) = rounding {
        parts["rounded"] = rounding.explain().into();
    }
    let evidence = if found.time_ms < layout.epoch_ms() + DAY_MS {
        Evidence::Against
    } else if rounding.is_none() && found.sequence as u64 <= layout.sequence().max() / 16 {
        Evidence::For
    } else {
        Evidence::None
    };
    Some((parts, evidence))
}

fn other(notation: Notation, text: &str) -> Option<(Value, Evidence)> {
    let unless = |is_odd| if is_odd { Evidence::Against } else { Evidence::None };
    Some(match notation {
        Notation::Uuid => {
            let id = uuid::parse(text).ok()?;
            let version = uuid::version(id);
            (
                json!({"id": uuid::format(id), "version": version}),
                unless(!matches!(version, Some(1..=8))),
            )
        }
        Notation::Ulid => {
            let id = ulid::parse(text).ok()?;
            let is_other_uuid =
                uuid::parse(text).is_ok() && matches!(uuid::version(id), Some(1..=6 | 8));
            let text = ulid::format(id);
            (
                json!({"id": String::from_utf8_lossy(&text), "uuid": uuid::format(id)}),
                unless(is_other_uuid),
            )
        }
        Notation::TypeId => {
            let id = TypeId::parse(text).ok()?;
            let parts = json!({"id": text, "prefix": id.prefix(), "uuid": uuid::format(id.uuid), "version": uuid::version(id.uuid)});
            (parts, unless(id.prefix().is_empty() && id.time_us().is_none()))
        }
        Notation::Ksuid => {
            let id = Ksuid::parse(text).ok()?;
            (json!({"id": text, "payload": format!("{:032x}", id.payload)}), Evidence::None)
        }
        Notation::ObjectId => {
            let id = ObjectId::parse(text).ok()?;
            (
                json!({"id": text.to_lowercase(), "random": format!("{:010x}", id.process()), "counter": id.counter()}),
                Evidence::None,
            )
        }
        Notation::Xid => {
            let id = xid::parse(text).ok()?;
            let (machine, pid) = (format!("{:06x}", id.process() >> 16), id.process() & 0xffff);
            (
                json!({"id": text, "machine": machine, "pid": pid, "counter": id.counter()}),
                Evidence::None,
            )
        }
        Notation::Snowflake(_) => return None,
    })
}
