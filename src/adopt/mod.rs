//! Moving serial and identity keys to Snowflake IDs. `sequencer_rules::adopt` makes the plans. This
//! module surveys the catalogs for them, runs their steps and reports progress.

mod api;
pub mod audit;
pub mod fill;
mod heap;
mod locks;
mod removal;
mod run;
mod scope;
mod survey;

use pgrx::PgLogLevel;

use crate::pg::clock;
use crate::pg::error::{Code, Error};

const INTERVAL_US: i64 = 5_000_000;

pub struct Progress {
    due_us: i64,
}

impl Progress {
    pub fn start() -> Self {
        Self { due_us: clock::monotonic_us() + INTERVAL_US }
    }

    pub fn is_due(&self) -> bool {
        clock::monotonic_us() >= self.due_us
    }

    pub fn report(&mut self, message: String) {
        Error::new(Code::ERRCODE_SUCCESSFUL_COMPLETION, message).report(PgLogLevel::NOTICE);
        *self = Self::start();
    }
}
