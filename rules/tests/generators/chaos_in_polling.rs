//! Simulates writers, readers, prepared transactions, clock steps and crashes, all drawn from one
//! seed. No row may ever appear below a horizon.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::horizon::{
    Database, EndedTransactions, OldestIdTime, Snapshot, Transactions, Xid,
};
use sequencer_core::id::layout::Layout;
use sequencer_core::node::settings::{ClockSettings, NodeId};
use sequencer_core::snowflake::{Backend, Call, Order, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Clock, Machine, Point, Time};

use crate::rig::{POLICIES, START_MS};
use crate::seeds;

const LAYOUTS: [&str; 3] = [
    "time:41 slot:1 sequence:2",
    "time:39 sequence:1 tick:10ms",
    "time:33 slot:1 sequence:5 tick:1s",
];
const DATABASES: usize = 2;
const WRITERS: usize = 5;
const READERS: usize = 3;
/// Small, so that the ring overflows.
const RING_ENTRIES: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Row {
    database: usize,
    layout: Layout,
    id: i64,
}

impl Row {
    fn is_below(&self, horizon_ms: i64) -> bool {
        self.id < self.layout.min_id(horizon_ms)
    }
}

/// The server's transactions.
#[derive(Default)]
struct ProcArray {
    last_assigned: Xid,
    last_ended: Xid,
    in_backends: Vec<Xid>,
    prepared: BTreeMap<Xid, (Database, Vec<Row>)>,
    committed: Vec<(Xid, Row)>,
}

impl ProcArray {
    fn assign(&mut self) -> Xid {
        self.last_assigned += 1;
        self.in_backends.push(self.last_assigned);
        self.last_assigned
    }

    fn end(&mut self, xid: Xid) {
        self.in_backends.retain(|&other| other != xid);
        self.last_ended = self.last_ended.max(xid);
    }

    fn snapshot(&self, database: usize) -> Snapshot {
        let running = self.in_backends.iter().chain(self.prepared.keys());
        Snapshot::new(database as Database, running.copied(), self.last_ended + 1)
    }
}

impl Transactions for ProcArray {
    fn next_xid(&self) -> Xid {
        self.last_assigned + 1
    }

    fn is_in_backend(&self, xid: Xid) -> bool {
        self.in_backends.contains(&xid)
    }

    fn prepared_in(&self, xid: Xid) -> Option<Database> {
        self.prepared.get(&xid).map(|&(database, _)| database)
    }
}

/// The state that a restart loses. As in the server, the first user of `ended_transactions` starts it.
#[derive(Default)]
struct Run {
    ended_transactions: EndedTransactions<RING_ENTRIES>,
    oldest_id_times: [OldestIdTime; WRITERS],
    writers: [RefCell<Option<Writer>>; WRITERS],
    snapshots: [RefCell<Option<Snapshot>>; READERS],
}

struct Writer {
    database: usize,
    slot: usize,
    backend: Backend,
    transaction: Transaction,
}

#[derive(Default)]
struct Transaction {
    xid: Option<Xid>,
    rows: Vec<Row>,
    /// A sleeping call, its layout, and whether it is the transaction's first call.
    call: Option<(Call, Layout, bool)>,
    /// The transaction has left the process array, but its end-of-transaction callback has not run.
    has_left: bool,
}

#[derive(Debug, Default)]
struct Coverage {
    rows: Cell<u64>,
    horizons: Cell<u64>,
    /// Horizons of snapshots that missed a committed row.
    late_horizons: Cell<u64>,
    unknown_horizons: Cell<u64>,
}

struct World<'a> {
    time: Time,
    machine: Machine,
    layouts: [Layout; LAYOUTS.len()],
    random: RefCell<Xoshiro256PlusPlus>,
    run: RefCell<Rc<Run>>,
    procs: RefCell<ProcArray>,
    /// The highest horizon that any reader has been given, in each database.
    horizons_ms: [Cell<i64>; DATABASES],
    /// Each possible fault happens with odds of one in this many. 0 means that the faults have
    /// stopped.
    calm: Cell<i64>,
    coverage: &'a Coverage,
}

/// The transactions as a reader sees them: anything can happen between two of its lookups.
impl Transactions for World<'_> {
    fn next_xid(&self) -> Xid {
        self.meanwhile();
        self.procs.borrow().next_xid()
    }

    fn is_in_backend(&self, xid: Xid) -> bool {
        self.meanwhile();
        self.procs.borrow().is_in_backend(xid)
    }

    fn prepared_in(&self, xid: Xid) -> Option<Database> {
        self.meanwhile();
        self.procs.borrow().prepared_in(xid)
    }
}

impl<'a> World<'a> {
    fn new(seed: u64, coverage: &'a Coverage) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let time = Time::new((START_MS * 1000 + random.random_range(0..1_000_000)).into());
        Self {
            machine: Machine::boot(Clock::new(time.clone(), 0), DATABASES, WRITERS),
            time,
            layouts: LAYOUTS.map(|text| text.parse().unwrap()),
            calm: random.random_range(5..40).into(),
            random: random.into(),
            run: RefCell::default(),
            procs: RefCell::default(),
            horizons_ms: Default::default(),
            coverage,
        }
    }

    fn pick(&self, range: Range<i64>) -> i64 {
        self.random.borrow_mut().random_range(range)
    }

    fn pick_index(&self, count: usize) -> usize {
        self.pick(0..count as i64) as usize
    }

    fn pick_duration_us(&self) -> i64 {
        self.pick(0..[300, 3000, 50_000, 1_200_000, 4_000_000][self.pick_index(5)])
    }

    fn pass_us(&self, duration_us: i64) {
        self.time.update(|time| time + duration_us);
    }

    fn clock_ms(&self) -> i64 {
        self.machine.clock.read_us() / 1000
    }

    fn misbehaves(&self) -> bool {
        self.calm.get() > 0 && self.pick(0..self.calm.get()) == 0
    }

    /// Causes random events of the kinds that can happen at any moment, even in the middle of a call.
    fn meanwhile(&self) {
        while self.misbehaves() {
            match self.pick(0..24) {
                0..14 => self.act(),
                14..18 => self.pass_us(self.pick_duration_us()),
                18..21 => self.machine.clock.jump(-self.pick_duration_us()),
                21..23 => self.machine.clock.jump(self.pick_duration_us()),
                _ => self.crash(),
            }
        }
    }

    fn interrupt(&self, point: Point) -> Result<(), Cancelled> {
        self.meanwhile();
        if point != Point::Clock && self.misbehaves() { Err(Cancelled) } else { Ok(()) }
    }

    fn crash(&self) {
        self.machine.clock.jump(-self.pick_duration_us());
        self.machine.crash_and_restart();
        self.run.take();
        let procs = &mut *self.procs.borrow_mut();
        procs.in_backends.clear();
        procs.last_ended = procs.last_assigned;
    }

    fn is_current(&self, run: &Run) -> bool {
        std::ptr::eq(run, &**self.run.borrow())
    }

    fn ended_transactions<'r>(&self, run: &'r Run) -> &'r EndedTransactions<RING_ENTRIES> {
        run.ended_transactions.start(&*self.procs.borrow());
        &run.ended_transactions
    }

    /// Performs one random action of a client.
    fn act(&self) {
        let run = self.run.borrow().clone();
        match self.pick(0..16) {
            0..10 => self.write(&run, self.pick_index(WRITERS)),
            10..14 => self.read(&run, self.pick_index(READERS)),
            14 => self.pass_us(self.pick(0..3000)),
            _ => self.finish_a_prepared_transaction(),
        }
    }

    fn connect(&self, run: &Run, index: usize) -> Writer {
        let database = self.pick_index(DATABASES);
        self.ended_transactions(run);
        run.oldest_id_times[index].assign(database as Database);
        let slot = self.machine.shared().acquire_slot(index as i32 + 1).unwrap();
        let backend = Backend::new(slot, NodeId::Unset);
        Writer { database, slot, backend, transaction: Transaction::default() }
    }

    fn disconnect(&self, run: &Run, index: usize, mut writer: Writer) {
        self.machine.shared().release_slot(writer.slot);
        if !writer.transaction.has_left {
            self.abort(&mut writer.transaction);
        }
        Self::retire(run, index, &mut writer);
    }

    /// Runs one action of a writer, unless that writer is already acting further up the stack.
    fn write(&self, run: &Run, index: usize) {
        let Ok(mut seat) = run.writers[index].try_borrow_mut() else { return };
        let writer = seat.get_or_insert_with(|| self.connect(run, index));
        let transaction = &mut writer.transaction;
        if transaction.has_left {
            return Self::retire(run, index, writer);
        }
        match self.pick(0..if transaction.call.is_some() { 9 } else { 18 }) {
            0..8 => self.draw(run, index, writer),
            8 if self.pick(0..3) == 0 => {
                self.disconnect(run, index, seat.take().unwrap());
            }
            8 => self.abort(transaction),
            9 => _ = self.xid_of(transaction),
            // A rollback to a savepoint.
            10 => _ = transaction.rows.pop(),
            11 => {
                let (xid, procs) = (self.xid_of(transaction), &mut *self.procs.borrow_mut());
                procs.in_backends.retain(|&other| other != xid);
                let rows = std::mem::take(&mut transaction.rows);
                procs.prepared.insert(xid, (writer.database as Database, rows));
                transaction.has_left = true;
            }
            _ => {
                self.commit(self.xid_of(transaction), &transaction.rows);
                transaction.has_left = true;
            }
        }
    }

    fn xid_of(&self, transaction: &mut Transaction) -> Xid {
        *transaction.xid.get_or_insert_with(|| self.procs.borrow_mut().assign())
    }

    fn draw(&self, run: &Run, index: usize, writer: &mut Writer) {
        let (oldest_id_time, database) = (&run.oldest_id_times[index], writer.database);
        let (mut call, layout, is_first) = match writer.transaction.call.take() {
            Some(sleeper) => sleeper,
            None => {
                let (shared, layout) =
                    (self.machine.shared(), self.layouts[self.pick_index(LAYOUTS.len())]);
                if let Some(id) = writer.backend.try_fast_path(
                    &shared,
                    &layout.to_bytes(),
                    Order::InBackend,
                    || self.clock_ms(),
                ) {
                    return writer.transaction.rows.push(Row { database, layout, id });
                }
                let is_first = oldest_id_time.get().is_none();
                if is_first {
                    oldest_id_time.publish(&shared);
                }
                (Call::default(), layout, is_first)
            }
        };
        let settings = ClockSettings { policy: POLICIES[self.pick_index(3)], max_drift_ms: 3000 };
        let session = &mut self.machine.session(database, |point| self.interrupt(point));
        match session.step(&mut writer.backend, &mut call, &layout, settings) {
            Ok(Step::Issued(id)) => {
                if is_first {
                    oldest_id_time.raise_to_first_id(&layout, id);
                }
                writer.transaction.rows.push(Row { database, layout, id });
            }
            Ok(Step::Sleep(duration_us)) => {
                writer.transaction.call = Some((call, layout, is_first));
                self.pass_us(duration_us * self.pick(0..2));
            }
            // A savepoint keeps the transaction alive.
            Err(_) => {}
        }
    }

    fn abort(&self, transaction: &mut Transaction) {
        if let Some(xid) = transaction.xid.take() {
            self.procs.borrow_mut().end(xid);
        }
        transaction.has_left = true;
    }

    fn commit(&self, xid: Xid, rows: &[Row]) {
        let procs = &mut *self.procs.borrow_mut();
        procs.end(xid);
        for &row in rows {
            let horizon_ms = self.horizons_ms[row.database].get();
            assert!(!row.is_below(horizon_ms), "{row:?} appeared below {horizon_ms}");
            procs.committed.push((xid, row));
            self.coverage.rows.update(|count| count + 1);
        }
    }

    fn retire(run: &Run, index: usize, writer: &mut Writer) {
        let xid = std::mem::take(&mut writer.transaction).xid;
        run.ended_transactions.retire(&run.oldest_id_times[index], xid);
        writer.backend.end_fast_path();
    }

    fn finish_a_prepared_transaction(&self) {
        let Some((xid, (_, rows))) = self.procs.borrow_mut().prepared.pop_last() else { return };
        let is_rolled_back = self.pick(0..4) == 0;
        self.commit(xid, if is_rolled_back { &[] } else { &rows });
    }

    /// Takes a snapshot, or asks for the horizon of one that was taken earlier.
    fn read(&self, run: &Run, index: usize) {
        let Ok(mut held) = run.snapshots[index].try_borrow_mut() else { return };
        let Some(snapshot) = &*held else {
            return *held = Some(self.procs.borrow().snapshot(index % DATABASES));
        };
        self.horizon_ms(run, index % DATABASES, snapshot);
        held.take_if(|_| self.pick(0..4) > 0);
    }

    fn horizon_ms(&self, run: &Run, database: usize, snapshot: &Snapshot) -> Option<i64> {
        let (shared, clock_ms) = (self.machine.shared(), self.clock_ms());
        let store = &mut self.machine.session(database, |point| self.interrupt(point));
        let found = self.ended_transactions(run).horizon_ms(
            &shared,
            &run.oldest_id_times,
            store,
            clock_ms,
            snapshot,
            self,
        );
        let Some(horizon_ms) = found.ok().filter(|_| self.is_current(run))? else {
            self.coverage.unknown_horizons.update(|count| count + 1);
            return None;
        };

        let mut is_late = false;
        for (xid, row) in &self.procs.borrow().committed {
            if row.database == database && snapshot.cannot_see(*xid) {
                assert!(!row.is_below(horizon_ms), "{row:?} was missed below {horizon_ms}");
                is_late = true;
            }
        }
        self.horizons_ms[database].update(|highest_ms| highest_ms.max(horizon_ms));
        let counter = if is_late { &self.coverage.late_horizons } else { &self.coverage.horizons };
        counter.update(|count| count + 1);
        Some(horizon_ms)
    }

    fn run(&self) {
        // This transaction draws no ID, and stays open unless the server crashes.
        self.procs.borrow_mut().assign();
        for _ in 0..1000 {
            self.meanwhile();
            self.act();
        }
        self.settle();
    }

    /// Stops the faults and the writers. The horizon must then pass every row.
    fn settle(&self) {
        self.calm.set(0);
        let run = self.run.borrow().clone();
        for (index, seat) in run.writers.iter().enumerate() {
            if let Some(writer) = seat.take() {
                self.disconnect(&run, index, writer);
            }
        }
        while !self.procs.borrow().prepared.is_empty() {
            self.finish_a_prepared_transaction();
        }
        self.pass_us(3_600_000_000);
        for database in 0..DATABASES {
            let snapshot = self.procs.borrow().snapshot(database);
            let horizon_ms = self.horizon_ms(&run, database, &snapshot).expect("no horizon");
            for (_, row) in &self.procs.borrow().committed {
                assert!(row.database != database || row.is_below(horizon_ms), "{row:?} is stuck");
            }
        }
    }
}

#[test]
fn no_row_appears_below_a_horizon_under_random_faults() {
    let coverage = Coverage::default();
    seeds::each(2000, |seed| World::new(seed, &coverage).run());
    println!("{coverage:?}");
    let Coverage { rows, horizons, late_horizons, unknown_horizons } = coverage;
    seeds::assert_all_reached(
        [rows, horizons, late_horizons, unknown_horizons].map(Cell::into_inner),
    );
}
