//! What one call adds to a bare query.

use std::time::Duration;

use sequencer_tests::Session;

use crate::measure::{Samples, interleave, seconds};
use crate::options::Options;
use crate::report::Table;

const ROUNDS: usize = 41;
const TIME_PER_SAMPLE: Duration = Duration::from_millis(50);
pub const CALIBRATION_ROWS: u32 = 50_000;

pub const SEQUENCER: &str = "sequencer";
pub const POSTGRESQL: &str = "PostgreSQL";
pub const NEXTVAL: &str = "nextval('plain')";

pub struct Case {
    pub provider: &'static str,
    pub call: &'static str,
    pub session: Session,
    /// The columns of every row: what the decoders read.
    pub columns: &'static str,
    /// How many to start calibrating with.
    pub rows: u32,
}

pub struct Cost {
    pub provider: &'static str,
    pub call: &'static str,
    pub added_ns: Samples,
}

impl Case {
    /// The nanoseconds a row takes without the call, and with it.
    fn sample(&mut self) -> (f64, f64) {
        let Self { columns, rows, .. } = *self;
        let [bare, full] = ["id", self.call].map(|counted| {
            // OFFSET 0 keeps the planner from folding a decoder's argument into a constant.
            let sql = format!(
                "SELECT count({counted})
                 FROM (SELECT generate_series(1, {rows}), * FROM (SELECT {columns} OFFSET 0) AS once) AS series"
            );
            seconds(&mut self.session, &sql) * 1e9 / f64::from(rows)
        });
        (bare, full)
    }

    /// Warms the backend up, and picks the number of rows that takes about `time`.
    fn calibrate(&mut self, time: Duration) {
        self.sample();
        let (bare, full) = self.sample();
        self.rows = (time.as_nanos() as f64 / (bare + full)).ceil() as u32;
    }
}

pub fn measure(mut cases: Vec<Case>, options: &Options) -> Vec<Cost> {
    for case in &mut cases {
        case.calibrate(options.duration(TIME_PER_SAMPLE));
    }
    let outcomes = interleave(ROUNDS, &mut cases, Case::sample);
    std::iter::zip(cases, outcomes)
        .map(|(Case { provider, call, .. }, outcomes)| Cost {
            provider,
            call,
            added_ns: Samples::of(&outcomes, |(bare, full)| full - bare),
        })
        .collect()
}

pub fn find<'a>(costs: &'a [Cost], provider: &str, call: &str) -> &'a Cost {
    costs.iter().find(|cost| (cost.provider, cost.call) == (provider, call)).expect(call)
}

pub fn print(costs: &[Cost]) {
    let nextval = find(costs, POSTGRESQL, NEXTVAL);
    let mut table = Table::new(&["from", "call", "ns added", "of `nextval`"]);
    for cost in costs {
        table.row(&[
            cost.provider.into(),
            format!("`{}`", cost.call),
            cost.added_ns.show(1),
            format!("{:.2}", cost.added_ns.over(&nextval.added_ns).median()),
        ]);
    }
    table.print();
}
