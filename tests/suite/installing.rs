//! What `CREATE EXTENSION` accepts, and what it refuses.

use sequencer_tests::Server;

#[test]
fn a_role_of_any_name_installs_it_and_may_restore_its_sequences() {
    let server = Server::start();
    let mut admin = server.connect();
    for role in [r"CORP\alice", "o'brien", "a$b"] {
        admin.run(&format!(
            r#"DROP EXTENSION sequencer; CREATE ROLE "{role}" LOGIN; GRANT CREATE ON DATABASE postgres TO "{role}""#
        ));
        server.connect_as(role, "postgres").run(
            "CREATE EXTENSION sequencer; SELECT setval('sequencer_claim', 0), sequencer_advance('2020-01-01Z')",
        );
    }
}

#[test]
fn it_takes_over_no_calls_of_a_function_on_the_callers_search_path() {
    const FINDINGS: &str = "SELECT object FROM public.sequencer_audit()";
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run("DROP EXTENSION sequencer; CREATE SCHEMA hashids; CREATE SCHEMA own");
    for (case, arguments, path, is_refused) in [
        ("later on the path", "bigint", "public, hashids", true),
        ("with a salt", "bigint, text", "public, hashids", true),
        ("earlier, where it still wins", "bigint", "hashids, public", false),
        ("earlier, but needing a cast", "numeric", "hashids, public", true),
        ("not on the path", "bigint", "public", false),
        ("of unrelated types", "date", "public, hashids", false),
    ] {
        let prepare = format!(
            "BEGIN; CREATE FUNCTION hashids.id_encode({arguments}) RETURNS text RETURN 'theirs'; SET LOCAL search_path = {path}"
        );
        let install = format!("{prepare}; CREATE EXTENSION sequencer SCHEMA public");
        if is_refused {
            owner.fails(&install, "42723", "schema of its own");
            owner.run(&format!("ROLLBACK; {prepare}; CREATE EXTENSION sequencer SCHEMA own"));
        } else {
            assert_eq!(owner.text(&format!("{install}; {FINDINGS}")), "", "{case}");
        }
        owner.run("ROLLBACK");
    }

    owner.run("CREATE FUNCTION hashids.id_decode(text) RETURNS bigint RETURN 0; CREATE EXTENSION sequencer");
    assert_eq!(
        owner.text(&format!("SET search_path = public, hashids; {FINDINGS}")),
        "hashids.id_decode(text)"
    );
    server.connect().run("ALTER DATABASE shop SET search_path = public, hashids");
    let dump = server.directory().join("dump");
    sequencer_tests::output(
        server.tool("pg_dump").args(["--format=custom", "shop", "--file"]).arg(&dump),
    );
    server.connect().run("ALTER ROLE postgres SET search_path = public, hashids");
    server.restore(&dump, "copy");
}

#[test]
fn a_home_made_max_of_uuids_is_not_in_the_way() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "DROP EXTENSION sequencer; CREATE FUNCTION larger(uuid, uuid) RETURNS uuid RETURN greatest($1, $2);
         CREATE AGGREGATE max(uuid) (SFUNC = larger, STYPE = uuid); CREATE EXTENSION sequencer",
    );
    assert_eq!(session.text("SELECT * FROM sequencer_audit()"), "");
}
