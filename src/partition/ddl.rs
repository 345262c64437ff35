//! The statements that create and remove one partition, and the locks that they need.
//!
//! If the table has foreign keys, attaching and detaching lock the tables at both ends of each key,
//! and writers lock those in either order. So [`lock_together`] takes all the locks beforehand, and
//! never waits long for one while it holds another.

use std::ops::Range;

use sequencer_rules::partition::Bound;
use serde::Deserialize;

use super::table::{Partition, Table};
use crate::pg::{clock, lock, setting, spi, subtransaction, text, user};

#[derive(Clone, Copy)]
pub enum Removal {
    Detach,
    Drop,
}

/// Returns an unused name in the table's schema: the table's name with `label`, or else `label_v2`
/// and so on. No type may have the name either, because the partition's row type needs it.
pub fn free_name(table: &Table, label: &str) -> String {
    #[derive(Deserialize)]
    struct Name {
        is_free: bool,
    }
    const IS_FREE: &str = "SELECT to_regclass($1) IS NULL AND to_regtype($1) IS NULL AS is_free";

    std::iter::once(label.to_owned())
        .chain((2_u64..).map(|version| format!("{label}_v{version}")))
        .map(|label| text::quote_identifier(&text::labelled_name(&table.bare_name, &label)))
        .map(|name| format!("{}.{name}", table.schema))
        .find(|name| spi::query::<Name>(IS_FREE, &[name]).remove(0).is_free)
        .expect("a schema has fewer names than that")
}

/// Creates what `CREATE TABLE … PARTITION OF` would, without its exclusive lock on the parent.
/// Attaching adds the indexes, foreign keys and triggers. `protections.sql` then restricts access
/// to the partition as the parent does, and copies the replica identity.
pub fn create(table: &Table, name: &str, bounds: &Range<Bound>) {
    #[derive(Deserialize)]
    struct Protection {
        statement: String,
    }

    let clause = |word, value: &Option<String>| {
        value.as_ref().map(|value| format!(" {word} {value}")).unwrap_or_default()
    };
    let (parent, Range { start, end }) = (&table.name, bounds);
    let storage = clause("USING", &table.access_method) + &clause("TABLESPACE", &table.tablespace);
    user::as_owner(table.owner.into(), || {
        spi::execute(&format!(
            "CREATE TABLE {name} (LIKE {parent} INCLUDING COMPRESSION INCLUDING CONSTRAINTS \
             INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE){storage}"
        ));
        spi::execute(&format!(
            "ALTER TABLE {parent} ATTACH PARTITION {name} FOR VALUES FROM ({start}) TO ({end})"
        ));
        for Protection { statement } in
            spi::query(include_str!("protections.sql"), &[name, &table.oid.to_string()])
        {
            spi::execute(&statement);
        }
    });
}

/// Detaches the partition, even if it is to be dropped. `DROP TABLE` refuses any partition of a
/// table that a foreign key references, while detaching refuses only one whose rows are referenced.
pub fn remove(table: &Table, partition: &Partition, removal: Removal) {
    // This lock waits for autovacuum before writers are blocked, and keeps the name from changing.
    lock::wait_for(partition.oid.into(), lock::SHARE_UPDATE_EXCLUSIVE);
    let name = name_of(partition.oid);
    user::as_owner(table.owner.into(), || {
        // Detaching looks for referencing rows. With `row_security` off, a policy that would hide
        // some raises an error instead.
        setting::with(&[(c"row_security", c"off")], || {
            let detach = format!("ALTER TABLE {} DETACH PARTITION {name}", table.name);
            spi::seeing_own_rows(|| spi::execute(&detach));
        });
        match removal {
            Removal::Detach => {}
            Removal::Drop if partition.is_foreign => {
                spi::execute(&format!("DROP FOREIGN TABLE {name}"))
            }
            Removal::Drop => spi::execute(&format!("DROP TABLE {name}")),
        }
    });
}

/// Returns the default partition's name, if the table has one and it holds rows.
pub fn default_with_rows(table: &Table) -> Option<String> {
    let oid = table.default_partition?;
    let name = name_of(oid);
    let sql = format!("SELECT $1 AS name FROM {name} LIMIT 1");
    user::as_owner(table.owner.into(), || spi::query(&sql, &[&name]))
        .pop()
        .map(|Named { name }| name)
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

fn name_of(relation: u32) -> String {
    spi::query::<Named>("SELECT $1::oid::regclass AS name", &[&relation.to_string()]).remove(0).name
}

/// How long to wait for further locks once one is held. It is far less than `deadlock_timeout`,
/// after which a writer would detect the deadlock and fail.
const GRACE_US: i64 = 20_000;

/// A relation's OID, and a lock mode.
type Lock = (u32, u32);

pub fn locks_for_creating(table: &Table) -> Vec<Lock> {
    let default = table.default_partition.map(|it| (it, lock::ACCESS_EXCLUSIVE));
    table.neighbours.iter().map(|&it| (it, lock::SHARE_ROW_EXCLUSIVE)).chain(default).collect()
}

/// The partitions come first, so that we wait for autovacuum before we block writers.
pub fn locks_for_removing<'a>(
    table: &Table,
    partitions: impl Iterator<Item = &'a Partition>,
) -> Vec<Lock> {
    let tables =
        [table.oid].into_iter().chain(table.default_partition).chain(table.neighbours.clone());
    let partitions = partitions.map(|it| (it.oid, lock::SHARE_UPDATE_EXCLUSIVE));
    partitions.chain(tables.map(|it| (it, lock::ACCESS_EXCLUSIVE))).collect()
}

/// Takes all the locks, or fails with 55P03 after `lock_timeout`, which must be set. Each attempt
/// starts with the lock that the previous attempt did not get.
pub fn lock_together(mut locks: Vec<Lock>) {
    let deadline_us = clock::monotonic_us() + lock::timeout_ms().unwrap_or(0) * 1000;
    loop {
        let mut taken = 0;
        let mut attempt = || {
            let mut until_us = deadline_us;
            for &(relation, mode) in &locks {
                lock::take(relation.into(), mode, until_us);
                until_us = until_us.min(clock::monotonic_us() + GRACE_US);
                taken += 1;
            }
        };
        if clock::monotonic_us() >= deadline_us {
            return attempt();
        } else if subtransaction::try_locking(&mut attempt) {
            return;
        }
        locks.rotate_left(taken);
    }
}
