//! The extension's files in the PostgreSQL under test. conda's builds cannot be copied, so the
//! files are swapped in place, and the tests take turns.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sequencer_tests::{output, variable};

/// While this lasts, the files are those of the last release.
pub struct OldFiles<'turn>(&'turn Turn);

pub struct Turn {
    _guard: MutexGuard<'static, ()>,
}

impl Turn {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _guard: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    pub fn install_old_files(&self) -> OldFiles<'_> {
        self.install("LAST_RELEASE");
        OldFiles(self)
    }

    fn install(&self, build: &str) {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/install-files.sh");
        output(Command::new("sh").args([script, &variable("PG_CONFIG"), &variable(build)]));
    }
}

impl OldFiles<'_> {
    /// Installs the working tree's files over them, as a user would.
    pub fn replace(self) {}
}

impl Drop for OldFiles<'_> {
    fn drop(&mut self) {
        self.0.install("BUILD");
    }
}
