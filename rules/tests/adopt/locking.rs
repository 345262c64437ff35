//! The attempts to get a plan's locks.

use sequencer_rules::adopt::locking::{Mode, Schedule};

#[test]
fn every_attempt_takes_every_lock_and_none_outlasts_its_bound() {
    for (is_online, bound_ms) in [(true, 100), (false, 800)] {
        let mut schedule = Schedule::new(5, is_online);
        let mut longest_ms = 0;
        for failure in 0..100 {
            let attempt = schedule.attempt();
            assert!((0..5).all(|place| attempt.locks.contains(&(place, Mode::AccessExclusive))));
            longest_ms = longest_ms.max(attempt.patience_ms);
            schedule.failed_at(failure * 3 % 5);
        }
        assert_eq!(longest_ms, bound_ms);
    }
}

#[test]
fn attempts_take_turns_between_stopping_writes_first_and_the_busiest_first() {
    use Mode::{AccessExclusive as All, Share};
    let mut schedule = Schedule::new(2, true);
    assert_eq!(schedule.attempt().locks, [(0, All), (1, All)]);
    schedule.failed_at(1);
    assert_eq!(schedule.attempt().locks, [(0, Share), (1, Share), (0, All), (1, All)]);
    schedule.failed_at(1);
    assert_eq!(schedule.attempt().locks, [(1, All), (0, All)]);
}

#[test]
fn an_attempt_grows_only_when_the_holders_keep_changing() {
    let mut schedule = Schedule::new(1, true);
    let mut patience_after = |holder: &str, now_ms| {
        schedule.failed_at(0);
        schedule.saw_holders(vec![holder.to_owned()], now_ms);
        schedule.attempt().patience_ms
    };
    assert!(
        [("long", 0), ("long", 3000), ("long", 60_000)]
            .iter()
            .all(|it| patience_after(it.0, it.1) <= 100)
    );
    assert_eq!(patience_after("second", 61_000), 400);
    assert!(patience_after("third", 61_500) <= 100);
    assert_eq!(patience_after("fourth", 63_000), 1600);
}
