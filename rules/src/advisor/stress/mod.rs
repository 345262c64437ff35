//! Runs a scheme through simulated load and faults, counts the results and gives a verdict.

mod cluster;
mod plan;
mod tally;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cluster::{Cluster, Draw};
pub use plan::{Plan, Scenario};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::RangeError;
use sequencer_core::lease::grantor;
use sequencer_core::node::mark::LEAD_MS;
use sequencer_core::snowflake::Refusal;
use tally::Tally;

use super::Scheme;
use super::simulation::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub scenario: Scenario,
    pub ids: i64,
    pub duplicates: i64,
    pub refused: i64,
    /// The longest that a call waited for its ID, including time queued behind earlier calls.
    pub longest_wait_ms: f64,
    /// The longest time between an ID and a later one that sorts below it.
    pub worst_disorder_ms: f64,
    pub hottest_shard_share: f64,
    pub verdict: Verdict,
    pub note: String,
}

impl Plan {
    /// Runs one scenario. `check_for_cancel` is called every few milliseconds, and may unwind.
    pub fn run(&self, scenario: Scenario, now_ms: i64, check_for_cancel: &dyn Fn()) -> Outcome {
        let start_ms = self.start_ms(now_ms);
        let tally = Tally::of(self, check_for_cancel, |tally| {
            simulate(self, scenario, start_ms, tally, check_for_cancel)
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
}

/// A bulk insert asks for an ID every 100 ns.
const BURST_CALLS_PER_US: i64 = 10;
const SECOND_US: i64 = 1_000_000;
const STEPS_BETWEEN_CANCEL_CHECKS: u32 = 1 << 14;

/// When each call is due. Caller *b*, a backend or a service, makes calls *b*, *b* + `callers`, ...
struct Load {
    scenario: Scenario,
    start_us: i64,
    calls_per_second: i64,
    callers: i64,
    random: Xoshiro256PlusPlus,
}

impl Load {
    fn due_us(&mut self, call: i64) -> i64 {
        let Self { calls_per_second, callers, .. } = *self;
        let round_us = |round: i64| round * callers * SECOND_US / calls_per_second;
        let round = call / callers;
        let after_us = if self.scenario.is_bursty() {
            call / calls_per_second * SECOND_US
                + call % calls_per_second / callers / BURST_CALLS_PER_US
        } else if self.scenario.shares_node_id() {
            round_us(round)
        } else {
            self.random.random_range(round_us(round)..=round_us(round + 1))
        };
        self.start_us + after_us
    }
}

fn simulate(
    plan: &Plan,
    scenario: Scenario,
    start_ms: i64,
    tally: &mut Tally,
    check_for_cancel: &dyn Fn(),
) {
    let time = Time::new((start_ms * 1000).into());
    let mut cluster = Cluster::boot(plan, scenario, &time);
    let (calls, nodes) = (plan.calls(), cluster.nodes() as i64);
    let backends = if scenario.is_bursty() { nodes } else { nodes * plan.backends.0 };
    let callers = backends + plan.services.0;
    let mut load = Load {
        scenario,
        start_us: (time.get() / SECOND_US + 2) * SECOND_US,
        calls_per_second: plan.ids_per_second.0,
        callers,
        random: Xoshiro256PlusPlus::seed_from_u64(plan.seed.0.cast_unsigned()),
    };
    let mut arrive = |call: i64| {
        let due_us = load.due_us(call);
        Reverse((due_us, call, due_us))
    };

    let mut queue: BinaryHeap<_> = (0..callers.min(calls)).map(&mut arrive).collect();
    let mut fault_is_pending = scenario.sets_clocks_back();
    let (mut finished, mut steps) = (0, 0_u32);
    while let Some(Reverse((wake_us, call, due_us))) = queue.pop() {
        steps = steps.wrapping_add(1);
        if steps.is_multiple_of(STEPS_BETWEEN_CANCEL_CHECKS) {
            check_for_cancel();
        }
        let now_us = time.get().max(wake_us);
        time.set(now_us);

        let draw = match call % callers {
            it if it < backends => cluster.draw((it % nodes) as usize, (it / nodes) as usize),
            it => cluster.draw_in_service((it - backends) as usize),
        };
        if let Draw::Sleep(duration_us) = draw {
            queue.push(Reverse((now_us + duration_us, call, due_us)));
        } else {
            finished += 1;
            queue.extend((call + callers < calls).then(|| arrive(call + callers)));
        }
        tally.record(&draw, now_us, now_us - due_us);

        // In a bulk insert, delay the fault until a call is sleeping, if the scheme ever sleeps.
        let is_time_for_fault =
            !scenario.is_bursty() || matches!(draw, Draw::Sleep(_)) || finished >= calls * 3 / 4;
        if fault_is_pending && finished >= calls / 2 && is_time_for_fault {
            fault_is_pending = false;
            cluster.set_clocks_back(plan.rollback_ms());
            if scenario == Scenario::CrashRestart {
                cluster.crash_and_restart();
            }
        }
    }
}

/// How far a bulk insert may fall behind before that is worth a warning.
const BURST_ALLOWANCE_MS: i64 = 100;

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

impl Plan {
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
            Scenario::ClonedServer => {
                "A node is a base backup of another, and they draw at the same moments.".to_owned()
            }
        }
    }

    fn judge(&self, scenario: Scenario, tally: &Tally) -> (Verdict, String) {
        let (refused, wait_ms) = (tally.refused, tally.longest_wait_us / 1000);
        if tally.duplicates > 0 {
            let cure = match (self.scheme, scenario) {
                (Scheme::Sequence, _) => {
                    "a sequence is unique on one node only, and only for callers that commit"
                }
                (Scheme::Snowflake, Scenario::ClonedServer) => {
                    "give the copy its own node ID, or do not set sequencer.on_copy to ignore"
                }
                _ => "give every node its own node ID or stripe",
            };
            return (Verdict::Fail, format!("{} IDs were issued again: {cure}.", tally.duplicates));
        }
        if let Some(refusal) = tally.first_unleased {
            let leases = match refusal {
                grantor::Refusal::Full { capacity, .. } => capacity,
                _ => 0,
            };
            let cause = format!("the node IDs that the servers leave give {leases} leases a term");
            return (Verdict::Fail, format!("{refused} calls failed: {cause}."));
        }
        if let Some(refusal) = tally.first_refusal {
            let (verdict, cause) = explain(refusal);
            return (verdict, format!("{refused} calls failed{cause}."));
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

/// Returns the verdict on calls that got this refusal, and the end of a sentence about them.
fn explain(refusal: Refusal) -> (Verdict, String) {
    let fail = |cause: String| (Verdict::Fail, format!(": {cause}"));
    let warn = |place: &str| (Verdict::Warn, format!(" on the {place} rather than repeat an ID"));
    match refusal {
        Refusal::NodeIdTooWide { max, .. } => {
            fail(format!("the layout has no node ID above {max}"))
        }
        Refusal::Layout(RangeError::Expired { end, .. }) => {
            fail(format!("the layout expired at {end}"))
        }
        Refusal::Layout(RangeError::BeforeEpoch { epoch, .. }) => {
            fail(format!("the layout starts at {epoch}"))
        }
        Refusal::ClockOutOfRange(time) => fail(format!("no mark can cover {time}")),
        Refusal::Copy(_) => warn("copy"),
        _ => warn("clock"),
    }
}
