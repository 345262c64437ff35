//! The rules that hold within one run of a server.

use sequencer_core::node::mark::Mark;
use sequencer_core::node::settings::{NodeId, Policy};
use sequencer_core::snowflake::shared::SharedState;
use sequencer_core::snowflake::{Refusal, Step};
use sequencer_rules::advisor::simulation::Point;

use crate::rig::{NARROW, POLICIES, Rig, START_MS, at};

#[test]
fn backends_that_a_layout_gives_one_slot_share_its_word() {
    let rig = Rig::new();
    let [a, b] = [0, 2]
        .map(|slot| rig.client(slot, "time:41 slot:1 sequence:4", Policy::Wait).draw().unwrap());
    assert_eq!(b, a + 1);
}

#[test]
fn layouts_with_different_epochs_do_not_disturb_each_other() {
    let rig = Rig::new();
    let [mut old, mut new] =
        ["twitter", "default"].map(|layout| rig.client(0, layout, Policy::Wait));
    let ids: Vec<_> = (0..3).map(|_| (old.draw().unwrap(), new.draw().unwrap())).collect();
    assert!(ids.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
    assert_eq!(rig.elapsed_ms(), 0);
}

#[test]
fn another_backends_later_reading_is_not_taken_for_a_rollback() {
    for nth in [1, 2] {
        let rig = Rig::new();
        let [mut slow, mut fast] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Error));
        let step = slow.step_with(at(Point::Clock, nth, || {
            rig.pass_ms(3);
            fast.draw().unwrap();
        }));
        assert!(matches!(step, Ok(Step::Issued(_))), "{step:?}");
    }
}

#[test]
fn no_id_is_issued_in_a_tick_that_began_before_the_run() {
    let rig = Rig::new();
    rig.pass_ms(400);
    rig.machine.crash_and_restart();
    assert_eq!(
        rig.client(0, "time:31 sequence:12 tick:1s", Policy::Wait).draw_ms(),
        START_MS + 1000
    );
}

#[test]
fn ids_keep_rising_when_the_node_id_falls() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.backend.refresh(NodeId::Session(9), 0);
    let before = client.draw().unwrap();
    client.backend.refresh(NodeId::Session(3), START_MS * 1000);
    assert!(client.draw().unwrap() > before);
}

#[test]
fn a_reading_that_the_layout_refuses_is_not_remembered() {
    let rig = Rig::new();
    let mut client = rig.client(0, "default", Policy::Wait);
    let century_ms = 100 * 365 * 86_400_000;
    rig.jump_ms(century_ms);
    assert!(matches!(client.draw(), Err(Refusal::Layout(_))));
    rig.jump_ms(-century_ms);
    assert_eq!(client.draw_ms(), START_MS);
}

#[test]
fn each_policy_meets_a_rollback_in_its_own_way() {
    let behind = |behind_ms, retry_ms| Err(Refusal::ClockBehind { behind_ms, retry_ms });
    for (policy, back_ms, want_wait_ms) in [
        (Policy::Wait, 5000, Ok(5000)),
        (Policy::Wait, 5001, behind(5001, 1)),
        (Policy::Error, 1, behind(1, 1)),
        (Policy::Logical, 5000, Ok(0)),
        (Policy::Logical, 7000, behind(7000, 2000)),
    ] {
        let rig = Rig::new();
        let mut client = rig.client(0, NARROW, policy);
        let first = client.draw().unwrap();
        rig.jump_ms(-back_ms);
        let drawn = client.draw();
        assert_eq!(drawn.map(|_| rig.elapsed_ms()), want_wait_ms, "{policy:?}, {back_ms} ms");
        if let Err(Refusal::ClockBehind { retry_ms, .. }) = drawn {
            rig.pass_ms(retry_ms);
        }
        assert!(drawn.or_else(|_| client.draw()).unwrap() > first, "{policy:?}, {back_ms} ms");
    }
}

#[test]
fn an_exhausted_sequence_never_borrows_from_the_future() {
    for policy in POLICIES {
        let rig = Rig::new();
        let mut client = rig.client(0, NARROW, policy);
        for _ in 0..100 {
            assert_eq!(client.draw_ms(), rig.clock_ms(), "{policy:?}");
        }
        assert_eq!(rig.elapsed_ms(), 24, "{policy:?}");
        assert_eq!(rig.machine.shared().statistics.exhaustion_waits.get(), 24, "{policy:?}");
    }
}

#[test]
fn the_clock_catches_up_with_logical_time_under_full_load() {
    let rig = Rig::new();
    let mut clients =
        [0, 1, 2, 3].map(|slot| rig.client(slot, "time:41 slot:3 sequence:1", Policy::Logical));
    clients[0].draw().unwrap();
    rig.jump_ms(-100);
    for _ in 0..210 {
        for client in &mut clients {
            while matches!(client.step().unwrap(), Step::Issued(_) | Step::Sleep(0)) {}
        }
        rig.pass_ms(1);
    }
    assert_eq!(clients[0].draw_ms(), rig.clock_ms());
}

#[test]
fn logical_time_moves_only_after_two_ticks_in_which_nobody_else_moved_it() {
    let rig = Rig::new();
    let mut clients = [0; 5].map(|slot| rig.client(slot, NARROW, Policy::Logical));
    clients[0].draw_many(4);
    rig.jump_ms(-100);
    // The first four clients reserve all of the next tick, so the last must wait for the tick after
    // it.
    for client in &mut clients {
        assert_eq!(client.step(), Ok(Step::Sleep(2000)));
    }
    clients[0].draw().unwrap();
    assert_eq!(clients[4].step(), Ok(Step::Sleep(2000)));
}

#[test]
fn a_wait_fails_once_the_clock_has_stood_still_for_the_drift_and_a_tick() {
    for policy in POLICIES {
        let rig = Rig::new();
        let mut client = rig.client(0, NARROW, policy);
        rig.machine.clock.stop();
        client.draw_many(4);
        assert!(matches!(client.draw(), Err(Refusal::ClockStalled { .. })), "{policy:?}");
        assert!(
            (5001..5005).contains(&rig.elapsed_ms()),
            "{policy:?} waited {} ms",
            rig.elapsed_ms()
        );
    }
}

#[test]
fn time_off_the_cpu_is_not_taken_for_a_stopped_clock() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.settings.max_drift_ms = 0;
    client.draw_many(4);
    assert!(matches!(client.step(), Ok(Step::Sleep(_))));
    assert!(matches!(
        client.step_with(at(Point::Clock, 2, || rig.pass_ms(50))),
        Ok(Step::Sleep(_))
    ));
    assert!(matches!(client.step(), Ok(Step::Issued(_))));
}

#[test]
fn slots_are_claimed_lowest_first_until_none_is_left() {
    let shared = SharedState::with_slots(4);
    assert_eq!(
        [32, 64, 96, 128, 160].map(|pid| shared.acquire_slot(pid)),
        [Some(0), Some(1), Some(2), Some(3), None]
    );
    shared.release_slot(1);
    assert_eq!(shared.acquire_slot(192), Some(1));
    assert_eq!(shared.workers().map(|worker| worker.pid).collect::<Vec<_>>(), [32, 192, 96, 128]);
}

#[test]
fn a_call_that_finds_its_tick_used_up_gets_an_id_of_the_next_however_late_it_wakes() {
    for policy in POLICIES {
        let rig = Rig::new();
        let [mut hog, mut victim] = [0, 1].map(|slot| rig.client(slot, NARROW, policy));
        let mut ids = hog.draw_many(4);
        assert_eq!(victim.step(), Ok(Step::Sleep(1000)));
        ids.extend(hog.draw_many(39));
        let Ok(Step::Issued(id)) = victim.step() else { panic!("{policy:?}") };
        assert_eq!(id, victim.layout.min_id(START_MS + 1));
        assert!(!ids.contains(&id) && victim.draw().unwrap() > ids[42], "{policy:?}");
    }
}

#[test]
fn only_the_next_tick_can_be_reserved() {
    let rig = Rig::new();
    let mut clients = [0; 6].map(|slot| rig.client(slot, NARROW, Policy::Wait));
    clients[0].draw_many(4);
    for client in &mut clients {
        client.settings.max_drift_ms = 0;
        assert_eq!(client.step(), Ok(Step::Sleep(1000)));
    }
    let times = clients.each_mut().map(|client| client.draw_ms() - START_MS);
    assert_eq!(times, [1, 1, 1, 1, 2, 2]);
}

#[test]
fn a_clock_that_was_ahead_before_the_first_id_is_forgotten() {
    let rig = Rig::new();
    let year_ms = 365 * 86_400_000;
    rig.jump_ms(year_ms);
    rig.machine.crash_and_restart();
    let [mut refused, mut other] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Error));
    refused.backend.refresh(NodeId::Session(2), rig.clock_ms() * 1000);
    rig.restore(Mark { bound_ms: START_MS + 2 * year_ms, ..Mark::default() });
    assert!(matches!(refused.draw(), Err(Refusal::MarkAhead { .. })));
    rig.restore(Mark::default());
    rig.jump_ms(-year_ms);
    assert_eq!([refused.draw_ms(), other.draw_ms()], [START_MS; 2]);
}
