//! Every parser on its samples, changed at random from a seed.

use std::panic::catch_unwind;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::parsers::{GROUPS, Group};

const ODD: &str = "09azAZ_-+.,:/?#'\"(){} \0\né\u{a0}\u{200b}İ😀";

#[test]
fn changed_samples_are_refused_or_read_back() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    for Group { name, check, samples } in GROUPS {
        let characters: Vec<_> = samples.concat().chars().chain(ODD.repeat(8).chars()).collect();
        for (round, sample) in samples.iter().cycle().take(20_000).enumerate() {
            let mut text: Vec<_> = sample.chars().collect();
            for _ in 0..round / samples.len() % 5 {
                let start = random.random_range(0..=text.len());
                let end = text.len().min(start + *[0, 1, 1, 9].choose(random).unwrap());
                let inserted =
                    characters.choose(random).copied().filter(|_| random.random_ratio(3, 4));
                text.splice(start..end, inserted);
            }
            let text = String::from_iter(text);
            assert!(catch_unwind(|| check(&text)).is_ok(), "{name} failed on {text:?}");
        }
    }
}
