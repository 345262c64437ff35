//! The Snowflake generator's settings: the clock policy, what to do on a copy, and the node ID with
//! the sources that it can be read from.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::id::excerpt;

pub const DEFAULT_MAX_DRIFT_MS: i32 = 5000;

/// What to do when the clock is behind its highest reading by no more than the allowed drift.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Wait for the clock.
    #[default]
    Wait,
    /// Fail.
    Error,
    /// Carry on from the highest reading.
    Logical,
}

impl Policy {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Wait => "wait",
            Self::Error => "error",
            Self::Logical => "logical",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ClockSettings {
    pub policy: Policy,
    pub max_drift_ms: i64,
}

/// What to do on a server whose node ID another server has claimed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnCopy {
    #[default]
    Warn,
    Error,
    /// Say nothing, and go on into the other half of the node's IDs if that lies above this server's.
    Ignore,
}

/// A backend's node ID, and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeId {
    /// Node 0, unless the mark says that the database once had a node ID.
    Unset,
    /// Unset on a Citus node, where it means the node's group, with the same proviso.
    CitusGroup(u32),
    /// Set for one session, which says nothing about the database.
    Session(u32),
    /// Set for a role. Other roles may have others.
    Role(u32),
    /// Set in the configuration, or for a database.
    Configured(u32),
}

impl NodeId {
    #[inline]
    pub const fn number(self) -> u32 {
        match self {
            Self::Unset => 0,
            Self::CitusGroup(number)
            | Self::Session(number)
            | Self::Role(number)
            | Self::Configured(number) => number,
        }
    }

    pub const fn is_unset(self) -> bool {
        matches!(self, Self::Unset | Self::CitusGroup(_))
    }

    /// Whether the mark must record that the database has a node ID.
    pub(crate) const fn is_recorded_in_mark(self) -> bool {
        matches!(self, Self::Role(1..) | Self::Configured(1..))
    }

    /// Whether this node ID is the whole server's. Only such a node ID reads or writes the claim.
    pub const fn is_the_servers(self) -> bool {
        self.is_unset() || matches!(self, Self::Configured(_))
    }
}

/// SQL shows a node ID as an `integer`.
const MAX_NODE_ID: u32 = i32::MAX as u32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// No source: the setting is a plain number.
    Number,
    /// The trailing digits of the first label of the host name.
    Hostname,
    /// The trailing digits of one of the server's environment variables.
    Env(String),
    /// The node's group in a Citus cluster.
    Citus,
}

/// The parsed `sequencer.node_id`: a source, and an offset to add to the number that it gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeIdSetting {
    pub source: Source,
    offset: u32,
}

/// The facts about the server from which a [`Source`] takes its number.
pub trait ServerEnvironment {
    fn host_name(&self) -> String;

    fn variable(&self, name: &str) -> Option<String>;

    fn citus_group(&self) -> Option<u32>;
}

/// Why there is no node ID. No error includes a variable's value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NodeIdError {
    #[error(
        "A node ID is a whole number between 0 and {MAX_NODE_ID}, or hostname, env:NAME or citus, each with an optional \"+ N\"."
    )]
    Syntax,
    #[error("The first label of the host name \"{0}\" does not end in a digit.")]
    HostWithoutDigits(String),
    #[error("The variable {0} is not in the server's environment.")]
    NoVariable(String),
    #[error("The variable {0} does not end in a digit.")]
    VariableWithoutDigits(String),
    #[error("This database has no row in pg_dist_local_group.")]
    NoCitusGroup,
    #[error("It gives a number above {MAX_NODE_ID}.")]
    TooLarge,
}

impl NodeIdError {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::NoVariable(name) if name.starts_with("PATRONI_") => {
                "Patroni keeps its own variables from PostgreSQL. Start it with the value under another name too, and use that."
            }
            Self::NoVariable(_) | Self::VariableWithoutDigits(_) => {
                "Correct the variable and restart the server, or have a superuser change sequencer.node_id."
            }
            Self::NoCitusGroup => {
                "Create the extension citus here, or have a superuser change sequencer.node_id."
            }
            Self::Syntax | Self::HostWithoutDigits(_) | Self::TooLarge => {
                "A superuser can set sequencer.node_id to this server's number."
            }
        }
    }
}

impl NodeIdSetting {
    pub fn node_id(&self, environment: &impl ServerEnvironment) -> Result<u32, NodeIdError> {
        let found = match &self.source {
            Source::Number => Some(0),
            Source::Hostname => {
                let name = environment.host_name();
                let label = name.split_once('.').map_or(&*name, |(first, _)| first);
                let lack = || NodeIdError::HostWithoutDigits(name.clone());
                last_digits(label).ok_or_else(lack)?.parse().ok()
            }
            Source::Env(name) => {
                let value = environment.variable(name);
                let value = value.ok_or_else(|| NodeIdError::NoVariable(excerpt(name)))?;
                let lack = || NodeIdError::VariableWithoutDigits(excerpt(name));
                last_digits(value.trim_end()).ok_or_else(lack)?.parse().ok()
            }
            Source::Citus => Some(environment.citus_group().ok_or(NodeIdError::NoCitusGroup)?),
        };
        let sum = found.and_then(|number| self.offset.checked_add(number));
        sum.filter(|&sum| sum <= MAX_NODE_ID).ok_or(NodeIdError::TooLarge)
    }
}

/// Parses a whole number from 0 to [`MAX_NODE_ID`], with or without spaces around it.
pub(crate) fn parse_node_id(text: &str) -> Option<u32> {
    u32::try_from(text.trim().parse::<i32>().ok()?).ok()
}

fn last_digits(text: &str) -> Option<&str> {
    let start = text.trim_end_matches(|character: char| character.is_ascii_digit()).len();
    Some(&text[start..]).filter(|digits| !digits.is_empty())
}

impl FromStr for NodeIdSetting {
    type Err = NodeIdError;

    fn from_str(text: &str) -> Result<Self, NodeIdError> {
        if let Some(offset) = parse_node_id(text) {
            return Ok(Self { source: Source::Number, offset });
        }
        let (source, offset) = text.split_once('+').unwrap_or((text, "0"));
        let (source, offset) =
            Source::parse(source).zip(parse_node_id(offset)).ok_or(Self::Err::Syntax)?;
        Ok(Self { source, offset })
    }
}

impl Source {
    fn parse(text: &str) -> Option<Self> {
        let is = |text: &str, word| text.trim().eq_ignore_ascii_case(word);
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        };
        match text.split_once(':') {
            None if is(text, "hostname") => Some(Self::Hostname),
            None if is(text, "citus") => Some(Self::Citus),
            Some((word, name)) if is(word, "env") && is_name(name.trim()) => {
                Some(Self::Env(name.trim().to_owned()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number => formatter.write_str("number"),
            Self::Hostname => formatter.write_str("hostname"),
            Self::Env(name) => write!(formatter, "env:{name}"),
            Self::Citus => formatter.write_str("citus"),
        }
    }
}
