//! An updated database equals a fresh one, and has all that each release had.

use sequencer_tests::{PLANTS, SURFACE, Server, assert_has_all, output};

use crate::program::UPDATE;
use crate::{RELEASES, create, start_bare};

/// Every member of the extension as pg_upgrade would carry it, less what depends on its history.
fn definitions(server: &Server, database: &str) -> Vec<String> {
    let dump = output(server.tool("pg_dump").args(["--binary-upgrade", "--schema-only", database]));
    let is_incidental = |line: &&str| {
        [
            "\\",
            "SET relfrozenxid",
            "SELECT pg_catalog.binary_upgrade_set_next",
            "SELECT pg_catalog.binary_upgrade_create",
        ]
        .iter()
        .any(|start| line.starts_with(start))
    };
    let lines = dump.lines().filter(|line| !is_incidental(line));
    let mut lines: Vec<_> =
        lines.map(|line| line.trim_end_matches([' ', ',', ';']).to_owned()).collect();
    lines.sort();
    lines
}

#[test]
fn an_updated_database_equals_a_fresh_one_whoever_installed_it() {
    let installers = [("postgres", "public"), ("deployer", r#""ID tools""#)];
    for (release, (role, schema)) in
        RELEASES.into_iter().flat_map(|it| installers.map(|who| (it, who)))
    {
        let create = format!(
            "CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION sequencer SCHEMA {schema}"
        );
        let server = start_bare("");
        let mut admin = server.connect();
        admin
            .run(&format!("CREATE ROLE deployer LOGIN; ALTER ROLE ALL SET search_path = {schema}"));
        for database in ["updated", "fresh"] {
            admin.run(&format!("CREATE DATABASE {database}"));
            admin.run(&format!("GRANT CREATE ON DATABASE {database} TO deployer"));
        }
        server.connect_as(role, "updated").run(&format!("{create} VERSION '{release}'"));
        server.connect_as(role, "updated").run(UPDATE);
        server.connect_as(role, "fresh").run(&create);

        let [updated, fresh] = ["updated", "fresh"].map(|database| {
            [server.connect_as("postgres", database).lines(SURFACE), definitions(&server, database)]
                .concat()
        });
        assert_has_all("the updated database", &updated, &fresh);
        assert_has_all("the fresh database", &fresh, &updated);
        assert!(updated == fresh, "some line comes more often in one");
    }
}

#[test]
fn every_released_signature_and_symbol_stays() {
    // The update changes the ranges of the extension's own sequences.
    let is_promised = |line: &String| !line.starts_with("sequence ");
    let fresh = Server::start().connect().lines(SURFACE);
    for release in RELEASES {
        // PostgreSQL looks each function's symbol up as it creates the function.
        let released = start_bare("").connect().lines(&format!("{}; {SURFACE}", create(release)));
        assert_has_all(
            "a fresh database",
            &fresh,
            &Vec::from_iter(released.into_iter().filter(is_promised)),
        );
    }
}

#[test]
fn the_update_mends_dumps_that_name_a_dropped_installer_and_keeps_the_users_grants() {
    for kind in ["NOSUPERUSER", "SUPERUSER"] {
        let server = start_bare("");
        let mut admin = server.connect();
        admin.run(&format!(
            "CREATE ROLE deployer LOGIN {kind}; CREATE ROLE clerk;
             GRANT CREATE ON DATABASE postgres TO deployer"
        ));
        server.connect_as("deployer", "postgres").run(&create("0.1.0"));
        admin.run(
            "GRANT UPDATE ON sequencer_mark TO clerk; REVOKE SELECT ON sequencer_workers FROM PUBLIC;
             REASSIGN OWNED BY deployer TO postgres; DROP OWNED BY deployer; DROP ROLE deployer",
        );
        server.connect().run(UPDATE);
        server.restore(&server.dump("mended"), "copy").holds(
            "SELECT has_sequence_privilege('clerk', 'sequencer_mark', 'UPDATE')
                    AND has_sequence_privilege('clerk', 'sequencer_claim', 'UPDATE')
                    AND NOT has_table_privilege('clerk', 'sequencer_workers', 'SELECT')",
        );
    }
}

#[test]
fn the_update_runs_nothing_that_was_planted_for_it() {
    let server = start_bare("");
    server.tenant("shop").run(&format!("DROP EXTENSION sequencer; {}", create("0.1.0")));
    let mut owner = server.connect_as("shop", "shop");
    owner.run(&PLANTS.replace("app.", "public."));
    for name in ["sequencer_retreat", "sequencer_begin_update"] {
        let plant = format!("CREATE FUNCTION {name}() RETURNS int RETURN 0; {UPDATE}");
        owner.fails(&plant, "42723", "already exists");
    }
    owner.run(UPDATE);
}
