//! Checks every interleaving of the generator's and the horizon's atomics, for a few calls at a time.

use loom::sync::atomic::AtomicI64;
use loom::sync::atomic::Ordering::SeqCst;
use loom::sync::{Arc, Mutex};
use loom::thread;
use sequencer_core::horizon::{
    Database, EndedTransactions, OldestIdTime, Snapshot, Transactions, Xid,
};
use sequencer_core::id::layout::Layout;
use sequencer_core::node::claim::{Claim, ClaimStore, Fingerprint};
use sequencer_core::node::mark::{Mark, MarkStore, Tag};
use sequencer_core::node::settings::{ClockSettings, NodeId, OnCopy, Policy};
use sequencer_core::snowflake::shared::{SharedState, Slot};
use sequencer_core::snowflake::{Backend, Call, Failure, Host, Order, Step};

const START_MS: i64 = 1_767_225_600_000;

struct Server {
    shared: SharedState<Vec<Slot>>,
    clock_ms: AtomicI64,
    mark: Mutex<Mark>,
    layout: Layout,
    /// The stored half. Another server's lower half makes this one take the upper.
    half: i64,
}

/// The calls here all write the same bound, so the mark needs no lock across its read and write.
impl MarkStore for &Server {
    type Interrupt = ();

    fn read(&mut self) -> Result<Mark, ()> {
        Ok(*self.mark.lock().unwrap())
    }

    fn lock(&mut self) -> Result<(), ()> {
        Ok(())
    }

    fn try_lock(&mut self) -> Result<bool, ()> {
        Ok(true)
    }

    fn write(&mut self, mark: Mark) -> Result<(), ()> {
        *self.mark.lock().unwrap() = mark;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), ()> {
        Ok(())
    }

    fn unlock(&mut self) {}
}

/// The claim has no atomics, so this is a database without one. Its half is fixed.
impl ClaimStore for &Server {
    fn server(&self) -> Fingerprint {
        Fingerprint::default()
    }

    fn timeline(&self) -> u32 {
        1
    }

    fn read_half(&mut self) -> Result<Option<i64>, ()> {
        Ok(Some(self.half))
    }

    fn write_half(&mut self, _value: i64) -> Result<(), ()> {
        Ok(())
    }

    fn read_claim(&mut self) -> Result<Option<Claim>, ()> {
        Ok(None)
    }

    fn write_claim(&mut self, _claim: Claim) -> Result<(), ()> {
        Err(())
    }
}

impl Host for &Server {
    type Mark = Self;

    fn mark(&mut self) -> &mut Self {
        self
    }

    /// A real clock is never stale. A plain load could be, so this one also writes.
    fn clock_us(&mut self) -> i64 {
        self.clock_ms.fetch_add(0, SeqCst) * 1000
    }

    fn monotonic_us(&mut self) -> i64 {
        0
    }

    fn report_rollback(&mut self, _behind_ms: i64) {}

    fn on_copy(&self) -> OnCopy {
        OnCopy::Error
    }

    fn report_copy(&mut self, _claim: Claim, _is_news: bool) {}

    fn is_outdated(&mut self, _node_id: NodeId, _claimed: Option<u32>) -> bool {
        false
    }

    fn has_other_writers(&mut self) -> bool {
        false
    }
}

/// Every transaction has left its backend by the time that a reader asks.
impl Transactions for Server {
    fn next_xid(&self) -> Xid {
        Xid::MAX
    }

    fn is_in_backend(&self, _xid: Xid) -> bool {
        false
    }

    fn prepared_in(&self, _: Xid) -> Option<Database> {
        None
    }
}

impl Server {
    fn start(mark: Mark) -> Arc<Self> {
        Self::with_slots(1, mark)
    }

    fn with_slots(count: usize, mark: Mark) -> Arc<Self> {
        Arc::new(Self::new(count, mark))
    }

    fn new(count: usize, mark: Mark) -> Self {
        let shared = SharedState::with_slots(count);
        shared.start(Tag::for_run(1), START_MS * 1000);
        Self {
            shared,
            clock_ms: AtomicI64::new(START_MS),
            mark: Mutex::new(mark),
            layout: layout(),
            half: 0,
        }
    }

    /// Runs one step of a new call. Returns the ID, or `None` if the call has to sleep.
    fn step(&self, backend: &mut Backend, policy: Policy) -> Result<Option<i64>, Failure<()>> {
        self.step_in(Order::InBackend, backend, policy)
    }

    fn step_in(
        mut self: &Self,
        order: Order,
        backend: &mut Backend,
        policy: Policy,
    ) -> Result<Option<i64>, Failure<()>> {
        let settings = ClockSettings { policy, max_drift_ms: 5000 };
        let (shared, layout) = (&self.shared, self.layout);
        if let Some(id) =
            backend.try_fast_path(shared, &layout.to_bytes(), order, || self.clock_us() / 1000)
        {
            return Ok(Some(id));
        }
        Ok(match backend.step(&mut Call::new(order), shared, &mut self, &layout, settings)? {
            Step::Issued(id) => Some(id),
            Step::Sleep(_) => None,
        })
    }

    /// Returns a backend that has already raised the mark, so that its next calls only use atomics.
    fn warm_backend(&self) -> Backend {
        let mut backend = Backend::new(0, NodeId::Unset);
        self.step(&mut backend, Policy::Wait).unwrap().unwrap();
        backend
    }
}

/// Two IDs a millisecond in each half, on one word.
fn layout() -> Layout {
    "time:41 sequence:2".parse().unwrap()
}

#[test]
fn racing_calls_never_share_an_id_whatever_the_clock_does() {
    for policy in [Policy::Wait, Policy::Logical] {
        loom::model(move || {
            let server = Server::start(Mark::default());
            let [mut a, mut b] = [(); 2].map(|()| server.warm_backend());
            server.clock_ms.store(START_MS + 1, SeqCst);
            let other = server.clone();
            let racer = thread::spawn(move || other.step(&mut a, policy).unwrap());
            let first = server.step(&mut b, policy).unwrap();
            server.clock_ms.swap(START_MS, SeqCst);
            let second = server.step(&mut b, policy).unwrap();

            let mut ids: Vec<_> =
                [racer.join().unwrap(), first, second].into_iter().flatten().collect();
            ids.sort_unstable();
            assert!(first.is_some() && ids.is_sorted_by(|a, b| a < b), "{ids:?}");
            assert!(
                ids[0] > layout().max_id(START_MS),
                "an ID of the used-up tick was issued again"
            );
        });
    }
}

#[test]
fn racing_borrowers_use_up_their_half_and_no_more() {
    for (order, half) in [(Order::InBackend, 0), (Order::AcrossBackends, 2)] {
        loom::model(move || {
            // Two slots in each half, and two IDs in each slot.
            let layout: Layout = "time:41 slot:2 sequence:1".parse().unwrap();
            let server = Arc::new(Server { layout, half, ..Server::new(4, Mark::default()) });
            let draw = move |server: &Server, backend: &mut Backend| {
                server.step_in(order, backend, Policy::Wait).unwrap()
            };
            let [mut a, mut b] = [0, 2].map(|slot| Backend::new(slot, NodeId::Unset));
            let earlier = [draw(&server, &mut a), draw(&server, &mut b)];

            let other = server.clone();
            let racer = thread::spawn(move || draw(&other, &mut a));
            let mut raced = [draw(&server, &mut b), racer.join().unwrap()];
            raced.sort_unstable();

            let first = layout.min_id(START_MS) + 2 * half;
            assert_eq!([earlier, raced].concat(), [0, 1, 2, 3].map(|it| Some(first + it)));
            assert_eq!(draw(&server, &mut b), None);
        });
    }
}

#[test]
fn racing_calls_carry_the_low_bits_into_a_new_tick_once() {
    loom::model(|| {
        let layout: Layout = "time:41 sequence:8".parse().unwrap();
        let server = Arc::new(Server { layout, ..Server::new(1, Mark::default()) });
        let [mut a, mut b] = [(); 2].map(|()| server.warm_backend());
        server.clock_ms.store(START_MS + 1, SeqCst);
        let other = server.clone();
        let racer = thread::spawn(move || other.step(&mut a, Policy::Wait).unwrap());
        let mut ids = [server.step(&mut b, Policy::Wait).unwrap(), racer.join().unwrap()];
        ids.sort_unstable();
        assert_eq!(ids, [2, 3].map(|number| Some(layout.min_id(START_MS + 1) + number)));
    });
}

#[test]
fn a_rising_clock_is_never_taken_for_a_rollback() {
    loom::model(|| {
        let server = Server::start(Mark::default());
        let [mut a, mut b] = [(); 2].map(|()| server.warm_backend());
        server.clock_ms.store(START_MS + 1, SeqCst);
        let other = server.clone();
        let racer = thread::spawn(move || other.step(&mut a, Policy::Error).unwrap());
        server.clock_ms.fetch_add(1, SeqCst);
        let ids = [server.step(&mut b, Policy::Error).unwrap(), racer.join().unwrap()];
        assert!(ids[0].is_some() && ids[1].is_some() && ids[0] != ids[1], "{ids:?}");
    });
}

#[test]
fn nobody_slips_under_an_inherited_mark_while_its_tag_is_replaced() {
    loom::model(|| {
        let bound_ms = START_MS + 1000;
        let server = Server::start(Mark { bound_ms, had_node_id: false, tag: Tag::NONE });
        let other = server.clone();
        let racer = thread::spawn(move || {
            other.step(&mut Backend::new(0, NodeId::Unset), Policy::Wait).unwrap()
        });
        server.clock_ms.swap(bound_ms, SeqCst);
        let first = server.step(&mut Backend::new(0, NodeId::Unset), Policy::Wait).unwrap();
        server.clock_ms.swap(START_MS, SeqCst);
        for id in first.into_iter().chain(racer.join().unwrap()) {
            assert!(id >= layout().min_id(bound_ms));
        }
    });
}

#[test]
fn racing_backends_acquire_different_slots() {
    loom::model(|| {
        let shared = Arc::new(SharedState::with_slots(2));
        let other = shared.clone();
        let racer = thread::spawn(move || other.acquire_slot(1).unwrap());
        assert_ne!(shared.acquire_slot(2).unwrap(), racer.join().unwrap());
    });
}

#[test]
fn a_guest_loses_nobody_an_id_from_the_count() {
    for held_slot in [0, 1] {
        loom::model(move || {
            let server = Server::with_slots(2, Mark::default());
            let mut holder = Backend::new(held_slot, NodeId::Unset);
            let mut sharer = Backend::sharing_slot(held_slot, NodeId::Unset);
            for backend in [&mut holder, &mut sharer] {
                server.step(backend, Policy::Wait).unwrap().unwrap();
            }
            server.clock_ms.store(START_MS + 1, SeqCst);
            let other = server.clone();
            let racer = thread::spawn(move || other.step(&mut sharer, Policy::Wait).unwrap());
            let ids = [server.step(&mut holder, Policy::Wait).unwrap(), racer.join().unwrap()];
            assert!(ids[0].is_some() && ids[1].is_some() && ids[0] != ids[1], "{ids:?}");
            assert_eq!(server.shared.issued(), 4);
        });
    }
}

/// `EndedTransactions` is built on the stack, and the stack of loom's first thread is too small for
/// it.
fn model_on_a_large_stack(test: fn()) {
    loom::model(move || {
        thread::Builder::new().stack_size(1 << 17).spawn(test).unwrap().join().unwrap()
    });
}

#[test]
fn a_horizon_never_passes_a_transaction_that_draws_commits_and_is_forgotten_meanwhile() {
    static HAS_COMPARED: std::sync::Once = std::sync::Once::new();
    model_on_a_large_stack(|| {
        let server = Server::start(Mark::default());
        let mut backend = server.warm_backend();
        let (ended_transactions, oldest_id_times) =
            (Arc::new(EndedTransactions::<1>::default()), Arc::new([OldestIdTime::default()]));
        let reader = thread::spawn({
            let (server, ended_transactions, oldest_id_times) =
                (server.clone(), ended_transactions.clone(), oldest_id_times.clone());
            move || {
                let (shared, snapshot) = (&server.shared, Snapshot::new(0, [1], 3));
                ended_transactions.horizon_ms(
                    shared,
                    &*oldest_id_times,
                    &mut &*server,
                    START_MS + 1,
                    &snapshot,
                    &*server,
                )
            }
        });
        oldest_id_times[0].publish(&server.shared);
        let id = server.step(&mut backend, Policy::Logical).unwrap();
        ended_transactions.retire(&oldest_id_times[0], Some(1));
        oldest_id_times[0].publish(&server.shared);
        ended_transactions.retire(&oldest_id_times[0], Some(2));
        if let Some((id, horizon_ms)) = id.zip(reader.join().unwrap().unwrap()) {
            assert!(id >= layout().min_id(horizon_ms));
            HAS_COMPARED.call_once(|| ());
        }
    });
    assert!(HAS_COMPARED.is_completed());
}
