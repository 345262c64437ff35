//! A server in a temporary directory, reached by a Unix socket there, and gone when dropped.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use postgres::{Config, NoTls};
use tempfile::TempDir;

use crate::deadline::Deadline;
use crate::{Clock, Session, eventually, output, variable};

pub struct Server {
    directory: TempDir,
    bindir: PathBuf,
    /// The user and group that the server runs as.
    owner: (u32, u32),
    steers_clock: bool,
    /// A benchmark's server has none.
    deadline: Option<Deadline>,
    /// It has no effect on a server that was built with [`realistic`](crate::Builder::realistic).
    pub clock: Clock,
}

impl Server {
    pub(crate) fn empty(bindir: PathBuf, steers_clock: bool) -> Self {
        let id = |flag: &str| {
            output(Command::new("id").args([flag, &variable("SEQUENCER_SERVER_USER")]))
                .parse()
                .unwrap()
        };
        let owner = (id("-u"), id("-g"));
        let parent = std::env::var("SEQUENCER_SERVERS").unwrap_or_else(|_| "/tmp".to_owned());
        let directory = TempDir::with_prefix_in("sequencer.", parent).unwrap();
        std::os::unix::fs::chown(&directory, Some(owner.0), Some(owner.1)).unwrap();
        // The server's user may not be able to read the checkout.
        fs::copy(variable("STEERED_CLOCK_LIBRARY"), directory.path().join("clock.so")).unwrap();
        fs::write(directory.path().join("host_name"), "db").unwrap();
        let clock = Clock::create(&directory.path().join("clock"));
        let mut server = Self { clock, directory, bindir, owner, steers_clock, deadline: None };
        if steers_clock {
            server.set_deadline(Deadline::limit());
        }
        server
    }

    /// Has the server stopped if the test still has it after `limit`.
    pub fn set_deadline(&mut self, limit: Duration) {
        self.deadline = Some(Deadline::start(limit, self.stopper()));
    }

    fn stopper(&self) -> Command {
        let mut command = self.tool("pg_ctl");
        command.args(["stop", "--mode=immediate", "--pgdata"]).arg(self.data());
        command
    }

    /// The socket's directory, in which the server's user may also write files.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn data(&self) -> PathBuf {
        self.directory().join("data")
    }

    pub fn bindir(&self) -> &Path {
        &self.bindir
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.directory().join("log")).unwrap_or_default())
            .into_owned()
    }

    /// A libpq connection string for database `postgres`.
    pub fn conninfo(&self) -> String {
        format!(
            "host={} port={} user=postgres dbname=postgres",
            self.directory().display(),
            self.port()
        )
    }

    /// 5432, unless the test has configured another.
    pub fn port(&self) -> u16 {
        let lock_file = fs::read_to_string(self.data().join("postmaster.pid")).unwrap_or_default();
        lock_file.lines().nth(3).and_then(|port| port.parse().ok()).unwrap_or(5432)
    }

    /// A program of PostgreSQL's, or one with a full path, run as the server's user and pointed at it.
    pub fn tool(&self, program: &str) -> Command {
        let mut command = Command::new(self.bindir.join(program));
        command.uid(self.owner.0).gid(self.owner.1).current_dir(self.directory()).env_clear();
        command
            .env("PATH", "/usr/bin:/bin")
            .env("PGHOST", self.directory())
            .env("PGPORT", self.port().to_string());
        command.env("PGUSER", "postgres").env("PGDATABASE", "postgres");
        command
    }

    /// Adds lines to postgresql.conf, for the next start or reload.
    pub fn configure(&self, lines: &str) {
        let mut file =
            fs::File::options().append(true).open(self.data().join("postgresql.conf")).unwrap();
        writeln!(file, "{lines}\nunix_socket_directories = '{}'", self.directory().display())
            .unwrap();
    }

    pub fn pg_ctl(&self, arguments: &[&str]) {
        output(self.tool("pg_ctl").arg("--pgdata").arg(self.data()).args(arguments));
    }

    /// It has effect where the clock has.
    pub fn rename_host(&self, name: &str) {
        fs::write(self.directory().join("host_name"), name).unwrap();
    }

    pub fn launch(&self) {
        self.launch_with(|_| {});
    }

    pub fn launch_with(&self, change: impl FnOnce(&mut Command)) {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.directory().join("log"))
            .unwrap();
        // pg_ctl would not recognize a server whose clock is set back as the one that it started.
        let mut command = self.tool("postgres");
        if self.steers_clock {
            self.lend_clock(&mut command);
        }
        change(command.arg("-D").arg(self.data()));
        let mut postmaster = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        eventually("the server starts", || {
            assert!(postmaster.try_wait().unwrap().is_none(), "the server did not start");
            self.is_up()
        });
        std::thread::spawn(move || postmaster.wait());
    }

    /// Has a program read the steered clock and host name.
    pub fn lend_clock(&self, command: &mut Command) {
        command
            .env("LD_PRELOAD", self.directory().join("clock.so"))
            .env("STEERED_CLOCK", self.directory().join("clock"))
            .env("STEERED_HOST_NAME", self.directory().join("host_name"));
    }

    pub fn is_up(&self) -> bool {
        self.config().connect(NoTls).is_ok()
    }

    /// `mode` is `fast` or `immediate`, which is a crash.
    pub fn stop(&self, mode: &str) {
        self.pg_ctl(&["stop", "--mode", mode]);
    }

    pub fn restart(&self, mode: &str) {
        self.stop(mode);
        self.launch();
    }

    /// Kills one of the server's backends outright, and waits until the server has recovered.
    pub fn kill_backend(&self, pid: i32) {
        let recoveries = || self.log().matches("all server processes terminated").count();
        let before = recoveries();
        signal(pid, libc::SIGKILL);
        eventually("the server recovers", || recoveries() > before && self.is_up());
    }

    /// Sets the clock to the mark of database `postgres`, which spares a wait for that.
    pub fn pass_the_mark(&self) {
        let bound_ms =
            self.connect().number("SELECT (last_value >> 29) * 1000 FROM sequencer_mark");
        self.clock.run_from(self.clock.now_ms().max(bound_ms));
    }

    /// Keeps one of the server's backends off the CPU during `action`.
    pub fn while_stopped(&self, pid: i32, action: impl FnOnce()) {
        signal(pid, libc::SIGSTOP);
        let state = format!("/proc/{pid}/status");
        eventually("the backend stops", || {
            fs::read_to_string(&state).unwrap().contains("(stopped)")
        });
        let outcome = catch_unwind(AssertUnwindSafe(action));
        signal(pid, libc::SIGCONT);
        outcome.unwrap_or_else(|cause| resume_unwind(cause));
    }

    /// A running standby that streams from this server.
    pub fn standby(&self) -> Self {
        self.base_backup(&["--write-recovery-conf"])
    }

    /// A running server that pg_basebackup has made from this one.
    pub fn base_backup(&self, options: &[&str]) -> Self {
        self.copy(|data| {
            let mut backup = self.tool("pg_basebackup");
            output(
                backup.args(["--checkpoint=fast", "--no-sync"]).args(options).arg("-D").arg(data),
            );
        })
    }

    /// Runs another server on the data directory that `fill` creates.
    pub fn copy(&self, fill: impl FnOnce(&Path)) -> Self {
        let copy = Self::empty(self.bindir.clone(), self.steers_clock);
        fill(&copy.data());
        copy.configure("");
        copy.launch();
        copy
    }

    /// Waits until this standby has replayed all that `primary` has flushed.
    pub fn catch_up_with(&self, primary: &Self) {
        let flushed = primary.connect().text("SELECT pg_current_wal_flush_lsn()");
        let mut session = self.connect();
        eventually("the standby catches up", || {
            session.text(&format!("SELECT pg_last_wal_replay_lsn() >= '{flushed}'")) == "t"
        });
    }

    pub fn config(&self) -> Config {
        self.conninfo().parse().unwrap()
    }

    pub fn connect(&self) -> Session {
        self.connect_with(|_| {})
    }

    pub fn connect_as(&self, user: &str, database: &str) -> Session {
        self.connect_with(|config| _ = config.user(user).dbname(database))
    }

    pub fn connect_with(&self, change: impl FnOnce(&mut Config)) -> Session {
        let mut config = self.config();
        change(&mut config);
        Session(config.connect(NoTls).unwrap())
    }

    /// Creates a role and a database that it owns, both called `name`, with the extension, and
    /// connects as that role.
    pub fn tenant(&self, name: &str) -> Session {
        let mut admin = self.connect();
        admin.run(&format!("CREATE ROLE {name} LOGIN"));
        admin.run(&format!("CREATE DATABASE {name} OWNER {name}"));
        let mut owner = self.connect_as(name, name);
        owner.run("CREATE EXTENSION sequencer");
        owner
    }

    /// Dumps database `postgres`, and returns the file.
    pub fn dump(&self, name: &str) -> PathBuf {
        let dump = self.directory().join(name);
        output(self.tool("pg_dump").args(["--format=custom", "--file"]).arg(&dump));
        dump
    }

    /// Restores a dump into a new database, and connects to that.
    pub fn restore(&self, dump: &Path, database: &str) -> Session {
        self.connect().run(&format!("CREATE DATABASE {database}"));
        output(self.tool("pg_restore").args(["--exit-on-error", "--dbname", database]).arg(dump));
        self.connect_as("postgres", database)
    }

    pub fn major_version(&self) -> i64 {
        self.connect().number("SHOW server_version_num") / 10_000
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "the server's log ends:\n{}",
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
        // It fails if the server is not running, which is as good.
        let _ = self.stopper().output();
    }
}

fn signal(pid: i32, signal: i32) {
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}
