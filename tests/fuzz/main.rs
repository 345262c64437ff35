//! Fuzzes the group of parsers that `GROUP` names, from a corpus in the directory `CORPUS`.

#![no_main]

#[path = "../../rules/tests/rules/parsers.rs"]
mod parsers;

use std::sync::LazyLock;
use std::{env, fs};

use parsers::{GROUPS, Group};

static GROUP: LazyLock<&Group> = LazyLock::new(|| {
    let name = env::var("GROUP").expect("run this through make");
    GROUPS.iter().find(|group| group.name == name).expect("there is no such group")
});

libfuzzer_sys::fuzz_target!(
    init: {
        let corpus = env::var("CORPUS").expect("run this through make");
        for (number, sample) in GROUP.samples.iter().enumerate() {
            fs::write(format!("{corpus}/sample-{number}"), sample).unwrap();
        }
    },
    |bytes: &[u8]| (GROUP.check)(&String::from_utf8_lossy(bytes))
);
