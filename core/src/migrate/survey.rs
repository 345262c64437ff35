//! What the catalogs say about a column that is to be adopted, and whether it can be.
//!
//! All names are quoted, and those of tables and sequences are qualified.

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub table: String,
    pub column: String,
    pub target: Target,
    /// Whether the column's default generates Snowflake IDs.
    pub is_adopted: bool,
    /// The column and all that must be as wide, with those of a table next to each other.
    pub columns: Vec<Column>,
    pub sequences: Vec<OldSequence>,
    /// All of the database's, whether or not they are among `columns`.
    pub citus_columns: Vec<CitusColumn>,
}

/// What kind of column it is.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Target {
    pub is_integer: bool,
    pub is_inherited: bool,
    pub is_identity: bool,
    pub is_partition_key: bool,
    pub has_other_generator: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Column {
    pub table: String,
    pub column: String,
    pub is_inherited: bool,
    pub is_narrow: bool,
    /// Checks and expression indexes on the column. Only running them would show if they suit IDs.
    pub expressions: Vec<String>,
    /// Why it could not be widened.
    pub blockers: Vec<String>,
}

/// A sequence that the column owns or draws from.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct OldSequence {
    pub name: String,
    /// Why it cannot be dropped.
    pub blockers: Vec<String>,
}

/// A column of a Citus table, whose type Citus refuses to change.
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
    /// The only kind that can be given a default.
    Serial,
}

/// Why a column cannot be adopted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("The column is inherited.")]
    Inherited,
    #[error("Its default is snowflake_nextval() already.")]
    Adopted,
    #[error("It is not a serial or identity column of an integer type.")]
    NotSerial,
    #[error("{}", .0.join("\n"))]
    Blocked(Vec<String>),
    #[error("{}", .0.join("\n"))]
    Distributed(Vec<String>),
    #[error(
        "Its highest value is {highest}, but new IDs would start at {cutover}. They would sort before it, and later collide."
    )]
    Overlap { highest: i64, cutover: i64 },
}

impl Obstacle {
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Inherited => Some("Adopt it in the parent table."),
            Self::Adopted | Self::NotSerial => None,
            Self::Blocked(_) => Some(
                "Remove what is in the way, adopt the column, and put it back, in one transaction.",
            ),
            Self::Distributed(_) => Some(
                "Call undistribute_table(), adopt the column, and distribute the table again. Citus refuses that for a table with an identity column: copy its rows into a plain table instead.",
            ),
            Self::Overlap { .. } => Some(
                "If the values come from another generator, pass its layout as the layout argument, such as layout => 'pgedge'.",
            ),
        }
    }
}

impl Survey {
    pub fn check(&self) -> Result<(), Obstacle> {
        let target = self.target;
        let is_generated =
            target.is_identity || target.has_other_generator || !self.sequences.is_empty();
        let (blockers, of_citus) = (self.blockers(), self.citus_blockers());
        if target.is_inherited {
            Err(Obstacle::Inherited)
        } else if self.is_adopted {
            Err(Obstacle::Adopted)
        } else if !target.is_integer || !is_generated {
            Err(Obstacle::NotSerial)
        } else if !of_citus.is_empty() {
            Err(Obstacle::Distributed([of_citus, blockers].concat()))
        } else if !blockers.is_empty() {
            Err(Obstacle::Blocked(blockers))
        } else {
            Ok(())
        }
    }

    /// Checks that `cutover`, the lowest ID that can be issued from now on, is above all the
    /// column's values.
    pub fn check_cutover(highest: Option<i64>, cutover: i64) -> Result<(), Obstacle> {
        match highest {
            Some(highest) if highest >= cutover => Err(Obstacle::Overlap { highest, cutover }),
            _ => Ok(()),
        }
    }

    fn citus_blockers(&self) -> Vec<String> {
        let blocker = |CitusColumn { table, column, kind }: &CitusColumn| {
            let is_widened = self
                .columns
                .iter()
                .any(|it| it.is_narrow && (&it.table, &it.column) == (table, column));
            let is_target = (table, column) == (&self.table, &self.column);
            let what = match kind {
                CitusKind::Distribution if is_widened || is_target => "the distribution column",
                CitusKind::Identity if is_widened || is_target => "an identity column",
                CitusKind::Serial if is_widened => "a narrow serial column",
                _ => return None,
            };
            Some(format!(
                "Column {table}.{column} cannot be altered: it is {what} of a Citus table."
            ))
        };
        self.citus_columns.iter().filter_map(blocker).collect()
    }

    fn blockers(&self) -> Vec<String> {
        let of_columns = self.columns.iter().filter(|it| it.is_narrow).flat_map(
            |Column { table, column, blockers, .. }| {
                blockers
                    .iter()
                    .map(move |why| format!("Column {table}.{column} cannot be widened: {why}."))
            },
        );
        let of_sequences = self.sequences.iter().flat_map(|OldSequence { name, blockers }| {
            blockers.iter().map(move |why| format!("Sequence {name} cannot be dropped: {why}."))
        });
        of_columns.chain(of_sequences).collect()
    }
}
