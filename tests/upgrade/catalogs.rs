//! An updated database equals a fresh one, and has all that 0.1.0 had.

use sequencer_tests::{PLANTS, SURFACE, Server, assert_has_all, output};

use crate::UPDATE;
use crate::installation::Turn;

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
    let turn = Turn::take();
    for (role, schema) in [("postgres", "public"), ("deployer", r#""ID tools""#)] {
        let create = format!(
            "CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION sequencer SCHEMA {schema}"
        );
        let old_files = turn.install_old_files();
        let server = Server::start();
        let mut admin = server.connect();
        admin
            .run(&format!("CREATE ROLE deployer LOGIN; ALTER ROLE ALL SET search_path = {schema}"));
        for database in ["updated", "fresh"] {
            admin.run(&format!("CREATE DATABASE {database}"));
            admin.run(&format!("GRANT CREATE ON DATABASE {database} TO deployer"));
        }
        server.connect_as(role, "updated").run(&create);
        old_files.replace();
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
fn the_surface_of_0_1_0_is_a_floor() {
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::start();
    let floor = server.connect().lines(SURFACE);
    old_files.replace();
    assert_has_all("a database that is not updated", &server.connect().lines(SURFACE), &floor);
    assert_has_all("a fresh database", &Server::start().connect().lines(SURFACE), &floor);
}

#[test]
fn the_update_mends_dumps_that_name_a_dropped_installer_and_keeps_the_users_grants() {
    let turn = Turn::take();
    for kind in ["NOSUPERUSER", "SUPERUSER"] {
        let old_files = turn.install_old_files();
        let server = Server::start();
        let mut admin = server.connect();
        admin.run(&format!(
            "DROP EXTENSION sequencer; CREATE ROLE deployer LOGIN {kind}; CREATE ROLE clerk;
             GRANT CREATE ON DATABASE postgres TO deployer"
        ));
        server.connect_as("deployer", "postgres").run("CREATE EXTENSION sequencer");
        admin.run(
            "GRANT UPDATE ON sequencer_mark TO clerk; REVOKE SELECT ON sequencer_workers FROM PUBLIC;
             REASSIGN OWNED BY deployer TO postgres; DROP OWNED BY deployer; DROP ROLE deployer",
        );
        old_files.replace();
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
    let turn = Turn::take();
    let old_files = turn.install_old_files();
    let server = Server::start();
    server.tenant("shop");
    old_files.replace();
    let mut owner = server.connect_as("shop", "shop");
    owner.run(&PLANTS.replace("app.", "public."));
    owner.fails(
        &format!("CREATE FUNCTION sequencer_retreat() RETURNS int RETURN 0; {UPDATE}"),
        "42723",
        "already exists",
    );
    owner.run(UPDATE);
}
