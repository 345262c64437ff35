//! Packages, drivers, poolers and clusters.

mod citus;
mod drivers;
mod packages;
mod patroni;
mod pooler;

use std::path::Path;
use std::process::{Child, Command};

use sequencer_tests::output;

/// The root of the checkout.
fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path of a program, for a command that has no PATH of the test's.
fn program(name: &str) -> String {
    output(Command::new("sh").args(["-c", "command -v \"$0\"", name]))
}

/// A process that is killed when this is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // These fail if it has already ended, which is as good.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
