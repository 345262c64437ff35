//! Searches the current database's catalogs for IDs at risk. This file checks sequences, keys,
//! defaults that look like serials, and access; the submodules have the other checks.

mod api;
mod expressions;
mod node;
mod partitions;

use sequencer_rules::audit::sequences::{self, Column, Progress};
use sequencer_rules::audit::{Finding, Severity};
use serde::Deserialize;

use crate::install::{self, CapturedCall};
use crate::pg::extension::Extension;
use crate::pg::sequence::{Parameters, Sequence};
use crate::pg::{clock, spi};
use crate::ticket;

#[derive(Deserialize)]
struct Row {
    oid: u32,
    name: String,
    column: Option<String>,
    column_bits: u32,
    fills_key: bool,
    has_positive: bool,
    /// `None` if the sequence has just been dropped.
    is_readable: Option<bool>,
}

pub fn check_sequences() -> Vec<Finding> {
    let exempt = node::exhausted_by_citus();
    let exempt: Vec<_> = exempt.iter().map(|it| it.to_u32().to_string()).collect();
    let rows: Vec<Row> =
        spi::scan(include_str!("sequences.sql"), &[&format!("{{{}}}", exempt.join(","))]);
    let with = |is_readable| rows.iter().filter(move |row| row.is_readable == Some(is_readable));
    let unread = sequences::report_unread(with(false).map(|row| &*row.name).collect());
    let outside = ticket::outside_their_stripes().into_iter().map(|(name, error)| {
        let finding = format!(
            "The ticket is outside its stripe, so calls fail. {}",
            error.detail.unwrap_or_default()
        );
        Severity::Error.finding(&name, finding, error.hint.unwrap_or_default())
    });
    with(true).filter_map(check_sequence).chain(unread).chain(outside).collect()
}

fn check_sequence(row: &Row) -> Option<Finding> {
    clock::check_for_cancel();
    let read = |it: &Sequence| (it.parameters(), it.tuple().position.last_value);
    let (Parameters { start, increment, min, max, cycle, .. }, last_value) =
        Sequence::with(row.oid.into(), read)?;
    let column = row.column.as_deref().map(|name| Column { name, bits: row.column_bits });
    let Row { fills_key, has_positive, .. } = *row;
    let progress =
        Progress { start, increment, min, max, cycle, last_value, fills_key, has_positive };
    sequences::check(&row.name, progress, column)
}

#[derive(Deserialize)]
struct NarrowForeignKey {
    column: String,
    column_type: String,
    foreign_key: String,
    key: String,
    key_type: String,
}

#[derive(Deserialize)]
struct RandomKey {
    column: String,
    rows: i64,
}

pub fn check_keys() -> Vec<Finding> {
    let narrow = |NarrowForeignKey { column, column_type, foreign_key, key, key_type }| {
        Severity::Warning.finding(
            &column,
            format!("Foreign key {foreign_key} is {column_type}, which is narrower than the {key_type} of {key}."),
            format!("Change the column's type to {key_type}."),
        )
    };
    let random = |RandomKey { column, rows }| {
        Severity::Info.finding(
            &column,
            format!("About {rows} rows are keyed by random UUIDs, so inserts land all over the index."),
            "Unless the key must hide its time, make uuidv7_generate() the default. Existing values can stay.",
        )
    };
    let narrow = spi::scan(NARROW_FOREIGN_KEYS_SQL, &[]).into_iter().map(narrow);
    narrow.chain(spi::query(include_str!("random_keys.sql"), &[]).into_iter().map(random)).collect()
}

#[derive(Deserialize)]
struct SerialLookalike {
    column: String,
    /// `snowflake` or `ticket`.
    scheme: String,
}

pub fn check_serial_lookalikes() -> Vec<Finding> {
    let report = |SerialLookalike { column, scheme }| {
        Severity::Info.finding(
            &column,
            format!("The default calls {scheme}_nextval, so Rails, SQLAlchemy or JDBC may take the column for a serial."),
            format!("Set the default again with {scheme}_generate and the same argument. It is the same generator."),
        )
    };
    spi::scan(SERIAL_LOOKALIKES_SQL, &[]).into_iter().map(report).collect()
}

#[derive(Deserialize)]
struct PublishedUlid {
    column: String,
}

pub fn check_published_ulids() -> Vec<Finding> {
    let report = |PublishedUlid { column }| {
        Severity::Warning.finding(
            &column,
            "It is a published ulid. Consumers that do not know the type, such as Debezium, leave the column out.",
            "Unless every subscriber has sequencer, make it a uuid column. The default can stay.",
        )
    };
    spi::scan(PUBLISHED_ULIDS_SQL, &[]).into_iter().map(report).collect()
}

#[derive(Deserialize)]
struct ExposedMaskKey {
    object: String,
}

#[derive(Deserialize)]
struct Writer {
    role: String,
    sequences: String,
}

pub fn check_access(extension: Extension) -> Vec<Finding> {
    let exposed_key = |ExposedMaskKey { object }| {
        Severity::Error.finding(
            &object,
            "Its definition seems to hold a key for masking IDs. Every role can read that, and so unmask and forge tokens.",
            "Keep a new key in a table that only its owner can read, and use it through a SECURITY DEFINER function.",
        )
    };
    let writer = |Writer { role, sequences }| {
        Severity::Warning.finding(
            &role,
            "It may call setval on sequencer's own sequences, and so can stop the generation of IDs.",
            format!("Unless it restores dumps, have a superuser run REVOKE UPDATE ON SEQUENCE {sequences} FROM {role}."),
        )
    };
    let captured_call = |CapturedCall { ours, theirs }| {
        Severity::Warning.finding(
            &theirs,
            format!("Under this session's search path, its calls can reach sequencer's {ours} instead."),
            "Qualify those calls with the schema, or take one of the two schemas off the search path.",
        )
    };
    let mut findings =
        Vec::from_iter(spi::scan(include_str!("mask_keys.sql"), &[]).into_iter().map(exposed_key));
    findings.extend(spi::query(WRITERS_SQL, &[]).into_iter().map(writer));
    findings.extend(
        install::find_captured_calls(extension, &install::search_path())
            .into_iter()
            .map(captured_call),
    );
    findings
}

/// Finds columns whose default calls one of the extension's functions with "nextval" in its name. A
/// partition is left out if it would only repeat its parent's finding.
const SERIAL_LOOKALIKES_SQL: &str = "
    SELECT d.adrelid::regclass || '.' || quote_ident(a.attname) AS column,
           split_part(f.prosrc, '_', 1) AS scheme
    FROM pg_proc AS f
    JOIN pg_depend AS call ON call.refclassid = f.tableoid AND call.refobjid = f.oid
    JOIN pg_attrdef AS d ON d.tableoid = call.classid AND d.oid = call.objid
    JOIN pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
    WHERE f.probin ~ '(^|/)sequencer$' AND f.proname ~ 'nextval'
      AND NOT EXISTS (
          SELECT FROM pg_inherits
          JOIN pg_attribute AS above ON above.attrelid = inhparent
          JOIN pg_attrdef AS its ON its.adrelid = inhparent AND its.adnum = above.attnum
          JOIN pg_depend AS same ON same.classid = its.tableoid AND same.objid = its.oid
          WHERE inhrelid = d.adrelid AND above.attname = a.attname
            AND same.refclassid = f.tableoid AND same.refobjid = f.oid)";

/// Finds the published columns of type `ulid`, or of a domain over it. `pg_get_publication_tables` would
/// wait for locks. Schemas and column lists are read in a way that also parses on PostgreSQL 14.
const PUBLISHED_ULIDS_SQL: &str = "
    SELECT c.oid::regclass || '.' || quote_ident(attname) AS column
    FROM pg_proc AS f
    JOIN pg_type AS t ON t.typoutput = f.oid
    JOIN pg_attribute ON atttypid IN (t.oid, t.typarray)
    JOIN pg_class AS c ON c.oid = attrelid AND relkind IN ('r', 'p') AND relpersistence = 'p'
    WHERE f.probin ~ '(^|/)sequencer$' AND f.proname = 'ulid_out'
      AND (EXISTS (
               SELECT FROM pg_publication_rel AS r, nullif(to_jsonb(r) -> 'prattrs', 'null') AS columns
               WHERE prrelid = c.oid AND coalesce(columns @> to_jsonb(attnum), true))
           OR NOT relispartition AND (
               EXISTS (SELECT FROM pg_publication WHERE puballtables)
               OR EXISTS (SELECT FROM pg_depend WHERE classid = to_regclass('pg_catalog.pg_publication_namespace')
                                                  AND refclassid = 'pg_namespace'::regclass AND refobjid = relnamespace)))";

/// Finds integer foreign key columns that are narrower than the column that they reference.
const NARROW_FOREIGN_KEYS_SQL: &str = "
    WITH pairs AS MATERIALIZED (
        SELECT conname, conrelid, confrelid, unnest(conkey) AS referencing, unnest(confkey) AS referenced
        FROM pg_constraint
        WHERE contype = 'f' AND conparentid = 0
    )
    SELECT conrelid::regclass || '.' || quote_ident(f.attname) AS column,
           format_type(f.atttypid, NULL) AS column_type,
           quote_ident(conname) AS foreign_key,
           confrelid::regclass || '.' || quote_ident(k.attname) AS key,
           format_type(k.atttypid, NULL) AS key_type
    FROM pairs
    JOIN pg_attribute AS f ON f.attrelid = conrelid AND f.attnum = referencing
    JOIN pg_attribute AS k ON k.attrelid = confrelid AND k.attnum = referenced
    JOIN pg_type AS t ON t.oid = f.atttypid
    WHERE f.attlen < k.attlen AND t.typoutput IN ('int2out'::regproc, 'int4out'::regproc)";

/// Finds the roles that may update the extension's sequences, but do not administer the extension.
const WRITERS_SQL: &str = "
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
           string_agg(DISTINCT c.oid::regclass::text, ', ') AS sequences
    FROM pg_extension
    JOIN pg_class AS c ON c.oid = ANY (extconfig)
    CROSS JOIN aclexplode(c.relacl)
    WHERE extname = 'sequencer' AND privilege_type = 'UPDATE' AND grantee <> c.relowner
      AND (grantee = 0 OR NOT pg_has_role(grantee, extowner, 'USAGE') AND NOT pg_has_role(grantee, 'pg_database_owner', 'USAGE'))
    GROUP BY grantee";
