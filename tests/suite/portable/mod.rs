//! The SQL edition.

mod installing;
mod moving;
mod promise;
mod results;

use sequencer_tests::{SQL_EDITION, Server, Session};

/// Creates a role and a database that it owns, both called `name`, and connects as that role.
fn empty_tenant(server: &Server, name: &str) -> Session {
    let mut admin = server.connect();
    admin.run(&format!("CREATE ROLE {name} LOGIN"));
    admin.run(&format!("CREATE DATABASE {name} OWNER {name}"));
    server.connect_as(name, name)
}

fn tenant(server: &Server, name: &str) -> Session {
    let mut owner = empty_tenant(server, name);
    owner.run(SQL_EDITION);
    owner
}
