//! Simulated nodes whose backends draw IDs of any scheme, and services that draw them with leases.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::Layout;
use sequencer_core::id::timed::Format;
use sequencer_core::id::ulid::Ulid;
use sequencer_core::id::uuid_v7::UuidV7;
use sequencer_core::lease::grantor::{self, Grantor};
use sequencer_core::lease::nodes::Nodes;
use sequencer_core::lease::{Holder, Pause, Term};
use sequencer_core::node::settings::{ClockSettings, NodeId};
use sequencer_core::page::{Page, Position, Tuple};
use sequencer_core::snowflake::{Backend, Call, Failure, Refusal, Step};
use sequencer_core::ticket::{self, Block, Stripe, Ticket};
use sequencer_core::ulid::{Instant, Monotonic};

use super::plan::{Plan, Scenario};
use crate::advisor::Scheme;
use crate::advisor::simulation::{Clock, Machine, Sequence, Time};

/// The default block size of `ticket_create`.
const TICKET_BLOCK: i64 = 1000;
/// PostgreSQL's `nextval` logs this many values ahead, and leaves the flush to others.
const VALUES_LOGGED_AHEAD: i64 = 32;
/// The default `wal_writer_delay`.
const WAL_WRITER_DELAY_US: i64 = 200_000;
const NEVER_ENDS: &str = "a plan is far smaller than bigint";

/// What a backend keeps between calls, for each of the schemes.
struct Process {
    snowflake: Backend,
    call: Call,
    monotonic: Monotonic,
    block: Block,
}

struct Server {
    machine: Machine,
    node_id: u32,
    ticket: Ticket,
    sequence: Sequence,
    flushed_at_us: i64,
    processes: Vec<Process>,
}

pub(super) struct Cluster<'a> {
    plan: &'a Plan,
    time: Time,
    servers: Vec<Server>,
    services: Services,
    random: Xoshiro256PlusPlus,
}

impl<'a> Cluster<'a> {
    pub(super) fn boot(plan: &'a Plan, scenario: Scenario, time: &Time) -> Self {
        let shares_node_id = scenario.shares_node_id();
        let nodes = plan.nodes.0.max(if shares_node_id { 2 } else { 1 });
        let skew_us = if scenario == Scenario::ClockSkew { plan.clock_skew_ms.0 * 1000 } else { 0 };
        let boot = |index: i64| {
            let clock = Clock::new(time.clone(), skew_us * index / (nodes - 1).max(1));
            let node_id = if shares_node_id && index == 1 { 0 } else { index };
            Server::boot(plan, clock, Stripe { index: node_id, count: nodes })
        };
        let random = Xoshiro256PlusPlus::seed_from_u64(!plan.seed.0.cast_unsigned());
        let (servers, services) =
            ((0..nodes).map(boot).collect(), Services::start(plan, nodes as u32, time, skew_us));
        let mut cluster = Self { plan, time: time.clone(), servers, services, random };
        cluster.servers[0].connect((plan.backends.0 + plan.services.0) as usize);
        if scenario == Scenario::ClonedServer {
            cluster.clone_first_server();
        }
        cluster
    }

    /// Makes the second server a base backup of the first, taken after the first has drawn an ID.
    fn clone_first_server(&mut self) {
        while let Draw::Sleep(duration_us) = self.draw(0, 0) {
            self.time.update(|time| time + duration_us);
        }
        let clock = Clock::new(self.time.clone(), 0);
        self.servers[1].machine = self.servers[0].machine.copy(clock, 1);
    }

    pub(super) fn nodes(&self) -> usize {
        self.servers.len()
    }

    pub(super) fn set_clocks_back(&self, by_ms: i64) {
        let of_servers = self.servers.iter().map(|server| &server.machine.clock);
        of_servers.chain(self.services.clocks()).for_each(|clock| clock.jump(-by_ms * 1000));
    }

    pub(super) fn crash_and_restart(&mut self) {
        for server in &mut self.servers {
            server.machine.crash_and_restart();
            server.sequence.recover();
            server.connect(server.processes.len());
        }
        self.services.book.recover();
    }

    /// Draws an ID in a service. Except for Snowflake IDs, it acts as one more backend of node 0.
    pub(super) fn draw_in_service(&mut self, service: usize) -> Draw {
        match self.plan.scheme {
            Scheme::Snowflake => self.services.draw(service, &self.servers[0].machine),
            _ => self.draw(0, self.plan.backends.0 as usize + service),
        }
    }

    pub(super) fn draw(&mut self, node: usize, backend: usize) -> Draw {
        let server = &mut self.servers[node];
        let mut timed = |format: &dyn Format| {
            let clock_us = server.machine.clock.read_us();
            let now = Instant {
                ms: clock_us.div_euclid(1000),
                ns: clock_us.rem_euclid(1000) as u32 * 1000,
            };
            let monotonic = &mut server.processes[backend].monotonic;
            Draw::Id(monotonic.next(format, now, self.plan.max_clock_drift_ms.0, &mut self.random))
        };
        match self.plan.scheme {
            Scheme::Ulid => timed(&Ulid),
            Scheme::UuidV7 => timed(&UuidV7),
            Scheme::UuidV4 => {
                Draw::Id(self.random.random::<u128>() & !(0xf << 76 | 3 << 62) | 4 << 76 | 2 << 62)
            }
            Scheme::Sequence => Draw::Id(server.nextval(self.time.get()) as u128),
            Scheme::Ticket => Draw::Id(server.ticket_nextval(backend) as u128),
            Scheme::Snowflake => server.snowflake_nextval(backend, self.plan),
        }
    }
}

impl Server {
    fn boot(plan: &Plan, clock: Clock, stripe: Stripe) -> Self {
        let (ticket, position) = match plan.scheme {
            Scheme::Sequence => Ticket::define(Stripe { index: 0, count: 1 }, 1, 1),
            _ => Ticket::define(stripe, TICKET_BLOCK, 1),
        }
        .expect("every node has a stripe");
        let backends = plan.backends.0 as usize;
        let mut server = Self {
            machine: Machine::boot(clock, 1, backends.max(1 << plan.layout.0.slot().bits)),
            node_id: stripe.index as u32,
            ticket,
            sequence: Sequence::new(position),
            flushed_at_us: 0,
            processes: Vec::new(),
        };
        server.machine.on_copy.set(plan.on_copy);
        server.connect(backends);
        server
    }

    fn connect(&mut self, backends: usize) {
        let process = |slot| Process {
            snowflake: Backend::new(slot, NodeId::Configured(self.node_id)),
            call: Call::default(),
            monotonic: Monotonic::NEW,
            block: Block::EMPTY,
        };
        self.processes = (0..backends).map(process).collect();
    }

    /// A model of `nextval` whose callers have not committed.
    fn nextval(&mut self, now_us: i64) -> i64 {
        let mut page = &mut self.sequence;
        let mut tuple = page.tuple();
        if now_us - self.flushed_at_us >= WAL_WRITER_DELAY_US {
            let last_value = tuple.position.last_value + VALUES_LOGGED_AHEAD;
            page.log(Tuple { position: Position { last_value, is_called: true }, ..tuple });
            page.flush();
            self.flushed_at_us = now_us;
        }
        let block = self.ticket.cut(&mut tuple.position).expect(NEVER_ENDS);
        (&mut self.sequence).store(tuple);
        block.first
    }

    fn ticket_nextval(&mut self, backend: usize) -> i64 {
        self.processes[backend].block.next().unwrap_or_else(|| {
            self.processes[backend].block =
                ticket::reserve(&self.ticket, &mut self.sequence).expect(NEVER_ENDS);
            self.ticket_nextval(backend)
        })
    }

    fn snowflake_nextval(&mut self, backend: usize, plan: &Plan) -> Draw {
        let Process { snowflake, call, .. } = &mut self.processes[backend];
        let settings =
            ClockSettings { policy: plan.clock_policy, max_drift_ms: plan.max_clock_drift_ms.0 };
        let session = &mut self.machine.session(0, |_| Ok(()));
        let draw = match session.step(snowflake, call, &plan.layout.0, settings) {
            Ok(Step::Sleep(duration_us)) => return Draw::Sleep(duration_us),
            Ok(Step::Issued(id)) => Draw::Id(id as u128),
            Err(Failure::Refused(refusal)) => Draw::Refused(refusal),
            Err(Failure::Interrupted(_)) => {
                unreachable!("nothing runs in the middle of a step here")
            }
        };
        *call = Call::default();
        draw
    }
}

pub(super) enum Draw {
    Id(u128),
    Sleep(i64),
    Refused(Refusal),
    /// A service found no worker to lease.
    Unleased(grantor::Refusal),
}

/// The process ID of every simulated service. None of them forks.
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
    /// Services get the node IDs that the `servers` do not use, and clocks up to `skew_us` ahead.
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
