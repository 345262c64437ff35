//! Markdown tables, and the verdict on each target.

use std::fmt;

use crate::measure::Samples;

pub struct Table(Vec<String>);

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self(vec![headings.join(" | "), vec!["---"; headings.len()].join(" | ")])
    }

    pub fn row(&mut self, cells: &[String]) {
        self.0.push(cells.join(" | "));
    }

    pub fn print(self) {
        for line in self.0 {
            println!("| {line} |");
        }
        println!();
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    Under(f64),
}

impl Target {
    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtMost(limit) => value <= limit,
            Self::AtLeast(limit) => value >= limit,
            Self::Under(limit) => value < limit,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtMost(limit) => write!(f, "at most {limit}"),
            Self::AtLeast(limit) => write!(f, "at least {limit}"),
            Self::Under(limit) => write!(f, "under {limit}"),
        }
    }
}

/// A table of figures, each judged by its median.
pub struct Scorecard(Table);

impl Scorecard {
    pub fn new() -> Self {
        Self(Table::new(&["figure", "median (quartiles)", "target", "met"]))
    }

    pub fn judge(&mut self, figure: &str, samples: &Samples, target: Target) {
        let verdict = if target.is_met_by(samples.median()) { "yes" } else { "**no**" };
        self.0.row(&[figure.into(), samples.show(3), target.to_string(), verdict.into()]);
    }

    /// A figure that has no target.
    pub fn note(&mut self, figure: &str, samples: &Samples, decimals: usize) {
        self.0.row(&[figure.into(), samples.show(decimals), String::new(), String::new()]);
    }

    pub fn print(self) {
        self.0.print();
    }
}
