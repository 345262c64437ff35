//! One simulated machine, with backends that a test runs one step at a time.

use sequencer_core::id::layout::Layout;
use sequencer_core::node::claim::ClaimStore;
use sequencer_core::node::mark::Mark;
use sequencer_core::node::settings::{ClockSettings, NodeId, Policy};
use sequencer_core::snowflake::{Backend, Call, Failure, Refusal, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Clock, Machine, Point, Time};

/// 2026-01-01.
pub const START_MS: i64 = 1_767_225_600_000;
pub const POLICIES: [Policy; 3] = [Policy::Wait, Policy::Error, Policy::Logical];
/// Four IDs a millisecond in each half, and one word for all backends.
pub const NARROW: &str = "time:41 node:4 sequence:3";
pub const SLOTS: usize = 32;

pub struct Rig {
    time: Time,
    pub machine: Machine,
}

pub struct Client<'a> {
    rig: &'a Rig,
    pub backend: Backend,
    pub call: Call,
    pub database: usize,
    pub layout: Layout,
    pub settings: ClockSettings,
}

impl Rig {
    pub fn new() -> Self {
        let time = Time::new((START_MS * 1000).into());
        Self { machine: Machine::boot(Clock::new(time.clone(), 0), 2, SLOTS), time }
    }

    /// Starts a base backup of this server on another machine, whose clock agrees with this one's.
    pub fn copy(&self) -> Self {
        let time = self.time.clone();
        Self { machine: self.machine.copy(Clock::new(time.clone(), 0), 1), time }
    }

    pub fn client(&self, slot: usize, layout: &str, policy: Policy) -> Client<'_> {
        Client {
            rig: self,
            backend: Backend::new(slot, NodeId::Unset),
            call: Call::default(),
            database: 0,
            layout: layout.parse().unwrap(),
            settings: ClockSettings { policy, max_drift_ms: 5000 },
        }
    }

    pub fn pass_ms(&self, duration_ms: i64) {
        self.time.update(|time| time + duration_ms * 1000);
    }

    pub fn jump_ms(&self, by_ms: i64) {
        self.machine.clock.jump(by_ms * 1000);
    }

    pub fn clock_ms(&self) -> i64 {
        self.machine.clock.read_us() / 1000
    }

    pub fn elapsed_ms(&self) -> i64 {
        self.time.get() / 1000 - START_MS
    }

    pub fn mark(&self) -> Mark {
        self.machine.databases[0].mark.page.get()
    }

    /// Overwrites the mark, as restoring a dump does.
    pub fn restore(&self, mark: Mark) {
        self.machine.databases[0].mark.page.set(mark);
    }

    pub fn advance(&self, time_ms: i64) {
        self.machine.shared().advance(&mut self.administrator(), time_ms).unwrap();
    }

    pub fn retreat(&self, clock_ms: i64) {
        self.machine.shared().retreat(&mut self.administrator(), clock_ms).unwrap();
    }

    pub fn reset(&self, clock_ms: i64) {
        let tag = self.machine.new_tag();
        self.machine.shared().reset(&mut self.administrator(), tag, clock_ms * 1000).unwrap();
    }

    /// A session that nothing interrupts.
    pub fn administrator(&self) -> impl ClaimStore<Interrupt = Cancelled> {
        self.machine.session(0, |_| Ok(()))
    }
}

impl Client<'_> {
    pub fn step_with(
        &mut self,
        meanwhile: impl FnMut(Point) -> Result<(), Cancelled>,
    ) -> Result<Step, Failure<Cancelled>> {
        let session = &mut self.rig.machine.session(self.database, meanwhile);
        let step = session.step(&mut self.backend, &mut self.call, &self.layout, self.settings);
        if !matches!(step, Ok(Step::Sleep(_))) {
            self.call = Call::new(self.call.order());
        }
        step
    }

    pub fn step(&mut self) -> Result<Step, Refusal> {
        self.step_with(|_| Ok(())).map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal,
            Failure::Interrupted(_) => panic!("the call had to wait for the lock"),
        })
    }

    /// Makes a whole call. Time passes while it sleeps.
    pub fn draw(&mut self) -> Result<i64, Refusal> {
        for _ in 0..100_000 {
            match self.step()? {
                Step::Issued(id) => return Ok(id),
                Step::Sleep(duration_us) => self.rig.time.update(|time| time + duration_us),
            }
        }
        panic!("the call never ended");
    }

    pub fn draw_many(&mut self, count: usize) -> Vec<i64> {
        (0..count).map(|_| self.draw().unwrap()).collect()
    }

    /// Makes a whole call, and returns the time in its ID.
    pub fn draw_ms(&mut self) -> i64 {
        let id = self.draw().unwrap();
        self.layout.decode(id).unwrap().time_ms
    }
}

/// Runs `action` when a step reaches `point` for the `nth` time, counting from 1.
pub fn at(
    point: Point,
    nth: u32,
    mut action: impl FnMut(),
) -> impl FnMut(Point) -> Result<(), Cancelled> {
    let mut seen = 0;
    move |reached| {
        seen += u32::from(reached == point);
        if reached == point && seen == nth {
            action();
        }
        Ok(())
    }
}
