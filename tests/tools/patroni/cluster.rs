//! etcd and three members of Patroni, on ports of the loopback interface.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use postgres::config::TargetSessionAttrs;
use postgres::{Config, NoTls};
use sequencer_tests::{Server, Session, eventually, variable};

use crate::{Process, program};

pub const CONFIGURATION: &str = include_str!("patroni.yml");

struct Member {
    /// It is ended before its server, which it would start again.
    patroni: Option<Process>,
    server: Server,
    port: u16,
    api_port: u16,
}

/// Members are numbered from 1, as their names are.
pub struct Cluster {
    members: [Member; 3],
    _etcd: Process,
    _etcd_place: Server,
    etcd_port: u16,
    password: String,
}

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().port())
}

/// Starts a program that writes to the log of `place`, whose end a failed test shows.
fn spawn(command: &mut Command, place: &Server) -> Child {
    let log = fs::File::options().create(true).append(true).open(place.directory().join("log"));
    let log = log.unwrap();
    command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

fn start_etcd(place: &Server, client_port: u16, peer_port: u16) -> Process {
    let [client, peer] = [client_port, peer_port].map(|port| format!("http://127.0.0.1:{port}"));
    let mut etcd = place.tool(&program("etcd"));
    etcd.args(["--listen-client-urls", &client, "--advertise-client-urls", &client]);
    etcd.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
    etcd.arg(format!("--initial-cluster=default={peer}"));
    let process = Process(spawn(&mut etcd, place));
    eventually("etcd serves", || place.log().contains("ready to serve client requests"));
    process
}

impl Cluster {
    /// Member 1 is the leader.
    pub fn start() -> Self {
        let [etcd_port, peer_port, ports @ ..] = free_ports::<8>();
        let etcd_place = Server::builder().empty();
        let member = |index: usize| Member {
            patroni: None,
            server: Server::builder().empty(),
            port: ports[2 * index],
            api_port: ports[2 * index + 1],
        };
        let mut cluster = Self {
            members: std::array::from_fn(member),
            _etcd: start_etcd(&etcd_place, etcd_port, peer_port),
            password: format!("{:x}", RandomState::new().hash_one(())),
            _etcd_place: etcd_place,
            etcd_port,
        };
        cluster.launch(1);
        eventually("there is a leader", || cluster.leader().connect(NoTls).is_ok());
        cluster.launch(2);
        cluster.launch(3);
        cluster.await_standbys(2);
        cluster
    }

    fn command(&self, number: usize, program: &str) -> Command {
        let Member { server, port, api_port, .. } = &self.members[number - 1];
        let (name, address) = (format!("pg-{number}"), |port| format!("127.0.0.1:{port}"));
        let programs = Path::new(&variable("PATRONI")).with_file_name(program);
        let mut command = server.tool(programs.to_str().unwrap());
        command.env("MEMBER", &name).env("PATRONI_NAME", &name).env("HOME", server.directory());
        command.env("PATRONI_ETCD3_HOST", address(&self.etcd_port));
        for (service, port) in [("POSTGRESQL", port), ("RESTAPI", api_port)] {
            command.env(format!("PATRONI_{service}_LISTEN"), address(port));
            command.env(format!("PATRONI_{service}_CONNECT_ADDRESS"), address(port));
        }
        for (role, user) in [("SUPERUSER", "postgres"), ("REPLICATION", "replicator")] {
            command.env(format!("PATRONI_{role}_USERNAME"), user);
            command.env(format!("PATRONI_{role}_PASSWORD"), &self.password);
        }
        command.env("PATRONI_POSTGRESQL_DATA_DIR", server.data());
        command.env("PATRONI_POSTGRESQL_BIN_DIR", server.bindir());
        command.env("PATRONI_POSTGRESQL_PGPASS", server.directory().join("pgpass"));
        command
    }

    pub fn launch(&mut self, number: usize) {
        let server = &self.members[number - 1].server;
        fs::write(server.directory().join("patroni.yml"), CONFIGURATION).unwrap();
        let patroni = spawn(self.command(number, "patroni").arg("patroni.yml"), server);
        self.members[number - 1].patroni = Some(Process(patroni));
    }

    /// As when its machine fails: the leader's key has to expire.
    pub fn kill(&mut self, number: usize) {
        let member = &mut self.members[number - 1];
        member.patroni = None;
        member.server.stop("immediate");
    }

    pub fn switch_over_to(&self, number: usize) {
        let mut switch = self.command(number, "patronictl");
        switch.args(["--config-file=patroni.yml", "switchover", "--force", "--candidate"]);
        switch.arg(format!("pg-{number}"));
        // It refuses until the candidate has told etcd that it is running.
        eventually("the switchover is made", || {
            String::from_utf8_lossy(&switch.output().unwrap().stdout)
                .contains("Successfully switched")
        });
    }

    pub fn await_standbys(&self, count: i64) {
        let streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming' AND application_name ~ '^pg-'";
        eventually("the standbys stream", || self.connect().number(streaming) == count);
    }

    /// Reaches whichever member takes writes.
    pub fn leader(&self) -> Config {
        let mut config = Config::new();
        for member in &self.members {
            config.host("127.0.0.1").port(member.port);
        }
        config.user("postgres").password(&self.password).connect_timeout(Duration::from_secs(2));
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        config
    }

    pub fn connect(&self) -> Session {
        Session(self.leader().connect(NoTls).unwrap())
    }
}
