//! Tickets on a simulated page, which is also copied, checkpointed and drawn from by `nextval`.

use std::collections::HashSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sequencer_core::page::{Page, Position, Tuple};
use sequencer_core::ticket::{self, Ticket};
use sequencer_rules::advisor::simulation::Sequence;

const START: Position = Position { last_value: 1, is_called: false };

/// PostgreSQL's `nextval` at `CACHE 1`. It trusts the page's count, and flushes nothing.
fn nextval(ticket: &Ticket, mut page: &mut Sequence) -> Option<i64> {
    let Tuple { mut position, mut log_count } = page.tuple();
    let was_called = position.is_called;
    let value = Ticket { block: 1, ..*ticket }.cut(&mut position)?.first;
    if log_count < 1 || !was_called || page.lsn() <= page.redo_lsn() {
        let mut ahead = position;
        log_count =
            1 + Ticket { block: 32, ..*ticket }.cut(&mut ahead).map_or(0, Iterator::count) as i64;
        page.log(Tuple { position: ahead, log_count: 0 });
    }
    page.store(Tuple { position, log_count: log_count - 1 });
    Some(value)
}

#[test]
fn no_fault_gives_a_value_out_again() {
    let mut crashes = 0;
    for seed in 0..2000 {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut ticket = Ticket { step: random.random_range(1..4), block: 3, max: 3000 };
        let start = Position { last_value: random.random_range(-500..500), is_called: false };
        let (sequence, mut issued) = (&mut Sequence::new(start), HashSet::new());
        // A page copied with `nextval`'s own `log_cnt` misleads `nextval`, with or without tickets.
        let mut misled_at = None;
        for _ in 0..200 {
            let mut values = Vec::new();
            match random.random_range(0..24) {
                0..14 => {
                    values.extend(ticket::reserve(&ticket, &mut *sequence).into_iter().flatten())
                }
                14..17 => {
                    let value = nextval(&ticket, sequence);
                    if random.random() {
                        sequence.flush();
                        values.extend(value.filter(|_| misled_at != Some(sequence.lsn())));
                    }
                }
                17 => sequence.checkpoint(),
                18 => sequence.write_out(),
                19..21 => {
                    let is_nextvals = sequence.tuple().log_count > 0;
                    if random.random() {
                        ticket.block = random.random_range(1..6);
                        sequence.copy();
                    } else {
                        sequence.copy_unlogged();
                    }
                    misled_at = is_nextvals.then(|| sequence.lsn());
                }
                _ => {
                    sequence.recover();
                    crashes += 1;
                }
            }
            for value in values {
                assert_eq!(
                    (value - start.last_value) % ticket.step,
                    0,
                    "seed {seed} left the stripe"
                );
                assert!(
                    value <= ticket.max && issued.insert(value),
                    "seed {seed} repeated {value}"
                );
            }
        }
    }
    assert!(crashes > 0);
}

#[test]
fn one_record_covers_a_logged_range_and_a_crash_skips_the_rest_of_it() {
    for (case, block, max, blocks_in_record, after_crash) in [
        ("small blocks", 10, i64::MAX, 32, Some(961)),
        ("blocks that pay for more of their flushes", 8000, i64::MAX, 4, Some(96_001)),
        ("the end of the range", 10, 100, 4, None),
    ] {
        let (ticket, mut sequence) = (Ticket { step: 3, block, max }, &mut Sequence::new(START));
        let mut lsns = Vec::new();
        while lsns.len() < 50 && ticket::reserve(&ticket, &mut *sequence).is_some() {
            lsns.push(sequence.lsn());
        }
        assert_eq!(lsns.iter().filter(|&&lsn| lsn == lsns[0]).count(), blocks_in_record, "{case}");

        let mut crashed = Sequence::new(START);
        sequence = &mut crashed;
        ticket::reserve(&ticket, &mut *sequence);
        sequence.recover();
        assert_eq!(
            ticket::reserve(&ticket, sequence).map(|block| block.first),
            after_crash,
            "{case}"
        );
    }
}

#[test]
fn the_widest_tickets_do_not_overflow() {
    for (step, block, last_value) in
        [(i64::MAX, 1, i64::MIN), (1, i64::MAX, i64::MIN), (1, 1, i64::MAX)]
    {
        let sequence = &mut Sequence::new(Position { last_value, is_called: false });
        let block =
            ticket::reserve(&Ticket { step, block, max: i64::MAX }, &mut *sequence).unwrap();
        sequence.recover();
        assert!(block.first == last_value && sequence.tuple().position.last_value >= block.last);
    }
}
