//! The rules that ARCHITECTURE.md gives for the source.

mod imports;

use std::collections::BTreeMap;
use std::path::Path;

use imports::{Imports, Module, imports, tangled};

const CRATES: [&str; 3] = ["src", "core/src", "rules/src"];

fn files(directory: &str) -> BTreeMap<Module, String> {
    let files =
        imports::files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(directory), &[]);
    assert!(files.len() > 10, "{directory} has only {} files", files.len());
    files
}

#[test]
fn no_files_import_each_other() {
    for directory in CRATES {
        assert_eq!(tangled(imports(&files(directory))), [""; 0], "in {directory}");
    }
}

#[test]
fn no_folders_import_each_other() {
    for directory in CRATES {
        let mut of_folders = Imports::new();
        for (module, others) in imports(&files(directory)) {
            let Some(folder) = module.get(..1) else { continue };
            let others = others.iter().map(|it| it[..1].to_vec()).filter(|it| it != folder);
            of_folders.entry(folder.to_vec()).or_default().extend(others);
        }
        assert_eq!(tangled(of_folders), [""; 0], "in {directory}");
    }
}

#[test]
fn every_path_in_the_architecture_exists() {
    let quoted = include_str!("../../ARCHITECTURE.md").split('`').skip(1).step_by(2);
    let paths = Vec::from_iter(
        quoted.filter(|it| ["src/", "core/", "rules/"].iter().any(|top| it.starts_with(top))),
    );
    assert!(paths.len() > 40);
    for path in paths {
        assert!(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path).exists(), "{path}");
    }
}

#[test]
fn a_circle_is_found_however_its_paths_are_written() {
    let files = [
        ("a", "mod b; pub use b::B;"),
        ("a::b", "mod inner { use super::super::{c::{self}}; }"),
        ("a::c", "fn f() { crate::a::f() }"),
        ("d", "use std::fmt;"),
    ];
    let files = files.map(|(path, text)| (path.split("::").map(Into::into).collect(), text.into()));
    assert_eq!(tangled(imports(&files.into())), ["a", "a::b", "a::c"]);
}

#[test]
fn imports_point_down_the_rows_of_the_architecture() {
    let page = include_str!("../../ARCHITECTURE.md");
    let page = page.split("## Glossary").next().unwrap();
    let places = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    for directory in CRATES {
        let rows: Vec<_> = places.clone().filter(|row| row.starts_with(directory)).collect();
        let row_of = |module: &Module| {
            let is_named = |row: &&str| row.split(['/', '`', '.']).any(|word| word == module[0]);
            rows.iter().position(is_named).unwrap_or_else(|| panic!("{module:?} is in no row"))
        };
        let is_placed = |module: &Module| module.first().is_some_and(|name| name != "tests");
        for (module, others) in imports(&files(directory)).iter().filter(|it| is_placed(it.0)) {
            for other in others {
                assert!(
                    row_of(other) >= row_of(module),
                    "{module:?} imports {other:?}, which is above it in ARCHITECTURE.md"
                );
            }
        }
    }
}

#[test]
fn every_feature_has_an_api_and_none_of_them_is_unsafe() {
    let files = files("src");
    for folder in files.keys().filter(|it| it.len() > 1 && it[0] != "pg").map(|it| &it[0]) {
        assert!(files.contains_key(&[folder.clone(), "api".to_owned()][..]), "{folder} has none");
    }
    for (module, text) in files.iter().filter(|(it, _)| it.last().is_some_and(|it| it == "api")) {
        assert!(!text.contains("unsafe"), "{module:?}");
    }
}
