//! The clients in examples/ as real processes, beside the database's own default.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::process::{Command, Stdio};

use sequencer_core::id::layout::Layout;
use sequencer_example::Ids;
use sequencer_tests::{Server, assert_distinct, eventually, variable};

use crate::pgbouncer::PgBouncer;
use crate::{Process, example, python};

/// Of each language.
const HOLDERS: usize = 20;
const TERM_MS: i64 = 30_000;
const EPOCH_MS: i64 = 1_704_067_200_000;

/// They read the clock of `home`, and print every ID to a file there, whether or not it is stored.
struct Services<'a> {
    home: &'a Server,
    _processes: Vec<Process>,
}

impl<'a> Services<'a> {
    fn start(home: &'a Server, conninfo: &str) -> Self {
        let printed =
            File::options().create(true).append(true).open(home.directory().join("ids")).unwrap();
        let spawn = |command: &mut Command| {
            home.lend_clock(command);
            Process(
                command.stdout(printed.try_clone().unwrap()).stderr(Stdio::null()).spawn().unwrap(),
            )
        };
        let arguments = ["-B", "python/service.py", conninfo, &HOLDERS.to_string()];
        let mut processes = vec![spawn(example(home, python()).args(arguments))];
        processes.extend(
            (0..HOLDERS).map(|_| spawn(example(home, variable("RUST_SERVICE")).arg(conninfo))),
        );
        Self { home, _processes: processes }
    }

    fn ids(&self) -> Vec<(String, i64)> {
        let printed = fs::read_to_string(self.home.directory().join("ids")).unwrap();
        let whole_lines = printed.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole_lines
            .map(|line| line.split_once(' ').unwrap())
            .map(|(source, id)| (source.into(), id.parse().unwrap()))
            .collect()
    }

    fn wait_until_all_make_an_id(&self) {
        let first = (self.home.clock.now_ms() - EPOCH_MS) << 22;
        eventually("every service makes an ID", || {
            let recent = self.ids().into_iter().filter(|&(_, id)| id >= first);
            recent.map(|(source, _)| source).collect::<HashSet<_>>().len() == 2 * HOLDERS
        });
    }

    /// And until each has its next lease. The database's own default writes meanwhile.
    fn wait_until_all_write_to(&self, server: &Server) {
        let mut session = server.connect();
        let granted = "SELECT last_value >> 7 & 8191 FROM sequencer_leases
                       WHERE last_value >> 33 = floor(extract(epoch FROM now()) / 30)";
        eventually("every service gets its next lease", || {
            session.numbers(granted) >= vec![2 * HOLDERS as i64]
        });
        let writers = format!(
            "INSERT INTO events DEFAULT VALUES; SELECT count(DISTINCT source) FROM events WHERE id >= {}",
            session.text("SELECT snowflake_min(now() + '300 ms')")
        );
        eventually("every service writes a row", || {
            session.number(&writers) == 2 * HOLDERS as i64 + 1
        });
    }
}

/// One under a new lease for the present term, whose count the server may have lost.
fn newcomers_id(server: &Server) -> i64 {
    server.connect().number("SELECT snowflake_make(now(), node, slot, 0) FROM snowflake_lease()")
}

#[test]
fn forty_holders_share_a_key_with_the_database_through_a_pooler_a_crash_and_a_failover() {
    let primary = Server::start();
    primary.connect().run("ALTER DATABASE postgres SET sequencer.lease_nodes = '16-31'");
    primary.connect().run(
        "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_generate(), source text DEFAULT 'database')",
    );
    let standby = primary.standby();
    let next_term = || {
        let start_ms = (primary.clock.now_ms() / TERM_MS + 1) * TERM_MS;
        standby.clock.run_from(start_ms);
        primary.clock.run_from(start_ms);
    };
    next_term();
    let pooler = PgBouncer::start(&primary, &primary);
    let services = Services::start(&primary, &pooler.conninfo);
    services.wait_until_all_write_to(&primary);

    primary.restart("immediate");
    let after_crash = newcomers_id(&primary);
    next_term();
    services.wait_until_all_write_to(&primary);

    // The standby misses the next terms' leases and rows.
    standby.catch_up_with(&primary);
    standby.stop("fast");
    fs::write(standby.data().join("postgresql.auto.conf"), "").unwrap();
    for _ in 0..2 {
        next_term();
        services.wait_until_all_write_to(&primary);
    }
    primary.stop("immediate");
    drop(pooler);
    next_term();
    services.wait_until_all_make_an_id();
    standby.launch();
    standby.pg_ctl(&["promote"]);
    let _pooler = PgBouncer::start(&primary, &standby);
    let after_failover = newcomers_id(&standby);
    services.wait_until_all_write_to(&standby);
    next_term();
    services.wait_until_all_write_to(&standby);

    let mut ids = services.ids();
    ids.extend([after_crash, after_failover].map(|id| ("newcomer".to_owned(), id)));
    assert_distinct(ids.iter().map(|&(_, id)| id));
    let mut holders = HashMap::new();
    for (source, id) in &ids {
        let (term, worker) = (((id >> 22) + EPOCH_MS) / TERM_MS, id >> 12 & 1023);
        assert_eq!(*holders.entry((term, worker)).or_insert(source), source, "worker {worker}");
    }
    standby.connect().holds(
        "SELECT bool_and((source = 'database') = (snowflake_node(id) < 16) AND snowflake_timestamp(id) > now() - interval '10 min')
         FROM events",
    );
    for server in [&primary, &standby] {
        assert!(
            !server.log().contains("duplicate key") && !server.log().contains("could not grant")
        );
    }
}

#[test]
fn the_rust_client_gives_a_forked_child_no_id() {
    let server = Server::start();
    server.connect().run("ALTER DATABASE postgres SET sequencer.lease_nodes = '16-31'");
    let ids = Ids::start(server.config(), Layout::default());
    let first = ids.next_id().unwrap();
    let mut status = -1;
    // SAFETY: the child reads the clock, and exits without unwinding.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(ids.next_id().is_ok().into()),
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
    assert!(ids.next_id().unwrap() > first);
}
