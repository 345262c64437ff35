//! This server as a generator of IDs: its node ID, settings and shared memory, and each database's
//! mark, claim and half.

mod api;
pub mod citus;
pub mod copies;
pub mod id;
pub mod replication;
pub mod segment;
pub mod settings;
pub mod staleness;
pub mod store;
pub mod stored_value;

use crate::pg::{cache, shmem};

pub fn init() {
    shmem::declare(segment::NAME);
    id::define();
    settings::define();
    cache::listen(id::on_invalidation);
    cache::listen(store::on_invalidation);
}
