//! A copy of an example application with a server of its own, and what is checked of every one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use sequencer_tests::{Server, Session, output};

use crate::{example, project, python};

/// The log gets every plan, and a plan uses an index wherever one can serve.
const SETTINGS: &str = "session_preload_libraries = auto_explain
    auto_explain.log_min_duration = 0
    auto_explain.log_analyze = on
    auto_explain.log_timing = off
    enable_seqscan = off
    jit = off";

pub struct App {
    server: Server,
    root: PathBuf,
}

impl App {
    /// The server does not have the extension yet.
    pub fn copy_of(folder: &str) -> Self {
        let server = Server::builder().set(SETTINGS).start_empty();
        let (examples, root) = (project().join("examples"), server.directory().join("app"));
        output(Command::new("cp").arg("-R").arg(examples.join(folder)).arg(&root));
        for shared in ["node_modules", "package.json", "tsconfig.json"] {
            symlink(examples.join("node").join(shared), server.directory().join(shared)).unwrap();
        }
        Self { server, root }
    }

    pub fn connect(&self) -> Session {
        self.server.connect()
    }

    /// Runs a shell command that must succeed, and returns all that it printed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let tools =
            [python(), project().join("examples/node/node_modules/.bin/tsx").display().to_string()];
        let [python, node] = tools.each_ref().map(|tool| tool.rsplit_once('/').unwrap().0);
        let script = format!("PATH=$1:$2:$PATH; exec 2>&1; {line}");
        let mut shell = example(&self.server, "sh");
        // Rails would migrate to the extension's version.
        shell.env_remove("VERSION");
        output(shell.args(["-ec", &script, "sh", python, node]).current_dir(&self.root))
    }

    /// Some tools report a failure only in their words.
    #[track_caller]
    pub fn says(&self, line: &str, words: &str) {
        let printed = self.run(line);
        assert!(printed.contains(words), "{line} printed:\n{printed}");
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).expect(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.root.join(file), text).expect(file);
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old}:\n{text}");
        self.write(file, &text.replace(old, new));
    }

    #[track_caller]
    pub fn assert_is_migrated(&self) {
        let mut session = self.connect();
        session.holds(
            "BEGIN; INSERT INTO orders (item) VALUES ('tea')
             RETURNING snowflake_timestamp(id) > now() - interval '1 minute' AND pg_typeof(ref) = 'ulid'::regtype",
        );
        // The audit advises preloading for the examples' tables in the `javascript` layout.
        let findings =
            "SELECT * FROM sequencer_audit() WHERE object <> 'session_preload_libraries'";
        assert_eq!(session.text(&format!("ROLLBACK; {findings}")), "");
    }

    /// Runs the application's own tests, which compare the IDs that they get with those stored.
    /// The server's log shows how they went about it.
    #[track_caller]
    pub fn assert_passes_its_tests(&self, line: &str) {
        let start = self.server.log().len();
        self.run(line);
        let log = self.server.log().split_off(start);
        for step in [
            "Insert on orders .* rows=500",
            "Index Cond: (id = ",
            "Index Cond: (ref = ",
            "Index Cond: (id >= ",
        ] {
            let is_step = |line: &str| step.split(" .* ").all(|part| line.contains(part));
            assert!(log.lines().any(is_step), "no plan has {step}:\n{log}");
        }
    }

    /// Moves a table `adopted` from a serial key to Snowflake IDs. `recreate` must replace it with
    /// a new table that has the same key.
    #[track_caller]
    pub fn assert_recreates(&self, layout: &str, recreate: impl FnOnce(&mut Session)) {
        const KEY: &str = "SELECT data_type, is_identity, column_default
            FROM information_schema.columns WHERE table_name = 'adopted'";
        let mut session = self.connect();
        session.run(&format!(
            "CREATE TABLE adopted (id bigserial PRIMARY KEY); INSERT INTO adopted DEFAULT VALUES;
             SELECT snowflake_adopt('adopted', 'id', false, '{layout}')"
        ));
        let original = session.text(KEY);
        recreate(&mut session);
        assert_eq!(session.text(KEY), original);
        assert_eq!(session.number("SELECT count(*) FROM adopted"), 0);
    }
}
