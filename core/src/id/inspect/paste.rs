//! Extracts an ID from pasted text: strips quotes and labels, looks inside links and sentences, and
//! reads numbers that were grouped or rounded.

use std::ops::RangeInclusive;

use crate::id::decimal;
use crate::id::encoding::Encoding;
use crate::id::layout::JS_SAFE_BITS;

/// Quotes, brackets and emphasis, as programs and word processors write them.
const AROUND: &str = "\"'`‘’‚“”„«»‹›{}[]()<>*|\\";
/// Punctuation that a sentence, a list or a statement puts after an ID.
const AFTER: &str = ",;.:!?";
/// Characters that start a spreadsheet's formula, a number, a mention in a chat, or a bullet.
const BEFORE: &str = "=#@!&•";

/// Returns the text without invisible characters, and with plain hyphens.
pub fn visible(text: &str) -> String {
    let plain = |it| if ('\u{2010}'..='\u{2013}').contains(&it) { '-' } else { it };
    text.chars().filter(|&it| !is_invisible(it)).map(plain).collect()
}

/// Returns the text without whatever surrounds an ID that stands alone. Returns an empty string if
/// the text ends in `...`, because the ID was then cut off.
pub fn unwrap(text: &str) -> &str {
    let mut text = if text.trim_end().ends_with("...") { "" } else { text };
    let is_in = |set: &'static str| {
        move |it: char| it.is_whitespace() || AROUND.contains(it) || set.contains(it)
    };
    loop {
        text = text.trim_start_matches(is_in(BEFORE)).trim_end_matches(is_in(AFTER));
        match [without_word, without_call, without_label, without_cast]
            .iter()
            .find_map(|it| it(text))
        {
            Some(inner) => text = inner,
            None => return text,
        }
    }
}

/// Matches the soft hyphen, zero-width characters, and text direction marks.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn is_made_of(text: &str, symbols: &str) -> bool {
    text.chars().all(|it| it.is_ascii_alphanumeric() || symbols.contains(it))
}

fn without_word(text: &str) -> Option<&str> {
    ["urn:uuid:", "new ", "- "].iter().find_map(|word| {
        let (start, rest) = text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    })
}

/// Strips the start of a call, such as `BSON::ObjectId(`.
fn without_call(text: &str) -> Option<&str> {
    let (name, argument) = text.split_once('(')?;
    (name.starts_with(char::is_alphabetic) && is_made_of(name, "_.:")).then_some(argument)
}

/// Strips a label, such as `User ID:`, `request_id=` or `$oid":`.
fn without_label(text: &str) -> Option<&str> {
    let (label, value) = text.split_once([':', '='])?;
    let label = label.trim_end_matches([' ', '"', '\'', '\\']).to_ascii_lowercase();
    let names_an_id = label.trim_end_matches("_str").ends_with("id") && is_made_of(&label, " $_-");
    names_an_id.then_some(value)
}

/// Strips a trailing cast, such as `::numeric(20,0` or ` AS uuid`.
fn without_cast(text: &str) -> Option<&str> {
    let (value, to) = ["::", " AS ", " as "].iter().find_map(|it| text.rsplit_once(it))?;
    is_made_of(to, " _.(,").then_some(value)
}

/// Returns the text with a space in place of each escape sequence of a link, a string or a terminal,
/// such as `%2F`, `\n`, the `\x` before a `bytea`, or a colour.
pub fn without_escapes(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some(at) = text.find(['%', '\\', '\u{1b}']) {
        let length = match text.as_bytes()[at..] {
            // Only a space or punctuation is escaped next to an ID. `LIKE '%175…'` has no escape.
            [b'%', b'2' | b'3' | b'5' | b'7', b'A'..=b'F' | b'a'..=b'f', ..]
            | [b'%', b'2', b'0' | b'2', ..] => 3,
            [b'%', ..] => {
                plain.push_str(&text[..=at]);
                text = &text[at + 1..];
                continue;
            }
            [b'\\', b'n' | b'r' | b't' | b'x', ..] => 2,
            [0x1b, ..] => {
                text[at..].find(|it: char| it.is_ascii_alphabetic()).map_or(1, |end| end + 1)
            }
            _ => 1,
        };
        plain.extend([&text[..at], " "]);
        text = &text[at + length..];
    }
    plain + text
}

/// A run of letters, digits, hyphens and underscores in a longer text.
pub struct Word<'a> {
    pub text: &'a str,
    /// The link that the word is in.
    pub link: Option<&'a str>,
}

/// Returns the words that may hold an ID. One that is followed by an ellipsis was cut off.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    text.split_whitespace().flat_map(|phrase| {
        let link = phrase.contains('/').then(|| unwrap(phrase));
        let is_in_word = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
        let stems = phrase.split_inclusive("...").flat_map(|it| it.split_inclusive('…'));
        let whole =
            stems.map(move |stem| match stem.strip_suffix("...").or(stem.strip_suffix('…')) {
                Some(cut) => cut.trim_end_matches(is_in_word),
                None => stem,
            });
        whole
            .flat_map(move |it| it.split(move |it| !is_in_word(it)))
            .map(move |text| Word { text, link })
    })
}

/// Returns the parts of a word that may be an ID, with or without a prefix or a suffix.
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    /// Shorter numbers are likelier to be counts, dates or Unix times.
    const LEAST_DIGITS: usize = 14;
    /// A TSID is the shortest ID that is not a number, and a TypeID the longest.
    const LENGTHS: RangeInclusive<usize> = 13..=90;

    let breaks = move || word.match_indices(['-', '_']).map(|(at, _)| at);
    let hex = word.starts_with("0x").then_some(2);
    let number = word.trim_start_matches(|it: char| it.is_ascii_alphabetic());
    let number = number.bytes().all(|it| it.is_ascii_digit()).then(|| word.len() - number.len());
    let starts = std::iter::once(0).chain(hex).chain(number).chain(breaks().map(|at| at + 1));
    let parts = starts.flat_map(move |start| {
        let rest = &word[start..word.len().min(start + LENGTHS.end() + 1)];
        let stems = rest.rmatch_indices(['-', '_']).map(|(end, _)| &rest[..end]);
        std::iter::once(rest).chain(stems)
    });
    parts.filter(|part| {
        let is_number = part.bytes().all(|it| it.is_ascii_digit() || it == b'_');
        LENGTHS.contains(&part.len())
            && part.contains(|it: char| it.is_ascii_digit())
            && !part.starts_with('-')
            && (!is_number || part.len() >= LEAST_DIGITS)
    })
}

/// Web sites, each with the preset layout of its IDs.
const SITES: [(&str, &str); 5] = [
    ("discord.com", "discord"),
    ("discordapp.com", "discord"),
    ("instagram.com", "instagram"),
    ("twitter.com", "twitter"),
    ("x.com", "twitter"),
];

pub struct Link {
    /// The parts of the link that may be the ID, likeliest first.
    pub candidates: Vec<String>,
    /// The preset that the link's site uses.
    pub preset: Option<&'static str>,
}

impl Link {
    pub fn parse(text: &str) -> Option<Self> {
        // Slack puts a link's caption after a bar.
        let text = text.split_once('|').map_or(text, |(link, _)| link);
        let link = text.split_once("://").map_or(text, |(_, rest)| rest);
        let (host, rest) = link.split_at(link.find(['/', '?'])?);
        let is_host = host.is_empty() || host.contains(char::is_alphabetic) && host.contains('.');
        if link == text && !is_host || text.contains(char::is_whitespace) {
            return None;
        }

        let path = rest.split(['?', '#']).next()?;
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let preset = preset(host, &parts);
        // Try the path's last part before the link's last part, because sharing a link adds a query.
        let end = rest.rsplit(['/', '=', '#', '?']).find(|part| !part.is_empty());
        let written =
            parts.last().copied().into_iter().chain(end).chain(parts.iter().copied().rev().skip(1));
        let post = short_code(&parts).filter(|_| preset == Some("instagram"));
        Some(Self {
            candidates: post.into_iter().chain(written.map(str::to_owned)).collect(),
            preset,
        })
    }
}

fn preset(host: &str, path: &[&str]) -> Option<&'static str> {
    let host = format!(".{}", host.to_ascii_lowercase());
    match SITES.iter().find(|(domain, _)| host.ends_with(&format!(".{domain}"))) {
        Some(&(_, preset)) => Some(preset),
        None => {
            let is_post = path.contains(&"statuses")
                || matches!(path, [.., user, _] if user.starts_with('@'));
            is_post.then_some("mastodon")
        }
    }
}

/// Returns the ID of an Instagram post, in decimal. Almost any word decodes as a short code, so we
/// recognize the code by its position in the path.
fn short_code(path: &[&str]) -> Option<String> {
    let after = path.windows(2).find(|pair| ["p", "reel", "reels", "tv"].contains(&pair[0]))?;
    let id = Encoding::Base64Url
        .decode(after[1])
        .ok()
        .filter(|_| path[0] != "share" && after[1] != "audio")?;
    Some(id.to_string())
}

const SEPARATORS: [char; 8] = [',', '.', '_', '\'', '’', ' ', '\u{a0}', '\u{202f}'];

#[derive(Clone, Copy)]
pub struct Number {
    pub id: i64,
    pub rounding: Option<Rounding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// The number has an exponent in place of its last digits.
    Certain,
    /// The number is exactly what a floating-point value would print. A few real IDs are too, by
    /// chance.
    Possible,
}

impl Rounding {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Certain => {
                "The number was rounded, as by a spreadsheet. Its time is approximate, and it will not find its row."
            }
            Self::Possible => {
                "The number may have been rounded by JavaScript or a spreadsheet. If so, only its time is about right."
            }
        }
    }
}

impl Number {
    /// Reads a TSID's text form. It starts with a digit until 2107, which tells it from a word.
    pub fn of_tsid(text: &str) -> Option<Self> {
        let is_tsid = text.len() == 13
            && text.starts_with(|it: char| it.is_ascii_digit())
            && text.bytes().all(|it| it.is_ascii_alphanumeric())
            && Self::parse(text).is_none();
        Some(Self {
            id: Encoding::Crockford.decode(text).ok().filter(|_| is_tsid)?,
            rounding: None,
        })
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_suffix(['n', 'L']).unwrap_or(text);
        let (digits, is_padded) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => expand(mantissa, exponent.parse().ok()?)?,
            None => {
                (ungroup(text).unwrap_or_else(|| without_zero_fraction(text).to_owned()), false)
            }
        };
        let (id, value) = (decimal::parse(&digits).ok()?, digits.parse::<i128>().ok()?);
        let is_short_float = value % 10 == 0 && (value as f64).to_string() == value.to_string();
        let is_full_float = text != without_zero_fraction(text) && value as f64 as i128 == value;
        let prints_as_float = value.abs() >> JS_SAFE_BITS > 0 && (is_short_float || is_full_float);
        let rounding = is_padded
            .then_some(Rounding::Certain)
            .or(prints_as_float.then_some(Rounding::Possible));
        Some(Self { id, rounding })
    }
}

/// Returns the digits of a number such as `1.87536E+17`, and whether zeros had to be added. Exactly
/// one digit must come before the point, which tells the number apart from hexadecimal text.
fn expand(mantissa: &str, exponent: u8) -> Option<(String, bool)> {
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let zeros = usize::from(exponent).checked_sub(fraction.len())?;
    let is_digit = matches!(whole.strip_prefix('-').unwrap_or(whole).as_bytes(), [b'1'..=b'9']);
    is_digit.then(|| ([whole, fraction, &"0".repeat(zeros)].concat(), zeros > 0))
}

/// Returns the number without separators, if one kind of separator groups its digits in threes.
fn ungroup(text: &str) -> Option<String> {
    let text = without_zero_fraction(text);
    let separator = text.chars().find(|character| SEPARATORS.contains(character))?;
    let (first, rest) = text.split_once(separator)?;
    let starts_well = (1..=3).contains(&first.trim_start_matches('-').len());
    (starts_well && rest.split(separator).all(|group| group.len() == 3))
        .then(|| text.replace(separator, ""))
}

fn without_zero_fraction(text: &str) -> &str {
    [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|fraction| text.strip_suffix(fraction))
        .unwrap_or(text)
}
