//! What a stress run is asked to simulate.

use sequencer_core::id::time::DAY_MS;
use sequencer_core::node::settings::{DEFAULT_MAX_DRIFT_MS, OnCopy, Policy};
use sequencer_core::snowflake::shared::SLOTS;
use serde::Deserialize;

use crate::advisor::json::{self, GivenLayout, InputError, Whole};
use crate::advisor::{Scheme, Sharding};

const MAX_IDS: i64 = 20_000_000;
const MAX_BACKENDS: i64 = 65_536;
const MAX_SHARDS: i64 = 1 << 20;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    pub(super) scheme: Scheme,
    pub(super) layout: GivenLayout,
    pub(super) clock_policy: Policy,
    pub(super) max_clock_drift_ms: Whole<0, { i32::MAX as i64 }>,
    pub(super) on_copy: OnCopy,
    pub(super) nodes: Whole<1>,
    pub(super) backends: Whole<1>,
    pub(super) services: Whole<0, MAX_BACKENDS>,
    pub(super) ids_per_second: Whole<1>,
    pub(super) seconds: Whole<1>,
    pub(super) clock_skew_ms: Whole<0, DAY_MS>,
    pub(super) shards: Whole<1>,
    pub(super) sharding: Sharding,
    pub(super) seed: Whole<{ i64::MIN }>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            scheme: Scheme::Snowflake,
            layout: GivenLayout::default(),
            clock_policy: Policy::default(),
            max_clock_drift_ms: Whole(DEFAULT_MAX_DRIFT_MS.into()),
            on_copy: OnCopy::default(),
            nodes: Whole(3),
            backends: Whole(8),
            services: Whole(0),
            ids_per_second: Whole(100_000),
            seconds: Whole(2),
            clock_skew_ms: Whole(100),
            shards: Whole(16),
            sharding: Sharding::Hash,
            seed: Whole(0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    Steady,
    ClockSkew,
    ClockRollback,
    SequenceExhaustion,
    RollbackDuringExhaustion,
    CrashRestart,
    DuplicateNodeId,
    HotShards,
    ClonedServer,
}

impl Scenario {
    pub const ALL: [Self; 9] = [
        Self::Steady,
        Self::ClockSkew,
        Self::ClockRollback,
        Self::SequenceExhaustion,
        Self::RollbackDuringExhaustion,
        Self::CrashRestart,
        Self::DuplicateNodeId,
        Self::HotShards,
        Self::ClonedServer,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Steady => "steady",
            Self::ClockSkew => "clock_skew",
            Self::ClockRollback => "clock_rollback",
            Self::SequenceExhaustion => "sequence_exhaustion",
            Self::RollbackDuringExhaustion => "rollback_during_exhaustion",
            Self::CrashRestart => "crash_restart",
            Self::DuplicateNodeId => "duplicate_node_id",
            Self::HotShards => "hot_shards",
            Self::ClonedServer => "cloned_server",
        }
    }

    /// Whether each second's IDs are drawn in one bulk insert on each node.
    pub(super) const fn is_bursty(self) -> bool {
        matches!(self, Self::SequenceExhaustion | Self::RollbackDuringExhaustion)
    }

    /// Whether the first two nodes have one node ID or stripe, and draw at the same moments.
    pub(super) const fn shares_node_id(self) -> bool {
        matches!(self, Self::DuplicateNodeId | Self::ClonedServer)
    }

    pub(super) const fn sets_clocks_back(self) -> bool {
        matches!(self, Self::ClockRollback | Self::RollbackDuringExhaustion | Self::CrashRestart)
    }
}

impl Plan {
    pub fn from_json(json: &str) -> Result<Self, InputError> {
        let plan: Self = json::parse(json)?;
        let times = |a: i64, b: i64| i128::from(a) * i128::from(b);
        for (what, found, limit) in [
            (
                "IDs in a scenario (ids_per_second times seconds)",
                times(plan.ids_per_second.0, plan.seconds.0),
                MAX_IDS,
            ),
            ("backends on a node", plan.backends.0.into(), SLOTS as i64),
            (
                "backends in all (nodes times backends)",
                times(plan.nodes.0, plan.backends.0),
                MAX_BACKENDS,
            ),
            ("shards", plan.shards.0.into(), MAX_SHARDS),
        ] {
            if found > limit.into() {
                return Err(InputError::TooLarge { what, found, limit });
            }
        }
        Ok(plan)
    }

    /// Returns the simulated start time. Starting at `now_ms` would make results vary, so we do
    /// that only to show that the layout cannot hold the present. Otherwise we start just late
    /// enough that a clock rollback does not go back past the epoch.
    pub(super) fn start_ms(&self, now_ms: i64) -> i64 {
        let layout = self.layout.0;
        let is_unusable = self.scheme == Scheme::Snowflake && layout.ticks_at(now_ms).is_err();
        if is_unusable { now_ms } else { layout.epoch_ms().max(0) + self.rollback_ms() }
    }

    pub(super) fn calls(&self) -> i64 {
        self.ids_per_second.0 * self.seconds.0
    }

    pub(super) fn shard_count(&self) -> i64 {
        if self.sharding == Sharding::None { 1 } else { self.shards.0 }
    }

    /// Returns how far clocks are set back: by the skew, as when it is corrected, but at least 10 ms.
    pub(super) fn rollback_ms(&self) -> i64 {
        self.clock_skew_ms.0.max(10)
    }
}
