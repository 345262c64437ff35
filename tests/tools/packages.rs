//! Each way to install, into a copy of PostgreSQL that is outside the checkout and lacks sequencer.
//!
//! PG_CONFIG must be Debian's or Ubuntu's, or a copy of it: those work wherever they are put, and
//! have the paths that the .deb has.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sequencer_tests::{Server, output, variable};
use tempfile::TempDir;

use crate::project;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The paths that `make package` prints.
static PACKAGES: LazyLock<String> = LazyLock::new(|| {
    let builder = [("DEBFULLNAME", "Package Test"), ("DEBEMAIL", "test@example.org")];
    output(make(project()).arg("package").envs(builder))
});

fn package(suffix: &str) -> &'static Path {
    Path::new(PACKAGES.lines().find(|path| path.ends_with(suffix)).expect(suffix))
}

fn make(directory: &Path) -> Command {
    let mut command = Command::new("make");
    command.current_dir(directory).env_remove("MAKEFLAGS").arg("--no-print-directory");
    command
}

fn pg_config(option: &str) -> String {
    output(Command::new(variable("PG_CONFIG")).arg(option))
}

fn major_version() -> String {
    let version = pg_config("--version");
    version.trim_start_matches("PostgreSQL ").chars().take_while(char::is_ascii_digit).collect()
}

/// With a library from below `directory`.
fn assert_runs_the_main_job(server: &Server, directory: &str) {
    let mut session = server.connect();
    session.run(
        "CREATE EXTENSION sequencer;
         CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), ref ulid DEFAULT ulid_generate());
         INSERT INTO orders SELECT FROM generate_series(1, 100000)",
    );
    session.holds(
        "SELECT count(DISTINCT ref) = 100000 AND bool_and(
             snowflake_node(id) = 0
             AND snowflake_timestamp(id) BETWEEN pg_postmaster_start_time() AND now()
             AND ulid_timestamp(ref) BETWEEN pg_postmaster_start_time() AND now()
         ) FROM orders",
    );
    let version = "SELECT extversion FROM pg_extension WHERE extname = 'sequencer'";
    assert_eq!(session.text(version), VERSION);

    let mapped = session.memory_map();
    let libraries: Vec<_> = mapped.lines().filter(|line| line.ends_with("/sequencer.so")).collect();
    assert!(!libraries.is_empty(), "{mapped}");
    assert!(libraries.iter().all(|line| line.contains(directory)), "{libraries:#?}");
}

/// A running copy of PG_CONFIG's PostgreSQL. Each file has its original path, below `directory`.
struct BarePostgres {
    server: Server,
    directory: TempDir,
    /// What stands for `/` in Debian's paths.
    root: PathBuf,
    pg_config: PathBuf,
}

impl BarePostgres {
    fn start() -> Self {
        let directory = TempDir::with_prefix_in("sequencer.", "/tmp").unwrap();
        fs::set_permissions(directory.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let originals = ["--bindir", "--pkglibdir", "--sharedir"].map(pg_config);
        let copy = "set -o pipefail; tar -C / -chf - --exclude=bitcode --exclude='sequencer.so' \
                    --exclude='sequencer.control' --exclude='sequencer--*' \"${@#/}\" | tar -xf -";
        output(
            Command::new("bash")
                .args(["-c", copy, "bash"])
                .args(&originals)
                .current_dir(&directory),
        );

        let bindir = format!("{}{}", directory.path().display(), originals[0]);
        let root = bindir
            .strip_suffix(&format!("/usr/lib/postgresql/{}/bin", major_version()))
            .expect("PG_CONFIG should be Debian's or Ubuntu's");
        let pg_config = format!("{bindir}/pg_config");
        let server = Server::builder().pg_config(&pg_config).start_empty();
        let bare = Self { server, directory, root: root.into(), pg_config: pg_config.into() };
        bare.assert_lacks_sequencer();
        bare
    }

    #[track_caller]
    fn assert_lacks_sequencer(&self) {
        let mut session = self.server.connect();
        session.holds("SELECT count(*) = 0 FROM pg_available_extensions WHERE name = 'sequencer'");
        session.fails("LOAD '$libdir/sequencer'", "58P01", "sequencer");
    }

    /// The server has been running since before the installation, which needs no restart.
    fn assert_runs_the_main_job(&self) {
        assert_runs_the_main_job(&self.server, self.root.to_str().unwrap());
    }

    /// Unpacks the tarball, and returns its one directory.
    fn unpack_tarball(&self) -> PathBuf {
        let tarball = package(".tar.gz");
        output(Command::new("tar").arg("-xzf").arg(tarball).current_dir(&self.directory));
        let name = tarball.file_name().unwrap().to_str().unwrap();
        self.directory.path().join(name.trim_end_matches(".tar.gz"))
    }

    /// The tarball's installer, with no Rust on its PATH.
    fn installer(&self, unpacked: &Path) -> Command {
        let mut command = Command::new(unpacked.join("install.sh"));
        command.arg(&self.pg_config).current_dir("/").env_clear().env("PATH", "/usr/bin:/bin");
        command
    }
}

#[test]
#[ignore = "needs Debian's or Ubuntu's PostgreSQL"]
fn on_debian_the_deb_runs_the_main_job() {
    let deb = package(".deb");
    let field = |name| output(Command::new("dpkg-deb").arg("--field").arg(deb).arg(name));
    let major = major_version();
    assert_eq!(field("Package"), format!("postgresql-{major}-sequencer"));
    assert_eq!(field("Maintainer"), "Package Test <test@example.org>");
    let depends = field("Depends");
    assert!(depends.starts_with(&format!("postgresql-{major}, libc6")), "{depends}");
    let contents = output(Command::new("dpkg-deb").arg("--contents").arg(deb));
    assert!(contents.lines().all(|line| line.contains(" root/root ")), "{contents}");
    assert!(contents.contains("-sequencer/copyright"), "{contents}");

    let postgres = BarePostgres::start();
    output(Command::new("dpkg-deb").arg("--extract").arg(deb).arg(&postgres.root));
    let changelog = format!("usr/share/doc/postgresql-{major}-sequencer/changelog.Debian.gz");
    let mut parse = Command::new("dpkg-parsechangelog");
    let entry = output(parse.arg("--file").arg(postgres.root.join(changelog)));
    assert!(entry.contains(&format!("Version: {VERSION}-1")), "{entry}");
    assert!(entry.contains("Maintainer: Package Test <test@example.org>"), "{entry}");
    postgres.assert_runs_the_main_job();
}

#[test]
#[ignore = "needs Debian's or Ubuntu's PostgreSQL"]
fn on_debian_the_tarball_runs_the_main_job() {
    let postgres = BarePostgres::start();
    let unpacked = postgres.unpack_tarball();
    assert!(unpacked.join("LICENSE").is_file());
    output(&mut postgres.installer(&unpacked));
    fs::remove_dir_all(unpacked).unwrap();
    postgres.assert_runs_the_main_job();
}

#[test]
#[ignore = "needs Debian's or Ubuntu's PostgreSQL"]
fn on_debian_a_tarball_for_another_version_is_refused() {
    let postgres = BarePostgres::start();
    let unpacked = postgres.unpack_tarball();
    assert_eq!(fs::read_to_string(unpacked.join("PG_VERSION")).unwrap().trim(), major_version());
    fs::write(unpacked.join("PG_VERSION"), "13\n").unwrap();
    let refusal = postgres.installer(&unpacked).output().unwrap();
    assert!(!refusal.status.success());
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("this build is for PostgreSQL 13"));
    postgres.assert_lacks_sequencer();
}

/// This builds the last commit, not the working tree.
#[test]
#[ignore = "needs Debian's or Ubuntu's PostgreSQL"]
fn on_debian_make_install_in_a_clone_runs_the_main_job() {
    let target = package(".deb").ancestors().nth(2).unwrap();
    let scratch = TempDir::with_prefix_in("clone.", target).unwrap();
    let postgres = BarePostgres::start();
    let clone = postgres.directory.path().join("clone");
    let url = format!("file://{}", project().display());
    output(Command::new("git").args(["clone", "--quiet", &url]).arg(&clone));

    // A copy of the checkout's build spares compiling the dependencies again. Sharing it would
    // leave the clone's library where cargo takes it for the working tree's.
    output(Command::new("cp").arg("-a").arg(target.join("release")).arg(scratch.path()));
    let mut clean = Command::new("cargo");
    clean.args([
        "clean",
        "--release",
        "-p",
        "sequencer",
        "-p",
        "sequencer-core",
        "-p",
        "sequencer-rules",
    ]);
    output(clean.current_dir(&clone).env("CARGO_TARGET_DIR", scratch.path()));

    // Naming the copy's pg_config instead of DESTDIR would make pgrx generate its bindings again.
    let mut install = make(&clone);
    install.arg("install").env("DESTDIR", postgres.directory.path());
    output(install.env("CARGO_TARGET_DIR", scratch.path()));
    fs::remove_dir_all(clone).unwrap();
    scratch.close().unwrap();
    postgres.assert_runs_the_main_job();
}

/// The installed files lie further along both paths, where the server's own must still be found.
#[test]
#[ignore = "needs PostgreSQL 18"]
fn from_18_the_tree_of_an_extension_image_runs_the_main_job() {
    let (tree, server) = (package("-image"), Server::builder().initialize());
    let mount = server.directory().join("image");
    let containerfile = fs::read_to_string(tree.join("Containerfile")).unwrap();
    fs::create_dir(&mount).unwrap();
    for paths in containerfile.lines().filter_map(|line| line.strip_prefix("COPY ")) {
        let (from, to) = paths.split_once(" /").unwrap();
        output(Command::new("cp").arg("-a").arg(tree.join(from)).arg(mount.join(to)));
    }
    let mount = mount.to_str().unwrap();
    server.configure(&format!(
        "extension_control_path = '{mount}/share:$system'\ndynamic_library_path = '{mount}/lib:$libdir'
         sequencer.node_id = hostname\nsequencer.on_copy = error"
    ));
    server.rename_host("orders-0");
    server.launch();

    let mut session = server.connect();
    let alone = format!("SET LOCAL extension_control_path = '{mount}/share'");
    assert_eq!(
        session.text(&format!("{alone}; SELECT name FROM pg_available_extensions")),
        "sequencer"
    );
    assert_runs_the_main_job(&server, mount);
    let plan = session.text("EXPLAIN SELECT FROM orders WHERE snowflake_timestamp(id) > now()");
    assert!(plan.contains("Index Cond"), "{plan}");
    session.run("CREATE INDEX ON orders USING gist (ref ulid_ops)");
    server.rename_host("restored-0");
    server.connect().fails("SELECT snowflake_nextval()", "55P02", "on a copy of node 0");

    // pg_upgrade checks the new server with a LOAD of each library, under the name that functions have for it.
    let library =
        session.text("SELECT DISTINCT probin FROM pg_proc WHERE prosrc LIKE '%\\_wrapper'");
    let mut loader = server.connect();
    loader.run(&format!("LOAD '{library}'"));
    assert!(loader.memory_map().contains(&format!("{mount}/lib/sequencer.so")));
}

#[test]
fn pgxn_metadata_names_this_version_and_files_that_exist() {
    let text = fs::read_to_string(project().join("META.json")).unwrap();
    let meta: serde_json::Value = serde_json::from_str(&text).unwrap();
    let extension = &meta["provides"]["sequencer"];
    assert_eq!(meta["version"], VERSION);
    assert_eq!(extension["version"], VERSION);
    for key in ["file", "docfile"] {
        assert!(project().join(extension[key].as_str().unwrap()).is_file(), "{}", extension[key]);
    }
}

#[test]
fn on_debian_the_sql_edition_runs_where_the_extension_is_not_available() {
    let postgres = BarePostgres::start();
    let edition = fs::read_to_string(package(".sql")).unwrap();
    assert!(edition.starts_with(&format!("-- sequencer {},", env!("CARGO_PKG_VERSION"))));
    let mut session = postgres.server.connect();
    session.holds("SELECT count(*) = 0 FROM pg_available_extensions WHERE name = 'sequencer'");
    session.holds(&format!(
        "{edition} SELECT snowflake_timestamp(snowflake_generate()) > now() - interval '1 minute'"
    ));
}
