//! Timing in interleaved rounds, so that a slow moment of the machine hits every case alike.

use std::time::Instant;

use sequencer_tests::{Builder, Server, Session};

pub const MIB: f64 = 1024.0 * 1024.0;

pub const DEFAULT_NEXTVAL: &str = "snowflake_nextval()";
pub const ORDERED: &str = "snowflake_generate_ordered()";

/// PostgreSQL's defaults, less what would blur the cost of one backend's work.
pub fn server() -> Builder {
    Server::builder()
        .realistic()
        .set("jit = off\nmax_parallel_workers_per_gather = 0\nautovacuum = off")
}

/// A FROM item with `count` rows, numbered `n`. Unlike a function in FROM, it stores none of them.
pub fn series(count: u32) -> String {
    format!("(SELECT generate_series(1, {count}) AS n) AS series")
}

/// How long the client waits for `sql`.
pub fn seconds(session: &mut Session, sql: &str) -> f64 {
    let start = Instant::now();
    session.run(sql);
    start.elapsed().as_secs_f64()
}

/// Measures every case once a round, and gives each case's results. Every other round goes
/// backwards, so that no case always has the same predecessor.
pub fn interleave<Case, Outcome>(
    rounds: usize,
    cases: &mut [Case],
    mut measure: impl FnMut(&mut Case) -> Outcome,
) -> Vec<Vec<Outcome>> {
    let mut outcomes: Vec<Vec<_>> = cases.iter().map(|_| Vec::new()).collect();
    let mut order: Vec<_> = (0..cases.len()).collect();
    for _ in 0..rounds {
        for &index in &order {
            outcomes[index].push(measure(&mut cases[index]));
        }
        order.reverse();
    }
    outcomes
}

/// [`interleave`] for a few cases that give one number each.
pub fn compare<Case, const N: usize>(
    rounds: usize,
    mut cases: [Case; N],
    measure: impl FnMut(&mut Case) -> f64,
) -> [Samples; N] {
    let mut outcomes = interleave(rounds, &mut cases, measure);
    std::array::from_fn(|index| Samples(std::mem::take(&mut outcomes[index])))
}

/// One value for each round.
#[derive(Clone)]
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn of<Outcome>(outcomes: &[Outcome], value: impl Fn(&Outcome) -> f64) -> Self {
        Self(outcomes.iter().map(value).collect())
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The ratio to `other` in each round.
    pub fn over(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours / theirs)
    }

    /// The difference from `other` in each round.
    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours - theirs)
    }

    fn combine(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&ours, &theirs)| operation(ours, theirs)).collect())
    }

    /// The median, then the quartiles.
    pub fn show(&self, decimals: usize) -> String {
        let [median, low, high] = [0.5, 0.25, 0.75].map(|share| self.quantile(share));
        if self.0.len() == 1 {
            format!("{median:.decimals$}")
        } else {
            format!("{median:.decimals$} ({low:.decimals$} to {high:.decimals$})")
        }
    }
}

impl From<f64> for Samples {
    fn from(only: f64) -> Self {
        Self(vec![only])
    }
}

/// The most memory that the session's backend has held, in MiB.
pub fn peak_memory_mib(session: &mut Session) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", session.pid())).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    kib.expect("the kernel reports no peak memory").trim().parse::<f64>().unwrap() / 1024.0
}
