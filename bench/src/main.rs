//! The benchmarks behind `make bench`. Each section starts its own servers and prints Markdown.

mod adoption;
mod advisor;
mod calls;
mod chart;
mod copy;
mod cost;
mod created_at;
mod faults;
mod filters;
mod first_id;
mod flushes;
mod formats;
mod horizon;
mod index;
mod inserts;
mod leases;
mod limit;
mod measure;
mod options;
mod peers;
mod portable;
mod report;
mod scaling;
mod ulid;

use std::process::ExitCode;
use std::time::Instant;

use options::Options;

type Section = (&'static str, fn(&Options));

const SECTIONS: &[Section] = &[
    ("calls", calls::run),
    ("limit", limit::run),
    ("formats", formats::run),
    ("ulid", ulid::run),
    ("scaling", scaling::run),
    ("first-id", first_id::run),
    ("inserts", inserts::run),
    ("copy", copy::run),
    ("sql-edition", portable::run),
    ("horizon", horizon::run),
    ("leases", leases::run),
    ("filters", filters::run),
    ("created-at", created_at::run),
    ("index", index::run),
    ("advisor", advisor::run),
    ("adoption", adoption::run),
    ("faults", faults::run),
];

fn main() -> ExitCode {
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let options = match Options::parse(std::env::args().skip(1), &names) {
        Ok(options) => options,
        Err(problem) => {
            eprintln!("{problem}");
            eprintln!("arguments: [--quick] [--chart FILE] [{}]...", names.join(" | "));
            return ExitCode::FAILURE;
        }
    };
    if options.quick {
        println!("A quick run checks the benchmarks. Its figures are not worth quoting.\n");
    }
    for (name, run) in SECTIONS.iter().filter(|(name, _)| options.selects(name)) {
        println!("## {name}\n");
        let start = Instant::now();
        run(&options);
        eprintln!("{name} took {:.0?}", start.elapsed());
    }
    ExitCode::SUCCESS
}
