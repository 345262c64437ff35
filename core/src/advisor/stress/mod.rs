//! Runs a scheme through simulated load and faults, and counts what comes out.

mod cluster;
mod run;
mod tally;

use serde::Deserialize;

use super::json::{self, GivenLayout, InputError, Whole};
use super::{Scheme, Sharding};
use crate::generator::mark::LEAD_MS;
use crate::generator::settings::{DEFAULT_MAX_DRIFT_MS, Policy};
use crate::generator::shared::SLOTS;
use crate::generator::snowflake::Refusal;
use crate::id::layout::{Doubt, RangeError};
use crate::id::time::DAY_MS;
use tally::Tally;

const MAX_IDS: i64 = 20_000_000;
const MAX_BACKENDS: i64 = 65_536;
const MAX_SHARDS: i64 = 1 << 20;
/// How far a bulk insert may fall behind before that is worth a warning.
const BURST_ALLOWANCE_MS: i64 = 100;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    scheme: Scheme,
    layout: GivenLayout,
    clock_policy: Policy,
    max_clock_drift_ms: Whole<0, { i32::MAX as i64 }>,
    nodes: Whole<1>,
    backends: Whole<1>,
    ids_per_second: Whole<1>,
    seconds: Whole<1>,
    clock_skew_ms: Whole<0, DAY_MS>,
    shards: Whole<1>,
    sharding: Sharding,
    seed: Whole<{ i64::MIN }>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            scheme: Scheme::Snowflake,
            layout: GivenLayout::default(),
            clock_policy: Policy::default(),
            max_clock_drift_ms: Whole(DEFAULT_MAX_DRIFT_MS.into()),
            nodes: Whole(3),
            backends: Whole(8),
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
}

impl Scenario {
    pub const ALL: [Self; 8] = [
        Self::Steady,
        Self::ClockSkew,
        Self::ClockRollback,
        Self::SequenceExhaustion,
        Self::RollbackDuringExhaustion,
        Self::CrashRestart,
        Self::DuplicateNodeId,
        Self::HotShards,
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
        }
    }

    /// Whether each second's IDs are drawn in one bulk insert on each node.
    const fn is_bursty(self) -> bool {
        matches!(self, Self::SequenceExhaustion | Self::RollbackDuringExhaustion)
    }

    const fn sets_clocks_back(self) -> bool {
        matches!(self, Self::ClockRollback | Self::RollbackDuringExhaustion | Self::CrashRestart)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

impl Verdict {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub scenario: Scenario,
    pub ids: i64,
    pub duplicates: i64,
    pub refused: i64,
    /// The longest that the generator kept a call from its ID, queueing included.
    pub longest_wait_ms: f64,
    /// The longest time between an ID and a later one that sorts below it.
    pub worst_disorder_ms: f64,
    pub hottest_shard_share: f64,
    pub verdict: Verdict,
    pub note: String,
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

    pub fn doubt(&self) -> Option<Doubt> {
        self.layout.1
    }

    /// Runs one scenario. `check_for_cancel` is called every few milliseconds, and may unwind.
    pub fn run(&self, scenario: Scenario, now_ms: i64, check_for_cancel: &dyn Fn()) -> Outcome {
        let start_ms = self.start_ms(now_ms);
        let tally = Tally::of(self, check_for_cancel, |tally| {
            run::run(self, scenario, start_ms, tally, check_for_cancel)
        });
        let (verdict, finding) = self.judge(scenario, &tally);
        Outcome {
            scenario,
            ids: tally.ids,
            duplicates: tally.duplicates,
            refused: tally.refused,
            longest_wait_ms: tally.longest_wait_us as f64 / 1000.0,
            worst_disorder_ms: tally.worst_disorder_ms as f64,
            hottest_shard_share: tally.hottest_shard_share(),
            verdict,
            note: format!("{} {finding}", self.describe(scenario)),
        }
    }

    /// The present would make runs differ, so it is used only to show that a layout has no room
    /// for it. Otherwise a run starts where a rollback leaves it after the epoch.
    fn start_ms(&self, now_ms: i64) -> i64 {
        let layout = self.layout.0;
        let is_unusable = self.scheme == Scheme::Snowflake && layout.ticks_at(now_ms).is_err();
        if is_unusable { now_ms } else { layout.epoch_ms().max(0) + self.rollback_ms() }
    }

    fn calls(&self) -> i64 {
        self.ids_per_second.0 * self.seconds.0
    }

    fn shard_count(&self) -> i64 {
        if self.sharding == Sharding::None { 1 } else { self.shards.0 }
    }

    /// How far clocks are set back: by the skew, as when it is corrected.
    fn rollback_ms(&self) -> i64 {
        self.clock_skew_ms.0.max(10)
    }

    fn describe(&self, scenario: Scenario) -> String {
        let back = format!("go back {} ms", self.rollback_ms());
        match scenario {
            Scenario::Steady => "The load is even and the clocks are right.".to_owned(),
            Scenario::ClockSkew => {
                format!("The nodes' clocks differ by up to {} ms.", self.clock_skew_ms.0)
            }
            Scenario::ClockRollback => format!("Half way, the clocks {back}."),
            Scenario::SequenceExhaustion => {
                "Each node draws a second's IDs in one bulk insert.".to_owned()
            }
            Scenario::RollbackDuringExhaustion => {
                format!("During a bulk insert, the clocks {back}.")
            }
            Scenario::CrashRestart => {
                format!("Half way, the nodes crash before callers commit, and the clocks {back}.")
            }
            Scenario::DuplicateNodeId => {
                "Two nodes have one node ID or stripe, and draw at the same moments.".to_owned()
            }
            Scenario::HotShards => format!("The IDs are routed to {} shards.", self.shard_count()),
        }
    }

    fn judge(&self, scenario: Scenario, tally: &Tally) -> (Verdict, String) {
        let (refused, wait_ms) = (tally.refused, tally.longest_wait_us / 1000);
        if tally.duplicates > 0 {
            let cure = match (self.scheme, scenario) {
                (Scheme::Sequence, _) => {
                    "a sequence is unique on one node only, and only for callers that commit"
                }
                _ => "give every node its own node ID or stripe",
            };
            return (Verdict::Fail, format!("{} IDs were issued again: {cure}.", tally.duplicates));
        }
        match tally.first_refusal {
            Some(Refusal::NodeIdTooWide { max, .. }) => {
                return (
                    Verdict::Fail,
                    format!("{refused} calls failed: the layout has no node ID above {max}."),
                );
            }
            Some(Refusal::Layout(RangeError::Expired { end, .. })) => {
                return (
                    Verdict::Fail,
                    format!("{refused} calls failed: the layout expired at {end}."),
                );
            }
            Some(Refusal::Layout(RangeError::BeforeEpoch { epoch, .. })) => {
                return (
                    Verdict::Fail,
                    format!("{refused} calls failed: the layout starts at {epoch}."),
                );
            }
            Some(Refusal::ClockOutOfRange(time)) => {
                return (
                    Verdict::Fail,
                    format!("{refused} calls failed: no mark can cover {time}."),
                );
            }
            Some(_) => {
                return (
                    Verdict::Warn,
                    format!("{refused} calls failed on the clock rather than repeat an ID."),
                );
            }
            None => {}
        }
        if scenario == Scenario::HotShards && tally.has_hot_shard() {
            let share = tally.hottest_shard_share();
            let verdict = if share > 0.9 { Verdict::Fail } else { Verdict::Warn };
            return (
                verdict,
                format!(
                    "One takes {:.0}% of them: route by id_shard or uuid_shard.",
                    share * 100.0
                ),
            );
        }
        if wait_ms > self.expected_wait_ms(scenario) {
            return (
                Verdict::Warn,
                format!("Calls fell {wait_ms} ms behind: the layout needs more sequence bits."),
            );
        }
        (Verdict::Pass, "No ID was repeated or refused.".to_owned())
    }

    /// The longest wait that the scenario's own faults account for.
    fn expected_wait_ms(&self, scenario: Scenario) -> i64 {
        let when = |condition: bool, wait_ms: i64| if condition { wait_ms } else { 0 };
        2 * self.layout.0.tick().ms()
            + when(scenario.is_bursty(), BURST_ALLOWANCE_MS)
            + when(scenario.sets_clocks_back(), self.rollback_ms())
            + when(scenario == Scenario::CrashRestart, LEAD_MS)
    }
}
