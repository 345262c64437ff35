//! What the catalogs say about the keys that are to be adopted, and about all that this touches.
//!
//! Names are quoted, and all but those of columns and constraints are qualified. Every list is in
//! an order that does not depend on OIDs, so that a copy of a database gives the same plan.

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub keys: Vec<Key>,
    /// The columns that the user says hold the IDs too, each as `table.column`.
    pub also: Vec<String>,
    /// The serial columns in scope that are no integer keys, written in the same way.
    pub passed_over: Vec<String>,
    /// All that hold the IDs. Those of a family are together, with parents before children.
    pub columns: Vec<Column>,
    /// All that depends on the narrow ones, with that of parents before that of children.
    pub dependents: Vec<Dependent>,
    /// Why the caller must leave the plan to the objects' owner, as sentences.
    pub foreign_code: Vec<String>,
    pub sequences: Vec<OldSequence>,
    pub routines: Vec<Routine>,
    pub narrow_parameters: Vec<NarrowParameter>,
    pub shadowing_overloads: Vec<ShadowingOverload>,
    pub suspected_references: Vec<SuspectedReference>,
    /// What online plans have put on these tables so far.
    pub scaffolding: Vec<Scaffolding>,
    /// What earlier swaps have left to do.
    pub unfinished: Vec<Unfinished>,
    /// All of the database's, whether or not they are among `columns`.
    pub citus_columns: Vec<CitusColumn>,
}

/// A column that is to get the new default.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Key {
    pub table: String,
    pub column: String,
    pub is_integer: bool,
    pub is_narrow: bool,
    /// Whether a sequence or a volatile function fills it.
    pub is_generated: bool,
    /// Whether it is inherited from a column that is generated.
    pub is_inherited: bool,
    /// Whether its default generates Snowflake IDs.
    #[serde(skip)]
    pub is_adopted: bool,
    /// Its highest value, unless its type alone shows that this is low enough.
    #[serde(skip)]
    pub highest: Option<i64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Column {
    pub table: String,
    pub name: String,
    pub schema: String,
    /// The tables that it is inherited from, nearest first.
    pub ancestors: Vec<String>,
    /// Whether its table declares it, which a child may do as well as inherit it.
    pub is_local: bool,
    pub is_narrow: bool,
    pub is_not_null: bool,
    /// Whether it inherits `NOT NULL` under another name than its parent's, as it can from PostgreSQL 18.
    pub has_own_not_null: bool,
    /// Whether it has an identity sequence of its own.
    pub is_identity: bool,
    pub owner: String,
    /// Whether the caller has the owner's rights.
    pub is_owned: bool,
    pub has_grants: bool,
    pub has_row_security: bool,
    pub is_partition: bool,
    pub is_partitioned: bool,
    pub default: Option<String>,
    pub owned_sequences: Vec<String>,
    /// Statements that give a new column all else that this one has.
    #[serde(skip)]
    pub restore_statements: Vec<String>,
    /// The tables that its table's foreign keys reference.
    pub references: Vec<String>,
    /// The last name, unquoted, among the triggers that can change a new row of its table.
    pub last_trigger: Option<String>,
    pub publications: Vec<String>,
    /// The bounds of its table's partitions, if it alone decides among them by range or list.
    pub bounds: Option<Vec<String>>,
    /// Checks, indexes and columns that compute with it. Only running them would show if they suit IDs.
    pub expressions: Vec<String>,
    #[serde(flatten)]
    pub blockers: Blockers,
}

impl Column {
    /// The table that it first appears in.
    pub fn origin(&self) -> &str {
        self.ancestors.last().unwrap_or(&self.table)
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.table, self.name)
    }

    /// The statement that alters it in its own table, and not in that table's children.
    pub(super) fn alter(&self, action: &str) -> String {
        format!("ALTER TABLE ONLY {} ALTER COLUMN {} {action}", self.table, self.name)
    }
}

/// Why something cannot be done, each as a clause.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Blockers {
    pub blockers: Vec<String>,
    pub online_blockers: Vec<String>,
}

/// An object that must be dropped for a column to be widened, and then be rebuilt.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Dependent {
    /// Its address in the catalogs, which only serves to tell it from others.
    pub id: String,
    pub description: String,
    /// The table or view that it is, or is on.
    pub relation: Option<String>,
    /// The ids of what it depends on.
    pub needs: Vec<String>,
    /// The names by which its definition can only mean a narrow column.
    pub narrow_names: Vec<String>,
    /// Whether it comes and goes with its counterpart in a parent table.
    pub is_inherited: bool,
    pub comment: Option<String>,
    /// Statements that give it back its owner, grants, comments and settings.
    #[serde(skip)]
    pub restore_statements: Vec<String>,
    #[serde(flatten)]
    pub blockers: Blockers,
    #[serde(skip)]
    pub kind: Kind,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Index(Index),
    Constraint(Constraint),
    GeneratedColumn {
        name: String,
        /// What follows `ADD COLUMN`.
        definition: String,
    },
    /// A view, rule, trigger, policy, function or the like, which takes no time to create.
    Definition(Definition),
    #[default]
    Unknown,
}

impl Kind {
    /// Its definition, as PostgreSQL prints it.
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Index(Index { definition, .. })
            | Self::Constraint(Constraint { definition, .. })
            | Self::GeneratedColumn { definition, .. }
            | Self::Definition(Definition { create: definition, .. }) => definition,
            Self::Unknown => "",
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Index {
    pub schema: String,
    pub name: String,
    pub table: String,
    pub is_unique: bool,
    /// Its definition from `USING` on.
    pub definition: String,
    /// Pairs of a table column's name and the index's own name for it.
    pub columns: Vec<(String, String)>,
    /// The index that it is a partition of.
    pub parent: Option<String>,
    pub is_partitioned: bool,
    pub is_on_view: bool,
    pub constraint: Option<IndexConstraint>,
}

/// It has its index's name.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct IndexConstraint {
    pub definition: String,
    /// `PRIMARY KEY` or `UNIQUE`, if it can take an index that exists.
    pub keyword: Option<String>,
    /// Empty, or a space and `DEFERRABLE` with what follows it.
    pub timing: String,
}

/// A check or a foreign key.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Constraint {
    pub name: String,
    pub table: String,
    pub definition: String,
    pub is_valid: bool,
    /// The table that a foreign key references.
    pub references: Option<String>,
    /// For a foreign key of a partitioned table, its counterparts in the partitions that hold rows.
    pub leaves: Option<Vec<Leaf>>,
    /// Whether it can be added as `NOT VALID`, which such a key cannot before PostgreSQL 18.
    pub can_be_unchecked: bool,
    /// The tables at a foreign key's ends that force row security on their owner.
    pub forced_tables: Vec<String>,
}

impl Constraint {
    /// The foreign keys of partitions that stand in for it online, until they have been validated.
    pub(super) fn partition_substitutes(&self) -> &[Leaf] {
        self.leaves.as_deref().filter(|_| !self.can_be_unchecked).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Leaf {
    pub table: String,
    pub name: String,
    pub comment: Option<String>,
    /// How many levels of partitioning above it the foreign key is declared.
    pub depth: usize,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Definition {
    pub drop: String,
    pub create: String,
    /// Whether it is a materialized view that has been filled.
    pub is_populated: bool,
    /// Whether it is lost unless its relation is analyzed.
    pub is_statistics: bool,
}

/// A sequence that a key owns or draws from.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct OldSequence {
    pub name: String,
    /// An identity's sequence goes with the identity.
    pub is_identity: bool,
    /// Whether any default draws from it.
    pub is_drawn_from: bool,
    /// The functions that have its name in a string.
    pub named_by: Vec<String>,
    /// Why it cannot be dropped.
    pub blockers: Vec<String>,
}

/// A function or procedure of the user's.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Routine {
    pub name: String,
    pub body: String,
    /// Whether an argument or the result is a narrow integer.
    pub has_narrow_signature: bool,
    /// Whether it is handed rows of these tables, as a trigger or an argument.
    pub takes_rows: bool,
    pub returns_rows: bool,
    /// Whether sessions keep it compiled, with the types that it first saw.
    pub is_compiled: bool,
    pub is_owned: bool,
    /// A change that changes nothing.
    pub noop_alter: String,
}

/// The place of an argument, counting from 0, at which no function of a name takes `bigint`.
#[derive(Clone, Debug, Deserialize)]
pub struct NarrowParameter {
    pub function: String,
    pub place: usize,
}

/// Another role's function or operator, which could be taken for one of PostgreSQL's.
#[derive(Clone, Debug, Deserialize)]
pub struct ShadowingOverload {
    pub description: String,
    /// How a use of its name is printed.
    pub usage: String,
}

/// A column that is too small for the IDs, and has no foreign key and no sequence.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct SuspectedReference {
    pub schema: String,
    pub table: String,
    pub name: String,
    /// Whether a column beside it names a table, as `owner_type` does for `owner_id`.
    pub is_polymorphic: bool,
    /// Whether it is a plain `integer` or `smallint`, which adoption could widen.
    pub is_plain: bool,
}

/// A column, trigger, constraint or index whose name is of the kind that online plans give.
#[derive(Clone, Debug, Deserialize)]
pub struct Scaffolding {
    pub table: String,
    pub kind: ScaffoldingKind,
    /// Not qualified. A trigger has its function's.
    pub name: String,
    pub is_valid: bool,
    /// For an index, the shadow columns that it uses.
    pub columns: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScaffoldingKind {
    Column,
    Trigger,
    Constraint,
    Index,
}

/// A constraint or a materialized view whose comment is a reminder.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Unfinished {
    pub relation: String,
    pub constraint: Option<String>,
    pub comment: String,
    /// Without `NOT VALID`.
    pub definition: String,
    pub is_valid: bool,
    pub references: Option<String>,
    /// The tables that its table is a partition of, nearest first.
    pub ancestors: Vec<String>,
    /// The materialized views that it reads.
    pub needs: Vec<String>,
}

/// A column of a Citus table.
#[derive(Clone, Debug, Deserialize)]
pub struct CitusColumn {
    pub table: String,
    pub column: String,
    pub kind: CitusKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CitusKind {
    Distribution,
    Identity,
    /// It can be given a default, but not a type.
    Serial,
    Plain,
}
