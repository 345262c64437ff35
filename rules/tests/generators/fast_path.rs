//! The fast path with several layouts in one millisecond, as in a row with several defaults.

use std::collections::BTreeSet;

use sequencer_core::id::layout::Layout;
use sequencer_core::node::settings::Policy;
use sequencer_core::snowflake::Order;

use crate::rig::{Client, Rig};

/// The first two layouts share a word. There is one more layout than the fast path has room for.
const LAYOUTS: [&str; 5] = ["default", "twitter", "javascript", "sonyflake", "mastodon"];

fn extend(rig: &Rig, client: &Client, layout: &Layout) -> Option<i64> {
    client.backend.try_fast_path(
        &rig.machine.shared(),
        &layout.to_bytes(),
        Order::InBackend,
        || rig.clock_ms(),
    )
}

fn begin_fast_paths(rig: &Rig) -> (Client<'_>, [(Layout, i64); LAYOUTS.len()]) {
    let mut client = rig.client(1, "default", Policy::Wait);
    let firsts = LAYOUTS.map(|text| {
        client.layout = text.parse().unwrap();
        (client.layout, client.draw().unwrap())
    });
    (client, firsts)
}

#[test]
fn layouts_in_turn_each_keep_their_fast_path() {
    let rig = Rig::new();
    let (client, [kept @ .., (left_out, _)]) = begin_fast_paths(&rig);
    let mut ids = BTreeSet::from(kept.map(|(_, first)| first));
    for (layout, first) in kept.into_iter().cycle().take(40) {
        let id = extend(&rig, &client, &layout).expect("its fast path stays open");
        let [first, parts] = [first, id].map(|id| layout.decode(id).unwrap());
        assert_eq!((parts.time_ms, parts.worker), (first.time_ms, first.worker), "{layout}");
        assert!(ids.insert(id), "{layout} gave {id} again");
    }
    assert_eq!(extend(&rig, &client, &left_out), None);
}

#[test]
fn every_fast_path_ends_with_the_transaction_and_with_the_millisecond() {
    let ends: [fn(&Rig, &mut Client); 2] = [
        |_, client| client.backend.end_fast_path(),
        |rig, client| {
            rig.pass_ms(1);
            client.draw().unwrap();
        },
    ];
    for end in ends {
        let rig = Rig::new();
        let (mut client, [kept @ .., _]) = begin_fast_paths(&rig);
        end(&rig, &mut client);
        assert_eq!(kept.map(|(layout, _)| extend(&rig, &client, &layout)), [None; 4]);
    }
}
