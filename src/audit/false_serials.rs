//! Defaults that schema tools take for a serial's.

use sequencer_core::audit::{Finding, Severity};
use serde::Deserialize;

use crate::pg::spi;

#[derive(Deserialize)]
struct FalseSerial {
    column: String,
    /// `snowflake` or `ticket`.
    scheme: String,
}

pub fn check() -> Vec<Finding> {
    let report = |FalseSerial { column, scheme }| {
        Severity::Info.finding(
            &column,
            format!("The default calls {scheme}_nextval, so Rails, SQLAlchemy or JDBC may take the column for a serial."),
            format!("Set the default again with {scheme}_generate and the same argument. It is the same generator."),
        )
    };
    spi::scan(include_str!("false_serials.sql"), &[]).into_iter().map(report).collect()
}
