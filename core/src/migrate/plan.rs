//! The statements that adopt a column.

use std::iter;

use super::survey::Survey;
use crate::id::layout::Layout;
use crate::id::time::Iso;

/// The lock that every step takes.
pub const LOCK: &str = "ACCESS EXCLUSIVE";
const FORGOTTEN: &str = "A forgotten nextval on the old sequence will fail.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub statement: String,
    pub rewrites: bool,
    pub note: String,
}

impl Step {
    fn new(statement: String, note: impl ToString) -> Self {
        Self { statement, rewrites: false, note: note.to_string() }
    }
}

impl Survey {
    /// The steps, in order. `qualifier` is the extension's schema, quoted, and a dot.
    pub fn steps(&self, qualifier: &str, layout: &Layout, cutover: i64) -> Vec<Step> {
        let mut steps = vec![self.lock()];
        if self.target.is_identity {
            steps.push(Step::new(self.alter_column("DROP IDENTITY"), FORGOTTEN));
        }
        steps.extend(self.widenings().map(|(table, columns)| widen(table, &columns)));
        steps.push(self.set_default(qualifier, layout, cutover));
        let drops =
            self.sequences.iter().map(|sequence| format!("DROP SEQUENCE {}", sequence.name));
        steps.extend(drops.map(|statement| Step::new(statement, FORGOTTEN)));
        steps
    }

    /// The first step, after which the survey cannot go out of date.
    pub fn lock(&self) -> Step {
        let others = self.widenings().map(|(table, _)| table).filter(|table| *table != self.table);
        let tables: Vec<_> = iter::once(&*self.table).chain(others).collect();
        Step::new(
            format!("LOCK TABLE {} IN {LOCK} MODE", tables.join(", ")),
            "Blocks reads and writes until the transaction ends.",
        )
    }

    /// The columns to widen, table by table. Those that are inherited follow their parents.
    fn widenings(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.columns.chunk_by(|a, b| a.table == b.table).filter_map(|columns| {
            let own = columns.iter().filter(|column| column.is_narrow && !column.is_inherited);
            let names: Vec<_> = own.map(|it| &*it.column).collect();
            (!names.is_empty()).then_some((&*columns[0].table, names))
        })
    }

    fn set_default(&self, qualifier: &str, layout: &Layout, cutover: i64) -> Step {
        let mut note = format!(
            "The cutover ID is {cutover}: old values are below it, and new IDs are not. Old serial \
             values decode to the epoch, {}, so a retention filter would take them all for ancient.",
            Iso(layout.epoch_ms())
        );
        if self.target.is_partition_key {
            note += " The table needs a partition for the new IDs.";
        }
        let own = self.columns.iter().filter(|column| !column.is_inherited);
        for object in own.flat_map(|column| &column.expressions) {
            note += &format!(" Make sure that {object} accepts large bigint values.");
        }
        // Without the cast, anybody's overload that takes text would be preferred.
        let action = format!(
            "SET DEFAULT {qualifier}snowflake_nextval('{layout}'::{qualifier}snowflake_layout)"
        );
        Step::new(self.alter_column(&action), note)
    }

    fn alter_column(&self, action: &str) -> String {
        format!("ALTER TABLE {} ALTER COLUMN {} {action}", self.table, self.column)
    }
}

fn widen(table: &str, columns: &[&str]) -> Step {
    let changes: Vec<_> =
        columns.iter().map(|column| format!("ALTER COLUMN {column} TYPE bigint")).collect();
    let statement = format!("ALTER TABLE {table} {}", changes.join(", "));
    let note = "Keeps every value. Rebuilds the table's indexes, and locks and rechecks both ends \
                of its foreign keys.";
    Step { rewrites: true, ..Step::new(statement, note) }
}
