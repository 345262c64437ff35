//! The advisor, the audit's rules, partitions, time filters, and every parser of users' text.

mod advisor;
mod audit;
mod misreadings;
mod parsers;
mod partitions;
mod random_text;
#[path = "../../../core/tests/formats/strategies.rs"]
mod strategies;
mod time_filter;
