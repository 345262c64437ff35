//! Databases and dumps of each release, under the working tree's library. `releases/` has each
//! release's install script, which `make test` puts beside the extension's own, and a dump.

mod catalogs;
mod program;
mod stored;

const RELEASES: [&str; 2] = ["0.1.0", "0.2.0"];

/// A running server that has no extension yet.
fn start_bare(settings: &str) -> sequencer_tests::Server {
    sequencer_tests::Server::builder().set(settings).start_empty()
}

fn create(release: &str) -> String {
    format!("CREATE EXTENSION sequencer VERSION '{release}'")
}
