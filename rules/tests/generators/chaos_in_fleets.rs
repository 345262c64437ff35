//! Simulates servers that are copied, renumbered, crashed and retired, all drawn from one seed.
//! They have `on_copy = error` and clocks that agree, and no ID may come twice in the whole fleet.
//!
//! The operator follows the manual: new node IDs are unused, a server is copied only once it has
//! generated under its own node ID, and a copy takes over only when the original has stopped.

use std::cell::Cell;
use std::collections::HashSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::Layout;
use sequencer_core::node;
use sequencer_core::node::settings::{ClockSettings, NodeId, OnCopy, Policy};
use sequencer_core::snowflake::{Backend, Call, Failure, Refusal, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Clock, Machine, Point, Time};

use crate::rig::START_MS;
use crate::seeds;

/// Two servers with one node ID collide if they draw in the same second.
const LAYOUT: &str = "time:33 node:12 sequence:8 tick:1s";
const SETTINGS: ClockSettings = ClockSettings { policy: Policy::Wait, max_drift_ms: 5000 };
const MAX_SERVERS: usize = 4;
const SESSIONS: usize = 3;

struct Server {
    machine: Machine,
    /// The node ID that a new session gets.
    node_id: u32,
    /// The node IDs under which this server has issued IDs.
    used: Vec<u32>,
    /// Whether this server was copied from one that had used `node_id`, or from such a copy.
    is_copy: bool,
    sessions: [Backend; SESSIONS],
}

#[derive(Debug, Default)]
struct Coverage {
    ids: Cell<u64>,
    refusals: Cell<u64>,
    outdated_sessions: Cell<u64>,
    takeovers: Cell<u64>,
}

struct Fleet<'a> {
    time: Time,
    layout: Layout,
    random: Xoshiro256PlusPlus,
    servers: Vec<Server>,
    /// The last number that was given out, as a node ID or a port.
    serial: u16,
    issued: HashSet<i64>,
    coverage: &'a Coverage,
}

fn connect(node_id: u32) -> [Backend; SESSIONS] {
    std::array::from_fn(|_| Backend::new(0, NodeId::Configured(node_id)))
}

impl Server {
    fn start(machine: Machine, node_id: u32, is_copy: bool) -> Self {
        Self { machine, node_id, used: Vec::new(), is_copy, sessions: connect(node_id) }
    }
}

impl<'a> Fleet<'a> {
    fn new(seed: u64, coverage: &'a Coverage) -> Self {
        let time = Time::new((START_MS * 1000).into());
        let first = Machine::boot(Clock::new(time.clone(), 0), 1, 1);
        first.on_copy.set(OnCopy::Error);
        Self {
            time,
            layout: LAYOUT.parse().unwrap(),
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            servers: vec![Server::start(first, 0, false)],
            serial: 0,
            issued: HashSet::new(),
            coverage,
        }
    }

    fn pass_ms(&self, duration_ms: i64) {
        self.time.update(|time| time + duration_ms * 1000);
    }

    /// Runs one step of a call, which is cancelled with probability `risk` wherever it can be.
    fn draw(&mut self, index: usize, risk: f64) -> Result<Step, Failure<Cancelled>> {
        let Server { machine, node_id, used, is_copy, sessions } = &mut self.servers[index];
        let backend = &mut sessions[self.random.random_range(0..SESSIONS)];
        let session = &mut machine.session(0, |point| {
            let is_cancelled = point != Point::Clock && self.random.random_bool(risk);
            if is_cancelled { Err(Cancelled) } else { Ok(()) }
        });
        let step = session.step(backend, &mut Call::default(), &self.layout, SETTINGS);
        match step {
            Ok(Step::Issued(id)) => {
                let parts = self.layout.decode(id).unwrap();
                assert!(self.issued.insert(id), "the fleet repeated {parts:?}");
                used.push(parts.node.cast_unsigned());
                self.coverage.ids.update(|count| count + 1);
            }
            Err(Failure::Refused(Refusal::NodeIdOutdated)) => {
                backend.refresh(NodeId::Configured(*node_id), self.time.get());
                self.coverage.outdated_sessions.update(|count| count + 1);
            }
            Err(Failure::Refused(refusal)) => {
                assert!(*is_copy && matches!(refusal, Refusal::Copy(_)), "{refusal:?}");
                self.coverage.refusals.update(|count| count + 1);
            }
            Ok(Step::Sleep(_)) | Err(Failure::Interrupted(_)) => {}
        }
        step
    }

    fn copy(&mut self, index: usize) {
        let Server { machine, node_id, used, is_copy, .. } = &self.servers[index];
        if self.servers.len() < MAX_SERVERS && (*is_copy || used.last() == Some(node_id)) {
            self.serial += 1;
            let copy = machine.copy(Clock::new(self.time.clone(), 0), self.serial);
            self.servers.push(Server::start(copy, *node_id, true));
        }
    }

    /// Gives a server a new node ID. As with `ALTER DATABASE`, open sessions keep the old one.
    fn renumber(&mut self, index: usize) {
        self.serial += 1;
        let server = &mut self.servers[index];
        (server.node_id, server.is_copy) = (self.serial.into(), false);
        server.machine.renumbered.set(Some(server.node_id));
    }

    /// Retires every other server that has or had this server's node ID, then claims that node ID.
    fn take_over(&mut self, index: usize) {
        let mut successor = self.servers.swap_remove(index);
        let node_id = successor.node_id;
        self.servers.retain(|it| it.node_id != node_id && !it.used.contains(&node_id));
        self.pass_ms(1000);
        node::take_over(&mut successor.machine.session(0, |_| Ok(())), node_id).unwrap();
        successor.is_copy = false;
        self.servers.push(successor);
        self.coverage.takeovers.update(|count| count + 1);
    }

    fn run(&mut self) {
        for _ in 0..1000 {
            let index = self.random.random_range(0..self.servers.len());
            let server = &mut self.servers[index];
            match self.random.random_range(0..100) {
                0..4 => self.copy(index),
                4..6 => self.renumber(index),
                6 if server.is_copy => self.take_over(index),
                7..9 => {
                    server.machine.crash_and_restart();
                    server.sessions = connect(server.node_id);
                }
                25 if self.servers.len() > 1 => _ = self.servers.swap_remove(index),
                9..25 => {
                    let duration_ms = self.random.random_range(0..800);
                    self.pass_ms(duration_ms);
                }
                _ => _ = self.draw(index, 0.1),
            }
        }
        for index in 0..self.servers.len() {
            self.cure(index);
        }
    }

    /// Checks that a server soon issues IDs again once it has a node ID of its own.
    fn cure(&mut self, index: usize) {
        self.renumber(index);
        let issues = (0..10).any(|_| {
            self.pass_ms(1000);
            matches!(self.draw(index, 0.0), Ok(Step::Issued(_)))
        });
        assert!(issues, "a server is stuck after it was renumbered");
    }
}

#[test]
fn no_id_comes_twice_among_copies() {
    let coverage = Coverage::default();
    seeds::each(2000, |seed| Fleet::new(seed, &coverage).run());
    println!("{coverage:?}");
    let Coverage { ids, refusals, outdated_sessions, takeovers } = coverage;
    seeds::assert_all_reached([ids, refusals, outdated_sessions, takeovers].map(Cell::into_inner));
}
