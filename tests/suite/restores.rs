//! Dumps, templates, and scripts that overwrite sequences.

use sequencer_tests::{Server, assert_rising, output};

use crate::NEXTVAL;
use crate::crashes::draw_after_the_mark_in;

const SCHEMA: &str = "
    SELECT ticket_create('tickets', 1, 2, 10);
    CREATE TABLE t (
        id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
        tweet bigint DEFAULT snowflake_nextval('twitter'),
        ref ulid UNIQUE DEFAULT ulid_generate(),
        ticket bigint UNIQUE DEFAULT ticket_nextval('tickets'),
        layout snowflake_layout DEFAULT 'sonyflake');
    CREATE INDEX ON t USING hash (ref);
    CREATE INDEX ON t USING brin (ref);
    INSERT INTO t SELECT FROM generate_series(1, 25)";
const CONTENTS: &str = "TABLE t ORDER BY ref";
const DEFINITIONS: &str = "
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adnum;
    SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1";

#[test]
fn an_owner_who_is_no_superuser_dumps_and_restores_the_mark_and_tickets() {
    let (source, target) = (Server::start(), Server::start());
    let mut owner = source.tenant("shop");
    // Past the time for which the target would distrust any restored mark.
    source.clock.jump_ms(60_000);
    let start_ms = source.clock.freeze();
    owner.run(SCHEMA);
    target.connect().run("CREATE ROLE shop LOGIN");
    target.connect().run("CREATE DATABASE shop OWNER shop");
    let dump = source.directory().join("dump");
    output(
        source
            .tool("pg_dump")
            .args(["--username=shop", "--format=custom", "shop", "--file"])
            .arg(&dump),
    );
    target.clock.freeze_at(start_ms);
    output(
        target
            .tool("pg_restore")
            .args(["--username=shop", "--dbname=shop", "--exit-on-error"])
            .arg(&dump),
    );

    let mut restored = target.connect_as("shop", "shop");
    assert_eq!(restored.text(CONTENTS), owner.text(CONTENTS));
    assert_eq!(restored.text(DEFINITIONS), owner.text(DEFINITIONS));
    let mut ids = restored.numbers("SELECT id FROM t ORDER BY id");
    ids.extend(draw_after_the_mark_in(&target, &mut restored, start_ms));
    assert_rising(&ids);
    assert_eq!(restored.text("SELECT * FROM ticket_reserve('tickets')"), "61|79|2");
}

#[test]
fn a_copy_of_a_template_carries_its_mark() {
    let server = Server::start();
    let start_ms = server.clock.freeze();
    let mut ids = server.connect().numbers(NEXTVAL);
    server.connect_as("postgres", "template1").run("CREATE DATABASE copy TEMPLATE postgres");
    server.restart("immediate");
    ids.extend(draw_after_the_mark_in(
        &server,
        &mut server.connect_as("postgres", "copy"),
        start_ms,
    ));
    assert_rising(&ids);
}

#[test]
fn a_dump_restores_after_the_role_that_installed_the_extension_is_dropped() {
    let server = Server::start();
    let mut admin = server.connect();
    admin.run("DROP EXTENSION sequencer; CREATE ROLE deployer LOGIN; GRANT CREATE ON DATABASE postgres TO deployer");
    server
        .connect_as("deployer", "postgres")
        .run("CREATE EXTENSION sequencer; SELECT sequencer_advance('2025-01-01Z')");
    admin.holds("SELECT count(*) = 0 FROM pg_init_privs, aclexplode(initprivs) WHERE grantee = 'deployer'::regrole");
    admin.run("REASSIGN OWNED BY deployer TO postgres; DROP OWNED BY deployer; DROP ROLE deployer");
    assert_eq!(
        server
            .restore(&server.dump("dump"), "copy")
            .text("SELECT durable_until FROM sequencer_status"),
        "2025-01-01 00:00:01+00"
    );
}

#[test]
fn a_mark_that_a_script_has_reset_repeats_nothing_after_a_restart_with_the_clock_set_back() {
    for script in
        ["SELECT setval('sequencer_mark', 0, false)", "ALTER SEQUENCE sequencer_mark RESTART"]
    {
        let server = Server::start();
        let mut ids = server.connect().numbers(NEXTVAL);
        server.connect().run(script);
        server.stop("fast");
        server.clock.jump_ms(-3000);
        server.launch();
        ids.push(server.connect().number(NEXTVAL));
        assert_rising(&ids);
    }
}

#[test]
fn a_restore_on_a_server_that_has_run_for_a_while_waits_for_nothing() {
    let server = Server::start();
    server.connect().run(NEXTVAL);
    let dump = server.dump("dump");
    server.clock.jump_ms(6000);
    let mut restored = server.restore(&dump, "copy");
    // With the clock frozen, any wait would end in an error.
    server.clock.freeze();
    restored.run(NEXTVAL);
}

#[test]
fn advancing_a_mark_that_a_script_has_reset_leaves_it_above_the_issued_ids() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("SELECT * FROM sequencer_status");
    server.clock.jump_ms(60_000);
    let id = session.number(NEXTVAL);
    session.run("SELECT setval('sequencer_mark', 0, false), sequencer_advance('2025-01-01Z')");
    session
        .holds(&format!("SELECT durable_until > snowflake_timestamp({id}) FROM sequencer_status"));
}
