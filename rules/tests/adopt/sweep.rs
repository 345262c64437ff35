//! The order in which a fill takes rows.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_rules::adopt::sweep::Sweep;

#[test]
fn wherever_batches_stop_every_page_is_taken_in_rising_shares_and_at_last_whole() {
    for seed in 0..200 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let pages = random.random_range(0..50);
        let (mut sweep, mut shares) = (Sweep::new(pages), vec![Vec::new(); pages as usize]);
        while !sweep.is_done() {
            assert!(sweep.percent() < 100, "seed {seed}");
            sweep.advance(|batch| {
                let stop = random.random_range(batch.pages.start..=batch.pages.end);
                let share = (1..=12).filter(|&offset| batch.takes(offset)).count();
                (batch.pages.start..stop).for_each(|page| shares[page as usize].push(share));
                stop
            });
        }
        assert!(shares.iter().all(|page| page == &[3, 6, 9, 12]), "seed {seed}: {shares:?}");
        assert_eq!(sweep.percent(), 100);
    }
}
