//! The names of an online plan's scaffolding: its temporary columns, triggers, checks and indexes.
//!
//! A name is derived from the column or index that it serves, so a later plan finds what an earlier
//! one has created. Every name matches [`PATTERN`] and needs no quotes.

use sha2::{Digest, Sha256};

use super::definition::unqualified;
use super::sql;
use super::survey::{Column, Index};

pub const PATTERN: &str = "^sequencer_[a-z0-9_]*_[0-9a-f]{8}$";
/// The start of the comment that a swap puts on an object that it has left unfinished.
pub const REMINDER: &str = "To finish this, run snowflake_adopt_schema() again. ";

pub(super) fn hash(text: &str, bytes: usize) -> String {
    Sha256::digest(text)[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn name(label: &str, identity: &str) -> String {
    let letters = label.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_');
    let label: String = letters.take(40).map(|it| it.to_ascii_lowercase()).collect();
    format!("sequencer_{label}_{}", hash(identity, 4))
}

/// The `bigint` column that takes this column's place. Only tables in one inheritance tree share
/// the name, so that a `NATURAL JOIN` does not start to join on it.
pub fn shadow(column: &Column) -> String {
    name(&column.name, &format!("{}.{}", column.origin(), column.name))
}

/// The trigger function that copies the column to its shadow.
pub(super) fn sync(column: &Column) -> String {
    name(&format!("sync_{}", column.name), &column.full_name())
}

/// The check that the shadow equals the column.
pub(super) fn equal(column: &Column) -> String {
    name(&format!("equal_{}", column.name), &column.full_name())
}

/// The check that lets the shadow be made `NOT NULL` with no scan.
pub(super) fn filled(column: &Column) -> String {
    name(&format!("filled_{}", column.name), &column.full_name())
}

/// The sequence that holds an identity's position during the swap.
pub(super) fn position(column: &Column) -> String {
    name(&format!("position_{}", column.name), &column.full_name())
}

/// The new name of an old sequence that other objects still draw from. It is no scaffolding, and stays.
pub(super) fn retired(sequence: &str) -> String {
    let own = sql::unquote(unqualified(sequence));
    sql::quote(&format!("{}_{}", &own[..own.floor_char_boundary(50)], hash(sequence, 2)))
}

/// Returns a qualified name that differs from `name` by a hash of `salt`.
pub(super) fn variant(name: &str, salt: &str) -> String {
    let schema = name.strip_suffix(unqualified(name)).unwrap_or_default();
    format!("{schema}{}", retired(&format!("{salt}.{}", unqualified(name))))
}

pub(super) fn index(index: &Index) -> String {
    let Index { table, name: own, is_unique, definition, .. } = index;
    name(own, &format!("{table} {own} {is_unique} {definition}"))
}
