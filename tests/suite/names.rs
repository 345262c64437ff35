//! The generators' two names, and what tools make of them.

use sequencer_tests::{Server, assert_rising};

const FINDINGS: &str = "SELECT severity, object, hint FROM sequencer_audit()";

#[test]
fn both_names_draw_from_one_generator_in_a_frozen_millisecond() {
    let server = Server::start();
    server.clock.freeze();
    let mut session = server.connect();
    session.run("SELECT ticket_create('t', block => 7)");
    for call in
        ["snowflake_VERB()", "snowflake_VERB(layout => 'cluster')", "ticket_VERB(ticket => 't')"]
    {
        let verbs = ["generate", "nextval"].repeat(50).into_iter();
        let draw = |verb| session.number(&format!("SELECT {}", call.replace("VERB", verb)));
        let ids: Vec<_> = verbs.map(draw).collect();
        assert_rising(&ids);
        assert_eq!(ids[99] - ids[0], 99, "{call}");
    }
}

#[test]
fn the_audit_names_each_default_that_passes_for_a_serials_until_its_hint_is_followed() {
    let server = Server::start();
    let mut session = server.connect();
    session.run(
        r#"SELECT ticket_create('tickets');
           CREATE FUNCTION my_nextval() RETURNS bigint RETURN snowflake_nextval();
           CREATE VIEW v AS SELECT snowflake_nextval();
           CREATE TABLE "T" (id bigint DEFAULT snowflake_nextval('twitter'), n bigint DEFAULT ticket_nextval('tickets') + 1,
                             s serial, mine bigint DEFAULT my_nextval()) PARTITION BY HASH (id);
           CREATE TABLE part PARTITION OF "T" FOR VALUES WITH (MODULUS 1, REMAINDER 0)"#,
    );
    let finding = |column: &str, scheme: &str| {
        format!(
            "info|public.{column}|Set the default again with {scheme}_generate and the same argument. It is the same generator."
        )
    };
    assert_eq!(
        session.lines(FINDINGS),
        [finding(r#""T".id"#, "snowflake"), finding(r#""T".n"#, "ticket")]
    );

    session.run(
        r#"ALTER TABLE "T" ALTER n SET DEFAULT ticket_generate('tickets');
           ALTER TABLE ONLY "T" ALTER id SET DEFAULT snowflake_generate('twitter')"#,
    );
    assert_eq!(session.lines(FINDINGS), [finding("part.id", "snowflake")]);
    session.run("ALTER TABLE part ALTER id SET DEFAULT snowflake_generate('twitter')");
    assert_eq!(session.text(FINDINGS), "");
}

#[test]
fn no_default_that_the_extension_writes_passes_for_a_serials() {
    let server = Server::start();
    let mut session = server.connect();
    session.run("SELECT ticket_create('ids'); CREATE TABLE t (id serial); SELECT snowflake_adopt('t', 'id', false)");
    for column in session.lines("SELECT scheme || '_id ' || column_sql FROM sequencer_advise()") {
        session.run(&format!("ALTER TABLE t ADD {column}"));
    }
    assert_eq!(
        session.lines(
            "SELECT split_part(column_default, '(', 1) FROM information_schema.columns
             WHERE table_name = 't' AND column_default ~ 'nextval|snowflake|ticket' ORDER BY 1"
        ),
        ["snowflake_generate", "snowflake_generate_ordered", "ticket_generate"]
    );
}
