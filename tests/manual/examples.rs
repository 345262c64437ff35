//! What holds for the manual as a whole.

use std::panic::catch_unwind;
use std::process::Command;

use sequencer_tests::{Server, output};

use crate::many_nodes;
use crate::page::{Page, root};

#[test]
fn every_example_does_what_its_page_says() {
    let mut pages = Page::all();
    // That page needs several servers, and its own tests run all of it.
    pages.retain(|page| page.name != many_nodes::PAGE && !page.examples().is_empty());
    assert!(pages.iter().any(|page| page.name == "README.md"));

    let failed = pages.iter().filter(|page| catch_unwind(|| drop(page.run())).is_err());
    let failed: Vec<_> = failed.map(|page| &page.name).collect();
    assert!(failed.is_empty(), "examples failed in {failed:?}");
}

#[test]
fn a_page_that_prints_the_wrong_outcome_fails() {
    for (case, sql, printed) in [
        ("another value", "SELECT 1 AS n;", "```output\nn\n2\n```"),
        ("another column", "SELECT 1 AS n;", "```output\nm\n1\n```"),
        ("no error", "SELECT 1;", "```error\nERROR:  22012: division by zero\n```"),
        ("an error that is not printed", "SELECT 1 / 0;", ""),
    ] {
        let page = Page { name: case.to_owned(), text: format!("```sql\n{sql}\n```\n\n{printed}") };
        let panic = catch_unwind(|| drop(page.run())).expect_err(case);
        assert!(panic.downcast_ref::<String>().unwrap().contains(case), "{case}");
    }
}

#[test]
fn the_reference_names_every_object_and_setting() {
    let architecture = Page::read("ARCHITECTURE.md").text;
    let reference = Page::read("docs/reference.md").text
        + architecture.split_once("## Internal functions").unwrap().1;
    let is_in_name = |character: char| character.is_alphanumeric() || "_.*".contains(character);
    let words: Vec<_> = reference.split(|character| !is_in_name(character)).collect();
    let families: Vec<_> = words.iter().filter_map(|word| word.strip_suffix("_*")).collect();

    let mut names = Server::start().connect().lines(
        "LOAD 'sequencer';
         SELECT proname::text FROM pg_proc WHERE pronamespace = 'public'::regnamespace
         UNION SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
         UNION SELECT opcname FROM pg_opclass WHERE opcnamespace = 'public'::regnamespace
         UNION SELECT unnest(proargnames) FROM pg_proc
               WHERE pronamespace = 'public'::regnamespace AND proname NOT LIKE 'sequencer%bound'
         UNION SELECT name FROM pg_settings WHERE name LIKE 'sequencer.%'
         UNION SELECT scenario FROM sequencer_stress('{\"ids_per_second\": 10}')",
    );
    assert!(names.iter().any(|name| name == "sequencer.node_id"));
    names.retain(|name| {
        !words.contains(&&**name) && !families.iter().any(|family| name.starts_with(family))
    });
    assert!(names.is_empty(), "the reference lacks {names:?}");
}

#[test]
fn every_link_leads_to_a_file_and_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(
            |character: char| !character.is_alphanumeric() && !"-_".contains(character),
            "",
        )
    };
    let mut broken = Vec::new();
    for page in Page::all().into_iter().chain(["CHANGELOG.md", "CONTRIBUTING.md"].map(Page::read)) {
        let links = page.text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let here = root().join(&page.name);
            let target = if file.is_empty() { here } else { here.parent().unwrap().join(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == fragment)
            };
            if !(target.exists() && (fragment.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_recipe_for_a_tool_is_part_of_an_example_that_runs() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let mut grep = Command::new("grep");
    grep.args([
        "-rh",
        "--exclude-dir=node_modules",
        "--include=*.py",
        "--include=*.rb",
        "--include=*.ts",
        "--include=*.sql",
        "",
    ]);
    let examples = unindented(&output(grep.arg(root().join("examples"))));

    let mut recipes = Vec::new();
    for page in Page::all() {
        let blocks = page.text.split("```").filter_map(|block| block.split_once('\n'));
        let code =
            blocks.filter(|(language, _)| ["pgsql", "python", "ruby", "ts"].contains(language));
        recipes.extend(code.map(|(_, code)| unindented(code).replace("// ...", "# ...")));
    }
    assert!(!recipes.is_empty());
    for part in recipes.iter().flat_map(|recipe| recipe.split("# ...")) {
        assert!(examples.contains(part.trim()), "no example has:\n{part}");
    }
}

#[test]
fn the_manual_stays_short() {
    let pages = Page::all().into_iter().filter(|page| page.name != "ARCHITECTURE.md");
    let words: usize = pages.map(|page| page.text.split_whitespace().count()).sum();
    assert!(words <= 20_000, "it has {words} words");
}
