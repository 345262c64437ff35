//! The grantor's and the holder's rules, each by itself.

use sequencer_core::id::layout::{Layout, RangeError};
use sequencer_core::lease::grantor::{Grantor, Refusal};
use sequencer_core::lease::nodes::{Nodes, ParseError};
use sequencer_core::lease::{Holder, Lease, Pause, Term};
use sequencer_core::node::claim::Fingerprint;
use sequencer_core::page::{Page, Position, Tuple};
use sequencer_rules::advisor::simulation::Sequence;

/// 2026-06-01, where a term starts.
const NOW_MS: i64 = 1_780_272_000_000;
const NOW: Term = Term::holding(NOW_MS);
const PROCESS: u32 = 7;

pub fn new_book() -> Sequence {
    Sequence::holding(Tuple::UNUSED)
}

/// Returns the book as it is after a dump and restore, which loses `log_cnt`.
pub fn restored(mut book: Sequence) -> Sequence {
    Sequence::new(dumped(&mut book))
}

fn dumped(page: impl Page) -> Position {
    page.tuple().position
}

pub fn grantor(nodes: &str, port: u16, timeline: u32) -> Grantor {
    Grantor { nodes: nodes.parse().unwrap(), server: Fingerprint::of(b"db", port, b""), timeline }
}

/// Returns the worker that a call gets in the default layout, `seconds` after `NOW_MS`.
fn ask(grantor: Grantor, book: &mut Sequence, seconds: i64, next: bool) -> Result<i32, Refusal> {
    let lease = grantor.grant(book, &Layout::default(), NOW_MS + seconds * 1000, next)?;
    assert_eq!(lease.term, NOW + seconds.div_euclid(30) + i64::from(next));
    Ok(lease.node << 5 | lease.slot)
}

#[test]
fn a_range_is_read_as_people_write_it() {
    for (text, want) in [
        ("16-31", Ok("16-31")),
        (" 16 - 31 ", Ok("16-31")),
        ("016", Ok("16")),
        ("5-5", Ok("5")),
        ("0-2147483647", Ok("0-2147483647")),
        ("31-16", Err(ParseError::Backwards)),
        ("1-2147483648", Err(ParseError::Syntax)),
        ("-1", Err(ParseError::Syntax)),
        ("1--2", Err(ParseError::Syntax)),
        ("16-", Err(ParseError::Syntax)),
        ("16..31", Err(ParseError::Syntax)),
        ("1-3,5-7", Err(ParseError::Syntax)),
    ] {
        let found = text.parse::<Nodes>().map(|nodes| nodes.to_string());
        assert_eq!(found, want.map(str::to_owned), "{text}");
    }
}

#[test]
fn a_term_has_its_timelines_half_of_the_workers_and_no_more() {
    for (layout, nodes, timeline, want) in [
        ("time:41 node:2 slot:1 sequence:1", "2-3", 1, &[(2, 1), (3, 1)][..]),
        ("time:41 node:2 slot:1 sequence:1", "2-3", 2, &[(2, 0), (3, 0)]),
        ("cluster", "3-7", 1, &[(3, 0), (5, 0)]),
        ("cluster", "3-7", 2, &[(4, 0), (6, 0)]),
    ] {
        let (grantor, mut book) = (grantor(nodes, 1, timeline), new_book());
        let mut grant = |next| grantor.grant(&mut book, &layout.parse().unwrap(), NOW_MS + 1, next);
        for (next, term) in [(false, NOW), (true, NOW + 1)] {
            for &(node, slot) in want {
                assert_eq!(grant(next), Ok(Lease { node, slot, term }));
            }
            assert_eq!(grant(next), Err(Refusal::Full { term, capacity: 2, retry_ms: 29_999 }));
        }
    }
}

#[test]
fn a_count_stops_short_of_its_neighbour_in_the_book() {
    let (grantor, mut book) = (grantor("1-65535", 1, 1), new_book());
    let mut grant = |next| grantor.grant(&mut book, &"sonyflake".parse().unwrap(), NOW_MS, next);
    assert_eq!(std::iter::from_fn(|| grant(true).ok()).count(), 8191);
    assert_eq!(grant(false), Ok(Lease { node: 1, slot: 0, term: NOW }));
}

#[test]
fn counts_move_with_the_terms_and_a_forgotten_term_is_refused() {
    let (grantor, book) = (grantor("16-31", 1, 1), &mut new_book());
    let calls = [(0, true), (29, true), (30, false), (30, true), (29, true), (300, false)];
    assert_eq!(
        calls.map(|(at, next)| ask(grantor, book, at, next)),
        [513, 515, 517, 513, 519, 513].map(Ok)
    );
    for (next, retry_ms) in [(false, 40_000), (true, 10_000)] {
        let want = Refusal::ClockBehind { first: NOW + 10, retry_ms };
        assert_eq!(ask(grantor, book, 260, next), Err(want));
    }
}

#[test]
fn only_the_next_timeline_of_a_settled_grantor_is_spared_the_gap() {
    let first = grantor("16-31", 1, 1);
    for (case, second, is_restored, seconds, gap_until) in [
        ("the heir", grantor("16-31", 2, 2), false, 90, None),
        ("the heir of one that has just begun", grantor("16-31", 2, 2), false, 60, Some(120)),
        ("two timelines on", grantor("16-31", 2, 3), false, 90, Some(150)),
        ("another server", grantor("16-31", 2, 1), false, 90, Some(150)),
        ("another range", grantor("17-31", 1, 1), false, 90, Some(150)),
        ("an heir with another range", grantor("17-31", 2, 2), false, 90, Some(150)),
        ("a restore in place", first, true, 90, Some(150)),
        ("a restore on an heir", grantor("16-31", 2, 2), true, 90, Some(150)),
        ("the last clock may be in the next term", first, true, 115, Some(180)),
        ("the clock is behind the book", first, true, -30, Some(60)),
    ] {
        let mut book = new_book();
        assert_eq!(ask(first, &mut book, 0, false), Ok(513));
        let book = &mut if is_restored { restored(book) } else { book };
        let Some(until) = gap_until else {
            assert_eq!(ask(second, book, seconds, false), Ok(512), "{case}");
            continue;
        };
        let gap =
            |retry_s: i64| Err(Refusal::Gap { first: NOW + until / 30, retry_ms: retry_s * 1000 });
        assert_eq!(ask(second, book, seconds, false), gap(until - seconds), "{case}");
        assert_eq!(ask(second, book, seconds, true), gap(until - seconds - 30), "{case}");
        assert_eq!(ask(second, book, until - 1, false), gap(1), "{case}");
        assert!(ask(second, book, until, false).is_ok(), "{case}");
    }
}

#[test]
fn a_layout_without_room_is_refused_before_the_book_is_touched() {
    let mut book = new_book();
    let mut grant = |nodes, layout: &str, now_ms| {
        grantor(nodes, 1, 1).grant(&mut book, &layout.parse().unwrap(), now_ms, true).unwrap_err()
    };
    assert_eq!(grant("16-32", "default", NOW_MS), Refusal::NodesTooWide { max: 31 });
    assert_eq!(grant("16", "cluster", NOW_MS), Refusal::OneWorker);
    assert!(matches!(grant("1-2", "default", 0), Refusal::Layout(RangeError::BeforeEpoch { .. })));
    assert!(matches!(
        grant("1-2", "default", 3 * NOW_MS),
        Refusal::Layout(RangeError::Expired { .. })
    ));
    assert!(matches!(grant("1-2", "default", i64::MAX), Refusal::ClockOutOfRange(_)));
    assert_eq!(dumped(&mut book).last_value, 0);
}

#[test]
fn a_holder_keeps_to_its_terms_and_only_rises() {
    let layout: Layout = "time:41 node:3 sequence:1 tick:10ms".parse().unwrap();
    let mut holder = Holder::new(layout, PROCESS);
    holder.accept(Lease { node: 5, slot: 0, term: NOW }).unwrap();
    holder.accept(Lease { node: 2, slot: 0, term: NOW + 1 }).unwrap();
    assert!(holder.accept(Lease { node: 8, slot: 0, term: NOW }).is_err());
    assert_eq!(holder.wanted(PROCESS, NOW_MS + 29_999), []);
    assert_eq!(holder.wanted(PROCESS, NOW_MS + 30_000), [NOW + 2]);
    for (case, clock_ms, want) in [
        ("before the term", -1, Err(Pause::NoLease(NOW + -1))),
        ("its first moment", 0, Ok((0, 5, 0))),
        ("the same tick", 9, Ok((0, 5, 1))),
        ("a tick that is used up", 9, Err(Pause::Until(NOW_MS + 10))),
        ("its last moment", 29_999, Ok((29_990, 5, 0))),
        ("the next term", 30_000, Ok((30_000, 2, 0))),
        ("a clock that went back", 100, Ok((30_000, 2, 1))),
        ("and stays there", 100, Err(Pause::Until(NOW_MS + 30_010))),
        ("after both terms", 60_000, Err(Pause::NoLease(NOW + 2))),
        ("a term that takes the first one's place", 90_000, Err(Pause::NoLease(NOW + 3))),
    ] {
        let parts = holder.next_id(PROCESS, NOW_MS + clock_ms).map(|id| layout.decode(id).unwrap());
        assert_eq!(parts.map(|it| (it.time_ms - NOW_MS, it.node, it.sequence)), want, "{case}");
    }
}

#[test]
fn a_holder_in_another_process_has_no_lease() {
    let mut holder = Holder::new(Layout::default(), PROCESS);
    holder.accept(Lease { node: 16, slot: 1, term: NOW }).unwrap();
    holder.next_id(PROCESS, NOW_MS).unwrap();
    assert_eq!(holder.next_id(PROCESS + 1, NOW_MS), Err(Pause::NoLease(NOW)));
}
