//! Each way to copy a database, under each `sequencer.on_copy`.

use std::process::Command;
use std::sync::mpsc;

use sequencer_tests::{Server, assert_distinct, output};

use crate::{CLAIM, NEXTVAL, NODE};

const NODE_3: &str = "sequencer.node_id = 3\nwal_log_hints = on\nwal_keep_size = 64MB";
const POLICIES: [&str; 3] = ["error", "warn", "ignore"];

/// What a new session meets when it draws IDs through several raises of the mark.
#[derive(Debug, PartialEq)]
struct Visit {
    /// The SQLSTATE.
    refusal: Option<String>,
    warnings: Vec<String>,
    is_copy: bool,
    /// The severity of each finding.
    audit: String,
}

fn visit(server: &Server, database: &str, policy: &str) -> Visit {
    let (sender, notices) = mpsc::channel();
    let mut session = server.connect_with(|config| {
        config.dbname(database).options(&format!("-c sequencer.on_copy={policy}"));
        config.notice_callback(move |notice| sender.send(notice.message().to_owned()).unwrap());
    });
    let refusal = (0..3).find_map(|_| {
        server.pass_the_mark();
        server.clock.jump_ms(2000);
        Some(session.try_rows(NEXTVAL).err()?.code().unwrap().code().to_owned())
    });
    Visit {
        refusal,
        is_copy: session.text("SELECT is_copy FROM sequencer_node") == "t",
        audit: session.text("SELECT severity FROM sequencer_audit()"),
        warnings: notices.try_iter().collect(),
    }
}

fn times_logged(server: &Server) -> usize {
    server.log().matches("LOG:  sequencer found that database").count()
}

#[track_caller]
fn assert_is_no_copy(server: &Server, database: &str) {
    let logged = times_logged(server);
    for policy in POLICIES {
        let want = Visit { refusal: None, warnings: vec![], is_copy: false, audit: String::new() };
        assert_eq!(visit(server, database, policy), want, "{policy}");
    }
    assert_eq!(times_logged(server), logged);
}

/// Then cures it. `node_id` is `None` if it is unset.
#[track_caller]
fn assert_is_a_copy(server: &Server, database: &str, node_id: Option<u32>) {
    let mut admin = server.connect_as("postgres", database);
    let (claim, logged) = (admin.number(CLAIM), times_logged(server));
    let warning = node_id.map(|it| format!("generating Snowflake IDs on a copy of node {it}"));
    for (policy, refusal, warning, audit) in [
        ("error", Some("55P02"), None, "error"),
        ("warn", None, warning.clone(), "warning"),
        ("ignore", None, None, "info"),
        ("warn", None, warning, "warning"),
        ("error", Some("55P02"), None, "error"),
    ] {
        let (refusal, warnings) = (refusal.map(str::to_owned), Vec::from_iter(warning));
        let want = Visit { refusal, warnings, is_copy: true, audit: audit.to_owned() };
        assert_eq!(visit(server, database, policy), want, "{policy}");
        assert_eq!(admin.number(CLAIM), claim, "{policy}");
    }
    assert_eq!(times_logged(server), logged + 1);
    admin.run("SELECT sequencer_claim()");
    assert_is_no_copy(server, database);
}

fn original(settings: &str) -> Server {
    let server = Server::builder().set(settings).start();
    assert_is_no_copy(&server, "postgres");
    server
}

/// Stops the primary cleanly, and promotes the standby.
fn switch_over(primary: &Server, standby: &Server) {
    standby.catch_up_with(primary);
    primary.stop("fast");
    standby.pg_ctl(&["promote"]);
}

/// Starts a server that has stopped as a standby of `primary`.
fn rejoin(server: &Server, primary: &Server) {
    std::fs::write(server.data().join("standby.signal"), "").unwrap();
    std::fs::write(server.data().join("postgresql.auto.conf"), "").unwrap();
    server.configure(&format!("primary_conninfo = '{}'", primary.conninfo()));
    server.launch();
}

#[test]
fn a_lone_server_is_no_copy_after_a_restart_or_a_crash() {
    for settings in ["", NODE_3] {
        let server = original(settings);
        for mode in ["fast", "immediate"] {
            server.restart(mode);
            assert_is_no_copy(&server, "postgres");
        }
        let link = server.directory().join("link");
        std::os::unix::fs::symlink(server.data(), &link).unwrap();
        server.stop("fast");
        server.launch_with(|command| _ = command.arg("-D").arg(link));
        assert_is_no_copy(&server, "postgres");
        assert!(!server.log().contains("WARNING"), "{}", server.log());
    }
}

#[test]
fn a_base_backup_is_a_copy_and_the_original_is_not() {
    for (settings, node_id) in [("", None), ("sequencer.node_id = 0", Some(0)), (NODE_3, Some(3))] {
        let server = original(settings);
        assert_is_a_copy(&server.base_backup(&[]), "postgres", node_id);
        assert_is_no_copy(&server, "postgres");
    }
}

#[test]
fn a_clone_is_refused_under_error_until_it_is_renumbered() {
    let server = original(NODE_3);
    let clone = server.base_backup(&[]);
    let now_ms = server.clock.now_ms() + 5000;
    let [mut here, mut there] = [&server, &clone].map(|it| {
        it.clock.freeze_at(now_ms);
        it.connect()
    });
    // Only the top bit of the slot differs.
    assert_eq!(here.number(NEXTVAL) >> 17, there.number(NEXTVAL) >> 17);

    there.run("SET sequencer.on_copy = error");
    let fingerprints =
        [&mut here, &mut there].map(|it| it.text("SELECT server FROM sequencer_node"));
    let detail =
        format!("as node 3 on server {}, and this is server {}.", fingerprints[0], fingerprints[1]);
    there.fails(NEXTVAL, "55P02", &detail);

    there.run("ALTER DATABASE postgres SET sequencer.node_id = 4");
    [&server, &clone].iter().for_each(|it| it.clock.jump_ms(1));
    assert_eq!(there.number("SELECT node_id FROM sequencer_node"), 4);
    [&server, &clone].iter().for_each(|it| it.clock.jump_ms(1));
    assert_distinct(
        [here, there].map(|mut it| it.numbers("SELECT snowflake_series(100)")).concat(),
    );
}

#[test]
fn a_copied_directory_is_a_copy() {
    let server = original(NODE_3);
    server.stop("fast");
    let copy =
        server.copy(|data| _ = output(Command::new("cp").arg("-a").arg(server.data()).arg(data)));
    assert_is_a_copy(&copy, "postgres", Some(3));
}

#[test]
fn the_same_directory_on_another_host_or_port_is_a_copy() {
    let server = original(NODE_3);
    server.rename_host("other");
    server.restart("fast");
    assert_is_a_copy(&server, "postgres", Some(3));
    server.configure("port = 5433");
    server.restart("fast");
    assert_is_a_copy(&server, "postgres", Some(3));
}

#[test]
fn a_dump_is_a_copy_on_another_server_but_not_on_its_own() {
    let (server, other) = (original(NODE_3), Server::builder().set(NODE_3).start());
    let dump = server.dump("dump");
    other.clock.run_from(server.clock.now_ms());
    other.restore(&dump, "restored");
    assert_is_a_copy(&other, "restored", Some(3));
    server.restore(&dump, "restored");
    assert_is_no_copy(&server, "restored");
}

#[test]
fn a_database_from_a_template_is_a_copy_only_if_the_template_is() {
    let server = original(NODE_3);
    let clone = server.base_backup(&[]);
    clone.pass_the_mark();
    for it in [&server, &clone] {
        it.connect_as("postgres", "template1").run("CREATE DATABASE child TEMPLATE postgres");
    }
    assert_is_no_copy(&server, "child");
    assert_is_a_copy(&clone, "child", Some(3));
    assert_is_a_copy(&clone, "postgres", Some(3));
}

#[test]
fn failing_over_and_back_with_one_number_needs_a_claim_each_time() {
    let first = original(NODE_3);
    let second = first.standby();
    second.pass_the_mark();
    let mut reader = second.connect();
    assert_eq!(
        reader.text("SELECT is_copy, severity FROM sequencer_node, sequencer_audit()"),
        "t|info"
    );
    reader.fails("SELECT sequencer_claim()", "25006", "on a standby");

    switch_over(&first, &second);
    assert_is_a_copy(&second, "postgres", Some(3));
    rejoin(&first, &second);
    switch_over(&second, &first);
    assert_is_a_copy(&first, "postgres", Some(3));
}

#[test]
fn members_with_their_own_numbers_fail_over_and_back_unattended() {
    let first = original(NODE_3);
    let second = first.standby();
    second.configure("sequencer.node_id = 4");
    second.restart("fast");
    switch_over(&first, &second);
    assert_is_no_copy(&second, "postgres");
    assert_eq!(second.connect().number(NODE), 4);
    rejoin(&first, &second);
    switch_over(&second, &first);
    assert_is_no_copy(&first, "postgres");
    assert_eq!(first.connect().number(NODE), 3);
}

/// pg_rewind brings the configuration files along, and with them the other's number.
#[test]
fn a_rewound_server_is_a_copy_unless_it_gets_its_number_back() {
    for keeps_its_number in [true, false] {
        let first = original(NODE_3);
        let second = first.standby();
        second.configure("sequencer.node_id = 4");
        second.restart("fast");
        second.pg_ctl(&["promote"]);
        for diverging in [&first, &second] {
            assert_is_no_copy(diverging, "postgres");
            diverging.connect().run("CHECKPOINT");
        }
        first.stop("fast");
        let mut rewind = first.tool("pg_rewind");
        output(
            rewind
                .args(["--no-sync", "--source-server", &second.conninfo(), "-D"])
                .arg(first.data()),
        );
        if keeps_its_number {
            first.configure(NODE_3);
        }
        rejoin(&first, &second);
        switch_over(&second, &first);
        if keeps_its_number {
            assert_is_no_copy(&first, "postgres");
        } else {
            assert_is_a_copy(&first, "postgres", Some(4));
        }
    }
}
