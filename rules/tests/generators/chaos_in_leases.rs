//! Simulates lease holders and their coordinator, the server that grants the leases, under faults
//! drawn from one seed. No worker may be leased twice for a term, and no ID may come twice.
//!
//! Holders' clocks may be arbitrarily wrong. The coordinator may lose any part of its book or have
//! an arbitrarily wrong clock, but not both, because no design could survive that.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::Layout;
use sequencer_core::lease::grantor::{Grantor, Refusal, SKEW_MS};
use sequencer_core::lease::{Holder, Lease, Term};
use sequencer_rules::advisor::simulation::Sequence;

use crate::leases::{grantor, new_book, restored};
use crate::rig::START_MS;
use crate::seeds;

/// Two holders of one worker collide if they draw in the same second.
const LAYOUT: &str = "time:33 node:4 slot:2 sequence:2 tick:1s";
const RANGES: [&str; 4] = ["8-15", "12-14", "4-11", "1-15"];
const SERVICES: usize = 5;
const WILD_MS: i64 = 150_000;

struct Service {
    holder: Holder,
    process: u32,
    /// The leases accepted so far, which a fork would copy.
    accepted: Vec<Lease>,
    last_id: i64,
    offset_ms: i64,
    paused_until_ms: i64,
}

struct World<'a> {
    random: Xoshiro256PlusPlus,
    layout: Layout,
    time_ms: i64,
    loses_counts: bool,
    grantor: Grantor,
    offset_ms: i64,
    down_until_ms: i64,
    book: Sequence,
    /// The book after each call, from which standbys and dumps are taken.
    history: Vec<Sequence>,
    services: Vec<Service>,
    /// The last number that was given out, as a process ID or a port.
    serial: u16,
    leased: HashSet<Lease>,
    issued: HashSet<i64>,
    coverage: &'a Coverage,
}

type Coverage = RefCell<BTreeMap<&'static str, u64>>;

impl<'a> World<'a> {
    fn new(seed: u64, coverage: &'a Coverage) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut world = Self {
            layout: LAYOUT.parse().unwrap(),
            time_ms: START_MS + random.random_range(0..Term::MS),
            loses_counts: random.random(),
            grantor: grantor(RANGES[0], 0, random.random_range(1..=2)),
            offset_ms: 0,
            down_until_ms: 0,
            book: new_book(),
            history: Vec::new(),
            services: Vec::new(),
            serial: 0,
            leased: HashSet::new(),
            issued: HashSet::new(),
            coverage,
            random,
        };
        world.services = (0..SERVICES).map(|_| world.start_service()).collect();
        // Use the book once first. A copy of a book that was never used cannot know that leases exist.
        world.tick(0);
        world
    }

    fn note(&self, event: &'static str) {
        *self.coverage.borrow_mut().entry(event).or_default() += 1;
    }

    fn new_serial(&mut self) -> u16 {
        self.serial += 1;
        self.serial
    }

    fn start_service(&mut self) -> Service {
        let process = self.new_serial().into();
        let holder = Holder::new(self.layout, process);
        Service {
            holder,
            process,
            accepted: Vec::new(),
            last_id: -1,
            offset_ms: 0,
            paused_until_ms: 0,
        }
    }

    /// Advances the time and lets every service work. Returns how many services got an ID.
    fn tick(&mut self, by_ms: i64) -> usize {
        self.time_ms += by_ms;
        (0..SERVICES).filter(|&index| self.work(index)).count()
    }

    fn work(&mut self, index: usize) -> bool {
        let service = &mut self.services[index];
        if self.time_ms < service.paused_until_ms {
            return false;
        }
        let (process, now_ms) = (service.process, self.time_ms + service.offset_ms);
        let wanted = service.holder.wanted(process, now_ms);
        let leases: Vec<_> = wanted.into_iter().filter_map(|term| self.fetch(term)).collect();
        let service = &mut self.services[index];
        leases.iter().for_each(|&lease| service.holder.accept(lease).unwrap());
        service.accepted.extend(leases);

        let Ok(id) = service.holder.next_id(process, now_ms) else { return false };
        assert!(id > service.last_id, "{id} came after {}", service.last_id);
        assert!(self.issued.insert(id), "{:?} was issued twice", self.layout.decode(id));
        service.last_id = id;
        true
    }

    /// Asks for a lease in the way that the clients in `examples/` do.
    fn fetch(&mut self, term: Term) -> Option<Lease> {
        let now_ms = self.time_ms + self.offset_ms;
        let ahead @ (0 | 1) = term - Term::holding(now_ms) else { return None };
        if self.time_ms < self.down_until_ms {
            return None;
        }
        let outcome = self.grantor.grant(&mut self.book, &self.layout, now_ms, ahead == 1);
        self.history.push(self.book.clone());
        self.note(match outcome {
            Ok(_) => "lease",
            Err(Refusal::Full { .. }) => "full term",
            Err(Refusal::Gap { .. }) => "gap",
            Err(Refusal::ClockBehind { .. }) => "forgotten term",
            Err(other) => panic!("{other:?}"),
        });
        outcome.ok().inspect(|&lease| assert!(self.leased.insert(lease), "{lease:?} came twice"))
    }

    /// Returns the book as a standby or a dump would have it, perhaps without its latest counts.
    fn copy_of_book(&mut self) -> Sequence {
        let most = *[0, 3, 30, usize::MAX].choose(&mut self.random).unwrap();
        let most = if self.loses_counts { most.min(self.history.len() - 1) } else { 0 };
        let lost = self.random.random_range(0..=most);
        let mut copy = self.history[self.history.len() - 1 - lost].clone();
        copy.recover();
        copy
    }

    fn replace_book(&mut self, book: Sequence) {
        self.history.push(book.clone());
        self.book = book;
    }

    fn step_servers_clock(&mut self) {
        let most_ms = if self.loses_counts { SKEW_MS / 2 } else { WILD_MS };
        let choices = [-most_ms, 0, most_ms, self.random.random_range(-most_ms..=most_ms)];
        self.offset_ms = *choices.choose(&mut self.random).unwrap();
    }

    fn fail_over(&mut self) {
        let book = self.copy_of_book();
        self.replace_book(book);
        let moved = grantor(RANGES[0], self.new_serial(), self.grantor.timeline + 1);
        self.grantor = Grantor { nodes: self.grantor.nodes, ..moved };
    }

    fn upset_the_coordinator(&mut self) {
        match self.random.random_range(0..12) {
            0..4 => self.fail_over(),
            4 | 5 => self.book.recover(),
            6 => self.book.checkpoint(),
            7 => {
                let book = restored(self.copy_of_book());
                self.replace_book(book);
            }
            8 => self.grantor.nodes = RANGES.choose(&mut self.random).unwrap().parse().unwrap(),
            9 => self.grantor.server = grantor(RANGES[0], self.new_serial(), 0).server,
            10 => self.down_until_ms = self.time_ms + self.random.random_range(0..2 * Term::MS),
            _ => {}
        }
        if self.random.random() {
            self.step_servers_clock();
        }
    }

    fn upset_a_service(&mut self) {
        let [index, other] = [(); 2].map(|()| self.random.random_range(0..SERVICES));
        let span_ms = *[0, 2000, Term::MS, WILD_MS].choose(&mut self.random).unwrap();
        match self.random.random_range(0..5) {
            0 => self.services[index] = self.start_service(),
            1 => self.services[index].paused_until_ms = self.time_ms + span_ms,
            2 => self.services[index].offset_ms = self.random.random_range(-span_ms..=span_ms),
            3 => self.services[index].offset_ms = self.offset_ms,
            _ => {
                let mut child = self.start_service();
                let parent = &self.services[other];
                (child.holder, child.offset_ms) =
                    (Holder::new(self.layout, parent.process), parent.offset_ms);
                parent.accepted.iter().for_each(|&lease| child.holder.accept(lease).unwrap());
                self.services[index] = child;
            }
        }
    }
}

#[test]
fn no_id_comes_twice_and_holders_go_on_once_the_faults_stop() {
    let coverage = Coverage::default();
    seeds::each(1000, |seed| {
        let mut world = World::new(seed, &coverage);
        let calm = *[5, 30, 100].choose(&mut world.random).unwrap();
        for _ in 0..600 {
            if world.random.random_ratio(1, calm) {
                world.upset_the_coordinator();
            }
            if world.random.random_ratio(1, 6) {
                world.upset_a_service();
            }
            let by_ms = world.random.random_range(0..4000);
            world.tick(by_ms);
        }

        world.offset_ms = 0;
        world.services.iter_mut().for_each(|service| service.offset_ms = 0);
        world.tick(WILD_MS);
        for _ in 0..5 * Term::MS / 1000 {
            world.tick(1000);
        }
        assert_eq!(world.tick(1000), SERVICES);
    });
    println!("{coverage:?}");
    if std::env::var("SEED").is_err() {
        assert_eq!(coverage.borrow().len(), 4, "{coverage:?}");
    }
}

#[test]
fn holders_meet_no_gap_between_terms_or_in_one_short_failover() {
    const STEP_MS: i64 = 250;
    const HOLDERS_SKEW_MS: i64 = 500;
    let coverage = Coverage::default();
    seeds::each(200, |seed| {
        let mut world = World::new(seed, &coverage);
        world.loses_counts = true;
        for index in 0..SERVICES {
            world.services[index].offset_ms =
                world.random.random_range(-HOLDERS_SKEW_MS..=HOLDERS_SKEW_MS);
        }
        world.tick(1000);
        let failover = world.random.random_range(4 * Term::MS..6 * Term::MS) / STEP_MS;
        for step in 0..10 * Term::MS / STEP_MS {
            if step == failover {
                world.fail_over();
                let longest_ms = Term::MS - 2 * STEP_MS - HOLDERS_SKEW_MS;
                world.down_until_ms =
                    world.time_ms + longest_ms.min(world.random.random_range(0..2 * Term::MS));
            }
            assert_eq!(
                world.tick(STEP_MS),
                SERVICES,
                "at step {step}, with a failover at {failover}"
            );
        }
    });
}
