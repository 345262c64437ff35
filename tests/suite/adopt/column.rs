//! snowflake_adopt.

use sequencer_tests::Server;

#[test]
fn a_key_moves_with_everything_that_references_it() {
    for key in ["serial", "smallint GENERATED ALWAYS AS IDENTITY", "bigserial"] {
        let server = Server::start();
        let mut owner = server.tenant("shop");
        owner.run(&format!(
            r#"CREATE TABLE "My; Orders" ("the ""id""" {key} PRIMARY KEY, parent int REFERENCES "My; Orders");
               CREATE TABLE details (id int PRIMARY KEY REFERENCES "My; Orders", n int, UNIQUE (n, id));
               CREATE TABLE notes (n int, detail int, FOREIGN KEY (n, detail) REFERENCES details (n, id)) PARTITION BY LIST (n);
               CREATE TABLE notes_1 PARTITION OF notes DEFAULT;
               INSERT INTO "My; Orders" (parent) VALUES (NULL), (1);
               INSERT INTO details VALUES (2, 7);
               INSERT INTO notes VALUES (7, 2)"#
        ));
        let sequence = owner
            .text(r#"SELECT quote_literal(pg_get_serial_sequence('"My; Orders"', 'the "id"'))"#);
        let adopt = |dry_run| {
            format!(
                r#"SELECT step, statement, lock, rewrites FROM snowflake_adopt('"My; Orders"', 'the "id"', {dry_run})"#
            )
        };

        let planned = owner.lines(&format!("BEGIN; {}", adopt(true)));
        owner.holds(
            "SELECT bool_and(mode = 'AccessShareLock') FROM pg_locks WHERE locktype = 'relation'",
        );
        owner.run("COMMIT");
        assert_eq!(
            planned.iter().filter(|step| step.ends_with("|ACCESS EXCLUSIVE|t")).count(),
            3,
            "{planned:#?}"
        );
        assert_eq!(owner.lines(&adopt(false)), planned);

        let id = owner.number(r#"INSERT INTO "My; Orders" DEFAULT VALUES RETURNING "the ""id""""#);
        owner.run(&format!(r#"INSERT INTO details VALUES ({id}, 8); INSERT INTO notes VALUES (8, {id}); UPDATE "My; Orders" SET parent = {id}"#));
        assert_eq!(owner.text("TABLE notes ORDER BY n"), format!("7|2\n8|{id}"));
        owner.holds(&format!("SELECT snowflake_timestamp({id}) > now() - interval '1 minute'"));
        owner.fails("INSERT INTO notes VALUES (9, 9)", "23503", "foreign key");
        owner.fails(&format!("SELECT nextval({sequence})"), "42P01", "does not exist");
        owner.fails(&adopt(true), "55006", "already");
    }
}

#[test]
fn a_partitioned_table_moves_as_a_whole() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial, region int, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
         CREATE TABLE t1 PARTITION OF t DEFAULT;
         INSERT INTO t (region) VALUES (1)",
    );
    session.fails("SELECT snowflake_adopt('t1', 'id')", "55006", "parent table");
    let note = session
        .text("SELECT note FROM snowflake_adopt('t', 'id', false) WHERE note LIKE '%cutover%'");
    let cutover: i64 = note.split([' ', ':']).nth(4).unwrap().parse().unwrap();
    assert!(
        cutover > 1 && session.number("INSERT INTO t1 (region) VALUES (1) RETURNING id") >= cutover
    );
}

#[test]
fn the_table_named_is_the_one_changed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial); CREATE TEMP TABLE t (id serial CONSTRAINT positive CHECK (id > 0));
         SET search_path = public, pg_temp",
    );
    session.run("SELECT snowflake_adopt('pg_temp.t', 'id', false)");
    session.holds("INSERT INTO public.t DEFAULT VALUES RETURNING id = 1");
    session.holds("INSERT INTO pg_temp.t DEFAULT VALUES RETURNING id > 1e15");
}

#[test]
fn a_failure_half_way_changes_nothing() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        "CREATE TABLE t (id serial);
         CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''not today''; END';
         CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('DROP SEQUENCE') EXECUTE FUNCTION refuse()",
    );
    session.fails("SELECT snowflake_adopt('t', 'id', false)", "P0001", "not today");
    assert_eq!(
        session.text("INSERT INTO t DEFAULT VALUES RETURNING id, pg_typeof(id)"),
        "1|integer"
    );
}

#[test]
fn ids_of_an_older_epoch_move_only_with_their_layout() {
    let server = Server::start();
    let mut owner = server.tenant("shop");
    owner.run(
        "CREATE TABLE t (id bigserial PRIMARY KEY);
         INSERT INTO t VALUES (snowflake_make(now() - interval '1 second', 1, 0, 5, 'pgedge'));
         ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    );
    owner.fails("SELECT snowflake_adopt('t', 'id', false)", "55006", "layout argument");
    owner.run("SELECT snowflake_adopt('t', 'id', false, 'pgedge'); ALTER TABLE t DISABLE ROW LEVEL SECURITY");
    owner.holds("INSERT INTO t DEFAULT VALUES RETURNING id > (SELECT max(id) FROM t)");
}
