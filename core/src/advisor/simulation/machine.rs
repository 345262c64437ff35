//! A simulated server, and its clock.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::logged::Logged;
use crate::generator::claim::{Claim, Fingerprint};
use crate::generator::mark::{Mark, Tag};
use crate::generator::settings::OnCopy;
use crate::generator::shared::{SharedState, Slot};

/// True time in Unix microseconds, which all machines share and only the driver moves.
pub type Time = Rc<Cell<i64>>;

/// A machine's idea of the time.
#[derive(Debug)]
pub struct Clock {
    pub(super) time: Time,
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
    pub(super) mark_is_locked: Cell<bool>,
}

pub struct Machine {
    pub clock: Clock,
    pub databases: Vec<Database>,
    pub fingerprint: Cell<Fingerprint>,
    pub on_copy: Cell<OnCopy>,
    /// The node ID that a new session would get, once it has been changed under open ones.
    pub renumbered: Cell<Option<u32>>,
    /// Each report of a copy, and whether it was news.
    pub copies_reported: RefCell<Vec<bool>>,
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
            fingerprint: fingerprint(0).into(),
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

    /// Starts a base backup of this machine, with its configuration, at another port.
    pub fn copy(&self, clock: Clock, port: u16) -> Self {
        let copy = Self::boot(clock, self.databases.len(), self.slots);
        for (to, from) in copy.databases.iter().zip(&self.databases) {
            to.mark.flushed.set(from.mark.flushed.get());
            to.claim.flushed.set(from.claim.flushed.get());
        }
        copy.fingerprint.set(fingerprint(port));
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
