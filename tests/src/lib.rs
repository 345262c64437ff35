//! Throwaway PostgreSQL servers with steerable clocks, for the tests and the benchmarks.
//!
//! The Makefile sets the environment that this reads. Every failure is a panic.

mod builder;
mod clock;
mod deadline;
mod server;
mod session;

use std::process::Command;
use std::time::{Duration, Instant};

pub use builder::Builder;
pub use clock::Clock;
pub use server::Server;
pub use session::{Session, assert_error};

/// A query with one row for each thing that a program can depend on.
pub const SURFACE: &str = include_str!("surface.sql");
/// Statements that fill schema `app` with objects that the extension must never run.
pub const PLANTS: &str = include_str!("plants.sql");
pub const SQL_EDITION: &str = include_str!("../../portable/sequencer.sql");

/// A variable that the Makefile sets.
pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run this through make"))
}

/// Runs a command that must succeed, and returns what it printed, trimmed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(done.status.success(), "{command:?} failed:\n{stdout}\n{stderr}");
    stdout.trim().to_owned()
}

/// Waits for something that is about to happen.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_distinct<T: Ord + std::fmt::Debug>(ids: impl IntoIterator<Item = T>) {
    let mut ids: Vec<_> = ids.into_iter().collect();
    assert!(ids.len() > 1, "there is nothing to compare");
    ids.sort_unstable();
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
        panic!("{:?} was issued twice", pair[0]);
    }
}

#[track_caller]
pub fn assert_rising<T: Ord + std::fmt::Debug>(ids: &[T]) {
    assert!(ids.len() > 1, "there is nothing to compare");
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] >= pair[1]) {
        panic!("{:?} came after {:?}", pair[1], pair[0]);
    }
}

#[track_caller]
pub fn assert_has_all(what: &str, lines: &[String], wanted: &[String]) {
    assert!(!wanted.is_empty(), "there is nothing to look for");
    let missing: Vec<_> = wanted.iter().filter(|line| !lines.contains(line)).collect();
    assert!(missing.is_empty(), "{what} lacks {missing:#?}");
}
