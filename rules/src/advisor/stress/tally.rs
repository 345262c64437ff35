//! Exact counts of a simulation's results, in bounded memory.

use std::num::NonZeroU64;

use sequencer_core::id::shard;
use sequencer_core::lease::grantor;
use sequencer_core::snowflake::Refusal;

use super::cluster::Draw;
use super::plan::Plan;
use crate::advisor::{Scheme, Sharding};

/// 112 MB of IDs.
const IDS_KEPT_AT_ONCE: usize = 7_000_000;
/// IDs are kept in buckets by their hash, each small enough to sort between cancel checks.
const BUCKETS: usize = 120;
const MAX_PEAKS: usize = 1 << 18;

pub(super) struct Tally<'a> {
    plan: &'a Plan,
    pub ids: i64,
    pub duplicates: i64,
    pub refused: i64,
    pub first_refusal: Option<Refusal>,
    pub first_unleased: Option<grantor::Refusal>,
    pub longest_wait_us: i64,
    pub worst_disorder_ms: i64,
    per_shard: Vec<u32>,
    /// `None` for the buckets that another pass keeps.
    buckets: Vec<Option<Vec<u128>>>,
    /// For each period in which the highest ID rose: that ID at the period's end, and its start time.
    peaks: Vec<(u128, i64)>,
    /// One millisecond at first. It doubles whenever `peaks` fills up and has to be halved.
    period_ms: i64,
}

impl<'a> Tally<'a> {
    /// Counts the results of `run`. If the IDs do not all fit in memory, `run` is repeated, which
    /// gives the same IDs, and each pass looks for duplicates in some of the buckets.
    pub(super) fn of(plan: &'a Plan, check_for_cancel: &dyn Fn(), run: impl Fn(&mut Self)) -> Self {
        let passes = (plan.calls() as usize).div_ceil(IDS_KEPT_AT_ONCE);
        let count = |pass| {
            let mut tally = Self::new(plan, |bucket| bucket % passes == pass);
            run(&mut tally);
            for mut bucket in tally.buckets.drain(..).flatten() {
                check_for_cancel();
                bucket.sort_unstable();
                tally.duplicates +=
                    bucket.windows(2).filter(|pair| pair[0] == pair[1]).count() as i64;
            }
            tally
        };
        let mut tally = count(0);
        tally.duplicates += (1..passes).map(|pass| count(pass).duplicates).sum::<i64>();
        tally
    }

    fn new(plan: &'a Plan, keeps: impl Fn(usize) -> bool) -> Self {
        let capacity = plan.calls() as usize / BUCKETS * 21 / 20;
        Self {
            plan,
            ids: 0,
            duplicates: 0,
            refused: 0,
            first_refusal: None,
            first_unleased: None,
            longest_wait_us: 0,
            worst_disorder_ms: 0,
            per_shard: vec![0; plan.shard_count() as usize],
            buckets: (0..BUCKETS)
                .map(|bucket| keeps(bucket).then(|| Vec::with_capacity(capacity)))
                .collect(),
            peaks: Vec::new(),
            period_ms: 1,
        }
    }

    pub(super) fn record(&mut self, draw: &Draw, now_us: i64, waited_us: i64) {
        self.longest_wait_us = self.longest_wait_us.max(waited_us);
        match *draw {
            Draw::Sleep(_) => {}
            Draw::Refused(refusal) => {
                self.refused += 1;
                self.first_refusal.get_or_insert(refusal);
            }
            Draw::Unleased(refusal) => {
                self.refused += 1;
                self.first_unleased.get_or_insert(refusal);
            }
            Draw::Id(id) => {
                self.ids += 1;
                if let Some(bucket) = &mut self.buckets[shard::fold(id) as usize % BUCKETS] {
                    bucket.push(id);
                }
                let shard = self.shard_of(id);
                self.per_shard[shard as usize] += 1;
                self.record_order(id, now_us / 1000);
            }
        }
    }

    pub(super) fn hottest_shard_share(&self) -> f64 {
        f64::from(self.per_shard.iter().copied().max().unwrap_or(0)) / self.ids.max(1) as f64
    }

    /// Whether a shard has over 1.5 times its fair share, by more than chance would explain.
    pub(super) fn has_hot_shard(&self) -> bool {
        let fair = self.ids as f64 / self.per_shard.len() as f64;
        self.hottest_shard_share() * self.ids as f64 > 1.5 * fair + 4.0 * fair.sqrt() + 4.0
    }

    fn shard_of(&self, id: u128) -> u64 {
        let Plan { scheme, layout, sharding, .. } = self.plan;
        let shards = NonZeroU64::new(self.per_shard.len() as u64).expect("a plan has a shard");
        match sharding {
            Sharding::None => 0,
            Sharding::Hash if scheme.is_128_bit() => shard::of_uuid(id, shards),
            Sharding::Hash => shard::of_id(id as i64, shards),
            Sharding::Modulo => (id % u128::from(shards.get())) as u64,
            // Equal ranges of all the values that the scheme has.
            Sharding::Range => {
                let (position, bits) = match scheme {
                    Scheme::Snowflake => (id, layout.0.bits().min(63)),
                    Scheme::Sequence | Scheme::Ticket => (id, 63),
                    Scheme::Ulid | Scheme::UuidV7 | Scheme::UuidV4 => (id >> 64, 64),
                };
                ((position * u128::from(shards.get())) >> bits) as u64
            }
        }
    }

    fn record_order(&mut self, id: u128, now_ms: i64) {
        match self.peaks.last_mut() {
            Some(&mut (peak, _)) if id < peak => {
                let (_, overtaken_ms) =
                    self.peaks[self.peaks.partition_point(|&(peak, _)| peak <= id)];
                if now_ms - overtaken_ms >= self.period_ms {
                    self.worst_disorder_ms = self.worst_disorder_ms.max(now_ms - overtaken_ms);
                }
            }
            Some((peak, since_ms)) if now_ms - *since_ms < self.period_ms => *peak = id,
            _ => self.peaks.push((id, now_ms)),
        }
        if self.peaks.len() == MAX_PEAKS {
            self.peaks = self.peaks.chunks(2).map(|pair| (pair[1].0, pair[0].1)).collect();
            self.period_ms *= 2;
        }
    }
}
