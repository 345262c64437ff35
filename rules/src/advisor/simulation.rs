//! A simulated server for the shipped generators to run on: a clock that misbehaves on request,
//! shared memory that a crash wipes, and pages whose WAL a crash loses unless it was flushed.
//!
//! There are no threads. Whenever the generator calls its host, a [`Session`] calls back into the
//! code that drives the simulation. That driver may run other backends, move the clock, cancel the
//! call or crash the server before it returns. The same seed therefore gives the same results.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sequencer_core::id::layout::Layout;
use sequencer_core::node::claim::{Claim, ClaimStore, Fingerprint};
use sequencer_core::node::mark::{Mark, MarkStore, Tag};
use sequencer_core::node::settings::{ClockSettings, NodeId, OnCopy};
use sequencer_core::page::{Lsn, Page, Position, Tuple};
use sequencer_core::snowflake::shared::{SharedState, Slot};
use sequencer_core::snowflake::{Backend, Call, Failure, Host, Step};

/// True time in Unix microseconds, which all machines share and only the driver moves.
pub type Time = Rc<Cell<i64>>;

/// A machine's own clock, which may be offset from true time or stopped.
#[derive(Debug)]
pub struct Clock {
    time: Time,
    offset_us: Cell<i64>,
    stopped_at_us: Cell<Option<i64>>,
}

impl Clock {
    pub fn new(time: Time, offset_us: i64) -> Self {
        Self { time, offset_us: offset_us.into(), stopped_at_us: None.into() }
    }

    pub fn read_us(&self) -> i64 {
        self.stopped_at_us.get().unwrap_or(self.time.get() + self.offset_us.get())
    }

    /// Moves the clock, and lets it run on from there.
    pub fn jump(&self, by_us: i64) {
        self.offset_us.set(self.read_us() + by_us - self.time.get());
        self.stopped_at_us.set(None);
    }

    /// Stops the clock until the next jump.
    pub fn stop(&self) {
        self.stopped_at_us.set(Some(self.read_us()));
    }
}

#[derive(Debug, Default)]
pub struct Database {
    pub mark: Logged<Mark>,
    pub claim: Logged<Claim>,
    pub half: Logged<i64>,
    mark_is_locked: Cell<bool>,
}

pub struct Machine {
    pub clock: Clock,
    pub databases: Vec<Database>,
    pub fingerprint: Cell<Fingerprint>,
    pub timeline: Cell<u32>,
    pub on_copy: Cell<OnCopy>,
    /// The node ID that a new session would get, if it was changed while sessions were open.
    pub renumbered: Cell<Option<u32>>,
    /// The `is_first_in_run` argument of each call to `report_copy`.
    pub copies_reported: RefCell<Vec<bool>>,
    slots: usize,
    shared: RefCell<Rc<SharedState<Vec<Slot>>>>,
    run: Cell<u32>,
    tags_used: Cell<u32>,
}

impl Machine {
    /// `slots` must be at least as many as any layout that the machine generates in has.
    pub fn boot(clock: Clock, databases: usize, slots: usize) -> Self {
        let databases = (0..databases).map(|_| Database::default()).collect();
        let machine = Self {
            clock,
            databases,
            fingerprint: fingerprint(0).into(),
            timeline: 1.into(),
            on_copy: Cell::default(),
            renumbered: Cell::default(),
            copies_reported: RefCell::default(),
            slots,
            shared: RefCell::default(),
            run: 0.into(),
            tags_used: 0.into(),
        };
        machine.crash_and_restart();
        machine
    }

    /// Boots a copy of this machine from a base backup, with the same configuration but another port.
    pub fn copy(&self, clock: Clock, port: u16) -> Self {
        let copy = Self::boot(clock, self.databases.len(), self.slots);
        for (to, from) in copy.databases.iter().zip(&self.databases) {
            to.mark.flushed.set(from.mark.flushed.get());
            to.claim.flushed.set(from.claim.flushed.get());
            to.half.flushed.set(from.half.flushed.get());
        }
        copy.fingerprint.set(fingerprint(port));
        copy.timeline.set(self.timeline.get());
        copy.on_copy.set(self.on_copy.get());
        copy.tags_used.set(self.tags_used.get());
        copy.crash_and_restart();
        copy
    }

    /// Loses shared memory, locks and unflushed WAL. Sessions that are under way fail.
    pub fn crash_and_restart(&self) {
        for database in &self.databases {
            database.mark.recover();
            database.claim.recover();
            database.half.recover();
            database.mark_is_locked.set(false);
        }
        let shared = SharedState::with_slots(self.slots);
        shared.start(self.new_tag(), self.clock.read_us());
        self.shared.replace(Rc::new(shared));
        self.run.update(|run| run + 1);
    }

    pub fn shared(&self) -> Rc<SharedState<Vec<Slot>>> {
        self.shared.borrow().clone()
    }

    /// How many times the machine has started.
    pub fn run(&self) -> u32 {
        self.run.get()
    }

    pub fn new_tag(&self) -> Tag {
        self.tags_used.update(|used| used + 1);
        Tag::for_run(self.tags_used.get())
    }
}

fn fingerprint(port: u16) -> Fingerprint {
    Fingerprint::of(b"simulation", port, b"")
}

/// The points at which a session lets the driver act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// Just before or after a clock reading. As in the server, a cancel has no effect here.
    Clock,
    /// About to read, lock or write the mark.
    Mark,
    /// About to read or write the claim or the half.
    Claim,
    /// About to flush all three.
    Flush,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

/// A backend's view of its machine, for the length of one statement.
pub struct Session<'a, F> {
    machine: &'a Machine,
    database: &'a Database,
    run: u32,
    holds_lock: bool,
    driver: F,
}

impl Machine {
    pub fn session<F>(&self, database: usize, driver: F) -> Session<'_, F>
    where
        F: FnMut(Point) -> Result<(), Cancelled>,
    {
        let database = &self.databases[database];
        Session { machine: self, database, run: self.run(), holds_lock: false, driver }
    }
}

impl<F> Session<'_, F> {
    fn is_alive(&self) -> bool {
        self.run == self.machine.run()
    }

    fn release_lock(&mut self) {
        if std::mem::take(&mut self.holds_lock) && self.is_alive() {
            self.database.mark_is_locked.set(false);
        }
    }
}

impl<F> Drop for Session<'_, F> {
    fn drop(&mut self) {
        self.release_lock();
    }
}

impl<F: FnMut(Point) -> Result<(), Cancelled>> Session<'_, F> {
    /// Advances a call by one step. Like the real server, this tries the fast path first.
    pub fn step(
        &mut self,
        backend: &mut Backend,
        call: &mut Call,
        layout: &Layout,
        settings: ClockSettings,
    ) -> Result<Step, Failure<Cancelled>> {
        let shared = self.machine.shared();
        if call.obstacle().is_none()
            && let Some(id) =
                backend.try_fast_path(&shared, &layout.to_bytes(), call.order(), || {
                    self.clock_us().div_euclid(1000)
                })
        {
            return Ok(Step::Issued(id));
        }
        backend.step(call, &shared, self, layout, settings)
    }

    fn reach(&mut self, point: Point) -> Result<(), Cancelled> {
        (self.driver)(point)?;
        if self.is_alive() { Ok(()) } else { Err(Cancelled) }
    }
}

impl<F: FnMut(Point) -> Result<(), Cancelled>> MarkStore for Session<'_, F> {
    type Interrupt = Cancelled;

    fn read(&mut self) -> Result<Mark, Cancelled> {
        self.reach(Point::Mark)?;
        Ok(self.database.mark.page.get())
    }

    /// The lock's holder is further up the stack and cannot run, so a wait ends as a timeout would.
    fn lock(&mut self) -> Result<(), Cancelled> {
        if self.try_lock()? { Ok(()) } else { Err(Cancelled) }
    }

    fn try_lock(&mut self) -> Result<bool, Cancelled> {
        self.reach(Point::Mark)?;
        self.holds_lock = !self.database.mark_is_locked.replace(true);
        Ok(self.holds_lock)
    }

    fn write(&mut self, mark: Mark) -> Result<(), Cancelled> {
        self.reach(Point::Mark)?;
        self.database.mark.page.set(Mark::from_value(mark.to_value()));
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Cancelled> {
        self.reach(Point::Flush)?;
        self.database.mark.flush();
        self.database.claim.flush();
        self.database.half.flush();
        Ok(())
    }

    fn unlock(&mut self) {
        self.release_lock();
    }
}

impl<F: FnMut(Point) -> Result<(), Cancelled>> ClaimStore for Session<'_, F> {
    fn server(&self) -> Fingerprint {
        self.machine.fingerprint.get()
    }

    fn timeline(&self) -> u32 {
        self.machine.timeline.get()
    }

    fn read_half(&mut self) -> Result<Option<i64>, Cancelled> {
        self.reach(Point::Claim)?;
        Ok(Some(self.database.half.page.get()))
    }

    fn write_half(&mut self, value: i64) -> Result<(), Cancelled> {
        self.reach(Point::Claim)?;
        self.database.half.page.set(value);
        Ok(())
    }

    fn read_claim(&mut self) -> Result<Option<Claim>, Cancelled> {
        self.reach(Point::Claim)?;
        Ok(Some(self.database.claim.page.get()))
    }

    fn write_claim(&mut self, claim: Claim) -> Result<(), Cancelled> {
        self.reach(Point::Claim)?;
        self.database.claim.page.set(Claim::from_value(claim.to_value()));
        Ok(())
    }
}

impl<F: FnMut(Point) -> Result<(), Cancelled>> Host for Session<'_, F> {
    type Mark = Self;

    fn mark(&mut self) -> &mut Self {
        self
    }

    fn clock_us(&mut self) -> i64 {
        let _ = self.reach(Point::Clock);
        let reading = self.machine.clock.read_us();
        let _ = self.reach(Point::Clock);
        reading
    }

    fn monotonic_us(&mut self) -> i64 {
        self.machine.clock.time.get()
    }

    fn report_rollback(&mut self, _behind_ms: i64) {}

    fn on_copy(&self) -> OnCopy {
        self.machine.on_copy.get()
    }

    fn report_copy(&mut self, _claim: Claim, is_first_in_run: bool) {
        self.machine.copies_reported.borrow_mut().push(is_first_in_run);
    }

    fn is_outdated(&mut self, node_id: NodeId, _claimed: Option<u32>) -> bool {
        self.machine.renumbered.get().is_some_and(|number| number != node_id.number())
    }

    fn has_other_writers(&mut self) -> bool {
        false
    }
}

/// A simulated sequence. Every WAL record holds the whole page, so only the last one is kept.
#[derive(Clone, Debug)]
pub struct Sequence {
    buffer: (Tuple, Lsn),
    on_disk: (Tuple, Lsn),
    last_record: Logged<(Tuple, Lsn)>,
    redo_lsn: Lsn,
    file: u64,
}

impl Sequence {
    pub fn new(position: Position) -> Self {
        Self::holding(Tuple { position, log_count: 0 })
    }

    pub fn holding(tuple: Tuple) -> Self {
        let page = (tuple, 1);
        Self { buffer: page, on_disk: page, last_record: Logged::new(page), redo_lsn: 0, file: 0 }
    }

    /// Writes the buffer to disk, after its WAL.
    pub fn write_out(&mut self) {
        self.last_record.flush();
        self.on_disk = self.buffer;
    }

    pub fn checkpoint(&mut self) {
        self.redo_lsn = self.buffer.1;
        self.write_out();
    }

    /// Commits a copy of the page to a new file, as `ALTER SEQUENCE` and `CREATE DATABASE` do.
    pub fn copy(mut self: &mut Self) {
        self.file += 1;
        let tuple = self.tuple();
        self.log(tuple);
        self.flush();
    }

    /// Like `copy` under `wal_level = minimal`, where the new file may be synced with no WAL record.
    pub fn copy_unlogged(&mut self) {
        self.file += 1;
        self.on_disk = self.buffer;
        self.last_record = Logged::new(self.buffer);
    }

    /// Loses the buffer and unflushed WAL, and replays from the last checkpoint.
    pub fn recover(&mut self) {
        self.last_record.recover();
        let record = self.last_record.page.get();
        self.buffer = if record.1 > self.redo_lsn { record } else { self.on_disk };
    }
}

impl Page for &mut Sequence {
    fn tuple(&self) -> Tuple {
        self.buffer.0
    }

    fn file(&self) -> u64 {
        self.file
    }

    fn lsn(&self) -> Lsn {
        self.buffer.1
    }

    fn redo_lsn(&self) -> Lsn {
        self.redo_lsn
    }

    fn log(&mut self, image: Tuple) {
        self.buffer = (image, self.buffer.1 + 1);
        self.last_record.page.set(self.buffer);
    }

    fn store(&mut self, tuple: Tuple) {
        self.buffer.0 = tuple;
    }

    fn flush(self) {
        self.last_record.flush();
    }
}

/// A value on a WAL-logged page.
#[derive(Clone, Debug, Default)]
pub struct Logged<T: Copy> {
    pub page: Cell<T>,
    pub flushed: Cell<T>,
}

impl<T: Copy> Logged<T> {
    pub fn new(value: T) -> Self {
        Self { page: value.into(), flushed: value.into() }
    }

    pub fn flush(&self) {
        self.flushed.set(self.page.get());
    }

    pub fn recover(&self) {
        self.page.set(self.flushed.get());
    }
}
