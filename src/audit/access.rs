//! Ways in which one role or extension reaches what is another's.

use sequencer_core::audit::{Finding, Severity};
use serde::Deserialize;

use crate::install::takeovers::{self, Takeover};
use crate::pg::extension::Extension;
use crate::pg::setting::search_path;
use crate::pg::spi;

#[derive(Deserialize)]
struct PublicKey {
    object: String,
}

#[derive(Deserialize)]
struct Writer {
    role: String,
    sequences: String,
}

pub fn check(extension: Extension) -> Vec<Finding> {
    let public_key = |PublicKey { object }| {
        Severity::Error.finding(
            &object,
            "Its definition seems to hold a key for masking IDs. Every role can read that, and so unmask and forge tokens.",
            "Keep a new key in a table that only its owner can read, and use it through a SECURITY DEFINER function.",
        )
    };
    let writer = |Writer { role, sequences }| {
        Severity::Warning.finding(
            &role,
            "It may call setval on sequencer's own sequences, and so can stop the generation of IDs.",
            format!("Unless it restores dumps, have a superuser run REVOKE UPDATE ON SEQUENCE {sequences} FROM {role}."),
        )
    };
    let takeover = |Takeover { ours, theirs }| {
        Severity::Warning.finding(
            &theirs,
            format!("Under this session's search path, its calls can reach sequencer's {ours} instead."),
            "Qualify those calls with the schema, or take one of the two schemas off the search path.",
        )
    };
    let mut findings =
        Vec::from_iter(spi::scan(include_str!("mask_keys.sql"), &[]).into_iter().map(public_key));
    findings.extend(spi::query(include_str!("writers.sql"), &[]).into_iter().map(writer));
    findings.extend(takeovers::find(extension, &search_path::current()).into_iter().map(takeover));
    findings
}
