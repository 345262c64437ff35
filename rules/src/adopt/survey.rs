//! What the catalogs say about the keys that are to be adopted, and about every affected object.
//!
//! Names are quoted, and those of tables, views and sequences are schema-qualified. Where a list's
//! order shapes the plan, it does not depend on OIDs, so a copy of a database gives the same plan.

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub keys: Vec<Key>,
    /// The columns that the user says hold the IDs too, each as `table.column`.
    pub also: Vec<String>,
    /// The serial columns in scope that are not integer keys, each as `table.column`.
    pub skipped_serials: Vec<String>,
    /// Every column that holds the IDs, grouped by inheritance tree, with parents before children.
    pub columns: Vec<Column>,
    /// Every object that depends on a narrow column, with parents' objects before children's.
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
    /// Every column of the database's Citus tables, whether or not it is among `columns`.
    pub citus_columns: Vec<CitusColumn>,
    /// The views, indexes, checks, policies and defaults that read any of `columns`, wide or narrow.
    pub uses: Vec<Use>,
    pub surroundings: Surroundings,
}

/// What the server and the database have besides the affected objects.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Surroundings {
    /// The schemas that have Django's table of migrations.
    pub django_schemas: Vec<String>,
    pub has_rails: bool,
    pub logical_slots: Vec<String>,
    /// The settings in which another generator has a node number, if sequencer has no node ID.
    pub foreign_node_ids: Vec<String>,
    /// The functions, views and defaults that call `lastval()`.
    pub lastval_users: Vec<String>,
    /// The views and defaults that call `pg_get_serial_sequence()`.
    pub sequence_finders: Vec<Use>,
    /// How many locks the server's lock table is sure to hold.
    pub lock_capacity: usize,
}

/// A stored expression or query that reads columns which hold the IDs.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Use {
    pub description: String,
    pub definition: String,
    /// The names of those columns in the definition.
    pub columns: Vec<String>,
}

/// A column that is to get the new default.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Key {
    pub table: String,
    pub column: String,
    pub is_integer: bool,
    pub is_narrow: bool,
    /// Whether a sequence or a volatile function fills the column.
    pub is_generated: bool,
    /// Whether the column is inherited from one that has a default or is an identity column.
    pub is_inherited: bool,
    /// The roles that may insert into the table, but may not execute the new default.
    pub roles_without_generator: Vec<String>,
    /// Whether its default generates Snowflake IDs.
    #[serde(skip)]
    pub is_adopted: bool,
    /// The column's highest value. It is not read if the type alone keeps it below the cutover ID.
    #[serde(skip)]
    pub highest: Option<i64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Column {
    pub table: String,
    pub name: String,
    pub schema: String,
    /// The tables that the column is inherited from, nearest first.
    pub ancestors: Vec<String>,
    /// Whether the table itself declares the column. A child may both declare and inherit it.
    pub is_local: bool,
    pub is_narrow: bool,
    pub is_not_null: bool,
    /// Whether the column inherits `NOT NULL` under a different constraint name than its parent's,
    /// which is possible from PostgreSQL 18.
    pub has_own_not_null: bool,
    /// Whether it has an identity sequence of its own.
    pub is_identity: bool,
    pub identity: Option<Identity>,
    /// The names of the columns after this one, apart from shadows.
    pub later_columns: Vec<String>,
    /// Whether a subscription fills the table.
    pub is_subscribed: bool,
    pub owner: String,
    /// Whether the caller has the owner's rights.
    pub is_owned: bool,
    pub has_grants: bool,
    pub has_row_security: bool,
    pub is_partition: bool,
    pub is_partitioned: bool,
    pub default: Option<String>,
    pub owned_sequences: Vec<String>,
    /// Statements that give a replacement column this one's `NOT NULL`, grants, comment and options.
    #[serde(skip)]
    pub restore_statements: Vec<String>,
    /// The tables that its table's foreign keys reference.
    pub references: Vec<String>,
    /// The name, unquoted, that sorts last among the table's row-level `BEFORE` triggers.
    pub last_trigger: Option<String>,
    pub publications: Vec<String>,
    /// The bounds of the table's partitions, if this column leads a range or list partition key.
    pub bounds: Option<Vec<String>>,
    /// Checks, indexes and columns that compute with this column. Only running them would show
    /// whether they can handle the new IDs.
    pub expressions: Vec<String>,
    #[serde(flatten)]
    pub blockers: Blockers,
}

/// What it takes to make another column the same identity.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
    pub sequence: String,
    /// What follows `ALTER COLUMN … ADD`, for a `bigint` column.
    pub definition: String,
    /// Statements that restore the sequence's grants and comment.
    pub restore_statements: Vec<String>,
    /// Whether another object depends on the sequence.
    pub is_shared: bool,
}

impl Column {
    /// Returns the topmost table that the column is inherited from, or else its own table.
    pub fn origin(&self) -> &str {
        self.ancestors.last().unwrap_or(&self.table)
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.table, self.name)
    }

    /// Returns the statement that alters the column in its own table, but not in the children.
    pub(super) fn alter(&self, action: &str) -> String {
        format!("ALTER TABLE ONLY {} ALTER COLUMN {} {action}", self.table, self.name)
    }
}

/// The reasons why something cannot be done, each worded as a clause for an error's detail.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Blockers {
    pub blockers: Vec<String>,
    pub online_blockers: Vec<String>,
}

/// An object that must be dropped for a column to be widened, and then be rebuilt.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Dependent {
    /// The object's address in the catalogs, used only to tell it from other objects.
    pub id: String,
    pub description: String,
    /// The object itself if it is a view, or else the table or view that it belongs to.
    pub relation: Option<String>,
    /// The `id` of each object that this one depends on.
    pub needs: Vec<String>,
    /// The column names that, in the object's definition, can only refer to a narrow column.
    pub narrow_names: Vec<String>,
    /// Whether the object is dropped and created along with its counterpart in a parent table.
    pub is_inherited: bool,
    pub comment: Option<String>,
    /// Statements that restore the object's owner, grants, comments and settings.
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
    /// Returns the object's definition, as PostgreSQL prints it.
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
    /// The partitioned index that this index is a partition of.
    pub parent: Option<String>,
    pub is_partitioned: bool,
    pub is_on_view: bool,
    pub constraint: Option<IndexConstraint>,
}

/// A primary key, unique or exclusion constraint. It has the same name as its index.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct IndexConstraint {
    pub definition: String,
    /// `PRIMARY KEY` or `UNIQUE`, if the constraint can be added with `USING INDEX`.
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
    /// Whether it can be added as `NOT VALID`. A partitioned table's foreign key cannot before
    /// PostgreSQL 18.
    pub can_be_unchecked: bool,
    /// The tables at either end of a foreign key that force row security on their owner.
    pub forced_tables: Vec<String>,
}

impl Constraint {
    /// Returns the partitions' foreign keys that an online plan adds in place of this one, until
    /// they have been validated.
    pub(super) fn partition_substitutes(&self) -> &[Leaf] {
        self.leaves.as_deref().filter(|_| !self.can_be_unchecked).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Leaf {
    pub table: String,
    pub name: String,
    pub comment: Option<String>,
    /// How many levels of partitioning above this partition the foreign key is declared.
    pub depth: usize,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Definition {
    pub drop: String,
    pub create: String,
    /// Whether it is a materialized view that has been filled.
    pub is_populated: bool,
    /// Whether it is a statistics object, whose data is lost until its relation is analyzed.
    pub is_statistics: bool,
}

/// A sequence that a key owns, or that a key's default uses.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct OldSequence {
    pub name: String,
    /// An identity's sequence is dropped along with the identity.
    pub is_identity: bool,
    /// Whether the default of a key, or of a column inherited from one, uses the sequence.
    pub is_drawn_from: bool,
    /// The options of `ALTER SEQUENCE` that let it go past 32 bits, if it needs any.
    pub widening: Option<String>,
    /// Whether the caller may alter it.
    pub is_owned: bool,
    /// Whether the keys' defaults only name it as text, and none of the keys owns it.
    pub is_only_named: bool,
    /// The functions, views and other defaults that have the sequence's name in a string.
    pub named_by: Vec<String>,
    /// The views and other defaults that depend on the sequence.
    pub needed_by: Vec<String>,
    /// Why it can be neither dropped nor renamed.
    pub blockers: Vec<String>,
}

/// A function or procedure of the user's.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Routine {
    pub name: String,
    pub body: String,
    /// Whether an argument or the result is a narrow integer.
    pub has_narrow_signature: bool,
    /// Whether it is a trigger of any table that holds the IDs, or takes rows of one.
    pub sees_ids: bool,
    /// Whether it receives rows of the tables that are widened, as a trigger or as an argument.
    pub takes_rows: bool,
    pub returns_rows: bool,
    /// Whether sessions cache it in compiled form, with the column types that it first saw.
    pub is_compiled: bool,
    pub is_owned: bool,
    /// A no-op `ALTER ROUTINE` that makes open sessions compile the function again.
    pub noop_alter: String,
}

/// An argument position, counting from 0, at which some function of this name and number of
/// arguments takes a narrow integer and none takes `bigint`.
#[derive(Clone, Debug, Deserialize)]
pub struct NarrowParameter {
    pub function: String,
    pub place: usize,
    pub arguments: usize,
}

/// Another role's function or operator, which the parser could choose over a built-in one.
#[derive(Clone, Debug, Deserialize)]
pub struct ShadowingOverload {
    pub description: String,
    /// How a use of it appears in a printed definition, such as `abs(` or ` + `.
    pub usage: String,
}

/// A column that is too small for the IDs, and has no foreign key and no sequence.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct SuspectedReference {
    pub schema: String,
    pub table: String,
    pub name: String,
    /// Whether another column of the table names a table, as `owner_type` does for `owner_id`.
    pub is_polymorphic: bool,
    /// Whether it is a plain `integer` or `smallint`, which adoption could widen.
    pub is_plain: bool,
}

/// A column, trigger, constraint or index whose name matches the pattern that online plans use.
#[derive(Clone, Debug, Deserialize)]
pub struct Scaffolding {
    pub table: String,
    pub kind: ScaffoldingKind,
    /// Not qualified. For a trigger, this is the name of its function.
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

/// A constraint or materialized view whose comment is a reminder that a swap left it unfinished.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Unfinished {
    pub relation: String,
    pub constraint: Option<String>,
    pub comment: String,
    /// The constraint's definition, without `NOT VALID`.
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
    /// Citus lets such a column be given a new default, but not a new type.
    Serial,
    Plain,
}
