//! A copy takes the other half of its node's IDs: each rule, and then copies of copies under random faults.

use std::cell::Cell;
use std::collections::HashSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::Layout;
use sequencer_core::node;
use sequencer_core::node::settings::{ClockSettings, NodeId, OnCopy, Policy};
use sequencer_core::snowflake::{Backend, Call, Order, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Clock, Machine, Point, Time};

use crate::rig::{NARROW, Rig, START_MS};
use crate::seeds;

/// Returns the half that a new session's ID is in.
fn half(rig: &Rig, node_id: NodeId) -> i64 {
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.backend = Backend::new(0, node_id);
    client.draw().unwrap() >> 2 & 1
}

#[test]
fn a_server_keeps_its_half_until_it_moves_or_starts_a_timeline() {
    let original = Rig::new();
    assert_eq!(half(&original, NodeId::Unset), 0);
    let copy = original.copy();
    for node_id in [NodeId::Session(2), NodeId::Unset, NodeId::Configured(5)] {
        assert_eq!(half(&copy, node_id), 1, "{node_id:?}");
        copy.machine.crash_and_restart();
    }
    assert_eq!(half(&original, NodeId::Unset), 0);
    original.machine.timeline.set(2);
    original.machine.crash_and_restart();
    assert_eq!(half(&original, NodeId::Unset), 1);
}

#[test]
fn without_a_stored_half_the_claim_decides() {
    for reset_to in [0, 1] {
        let original = Rig::new();
        half(&original, NodeId::Unset);
        original.machine.databases[0].half.flushed.set(reset_to);
        original.machine.crash_and_restart();
        // The copy renews the claim under its own number, but only after it has chosen.
        let copy = original.copy();
        assert_eq!([(); 2].map(|()| half(&copy, NodeId::Configured(4))), [1, 1]);
        let successor = original.copy();
        node::take_over(&mut successor.administrator(), 0).unwrap();
        assert_eq!(half(&successor, NodeId::Unset), 1);
        assert_eq!(half(&original, NodeId::Unset), 0);
    }
}

#[test]
fn a_bulk_load_in_the_upper_half_does_not_starve_a_database_in_the_lower() {
    let rig = Rig::new();
    // Another server chose the lower half of the second database.
    rig.machine.databases[1].half.page.set(2);
    let [mut lower, mut upper] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Wait));
    upper.database = 1;
    let mut issued = [0, 0];
    for _ in 0..30 {
        for (client, issued) in [&mut upper, &mut lower].into_iter().zip(&mut issued) {
            while let Step::Issued(_) = client.step().unwrap() {
                *issued += 1;
            }
        }
        rig.pass_ms(1);
    }
    assert!(issued.iter().all(|&count| count >= 14), "{issued:?}");
}

#[test]
fn only_ignore_goes_on_into_the_other_half() {
    for layout in [NARROW, "time:41 slot:2 sequence:1"] {
        for (on_copy, per_tick) in [(OnCopy::Warn, 4), (OnCopy::Error, 4), (OnCopy::Ignore, 8)] {
            let rig = Rig::new();
            rig.machine.on_copy.set(on_copy);
            let mut client = rig.client(0, layout, Policy::Wait);
            let count = std::iter::repeat_with(|| client.draw_ms())
                .take_while(|&it| it == START_MS)
                .count();
            assert_eq!(count, per_tick, "{layout}, {on_copy:?}");
        }
    }
}

/// Ticks are long, so that two servers which used the same half would soon collide. The first two
/// layouts share a word.
const LAYOUTS: [&str; 4] = [
    "time:33 slot:2 sequence:2 tick:1s",
    "time:33 sequence:2 tick:1s",
    "time:33 sequence:1 slot:2 tick:1s",
    "time:33 sequence:6 tick:1s",
];
const SETTINGS: ClockSettings = ClockSettings { policy: Policy::Wait, max_drift_ms: 5000 };
const SESSIONS: usize = 3;
const MAX_SERVERS: usize = 6;

struct Server {
    machine: Machine,
    sessions: [Backend; SESSIONS],
    /// The server that this one was copied from, or that it was until its timeline changed.
    original: Option<usize>,
    is_stopped: bool,
    /// The IDs of each layout, apart from those that it drew under `ignore`.
    issued: HashSet<(usize, i64)>,
}

fn connect() -> [Backend; SESSIONS] {
    std::array::from_fn(|slot| Backend::new(slot, NodeId::Unset))
}

impl Server {
    fn start(machine: Machine, original: Option<usize>) -> Self {
        Self { machine, sessions: connect(), original, is_stopped: false, issued: HashSet::new() }
    }

    /// Runs one step of a call, which may be cancelled or meet a crash wherever it can.
    fn draw(&mut self, layouts: &[Layout], random: &mut Xoshiro256PlusPlus) {
        let (layout, backend) =
            (random.random_range(0..layouts.len()), random.random_range(0..SESSIONS));
        let call =
            &mut Call::new(*[Order::InBackend, Order::AcrossBackends].choose(random).unwrap());
        let is_cancelled = |point| {
            if point != Point::Clock && random.random_bool(0.05) { Err(Cancelled) } else { Ok(()) }
        };
        let step = self.machine.session(0, is_cancelled).step(
            &mut self.sessions[backend],
            call,
            &layouts[layout],
            SETTINGS,
        );
        if let Ok(Step::Issued(id)) = step
            && self.machine.on_copy.get() != OnCopy::Ignore
        {
            assert!(self.issued.insert((layout, id)));
        }
    }
}

#[test]
fn no_copy_repeats_an_id_of_the_server_that_it_was_copied_from() {
    let (layouts, copies_of_copies) = (LAYOUTS.map(|text| text.parse().unwrap()), Cell::new(0));
    seeds::each(500, |seed| {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let time = Time::new((START_MS * 1000).into());
        let mut servers =
            vec![Server::start(Machine::boot(Clock::new(time.clone(), 0), 1, 4), None)];
        for _ in 0..1500 {
            let (index, count) = (random.random_range(0..servers.len()), servers.len());
            let server = &mut servers[index];
            match random.random_range(0..100) {
                0..10 => time.update(|time| time + random.random_range(0..600_000)),
                _ if server.is_stopped => {}
                10..13 if count < MAX_SERVERS && !server.issued.is_empty() => {
                    let clock = Clock::new(time.clone(), -random.random_range(0..3_000_000));
                    let copy = server.machine.copy(clock, count as u16);
                    // A recovery in place has its original's host, port and directory, and has lost the newest WAL.
                    if random.random_bool(0.3) {
                        copy.fingerprint.set(server.machine.fingerprint.get());
                        copy.timeline.set(count as u32 + 1);
                        copy.databases[0].mark.page.take();
                        copy.databases[0].mark.flush();
                        server.is_stopped = true;
                    }
                    servers.push(Server::start(copy, Some(index)));
                }
                13..15 => {
                    server.machine.crash_and_restart();
                    server.sessions = connect();
                }
                15..17 => {
                    server
                        .machine
                        .on_copy
                        .set(*[OnCopy::Warn, OnCopy::Warn, OnCopy::Ignore].choose(random).unwrap());
                    // The setting's assign hook does this.
                    server.sessions.iter_mut().for_each(|it| it.refresh(NodeId::Unset, 0));
                }
                _ => server.draw(&layouts, random),
            }
        }
        for copy in &servers {
            let Some(original) = copy.original.map(|index| &servers[index]) else { continue };
            assert_eq!(copy.issued.intersection(&original.issued).next(), None);
            copies_of_copies.update(|count| {
                count + u64::from(original.original.is_some() && !copy.issued.is_empty())
            });
        }
    });
    seeds::assert_all_reached([copies_of_copies.get()]);
}
