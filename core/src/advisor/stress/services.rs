//! Simulated services that make Snowflake IDs under leases from one node.

use super::draw::Draw;
use super::plan::Plan;
use crate::advisor::simulation::{Clock, Machine, Sequence, Time};
use crate::generator::log_ahead::Tuple;
use crate::generator::snowflake::Refusal;
use crate::id::layout::Layout;
use crate::lease::grantor::{self, Grantor};
use crate::lease::nodes::Nodes;
use crate::lease::{Holder, Pause, Term};

/// None of them forks.
const PROCESS: u32 = 0;

pub(super) struct Services {
    layout: Layout,
    /// How long a service waits for its clock.
    patience_ms: i64,
    nodes: Nodes,
    pub book: Sequence,
    members: Vec<(Clock, Holder)>,
}

impl Services {
    /// They get every node ID that the `servers` leave, and clocks up to `skew_us` ahead.
    pub(super) fn start(plan: &Plan, servers: u32, time: &Time, skew_us: i64) -> Self {
        let (layout, count) = (plan.layout.0, plan.services.0);
        let member =
            |n| (Clock::new(time.clone(), skew_us * n / count), Holder::new(layout, PROCESS));
        Self {
            layout,
            patience_ms: plan.max_clock_drift_ms.0 + layout.tick().ms(),
            nodes: Nodes { first: servers, last: servers.max(layout.node().max() as u32) },
            book: Sequence::holding(Tuple::UNUSED),
            members: (1..=count).map(member).collect(),
        }
    }

    pub(super) fn clocks(&self) -> impl Iterator<Item = &Clock> {
        self.members.iter().map(|(clock, _)| clock)
    }

    pub(super) fn draw(&mut self, service: usize, server: &Machine) -> Draw {
        let (clock, holder) = &mut self.members[service];
        let now_us = clock.read_us();
        match holder.next_id(PROCESS, now_us / 1000) {
            Ok(id) => Draw::Id(id as u128),
            Err(Pause::Until(time_ms)) if time_ms - now_us / 1000 <= self.patience_ms => {
                Draw::Sleep(time_ms * 1000 - now_us)
            }
            Err(Pause::Until(time_ms)) => wrong_clock(time_ms - now_us / 1000),
            Err(Pause::Layout(cause)) => Draw::Refused(Refusal::Layout(cause)),
            Err(Pause::NoLease(term)) => self.fetch_and_draw(service, server, term),
        }
    }

    fn fetch_and_draw(&mut self, service: usize, server: &Machine, term: Term) -> Draw {
        let now_ms = server.clock.read_us() / 1000;
        let ahead @ (0 | 1) = term - Term::holding(now_ms) else {
            return wrong_clock(term.starts_at_ms() - now_ms);
        };
        let grantor = Grantor { nodes: self.nodes, server: server.fingerprint.get(), timeline: 1 };
        match grantor.grant(&mut self.book, &self.layout, now_ms, ahead == 1) {
            Ok(lease) => {
                self.members[service].1.accept(lease).expect("it was granted in this layout");
                self.draw(service, server)
            }
            Err(
                grantor::Refusal::Gap { retry_ms, .. }
                | grantor::Refusal::ClockBehind { retry_ms, .. },
            ) => wrong_clock(retry_ms),
            Err(grantor::Refusal::ClockOutOfRange(time)) => {
                Draw::Refused(Refusal::ClockOutOfRange(time))
            }
            Err(grantor::Refusal::Layout(cause)) => Draw::Refused(Refusal::Layout(cause)),
            Err(refusal) => Draw::Unleased(refusal),
        }
    }
}

fn wrong_clock(by_ms: i64) -> Draw {
    Draw::Refused(Refusal::ClockBehind { behind_ms: by_ms, retry_ms: by_ms })
}
