//! How long `sequencer_stress` and `sequencer_audit` take.

use crate::measure::{self, compare, peak_memory_mib, seconds};
use crate::options::Options;
use crate::report::{Scorecard, Target::Under};

const ROUNDS: usize = 3;
const TABLES: u32 = 10_000;
/// Every other table has a sequence, and the rest a Snowflake default.
const KEYS: [&str; 2] = ["bigserial", "bigint DEFAULT snowflake_nextval()"];

pub fn run(options: &Options) {
    // Creating the tables is not measured, and would spend most of its time syncing.
    let server = measure::server().set("fsync = off").start();
    let mut card = Scorecard::new();

    let mut session = server.connect();
    let [stress] =
        compare(ROUNDS, ["SELECT * FROM sequencer_stress('{}')"], |sql| seconds(&mut session, sql));
    card.judge("`sequencer_stress` with the defaults, s", &stress, Under(3.0));
    let memory = peak_memory_mib(&mut session).into();
    card.judge("`sequencer_stress` with the defaults, peak MiB", &memory, Under(256.0));

    let tables = options.rows(TABLES);
    for (number, key) in (0..tables).zip(KEYS.iter().cycle()) {
        session.run(&format!("CREATE TABLE t{number} (id {key} PRIMARY KEY)"));
    }
    session.run("ANALYZE pg_class, pg_attribute, pg_attrdef, pg_depend, pg_index, pg_constraint");
    let [audit] = compare(ROUNDS, ["SELECT * FROM sequencer_audit()"], |sql| {
        seconds(&mut server.connect(), sql)
    });
    card.judge(&format!("`sequencer_audit` on {tables} tables, s"), &audit, Under(1.0));
    card.print();
}
