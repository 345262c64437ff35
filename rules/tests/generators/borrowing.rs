//! Borrowed slots, order across backends, and the low bits that one tick carries into the next.

use sequencer_core::node::settings::Policy;
use sequencer_core::snowflake::{Call, Order, Refusal, Step};

use crate::rig::{Client, POLICIES, Rig, START_MS};

/// Four slots in each half, and two IDs a millisecond in each slot.
const SLOTTED: &str = "time:41 slot:3 sequence:1";

fn slots(client: &mut Client, count: usize) -> Vec<i32> {
    let ids = client.draw_many(count);
    assert!(ids.is_sorted_by(|a, b| a < b));
    ids.into_iter().map(|id| client.layout.decode(id).unwrap().slot).collect()
}

#[test]
fn a_backend_goes_up_through_its_half_and_starts_the_next_tick_in_its_own_slot() {
    let rig = Rig::new();
    let mut client = rig.client(1, SLOTTED, Policy::Wait);
    assert_eq!((slots(&mut client, 6), rig.elapsed_ms()), (vec![1, 1, 2, 2, 3, 3], 0));
    assert_eq!((slots(&mut client, 3), rig.elapsed_ms()), (vec![1, 1, 2], 1));
}

#[test]
fn a_backend_prefers_an_unused_slot_and_never_goes_back_to_one_that_it_skipped() {
    let rig = Rig::new();
    let [mut busy, mut neighbour] = [0, 1].map(|slot| rig.client(slot, SLOTTED, Policy::Wait));
    neighbour.draw().unwrap();
    let in_new_transactions = (0..7).flat_map(|_| {
        busy.backend.end_fast_path();
        slots(&mut busy, 1)
    });
    assert_eq!(Vec::from_iter(in_new_transactions), [0, 0, 2, 2, 3, 3, 0]);
}

#[test]
fn no_slot_is_borrowed_where_it_lies_below_the_sequence() {
    let rig = Rig::new();
    let mut client = rig.client(0, "time:41 sequence:1 slot:3", Policy::Wait);
    assert_eq!((slots(&mut client, 5), rig.elapsed_ms()), (vec![0; 5], 2));
}

#[test]
fn ordered_ids_rise_across_backends_and_share_words_with_the_others() {
    let rig = Rig::new();
    let mut ordered = [3, 2].map(|slot| rig.client(slot, SLOTTED, Policy::Wait));
    ordered.iter_mut().for_each(|client| client.call = Call::new(Order::AcrossBackends));
    let plain = rig.client(1, SLOTTED, Policy::Wait).draw().unwrap();
    let ids = Vec::from_iter((0..7).map(|turn| ordered[turn % 2].draw().unwrap()));
    assert_eq!(rig.elapsed_ms(), 0);
    assert_eq!(Vec::from_iter(ids.iter().map(|id| id & 15)), [0, 1, 3, 4, 5, 6, 7]);
    assert_eq!(plain & 15, 2);
}

#[test]
fn a_rollback_during_the_wait_for_the_next_tick_repeats_nothing_in_any_slot() {
    for policy in POLICIES {
        let rig = Rig::new();
        let mut client = rig.client(0, SLOTTED, policy);
        let mut ids = client.draw_many(8);
        assert_eq!(client.step(), Ok(Step::Sleep(1000)));
        rig.jump_ms(-50);
        if policy == Policy::Error {
            assert!(matches!(client.draw(), Err(Refusal::ClockBehind { .. })));
            rig.pass_ms(50);
        }
        ids.extend(client.draw_many(8));
        assert!(ids.is_sorted_by(|a, b| a < b), "{policy:?}");
        assert_eq!(client.layout.decode(ids[8]).unwrap().time_ms, START_MS + 1, "{policy:?}");
    }
}

#[test]
fn remainders_are_even_at_a_low_rate_and_a_used_up_tick_costs_the_next_nothing() {
    for layout in ["default", "cluster", "javascript"] {
        let rig = Rig::new();
        let mut counts = [0; 16];
        for _ in 0..1600 {
            // A new backend each time, as behind a pooler.
            counts[rig.client(0, layout, Policy::Wait).draw().unwrap() as usize % 16] += 1;
            rig.pass_ms(10);
        }
        assert_eq!(counts, [100; 16], "{layout}");
    }

    let rig = Rig::new();
    let mut client = rig.client(0, "time:41 sequence:9", Policy::Wait);
    client.draw_many(15);
    rig.pass_ms(1);
    let times = Vec::from_iter((0..256 - 15 + 256).map(|_| client.draw_ms() - START_MS));
    assert_eq!(Vec::from_iter(times.chunk_by(|a, b| a == b).map(<[_]>::len)), [256 - 15, 256]);
}
