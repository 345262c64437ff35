//! Setting a server up.

use std::process::Command;

use crate::server::Server;
use crate::{SQL_EDITION, output, variable};

/// A crash of the processes loses unflushed WAL even without fsync. The delays keep background
/// processes from flushing it by chance. The timeout fails a statement that would wait for ever.
const TEST_SETTINGS: &str = "statement_timeout = 1min\nfsync = off\nwal_writer_delay = 10s\nbgwriter_delay = 10s\nautovacuum = off\nshared_buffers = 32MB";

pub struct Builder {
    pg_config: String,
    settings: String,
    steers_clock: bool,
}

impl Builder {
    /// Adds lines to postgresql.conf.
    pub fn set(mut self, lines: &str) -> Self {
        self.settings = format!("{}\n{lines}", self.settings);
        self
    }

    /// PostgreSQL's default settings and the real clock, for measuring. Call it first.
    pub fn realistic(self) -> Self {
        Self { settings: String::new(), steers_clock: false, ..self }
    }

    pub fn pg_config(self, pg_config: &str) -> Self {
        Self { pg_config: pg_config.to_owned(), ..self }
    }

    /// A place for a server that another program creates.
    pub fn empty(&self) -> Server {
        let bindir = output(Command::new(&self.pg_config).arg("--bindir"));
        Server::empty(bindir.into(), self.steers_clock)
    }

    /// A server that is initialized but not running.
    pub fn initialize(self) -> Server {
        let server = self.empty();
        if self.pg_config == variable("PG_CONFIG") {
            output(
                server.tool("/bin/cp").arg("-a").arg(variable("DATA_TEMPLATE")).arg(server.data()),
            );
        } else {
            let options = [
                "--auth=trust",
                "--username=postgres",
                "--encoding=UTF8",
                "--no-locale",
                "--no-sync",
            ];
            output(server.tool("initdb").args(options).arg(server.data()));
        }
        server.configure(&format!("timezone = 'UTC'\nlisten_addresses = ''\n{}", self.settings));
        server
    }

    /// A running server that pg_upgrade has made from `old`, which must have stopped.
    pub fn upgrade_from(self, old: &Server) -> Server {
        let new = self.initialize();
        // initdb turns them on from PostgreSQL 18, and both servers must agree.
        if new.has_checksums() && !old.has_checksums() {
            output(new.tool("pg_checksums").args(["--disable", "--no-sync"]).arg(new.data()));
        }
        let mut upgrade = new.tool("pg_upgrade");
        upgrade.arg("--old-bindir").arg(old.bindir()).arg("--old-datadir").arg(old.data());
        output(upgrade.arg("--new-datadir").arg(new.data()));
        new.launch();
        new
    }

    /// A running server that has loaded Citus, and has neither extension yet.
    pub fn start_with_citus(self) -> Server {
        let server = self.set("shared_preload_libraries = 'citus'").initialize();
        server.configure(&format!("citus.local_hostname = '{}'", server.directory().display()));
        // Citus would otherwise make a certificate, which a socket does not need.
        server.configure("citus.node_conninfo = 'sslmode=disable'");
        server.launch();
        server
    }

    /// A running server, with neither edition in any database.
    pub fn start_empty(self) -> Server {
        let server = self.initialize();
        server.launch();
        server
    }

    /// A running server, with the SQL edition in database `postgres`.
    pub fn start_with_sql_edition(self) -> Server {
        let server = self.start_empty();
        server.connect().run(SQL_EDITION);
        server
    }

    /// A running server, with the extension in database `postgres`.
    pub fn start(self) -> Server {
        let server = self.start_empty();
        server.connect().run("CREATE EXTENSION sequencer");
        server
    }
}

impl Server {
    pub fn builder() -> Builder {
        Builder {
            pg_config: variable("PG_CONFIG"),
            settings: TEST_SETTINGS.to_owned(),
            steers_clock: true,
        }
    }

    pub fn start() -> Self {
        Self::builder().start()
    }

    /// The arguments by which Citus knows it. Its socket's directory serves as its host.
    pub fn citus_address(&self) -> String {
        format!("'{}', {}", self.directory().display(), self.port())
    }

    fn has_checksums(&self) -> bool {
        let control = output(self.tool("pg_controldata").arg(self.data()));
        control.lines().any(|line| line.starts_with("Data page checksum") && line.ends_with('1'))
    }
}
