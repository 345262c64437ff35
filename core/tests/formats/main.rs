//! Tests of the formats, against published values and as properties.

mod encodings;
mod inspecting;
mod layouts;
mod others;
mod strategies;
mod timed;
mod timelines;

use serde_json::Value;

/// The entries of one kind in vectors.json, each with its input. The file credits their sources.
fn vectors(kind: &str) -> Vec<(String, Value)> {
    let all: Vec<Value> = serde_json::from_str(include_str!("../vectors.json")).unwrap();
    let of_kind = all.into_iter().filter(|vector| vector["kind"] == kind);
    let found: Vec<_> =
        of_kind.map(|vector| (vector["input"].as_str().unwrap().to_owned(), vector)).collect();
    assert!(!found.is_empty(), "no vectors of kind {kind}");
    found
}
