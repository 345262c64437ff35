//! The claim, rule by rule.

use sequencer_core::node;
use sequencer_core::node::claim::{Claim, Fingerprint};
use sequencer_core::node::mark::MarkStore;
use sequencer_core::node::settings::{NodeId, OnCopy, Policy};
use sequencer_core::snowflake::{Backend, Failure, Refusal};
use sequencer_rules::advisor::simulation::{Cancelled, Point};

use crate::rig::{Client, NARROW, Rig};

fn connect(rig: &Rig, node_id: NodeId) -> Client<'_> {
    let mut client = rig.client(0, NARROW, Policy::Wait);
    client.backend = Backend::new(0, node_id);
    client
}

fn flushed(rig: &Rig) -> Claim {
    rig.machine.databases[0].claim.flushed.get()
}

fn own(rig: &Rig, node_id: u32) -> Claim {
    Claim { node_id, server: rig.machine.fingerprint.get() }
}

/// Returns a copy of a server that has generated under `node_id`, and the original's claim.
fn copy(node_id: NodeId, on_copy: OnCopy) -> (Rig, Claim) {
    let original = Rig::new();
    original.machine.on_copy.set(on_copy);
    connect(&original, node_id).draw().unwrap();
    (original.copy(), own(&original, node_id.number()))
}

#[test]
fn each_part_of_a_server_changes_its_fingerprint() {
    let server = Fingerprint::of(b"db-1", 5432, b"/data");
    // printf '%s\0%s\0%s' db-1 5432 /data | sha256sum
    assert_eq!(server.to_string(), "36a5dbaf");
    for other in [
        Fingerprint::of(b"db-2", 5432, b"/data"),
        Fingerprint::of(b"db-1", 5433, b"/data"),
        Fingerprint::of(b"db-1", 5432, b"/data2"),
        Fingerprint::of(b"db-15", 432, b"/data"),
    ] {
        assert_ne!(other, server);
    }
    let widest = Claim { node_id: i32::MAX as u32, server };
    assert!(widest.to_value() > 0 && Claim::from_value(widest.to_value()) == widest);
}

#[test]
fn the_first_id_claims_and_a_restart_keeps_the_claim() {
    for node_id in [NodeId::Unset, NodeId::Configured(3)] {
        let rig = Rig::new();
        rig.machine.on_copy.set(OnCopy::Error);
        for _ in 0..2 {
            connect(&rig, node_id).draw().unwrap();
            rig.machine.crash_and_restart();
            assert_eq!(flushed(&rig), own(&rig, node_id.number()));
        }
    }
}

#[test]
fn a_claim_whose_writer_was_cancelled_is_flushed_by_the_next_call() {
    let rig = Rig::new();
    let mut client = connect(&rig, NodeId::Configured(3));
    let step =
        client.step_with(|point| if point == Point::Flush { Err(Cancelled) } else { Ok(()) });
    assert_eq!((step, flushed(&rig)), (Err(Failure::Interrupted(Cancelled)), Claim::default()));
    connect(&rig, NodeId::Configured(3)).draw().unwrap();
    assert_eq!(flushed(&rig), own(&rig, 3));
}

#[test]
fn a_copy_follows_the_setting_and_leaves_the_claim() {
    for node_id in [NodeId::Unset, NodeId::Configured(3)] {
        for on_copy in [OnCopy::Warn, OnCopy::Error, OnCopy::Ignore] {
            let (rig, claim) = copy(node_id, on_copy);
            for is_first in [true, false] {
                let refusal = connect(&rig, node_id).draw().err();
                assert_eq!(refusal, (on_copy == OnCopy::Error).then_some(Refusal::Copy(claim)));
                let report = rig.machine.copies_reported.take().into_iter().max();
                assert_eq!(report, (on_copy == OnCopy::Warn).then_some(is_first));
                assert_eq!(flushed(&rig), claim);
            }
        }
    }
}

#[test]
fn a_copy_is_refused_without_a_wait_for_the_mark() {
    let (rig, claim) = copy(NodeId::Configured(3), OnCopy::Error);
    assert_eq!(connect(&rig, NodeId::Configured(3)).step(), Err(Refusal::Copy(claim)));
}

#[test]
fn a_claim_that_is_restored_under_a_backend_stops_it_at_its_next_raise() {
    let (rig, claim) = copy(NodeId::Configured(3), OnCopy::Error);
    node::take_over(&mut rig.administrator(), 3).unwrap();
    let mut client = connect(&rig, NodeId::Configured(3));
    client.draw().unwrap();
    rig.machine.databases[0].claim.page.set(claim);
    rig.pass_ms(rig.mark().bound_ms - 1 - rig.clock_ms());
    assert_eq!(client.draw(), Err(Refusal::Copy(claim)));

    // The client must not go on under its old bound while another backend has the lock.
    let mut holder = rig.administrator();
    holder.lock().unwrap();
    assert_eq!(client.draw(), Err(Refusal::Copy(claim)));
}

#[test]
fn either_cure_serves_a_session_that_was_refused() {
    for cured in [3, 4] {
        let (rig, claim) = copy(NodeId::Configured(3), OnCopy::Error);
        let mut client = connect(&rig, NodeId::Configured(3));
        assert_eq!(client.draw(), Err(Refusal::Copy(claim)));
        if cured == 3 {
            node::take_over(&mut rig.administrator(), 3).unwrap();
            assert_eq!(flushed(&rig), own(&rig, 3));
        } else {
            rig.machine.renumbered.set(Some(4));
            assert_eq!(client.draw(), Err(Refusal::NodeIdOutdated));
            client.backend.refresh(NodeId::Configured(4), 0);
        }
        client.draw().unwrap();
        assert_eq!(flushed(&rig), own(&rig, cured));
    }
}

#[test]
fn an_open_session_of_a_renumbered_copy_does_not_claim_the_originals_number() {
    let (rig, _) = copy(NodeId::Configured(3), OnCopy::Error);
    let mut open = connect(&rig, NodeId::Configured(3));
    rig.machine.renumbered.set(Some(4));
    connect(&rig, NodeId::Configured(4)).draw().unwrap();
    assert_eq!((open.draw(), flushed(&rig)), (Err(Refusal::NodeIdOutdated), own(&rig, 4)));
}

#[test]
fn the_node_id_of_a_session_or_role_neither_reads_nor_writes_the_claim() {
    let (rig, claim) = copy(NodeId::Configured(3), OnCopy::Error);
    for node_id in [NodeId::Session(3), NodeId::Session(4), NodeId::Role(3), NodeId::Role(4)] {
        connect(&rig, node_id).draw().unwrap();
        assert_eq!(flushed(&rig), claim, "{node_id:?}");
    }
}

#[test]
fn calls_under_a_flushed_mark_do_not_look_at_the_claim() {
    let (rig, _) = copy(NodeId::Configured(3), OnCopy::Warn);
    let mut client = connect(&rig, NodeId::Configured(3));
    client.draw().unwrap();
    for _ in 0..1000 {
        rig.pass_ms(1);
        client
            .step_with(|point| if point == Point::Clock { Ok(()) } else { Err(Cancelled) })
            .unwrap();
    }
}
