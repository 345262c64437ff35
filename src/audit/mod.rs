//! Looking through the current database's catalogs for IDs at risk.

mod access;
mod api;
mod citus;
mod expressions;
mod false_serials;
mod horizon;
mod keys;
mod leases;
mod node;
mod partitions;
mod sequences;
mod views;
