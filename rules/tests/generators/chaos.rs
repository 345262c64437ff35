//! Simulates backends under cancels, clock steps and stalls, crashes, failovers and restores, all
//! drawn from one seed. Every ID is checked against the generator's guarantees.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::Layout;
use sequencer_core::node::mark::Mark;
use sequencer_core::node::settings::{ClockSettings, NodeId, OnCopy};
use sequencer_core::snowflake::{Backend, Call, Failure, Order, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Clock, Machine, Point, Time};

use crate::rig::{POLICIES, START_MS};
use crate::seeds;

/// Narrow layouts, so that sequences run out, slots are borrowed and backends share words. Some
/// layouts share a word too, with slots and without. The last three are wide enough to carry low bits.
const LAYOUTS: [&str; 9] = [
    "time:41 node:2 slot:2 sequence:2",
    "time:41 node:2 sequence:2 epoch:2020-01-01",
    "time:41 node:2 slot:3 sequence:1",
    "time:39 sequence:3 node:2 tick:10ms",
    "time:33 node:2 slot:3 sequence:1 tick:1s",
    "time:33 node:2 sequence:1 slot:2 tick:1s",
    "time:33 node:2 slot:2 sequence:5 tick:1s",
    "time:33 node:2 slot:1 sequence:6 tick:1s",
    "time:33 node:2 sequence:6 tick:1s",
];
const ORDERS: [Order; 2] = [Order::InBackend, Order::AcrossBackends];
const SLOTS: usize = 8;
const DATABASES: usize = 2;
const BACKENDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Issued {
    layout: usize,
    id: i64,
    time_ms: i64,
    node_id: u32,
}

struct Pending {
    call: Call,
    layout: usize,
    settings: ClockSettings,
    /// How many IDs this run had issued when the call began.
    began_after: usize,
}

struct Process {
    run: u32,
    slot: usize,
    node_id: NodeId,
    backend: Backend,
    pending: Option<Pending>,
    last_ids: [[i64; ORDERS.len()]; LAYOUTS.len()],
}

/// What a standby or a dump holds of one database: its mark, its half and its first `rows` rows.
#[derive(Clone, Copy, Default)]
struct Copy {
    mark: Mark,
    half: i64,
    rows: usize,
}

#[derive(Default)]
struct IssuedIds {
    this_run: Vec<Issued>,
    /// The place in `this_run` of each ID that was drawn in order across backends, and its database.
    ordered: Vec<(usize, usize)>,
    /// For each database, the IDs that it must never issue again, oldest first.
    kept: [Vec<Issued>; DATABASES],
    copies: [Copy; DATABASES],
}

#[derive(Debug, Default)]
struct Coverage {
    ids: Cell<u64>,
    refusals: Cell<u64>,
    cancels: Cell<u64>,
    sleeps: Cell<u64>,
    borrowed_slots: Cell<u64>,
    in_upper_half: Cell<u64>,
}

struct World<'a> {
    time: Time,
    machine: Machine,
    layouts: [Layout; LAYOUTS.len()],
    /// The layouts that this run draws in. With more, calls would seldom meet.
    in_use: [usize; 3],
    random: RefCell<Xoshiro256PlusPlus>,
    processes: [RefCell<Option<Process>>; BACKENDS],
    issued_ids: RefCell<IssuedIds>,
    /// Each possible fault happens with odds of one in this many. 0 means that the faults have
    /// stopped.
    calm: Cell<i64>,
    coverage: &'a Coverage,
}

impl<'a> World<'a> {
    fn new(seed: u64, coverage: &'a Coverage) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let time = Time::new((START_MS * 1000 + random.random_range(0..1_000_000)).into());
        Self {
            machine: Machine::boot(Clock::new(time.clone(), 0), DATABASES, SLOTS),
            time,
            layouts: LAYOUTS.map(|text| text.parse().unwrap()),
            in_use: [(); 3].map(|()| random.random_range(0..LAYOUTS.len())),
            calm: random.random_range(3..40).into(),
            random: random.into(),
            processes: Default::default(),
            issued_ids: RefCell::default(),
            coverage,
        }
    }

    fn pick(&self, range: Range<i64>) -> i64 {
        self.random.borrow_mut().random_range(range)
    }

    fn pick_index(&self, count: usize) -> usize {
        self.pick(0..count as i64) as usize
    }

    /// Picks a duration, from under a tick to more than the mark's lead and the allowed drift.
    fn pick_duration_us(&self) -> i64 {
        self.pick(0..[300, 3000, 50_000, 1_200_000, 4_000_000][self.pick_index(5)])
    }

    fn misbehaves(&self) -> bool {
        self.calm.get() > 0 && self.pick(0..self.calm.get()) == 0
    }

    fn pass_us(&self, duration_us: i64) {
        self.time.update(|time| time + duration_us);
    }

    /// Causes a random event of a kind that can happen at any moment, even in the middle of a call.
    fn disturb(&self) {
        match self.pick(0..20) {
            0..6 => drop(self.step(self.pick_index(BACKENDS))),
            6..11 => self.pass_us(self.pick_duration_us()),
            11..14 => self.machine.clock.jump(-self.pick_duration_us()),
            14..16 => self.machine.clock.jump(self.pick_duration_us()),
            16 => self.machine.clock.stop(),
            17 => self.take_copies(),
            18 => self.crash(),
            _ if self.misbehaves() => self.fail_over(),
            _ => {}
        }
    }

    /// Performs a random action that a client or an administrator might take between steps.
    fn intervene(&self) {
        let index = self.pick_index(BACKENDS);
        let process = &mut *self.processes[index].borrow_mut();
        let Some(alive) = process.as_mut().filter(|process| process.run == self.machine.run())
        else {
            return;
        };
        alive.pending = None;
        match self.pick(0..8) {
            0..3 => {
                self.machine.shared().release_slot(alive.slot);
                *process = None;
            }
            3 => {
                alive.node_id = NodeId::Session(self.pick(0..4) as u32);
                alive.backend.refresh(alive.node_id, self.machine.clock.read_us());
            }
            4 => self.restore_in_use(index % DATABASES),
            5 => self.machine.on_copy.set([OnCopy::Warn, OnCopy::Ignore][self.pick_index(2)]),
            _ => {}
        }
    }

    fn take_copies(&self) {
        let issued_ids = &mut *self.issued_ids.borrow_mut();
        for (index, database) in self.machine.databases.iter().enumerate() {
            issued_ids.copies[index] = Copy {
                mark: database.mark.flushed.get(),
                half: database.half.flushed.get(),
                rows: issued_ids.kept[index].len(),
            };
        }
    }

    fn crash(&self) {
        self.machine.clock.jump(-self.pick_duration_us());
        self.machine.crash_and_restart();
        let issued_ids = &mut *self.issued_ids.borrow_mut();
        issued_ids.this_run.clear();
        issued_ids.ordered.clear();
    }

    /// Promotes a standby that lags. A full restore of an old dump has the same effect.
    fn fail_over(&self) {
        self.crash();
        self.machine.timeline.update(|timeline| timeline + 1);
        let issued_ids = &mut *self.issued_ids.borrow_mut();
        for ((database, kept), copy) in
            self.machine.databases.iter().zip(&mut issued_ids.kept).zip(issued_ids.copies)
        {
            database.mark.flushed.set(copy.mark);
            database.mark.recover();
            database.half.flushed.set(copy.half);
            database.half.recover();
            kept.truncate(copy.rows);
        }
    }

    /// Restores an old dump over a database in use, then advances the mark as the manual says.
    fn restore_in_use(&self, database: usize) {
        let issued_ids = self.issued_ids.borrow();
        self.machine.databases[database].mark.page.set(issued_ids.copies[database].mark);
        let newest_ms =
            issued_ids.kept[database].iter().map(|issued| issued.time_ms).max().unwrap_or(0);
        self.machine
            .shared()
            .advance(&mut self.machine.session(database, |_| Ok(())), newest_ms)
            .unwrap();
    }

    fn connect(&self, pid: i32) -> Process {
        let (slot, node_id) =
            (self.machine.shared().acquire_slot(pid).unwrap(), NodeId::Configured(1));
        let backend = Backend::new(slot, node_id);
        Process {
            run: self.machine.run(),
            slot,
            node_id,
            backend,
            pending: None,
            last_ids: [[-1; ORDERS.len()]; LAYOUTS.len()],
        }
    }

    fn begin_call(&self) -> Pending {
        let settings = ClockSettings {
            policy: POLICIES[self.pick_index(3)],
            max_drift_ms: [0, 20, 3000][self.pick_index(3)],
        };
        let began_after = self.issued_ids.borrow().this_run.len();
        Pending {
            call: Call::new(ORDERS[self.pick_index(ORDERS.len())]),
            layout: self.in_use[self.pick_index(self.in_use.len())],
            settings,
            began_after,
        }
    }

    /// Runs one step of a backend. Returns `None` if that backend is already in a step further up
    /// the stack, or if the server crashes during the step.
    fn step(&self, index: usize) -> Option<Result<Step, Failure<Cancelled>>> {
        let mut process = self.processes[index].try_borrow_mut().ok()?;
        process.take_if(|process| process.run != self.machine.run());
        let process = process.get_or_insert_with(|| self.connect(index as i32 + 1));
        let mut pending = process.pending.take().unwrap_or_else(|| self.begin_call());

        let session = &mut self.machine.session(index % DATABASES, |point| {
            while self.misbehaves() {
                self.disturb();
            }
            if point != Point::Clock && self.misbehaves() { Err(Cancelled) } else { Ok(()) }
        });
        let layout = &self.layouts[pending.layout];
        let step = session.step(&mut process.backend, &mut pending.call, layout, pending.settings);
        if process.run != self.machine.run() {
            return None;
        }
        let counter = match step {
            Ok(Step::Issued(id)) => {
                self.check(index % DATABASES, process, &pending, id);
                &self.coverage.ids
            }
            Ok(Step::Sleep(_)) => {
                process.pending = Some(pending);
                &self.coverage.sleeps
            }
            Err(Failure::Refused(_)) => &self.coverage.refusals,
            Err(Failure::Interrupted(_)) => &self.coverage.cancels,
        };
        counter.update(|count| count + 1);
        Some(step)
    }

    fn check(&self, database: usize, process: &mut Process, pending: &Pending, id: i64) {
        let layout = &self.layouts[pending.layout];
        let parts = layout.decode(id).unwrap();
        let issued = Issued {
            layout: pending.layout,
            id,
            time_ms: parts.time_ms,
            node_id: process.node_id.number(),
        };
        let issued_ids = &mut *self.issued_ids.borrow_mut();

        assert_eq!(parts.node.cast_unsigned(), issued.node_id);
        assert!(!issued_ids.this_run.contains(&issued), "the node repeated {issued:?}");
        assert!(!issued_ids.kept[database].contains(&issued), "the database repeated {issued:?}");
        assert!(
            issued.time_ms < self.machine.databases[database].mark.flushed.get().bound_ms,
            "no mark covers {issued:?}"
        );
        assert!(
            id > std::mem::replace(
                &mut process.last_ids[pending.layout][pending.call.order() as usize],
                id
            ),
            "a backend's IDs fell at {issued:?}"
        );
        for earlier in issued_ids.this_run[..pending.began_after]
            .iter()
            .filter(|earlier| earlier.layout == issued.layout)
        {
            assert!(earlier.time_ms <= issued.time_ms, "{issued:?} is older than {earlier:?}");
            let is_strict = layout.slot().bits == 0 && earlier.node_id == issued.node_id;
            assert!(!is_strict || earlier.id < id, "{issued:?} is below {earlier:?}");
        }
        if pending.call.order() == Order::AcrossBackends {
            for &(place, _) in issued_ids
                .ordered
                .iter()
                .filter(|it| it.0 < pending.began_after && it.1 == database)
            {
                let earlier = issued_ids.this_run[place];
                let is_comparable =
                    (earlier.layout, earlier.node_id) == (issued.layout, issued.node_id);
                assert!(
                    !is_comparable || earlier.id < id,
                    "the ordered {issued:?} is below {earlier:?}"
                );
            }
            issued_ids.ordered.push((issued_ids.this_run.len(), database));
        } else if (parts.slot as usize ^ process.slot) & (layout.slot().max() as usize >> 1) != 0 {
            self.coverage.borrowed_slots.update(|count| count + 1);
        }
        let half = self.machine.databases[database].half.flushed.get();
        assert!(half > 1, "no half was flushed before {issued:?}");
        self.coverage.in_upper_half.update(|count| count + half as u64 % 2);
        issued_ids.this_run.push(issued);
        issued_ids.kept[database].push(issued);
    }

    fn run(&self) {
        for _ in 0..600 {
            if self.misbehaves() {
                self.disturb();
            }
            if self.misbehaves() {
                self.intervene();
            }
            if let Some(Ok(Step::Sleep(duration_us))) = self.step(self.pick_index(BACKENDS))
                && self.pick(0..3) == 0
            {
                self.pass_us(duration_us);
            }
        }
        self.recover();
        for kept in &self.issued_ids.borrow().kept {
            assert_eq!(kept.iter().collect::<HashSet<_>>().len(), kept.len());
        }
    }

    /// Stops the faults and lets the clock catch up. Every call must then succeed, and soon.
    fn recover(&self) {
        self.calm.set(0);
        self.machine.clock.jump(0);
        self.pass_us(3_600_000_000);
        for index in 0..BACKENDS * 10 {
            let done = (0..3).any(|_| {
                match self
                    .step(index % BACKENDS)
                    .unwrap()
                    .expect("a call failed after the faults stopped")
                {
                    Step::Issued(_) => true,
                    Step::Sleep(duration_us) => {
                        assert!(
                            duration_us <= 1_000_000,
                            "a call waits {duration_us} us after the faults stopped"
                        );
                        self.pass_us(duration_us);
                        false
                    }
                }
            });
            assert!(done, "a call is stuck after the faults stopped");
        }
    }
}

#[test]
fn the_promises_hold_under_random_faults() {
    let coverage = Coverage::default();
    seeds::each(5000, |seed| World::new(seed, &coverage).run());
    println!("{coverage:?}");
    let Coverage { ids, refusals, cancels, sleeps, borrowed_slots, in_upper_half } = coverage;
    seeds::assert_all_reached(
        [ids, refusals, cancels, sleeps, borrowed_slots, in_upper_half].map(Cell::into_inner),
    );
}
