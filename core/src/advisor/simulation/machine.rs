//! A simulated server, its clock and its sessions.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::logged::Logged;
use crate::generator::mark::{Mark, MarkStore, Tag};
use crate::generator::settings::ClockSettings;
use crate::generator::shared::{SharedState, Slot};
use crate::generator::snowflake::{Backend, Call, Failure, Host, Step};
use crate::id::layout::Layout;

/// True time in Unix microseconds, which all machines share and only the driver moves.
pub type Time = Rc<Cell<i64>>;

/// A machine's idea of the time.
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
    mark_is_locked: Cell<bool>,
}

pub struct Machine {
    pub clock: Clock,
    pub databases: Vec<Database>,
    slots: usize,
    shared: RefCell<Rc<SharedState<Vec<Slot>>>>,
    run: Cell<u32>,
    tags_used: Cell<u32>,
}

impl Machine {
    pub fn boot(clock: Clock, databases: usize, slots: usize) -> Self {
        let databases = (0..databases).map(|_| Database::default()).collect();
        let machine = Self {
            clock,
            databases,
            slots,
            shared: RefCell::default(),
            run: 0.into(),
            tags_used: 0.into(),
        };
        machine.crash_and_restart();
        machine
    }

    /// Loses shared memory, locks and unflushed WAL. Sessions that are under way fail.
    pub fn crash_and_restart(&self) {
        for database in &self.databases {
            database.mark.recover();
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

    pub fn session<F>(&self, database: usize, meanwhile: F) -> Session<'_, F>
    where
        F: FnMut(Point) -> Result<(), Cancelled>,
    {
        let database = &self.databases[database];
        Session { machine: self, database, run: self.run(), holds_lock: false, meanwhile }
    }
}

/// Where a session is when it lets its driver act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// Just before or after a clock reading. As in the server, a cancel has no effect here.
    Clock,
    /// About to read, lock or write the mark.
    Mark,
    /// About to flush it.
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
    meanwhile: F,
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
    /// Takes a call one step further as the server does, which tries the streak first.
    pub fn step(
        &mut self,
        backend: &mut Backend,
        call: &mut Call,
        layout: &Layout,
        settings: ClockSettings,
    ) -> Result<Step, Failure<Cancelled>> {
        let shared = self.machine.shared();
        if *call == Call::default()
            && let Some(id) =
                backend.extend_streak(&shared, layout, || self.clock_us().div_euclid(1000))
        {
            return Ok(Step::Issued(id));
        }
        backend.step(call, &shared, self, layout, settings)
    }

    fn reach(&mut self, point: Point) -> Result<(), Cancelled> {
        (self.meanwhile)(point)?;
        if self.is_alive() { Ok(()) } else { Err(Cancelled) }
    }
}

impl<F: FnMut(Point) -> Result<(), Cancelled>> MarkStore for Session<'_, F> {
    type Interrupt = Cancelled;

    fn read(&mut self) -> Result<Mark, Cancelled> {
        self.reach(Point::Mark)?;
        Ok(self.database.mark.page.get())
    }

    /// The holder is further up the stack and cannot go on, so a wait ends as a timeout would.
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
        Ok(())
    }

    fn unlock(&mut self) {
        self.release_lock();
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
}
