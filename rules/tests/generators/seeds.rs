//! The seeds of a simulation. `SEED=n` replays one run, and `SOAK_SECONDS=n` tries new seeds for
//! that many seconds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};

/// Runs the first `count` seeds, unless the environment asks for others.
pub fn each(count: u64, run: impl Fn(u64)) {
    let variable = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let started = Instant::now();
    let seeds: Box<dyn Iterator<Item = u64>> = match (variable("SEED"), variable("SOAK_SECONDS")) {
        (Some(seed), _) => Box::new(seed..=seed),
        (None, Some(seconds)) => {
            let first = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64;
            Box::new(
                (first..).take_while(move |_| started.elapsed() < Duration::from_secs(seconds)),
            )
        }
        (None, None) => Box::new(0..count),
    };
    for seed in seeds {
        assert!(
            catch_unwind(AssertUnwindSafe(|| run(seed))).is_ok(),
            "replay this with SEED={seed}"
        );
    }
}

/// Asserts that every event which a simulation counts has happened. The check is skipped when one
/// seed is replayed, since one run need not reach them all.
#[track_caller]
pub fn assert_all_reached(counts: impl IntoIterator<Item = u64>) {
    let is_replay = std::env::var_os("SEED").is_some();
    assert!(is_replay || counts.into_iter().all(|count| count > 0), "the faults did not bite");
}
