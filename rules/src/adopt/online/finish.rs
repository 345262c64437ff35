//! The steps after the swap, and how a later plan finds those that have not been run.
//!
//! The swap puts a reminder in the comment of each constraint that is still to be validated, and of
//! each materialized view that is still to be refreshed. The object's owner can write such a
//! comment too, so a reminder holds only names and the original comment, and never SQL.

use serde::{Deserialize, Serialize};

use crate::adopt::step::{Lock, Step};
use crate::adopt::subject::{grouped, needs_first};
use crate::adopt::survey::Unfinished;
use crate::adopt::{rebuild, scaffold, sql};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Reminder {
    pub comment: Option<String>,
    pub parent: Option<Parent>,
}

impl Reminder {
    fn to_comment(&self) -> String {
        format!("{}{}", scaffold::REMINDER, serde_json::to_string(self).expect("it is plain data"))
    }

    /// Accepts only the exact text that a swap would have written. Other JSON could use escapes for
    /// characters that the database's encoding lacks.
    fn from_comment(comment: &str) -> Option<Self> {
        let reminder: Self =
            serde_json::from_str(comment.strip_prefix(scaffold::REMINDER)?).ok()?;
        (reminder.to_comment() == comment).then_some(reminder)
    }
}

/// A partitioned table's foreign key, which is added once its partitions' foreign keys are valid.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Parent {
    /// Not quoted.
    pub name: String,
    pub comment: Option<String>,
    pub depth: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub relation: String,
    /// `None` if the task is to refresh a materialized view.
    pub constraint: Option<String>,
    pub reminder: Reminder,
    pub is_valid: bool,
    /// This field and the next two describe the foreign key that the reminder names as the parent.
    pub parent_table: Option<String>,
    pub definition: String,
    pub references: Option<String>,
}

impl Task {
    fn object(&self) -> String {
        match &self.constraint {
            Some(name) => format!("CONSTRAINT {name} ON {}", self.relation),
            None => format!("MATERIALIZED VIEW {}", self.relation),
        }
    }

    pub fn write_reminder(&self) -> String {
        sql::comment_on(&self.object(), Some(&self.reminder.to_comment()))
    }

    fn validation(&self, qualifier: &str) -> Option<String> {
        Some(format!(
            "SELECT {}",
            super::validate(qualifier, &self.relation, self.constraint.as_ref()?)
        ))
    }

    fn restore_comment(&self) -> String {
        sql::comment_on(&self.object(), self.reminder.comment.as_deref())
    }
}

/// Returns the tasks that earlier swaps have left, read from their reminders.
pub fn tasks_from_reminders(unfinished: &[Unfinished]) -> Vec<Task> {
    let all: Vec<_> = unfinished.iter().collect();
    let task = |it: &Unfinished| {
        let reminder = Reminder::from_comment(&it.comment)?;
        let depth = reminder.parent.as_ref().and_then(|parent| parent.depth.checked_sub(1));
        let parent = reminder.parent.iter().flat_map(|it| it.comment.iter().chain([&it.name]));
        // JSON can encode a NUL character, which SQL text cannot hold.
        let is_text = !parent.chain(&reminder.comment).any(|text| text.contains('\0'));
        is_text.then(|| Task {
            relation: it.relation.clone(),
            constraint: it.constraint.clone(),
            is_valid: it.is_valid,

            parent_table: depth.and_then(|depth| it.ancestors.get(depth)).cloned(),
            definition: it.definition.clone(),
            references: it.references.clone(),
            reminder,
        })
    };
    needs_first(&all, |it| &it.relation, |it| &it.needs).0.into_iter().filter_map(task).collect()
}

pub fn steps(qualifier: &str, tasks: &[Task]) -> Vec<Step> {
    let views = tasks.iter().filter(|task| task.constraint.is_none()).map(refresh);
    let leaves = tasks.iter().filter(|task| task.parent_table.is_some());
    let families = grouped(leaves, |it| {
        (it.parent_table.clone(), it.reminder.parent.as_ref().map(|it| it.name.clone()))
    });
    let parents = families.iter().filter_map(|leaves| add_parent(qualifier, leaves));
    views.chain(tasks.iter().filter_map(|task| validate(qualifier, task))).chain(parents).collect()
}

fn refresh(task: &Task) -> Step {
    let view = &task.relation;
    // If the swap failed, the old view is still populated, and we avoid blocking its readers.
    let statement = format!(
        "IF NOT relispopulated FROM pg_catalog.pg_class WHERE oid = {}::pg_catalog.regclass::pg_catalog.oid \
         THEN REFRESH MATERIALIZED VIEW {view}; END IF",
        sql::literal(view)
    );
    let note = "Fills the materialized view. It locks only that.";
    Step::exclusive(sql::block([statement, task.restore_comment()]), note)
}

fn validate(qualifier: &str, task: &Task) -> Option<Step> {
    let validate = task.validation(qualifier)?;
    let statement = match task.parent_table {
        Some(_) if task.is_valid => return None,
        Some(_) => validate,
        None => sql::block([validate, task.restore_comment()]),
    };
    let note = "Checks the old rows. New ones have been checked all along.";
    Some(Step::new(statement, Lock::ShareUpdateExclusive, note))
}

fn add_parent(qualifier: &str, leaves: &[&Task]) -> Option<Step> {
    let Task { parent_table, reminder, definition, references, .. } = leaves[0];
    let (table, parent) = (parent_table.as_ref()?, reminder.parent.as_ref()?);
    let name = sql::quote(&parent.name);
    // Validate before locking, so a partition that failed earlier is not scanned under the lock.
    let mut statements: Vec<_> = leaves.iter().filter_map(|it| it.validation(qualifier)).collect();
    statements.push(super::lock(qualifier, references.iter().chain([table]).map(|it| &**it)));
    statements.push(rebuild::add_constraint(table, &name, definition));
    statements
        .push(sql::comment_on(&format!("CONSTRAINT {name} ON {table}"), parent.comment.as_deref()));
    statements.extend(leaves.iter().map(|leaf| leaf.restore_comment()));
    let note =
        "Gives the partitioned table the foreign key that its partitions have. It takes a moment.";
    Some(Step::exclusive(sql::block(statements), note))
}
