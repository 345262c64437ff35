//! The rules that carry uniqueness from one run of a server to the next.

use sequencer_core::node::mark::{MAX_TIME_MS, Mark, MarkStore, Tag};
use sequencer_core::node::settings::{NodeId, Policy};
use sequencer_core::snowflake::{Failure, Refusal, Step};
use sequencer_rules::advisor::simulation::{Cancelled, Point};

use crate::rig::{NARROW, POLICIES, Rig, START_MS, at};

fn inherited(ahead_ms: i64) -> Mark {
    Mark { bound_ms: START_MS + ahead_ms, had_node_id: false, tag: Tag::NONE }
}

#[test]
fn the_last_mark_fits_a_sequence() {
    let last =
        Mark { bound_ms: MAX_TIME_MS + 2000, had_node_id: true, tag: Tag::for_run((1 << 28) - 2) };
    assert_eq!(last.to_value(), i64::MAX);
    assert_eq!(Mark::from_value(i64::MAX), last);
}

#[test]
fn the_mark_is_flushed_once_a_second_and_stays_within_two() {
    let rig = Rig::new();
    let mut client = rig.client(0, "default", Policy::Wait);
    let mut flushes = 0;
    for _ in 0..10_000 {
        client.step_with(at(Point::Flush, 1, || flushes += 1)).unwrap();
        assert!((1..=2000).contains(&(rig.mark().bound_ms - rig.clock_ms())));
        rig.pass_ms(1);
    }
    assert_eq!(flushes, 10);
}

#[test]
fn a_mark_whose_writer_was_cancelled_is_flushed_by_the_next_to_rely_on_it() {
    let rig = Rig::new();
    let cancel_flush = |point| if point == Point::Flush { Err(Cancelled) } else { Ok(()) };
    assert_eq!(
        rig.client(0, NARROW, Policy::Wait).step_with(cancel_flush),
        Err(Failure::Interrupted(Cancelled))
    );
    let before = rig.client(1, NARROW, Policy::Wait).draw().unwrap();
    rig.machine.crash_and_restart();
    assert!(rig.client(0, NARROW, Policy::Wait).draw().unwrap() > before);
}

#[test]
fn a_flush_that_outlasts_the_marks_lead_still_yields_an_id() {
    let rig = Rig::new();
    let step = rig.client(0, NARROW, Policy::Wait).step_with(|point| {
        rig.pass_ms(if point == Point::Flush { 3000 } else { 0 });
        if rig.elapsed_ms() > 3000 { Err(Cancelled) } else { Ok(()) }
    });
    assert!(matches!(step, Ok(Step::Issued(_))), "{step:?}");
}

#[test]
fn a_covered_backend_does_not_wait_for_the_lock() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.draw().unwrap();
    rig.pass_ms(1900);
    let mut holder = rig.machine.session(0, |_| Ok(()));
    holder.lock().unwrap();
    assert_eq!(client.draw_ms(), START_MS + 1900);
}

#[test]
fn an_inherited_mark_is_waited_out_or_refused_in_its_own_database() {
    for policy in POLICIES {
        let rig = Rig::new();
        let [mut here, mut elsewhere] = [0, 1].map(|slot| rig.client(slot, NARROW, policy));
        elsewhere.database = 1;
        rig.restore(inherited(8000));
        assert_eq!(here.draw(), Err(Refusal::MarkAhead { ahead_ms: 8000, retry_ms: 1000 }));
        assert_eq!(elsewhere.draw_ms(), START_MS);
        rig.pass_ms(1000);
        assert!(matches!(here.step(), Ok(Step::Sleep(_))));
        assert_eq!(
            rig.mark(),
            inherited(8000),
            "the tag was replaced before the bound was reached"
        );
        assert_eq!(elsewhere.draw_ms(), START_MS + 1000);
        assert_eq!(here.draw_ms(), START_MS + 8000);
    }
}

#[test]
fn a_backend_meets_either_the_inherited_tag_or_the_reading_that_replaced_it() {
    let rig = Rig::new();
    rig.restore(inherited(2000));
    let [mut late, mut early] = [0, 1].map(|slot| rig.client(slot, "default", Policy::Wait));
    let step = late.step_with(at(Point::Mark, 1, || {
        early.draw().unwrap();
        rig.jump_ms(-1500);
    }));
    assert_eq!(step, Ok(Step::Sleep(1_500_000)));
}

#[test]
fn the_not_before_time_is_for_the_ids_time_not_the_clocks() {
    let rig = Rig::new();
    let [mut here, mut elsewhere] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Logical));
    elsewhere.database = 1;
    rig.restore(inherited(2000));
    rig.pass_ms(2000);
    elsewhere.draw().unwrap();
    rig.jump_ms(-1500);
    assert_eq!((here.draw_ms(), rig.elapsed_ms()), (START_MS + 2000, 2000));
}

#[test]
fn a_raise_heeds_a_mark_that_a_restore_put_ahead() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.draw().unwrap();
    rig.restore(inherited(6000));
    rig.pass_ms(2000);
    assert_eq!(client.draw_ms(), START_MS + 6000);
}

#[test]
fn a_raise_repairs_a_mark_that_a_restore_lowered() {
    let rig = Rig::new();
    let [mut a, mut b] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Wait));
    a.draw().unwrap();
    rig.pass_ms(1800);
    b.draw().unwrap();
    rig.restore(Mark::default());
    a.draw().unwrap();
    assert_eq!(rig.mark().bound_ms, START_MS + 3000);
}

#[test]
fn a_slow_raise_never_lowers_the_mark() {
    let rig = Rig::new();
    let [mut slow, mut fast] = [0, 1].map(|slot| rig.client(slot, "default", Policy::Wait));
    let step = slow.step_with(at(Point::Clock, 2, || {
        rig.pass_ms(10_000);
        fast.draw().unwrap();
    }));
    assert!(matches!(step, Ok(Step::Issued(_))));
    assert_eq!(rig.mark().bound_ms, START_MS + 12_000);
}

#[test]
fn advance_reaches_a_backend_that_has_a_mark_cached() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.draw().unwrap();
    rig.advance(START_MS + 3000);
    assert_eq!(rig.machine.databases[0].mark.flushed.get(), inherited(4000));
    assert_eq!(client.draw_ms(), START_MS + 4000);
}

#[test]
fn advance_voids_a_reservation_below_it() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.draw_many(4);
    assert!(matches!(client.step(), Ok(Step::Sleep(_))));
    rig.advance(START_MS + 3000);
    assert_eq!(client.draw_ms(), START_MS + 4000);
}

#[test]
fn a_raise_voids_a_reservation_below_a_mark_that_a_restore_put_ahead() {
    let rig = Rig::new();
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.draw_many(4);
    assert!(matches!(client.step(), Ok(Step::Sleep(_))));
    rig.restore(inherited(2000));
    rig.pass_ms(2000);
    assert_eq!(client.draw_ms(), START_MS + 2000);
}

#[test]
fn retreat_leaves_a_mark_that_an_earlier_run_raised() {
    let rig = Rig::new();
    rig.client(0, NARROW, Policy::Wait).draw().unwrap();
    let raised = rig.mark();
    rig.jump_ms(-60_000);
    rig.machine.crash_and_restart();
    rig.retreat(rig.clock_ms());
    assert_eq!(rig.mark(), raised);
}

#[test]
fn advance_stalls_only_for_a_time_that_the_node_has_not_passed() {
    for (at_ms, next_ms) in [(-1, 0), (0, 2000)] {
        let rig = Rig::new();
        let mut client = rig.client(0, NARROW, Policy::Wait);
        client.draw().unwrap();
        rig.advance(START_MS + at_ms);
        assert_eq!(client.draw_ms(), START_MS + next_ms);
    }
}

#[test]
fn retreat_undoes_an_advance_and_keeps_the_ids_of_this_run_covered() {
    let rig = Rig::new();
    rig.jump_ms(60_000);
    rig.client(0, NARROW, Policy::Wait).draw().unwrap();
    rig.jump_ms(-60_000);
    let raised = rig.mark();
    rig.retreat(START_MS);
    assert_eq!(rig.mark(), raised);
    rig.advance(START_MS + 3_600_000);
    rig.retreat(START_MS);
    assert_eq!(rig.machine.databases[0].mark.flushed.get(), inherited(62_000));
}

#[test]
fn a_reset_voids_a_reservation_whose_word_it_clears_and_spares_the_next_tick() {
    for back_ms in [0, 5] {
        let rig = Rig::new();
        let [mut booker, mut other] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Wait));
        let first = booker.draw_many(4);
        assert!(matches!(booker.step(), Ok(Step::Sleep(_))));
        rig.reset(START_MS - back_ms);
        rig.pass_ms(i64::from(back_ms > 0));
        let ids = [other.draw().unwrap(), booker.draw().unwrap()];
        assert!(first[3] < ids[0] && ids[0] < ids[1], "{ids:?}");
        assert_eq!(ids.map(|id| booker.layout.decode(id).unwrap().time_ms - START_MS), [1, 1]);
    }
}

#[test]
fn reset_acts_as_a_restart() {
    let rig = Rig::new();
    let [mut here, mut elsewhere] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Wait));
    elsewhere.database = 1;
    rig.jump_ms(3_600_000);
    here.draw().unwrap();
    elsewhere.draw().unwrap();
    rig.jump_ms(-3_600_000);
    assert!(matches!(here.draw(), Err(Refusal::ClockBehind { .. })));

    rig.reset(START_MS);
    assert_eq!(here.draw_ms(), START_MS);
    assert!(matches!(elsewhere.draw(), Err(Refusal::MarkAhead { .. })));
}

#[test]
fn only_a_configured_node_id_is_remembered() {
    for (node_id, want) in [
        (NodeId::Session(7), None),
        (NodeId::Configured(0), None),
        (NodeId::Role(7), Some(Refusal::NodeIdLost)),
        (NodeId::Configured(7), Some(Refusal::NodeIdLost)),
    ] {
        let rig = Rig::new();
        let [mut unset, mut set] = [0, 1].map(|slot| rig.client(slot, NARROW, Policy::Wait));
        unset.draw().unwrap();
        set.draw().unwrap();
        set.backend.refresh(node_id, 0);
        set.draw().unwrap();
        assert_eq!(unset.draw().err(), want, "{node_id:?}");
    }
}
