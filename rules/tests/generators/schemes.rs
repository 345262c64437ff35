//! The generators that need no mark: ULIDs, version 7 UUIDs and tickets.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::id::timed::Format;
use sequencer_core::id::timeline::TimeOrdered;
use sequencer_core::id::ulid::Ulid;
use sequencer_core::id::uuid_v7::UuidV7;
use sequencer_core::page::Position;
use sequencer_core::ticket::{Block, DefinitionError, Stripe, Ticket};
use sequencer_core::ulid::{Instant, Monotonic};

#[test]
fn values_rise_while_the_clock_stays_within_the_drift_and_follow_it_beyond() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for format in [&Ulid as &dyn Format, &UuidV7] {
        let (mut monotonic, mut last, mut highest_ms) = (Monotonic::NEW, 0, 1_000_000);
        for _ in 0..10_000 {
            let clock_ms = highest_ms + random.random_range(-10..=3);
            let next = monotonic.next(
                format,
                Instant { ms: clock_ms, ns: random.random_range(0..999_000) },
                10,
                random,
            );
            highest_ms = if last == 0 { clock_ms } else { clock_ms.max(highest_ms) };
            assert!(next > last, "{format:?}");
            assert_eq!(format.time_ms(next), Some(highest_ms));
            last = next;
        }
        assert_eq!(
            format.time_ms(monotonic.next(
                format,
                Instant { ms: highest_ms - 11, ns: 0 },
                10,
                random
            )),
            Some(highest_ms - 11)
        );
    }
}

#[test]
fn every_random_bit_is_random_and_so_is_the_step() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for format in [&Ulid as &dyn Format, &UuidV7] {
        let mut monotonic = Monotonic::NEW;
        let pairs: Vec<_> = (1..=1000)
            .map(|time_ms| {
                [(); 2].map(|()| monotonic.next(format, Instant { ms: time_ms, ns: 0 }, 0, random))
            })
            .collect();
        let even_bits = |of: fn(&[u128; 2]) -> u128| {
            let ones = |bit: &u32| pairs.iter().filter(|pair| of(pair) >> bit & 1 == 1).count();
            (0..80).filter(|bit| (400..600).contains(&ones(bit))).count() as u32
        };
        assert_eq!(even_bits(|[first, _]| *first), format.random_bits() - 12);
        assert_eq!(even_bits(|[first, second]| second - first), 32);
    }
}

#[test]
fn backends_that_share_nothing_follow_the_clock_to_a_quarter_of_a_microsecond() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for format in [&Ulid as &dyn Format, &UuidV7] {
        let mut backends = [Monotonic::NEW; 3];
        let values = (0..10_000).map(|step: u32| {
            let now = Instant {
                ms: 1000 + i64::from(step * 245 / 1_000_000),
                ns: step * 245 % 1_000_000,
            };
            backends[random.random_range(0..3)].next(format, now, 5000, random)
        });
        assert!(values.is_sorted(), "{format:?}");
    }
    // RFC 9562's method 3: half a millisecond is 0x800.
    let halfway = { Monotonic::NEW }.next(&UuidV7, Instant { ms: 1, ns: 500_000 }, 0, random);
    assert_eq!(halfway >> 64, 0x1_7800);
}

#[test]
fn a_stripe_issues_each_of_its_values_once_up_to_the_end_of_bigint() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..1000 {
        let count = random.random_range(1..20);
        let stripe = Stripe { index: random.random_range(0..count), count };
        let start = i64::MAX - random.random_range(20..500);
        let (ticket, mut position) =
            Ticket::define(stripe, random.random_range(1..50), start).unwrap();
        let issued: Vec<_> = std::iter::from_fn(|| ticket.cut(&mut position)).flatten().collect();
        let want: Vec<_> =
            (start..=i64::MAX).filter(|value| value % count == stripe.index).collect();
        assert_eq!(issued, want, "{ticket:?}");
    }
}

#[test]
fn the_largest_block_does_not_overflow() {
    let ticket = Ticket { step: 1, block: i64::MAX, max: i64::MAX };
    let block = ticket.cut(&mut Position { last_value: i64::MIN, is_called: false });
    assert_eq!(block, Some(Block { first: i64::MIN, last: -2, step: 1 }));
    assert_eq!(
        Ticket::define(Stripe { index: 0, count: 2 }, 1, i64::MAX),
        Err(DefinitionError::NoValues)
    );
}
