//! Checks tables that are partitioned by an ID, for bounds that seem to be in another layout than
//! the key's default, no partition for the present, rows in the default partition, and partitions
//! that bypass row security.

use sequencer_rules::Kind;
use sequencer_rules::audit::{self, Finding, Severity};
use sequencer_rules::partition::covers_present;
use serde::Deserialize;

use crate::partition::Table;
use crate::pg::{clock, spi};
use crate::planner::nodes::relation::Column;
use crate::planner::nodes::{builder, column_kind};

#[derive(Deserialize)]
struct Key {
    table: u32,
    column: i16,
    partitions: Vec<Partition>,
}

#[derive(Deserialize)]
struct Partition {
    object: String,
    bounds: Vec<String>,
}

#[derive(Deserialize)]
struct Partitioned {
    oid: u32,
    /// Whether an ancestor is partitioned by range, so that this table need not cover the present.
    is_in_range: bool,
    default_with_rows: Option<String>,
    exposed: Vec<String>,
}

pub fn check() -> Vec<Finding> {
    let keys: Vec<Key> = spi::scan(PARTITIONS_SQL, &[]);
    let tables: Vec<Partitioned> = spi::scan(include_str!("partitioned_tables.sql"), &[]);
    keys.iter().flat_map(check_key).chain(tables.iter().filter_map(check_table).flatten()).collect()
}

/// Returns the table's findings, or `None` if its partition key is not an ID.
fn check_table(found: &Partitioned) -> Option<Vec<Finding>> {
    let table = Table::find(found.oid.into())?;
    let key = table.key().ok()?;
    let existing = Vec::from_iter(table.partitions().iter().filter_map(|it| it.bounds(key).ok()));
    let now_ms = clock::now_ms();
    let needs_present = !found.is_in_range && key.lifetime_ms().contains(&now_ms);
    let run_out = (needs_present && !covers_present(key, &existing, now_ms)).then(|| {
        Severity::Warning.finding(
            &table.name,
            "It has no partition for the present period, so new rows fail or go where they never expire.",
            "Call sequencer_maintain_partitions() on a schedule. Its notes say what stands in the way.",
        )
    });
    let in_default = found.default_with_rows.iter().map(|name| {
        Severity::Warning.finding(
            name,
            "This default partition holds rows. They never expire, and their periods can get no partition.",
            "Detach it, create the partitions, and insert its rows into the table.",
        )
    });
    let exposed = found.exposed.iter().map(|name| {
        Severity::Error.finding(
            name,
            format!("Other roles may read this partition, and so see rows that the row security of {} hides.", table.name),
            format!("Run ALTER TABLE {name} ENABLE ROW LEVEL SECURITY."),
        )
    });
    Some(run_out.into_iter().chain(in_default).chain(exposed).collect())
}

fn check_key(key: &Key) -> Vec<Finding> {
    let column = Column { table: key.table.into(), number: key.column };
    let kind = builder::scope(|builder| column_kind::of(builder, column));
    let Some(Kind::Snowflake(layout)) = kind else { return Vec::new() };
    let now_ms = clock::now_ms();
    let check_partition = |Partition { object, bounds }: &Partition| {
        clock::check_for_cancel();
        let bounds = bounds.iter().filter_map(|bound| bound.parse().ok());
        Vec::from_iter(bounds.filter_map(|it| audit::check_bound(object, it, &layout, now_ms)))
    };
    key.partitions.iter().flat_map(check_partition).collect()
}

/// Finds each table whose range partition key starts with a bigint, and its partitions' bounds on
/// that column. A bound names no column, so pg_get_expr is given no table and locks none.
const PARTITIONS_SQL: &str = "
    SELECT k.partrelid::bigint AS table, a.attnum AS column,
           json_agg(json_build_object(
               'object', c.oid::regclass::text,
               'bounds', ARRAY(SELECT m[1] FROM regexp_matches(pg_get_expr(c.relpartbound, 0), '(?:FROM|TO) [(]''?([0-9]+)''?[,)]', 'g') AS m)
           )) AS partitions
    FROM pg_partitioned_table AS k
    JOIN pg_attribute AS a ON a.attrelid = k.partrelid AND a.attnum = k.partattrs[0]
    JOIN pg_type AS t ON t.oid = a.atttypid
    JOIN pg_inherits AS i ON i.inhparent = k.partrelid
    JOIN pg_class AS c ON c.oid = i.inhrelid
    WHERE k.partstrat = 'r' AND t.typoutput = 'int8out'::regproc
    GROUP BY k.partrelid, a.attnum";
