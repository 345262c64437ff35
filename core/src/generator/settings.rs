//! What the administrator tells the Snowflake generator.

use serde::Deserialize;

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
    Ignore,
}

/// A backend's node ID, and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeId {
    /// Node 0, unless the mark says that the database once had a node ID.
    Unset,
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
            Self::Session(number) | Self::Role(number) | Self::Configured(number) => number,
        }
    }

    /// Whether the mark must record that the database has a node ID.
    pub(super) const fn is_lasting(self) -> bool {
        matches!(self, Self::Role(1..) | Self::Configured(1..))
    }

    /// Whether it stands for the whole server. No other reads or writes the claim.
    pub const fn is_the_servers(self) -> bool {
        matches!(self, Self::Unset | Self::Configured(_))
    }
}
