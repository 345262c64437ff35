//! The statements that add and remove one partition.
//!
//! The locks of a table that has foreign keys.
//!
//! Attaching and detaching lock the tables at both ends of a key, and writers take those in either
//! order. So they are all taken beforehand, with no long wait for one while another is held.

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

/// A name beside the table's that ends in `label`, or else in `label_v2` and so on. A table needs
/// its name for its row type too.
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

/// Makes what `CREATE TABLE … PARTITION OF` would, without its exclusive lock on the table.
/// Attaching adds the indexes, foreign keys and triggers. The partition also gets the table's
/// protections.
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

/// It always detaches first. `DROP TABLE` refuses any partition of a table that a foreign key
/// references, while detaching refuses only one whose rows are referenced.
pub fn remove(table: &Table, partition: &Partition, removal: Removal) {
    // This lock waits out autovacuum before writers are stopped, and keeps the name from changing.
    lock::wait_for(partition.oid.into(), lock::SHARE_UPDATE_EXCLUSIVE);
    let name = name_of(partition.oid);
    user::as_owner(table.owner.into(), || {
        // Detaching looks for referencing rows. With this off, a policy that would hide some raises an error.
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

/// The default partition's name, if the table has one and it holds rows.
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

/// Far less than `deadlock_timeout`, after which a writer would find the cycle and fail.
const GRACE_US: i64 = 20_000;

/// A relation's OID, and a mode.
type Lock = (u32, u32);

pub fn locks_for_creating(table: &Table) -> Vec<Lock> {
    let default = table.default_partition.map(|it| (it, lock::ACCESS_EXCLUSIVE));
    table.neighbours.iter().map(|&it| (it, lock::SHARE_ROW_EXCLUSIVE)).chain(default).collect()
}

/// The partitions come first, so that autovacuum is waited out before writers are stopped.
pub fn locks_for_removing<'a>(
    table: &Table,
    partitions: impl Iterator<Item = &'a Partition>,
) -> Vec<Lock> {
    let tables =
        [table.oid].into_iter().chain(table.default_partition).chain(table.neighbours.clone());
    let partitions = partitions.map(|it| (it.oid, lock::SHARE_UPDATE_EXCLUSIVE));
    partitions.chain(tables.map(|it| (it, lock::ACCESS_EXCLUSIVE))).collect()
}

/// Takes all, or fails with 55P03 once `lock_timeout`, which must be set, has passed. Each attempt
/// starts with the lock that the last did not get.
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
