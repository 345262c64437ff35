//! Works out which kind of ID a column holds. The layout check, the audit and partitioning all ask here.

use std::rc::Rc;

use pgrx::pg_sys::Oid;
use sequencer_rules::Kind;

use super::builder::Builder;
use super::functions::{KnownCall, Role};
use super::level;
use super::relation::{self, Column};
use super::tree::Tree;
use crate::pg::cache::Cache;
use crate::pg::{BackendLocal, function};

#[derive(Clone)]
pub struct Lineage {
    /// `None` if no default says what the IDs are, or if two defaults disagree.
    pub kind: Option<Kind>,
    /// The column itself, and then each column that was asked in its place.
    pub columns: Rc<[Column]>,
}

static LINEAGES: BackendLocal<Cache<(u32, i16), Lineage>> = BackendLocal(Cache::new());

impl Lineage {
    /// A column holds what its default generates. Failing that, it holds the IDs of the columns that
    /// its foreign keys reference, or that its materialized view selects.
    pub fn of(builder: Builder, column: Column) -> Self {
        LINEAGES.get((column.table.to_u32(), column.number), || {
            let (mut columns, mut kinds) = (vec![column], Vec::new());
            let mut asked = 0;
            while let Some(&next) = columns.get(asked) {
                asked += 1;
                if let Some(kind) = next.default(builder).and_then(generated_by) {
                    kinds.push(kind);
                    continue;
                }
                for source in sources(builder, next) {
                    // Foreign keys can form a cycle.
                    if !columns.contains(&source) {
                        columns.push(source);
                    }
                }
            }
            let agree = |a: &Kind, b: &Kind| a.misreads(*b).or(b.misreads(*a)).is_none();
            let kind = kinds.first().filter(|first| kinds.iter().all(|it| agree(first, it)));
            Self { kind: kind.copied(), columns: columns.into() }
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = Oid> {
        self.columns.iter().map(|it| it.table)
    }
}

pub fn of(builder: Builder, column: Column) -> Option<Kind> {
    Lineage::of(builder, column).kind
}

fn sources(builder: Builder, column: Column) -> Vec<Column> {
    if relation::is_materialized_view(column.table) {
        level::trace_view(builder, column).columns
    } else {
        column.referenced()
    }
}

/// Returns the kind of ID that a default generates, if it is a generator's call with or without casts.
fn generated_by(default: Tree) -> Option<Kind> {
    let call = default.uncast().as_call()?;
    match KnownCall::recognize(call) {
        Some(known) => known.kind().filter(|_| known.function.role == Role::Generator),
        // PostgreSQL 18's `uuidv7()`. The variant that shifts the time has another C name.
        None => (function::built_in_name(call.function)? == "uuidv7").then_some(Kind::UuidV7),
    }
}
