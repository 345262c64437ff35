//! The names of what an online plan puts up beside a table's own objects.
//!
//! A name follows from what it stands for, so a later plan finds what an earlier one has done. It
//! needs no quotes, and matches [`PATTERN`].

use sha2::{Digest, Sha256};

use super::survey::{Column, Index};

pub const PATTERN: &str = "^sequencer_[a-z0-9_]*_[0-9a-f]{8}$";
/// How the comment starts on an object that a swap has left unfinished.
pub const REMINDER: &str = "To finish this, run snowflake_adopt_schema() again. ";

pub(super) fn hash(text: &str, bytes: usize) -> String {
    Sha256::digest(text)[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn name(label: &str, identity: &str) -> String {
    let letters = label.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_');
    let label: String = letters.take(40).map(|it| it.to_ascii_lowercase()).collect();
    format!("sequencer_{label}_{}", hash(identity, 4))
}

/// The `bigint` column that takes this one's place. Only tables of one family share its name, so
/// that a `NATURAL JOIN` does not come to use it.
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

pub(super) fn index(index: &Index) -> String {
    let Index { table, name: own, is_unique, definition, .. } = index;
    name(own, &format!("{table} {own} {is_unique} {definition}"))
}
