//! Narrow columns that have no foreign key, and whether their names suggest that they hold the IDs.

use std::collections::{HashMap, HashSet};

use super::risk::Risk;
use crate::adopt::definition::unqualified;
use crate::adopt::routines;
use crate::adopt::sql::{literal, unquote};
use crate::adopt::subject::{Phase, Subject};
use crate::adopt::survey::{Key, Routine, SuspectedReference};

/// Splits a name into lower-case words: `ownerID` and `owner_id` both give `owner` and `id`.
fn words(identifier: &str) -> Vec<String> {
    let (mut words, mut follows_small) = (vec![String::new()], false);
    for character in unquote(identifier).chars() {
        let is_separator = character.is_ascii() && !character.is_ascii_alphanumeric();
        if is_separator || follows_small && character.is_ascii_uppercase() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| !is_separator) {
            word.push(character.to_ascii_lowercase());
        }
        follows_small = character.is_ascii_lowercase();
    }
    words
}

/// Returns the possible singular forms of a table's name, with its words run together.
fn singulars(table: &str) -> impl Iterator<Item = String> {
    let table = words(unqualified(table)).concat();
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y")].into_iter();
    endings.filter_map(move |(plural, singular)| {
        Some(table.strip_suffix(plural)?.to_owned() + singular)
    })
}

/// The last words of columns that refer to a person, and the names of the tables that such columns refer to.
const ROLES: [&str; 8] =
    ["actor", "assignee", "author", "by", "creator", "editor", "owner", "sender"];
const PEOPLE: [&str; 4] = ["user", "account", "member", "actor"];

/// Names that suggest which table's IDs a column holds.
pub struct Clues<'a> {
    /// The keys, by the names that a referencing column would have, such as `userid`.
    references: HashMap<String, &'a Key>,
    /// The keys, by the singular forms of their tables' names.
    tables: HashMap<String, &'a Key>,
    /// The words in the bodies of functions, such as triggers, that take rows of these tables.
    written: HashSet<String>,
    schemas: HashSet<&'a String>,
}

impl<'a> Clues<'a> {
    /// `schemas` are those of the keys, and of the columns that are known to hold their IDs.
    pub fn new(keys: &'a [Key], routines: &[Routine], schemas: HashSet<&'a String>) -> Self {
        let (mut references, mut tables) = (HashMap::new(), HashMap::new());
        for key in keys {
            let own = Some(words(&key.column).concat()).filter(|name| name != "id");
            references
                .extend(singulars(&key.table).map(|it| it + "id").chain(own).map(|it| (it, key)));
            tables.extend(singulars(&key.table).map(|it| (it, key)));
        }
        let triggers = routines.iter().filter(|routine| routine.sees_ids);
        let written = triggers
            .flat_map(|it| routines::words(&it.body))
            .map(str::to_ascii_lowercase)
            .collect();
        Self { references, tables, written, schemas }
    }

    /// Describes whose IDs the column seems to hold, if any.
    pub fn whose(&self, column: &SuspectedReference) -> Option<String> {
        let mut name = words(&column.name);
        if let Some(last) = name.last_mut().filter(|last| *last == "ids") {
            last.pop();
        }
        let by_ending = |keys: &HashMap<String, &'a Key>| {
            (0..name.len()).find_map(|start| keys.get(&name[start..].concat()).copied())
        };
        // A copy of a key, such as `users_history.id` or `old_users.id`.
        let table = words(unqualified(&column.table));
        let parts = (0..table.len()).flat_map(|cut| [table[..cut].concat(), table[cut..].concat()]);
        let copied = parts
            .filter_map(|part| self.tables.get(&part).copied())
            .find(|key| key.column == column.name);
        let is_near = self.schemas.contains(&column.schema);
        let guessed = || {
            let last = name.strip_suffix(&["id".to_owned()]).unwrap_or(&name).last()?;
            match &**last {
                "parent" => self.tables.get(&table.concat()).copied(),
                // As in `sort_order`.
                "order" if name.len() > 1 => None,
                role if (ROLES.contains(&role) || role.ends_with("edby"))
                    && !column.is_polymorphic =>
                {
                    PEOPLE.iter().find_map(|it| self.tables.get(*it).copied())
                }
                // As in `queue` or `rev_page`.
                _ => by_ending(&self.tables),
            }
        };
        let is_written =
            self.written.contains(&unquote(unqualified(&column.table)).to_ascii_lowercase());
        let last_word = name.last()?;
        match by_ending(&self.references)
            .or(copied)
            .or_else(|| guessed().filter(|_| is_near && column.is_plain))
        {
            Some(key) => Some(format!("IDs of {}", key.table)),
            None if is_written && last_word == "id" => Some("IDs that a trigger writes".to_owned()),
            None => (column.is_polymorphic && is_near && last_word.ends_with("id"))
                .then(|| "IDs of any table".to_owned()),
        }
    }
}

/// Returns a risk that blocks for each column that likely holds the IDs, and one that does not for
/// every other narrow integer in these schemas.
pub fn risks(subject: &Subject) -> Vec<Risk> {
    let survey = subject.survey;
    let clues = Clues::new(
        &survey.keys,
        &survey.routines,
        survey.columns.iter().map(|it| &it.schema).collect(),
    );
    let risk =
        |column @ SuspectedReference { schema, table, name, is_plain, .. }: &SuspectedReference| {
            let (object, whose) = (format!("{table}.{name}"), clues.whose(column));
            let detail = match &whose {
                Some(whose) => format!("Column {object} is narrow, and seems to hold {whose}."),
                None if *is_plain && clues.schemas.contains(schema) => {
                    format!("Column {object} is narrow, and has no foreign key.")
                }
                None => return None,
            };
            let hint = if *is_plain {
                format!(
                    "If it holds these IDs, pass also => ARRAY[{}] to snowflake_widen().",
                    literal(&object)
                )
            } else {
                "If it holds these IDs, change its type to one that takes 19 digits.".to_owned()
            };
            Some(
                Risk::new("narrow_column", Phase::Switch, &object, detail, hint)
                    .blocking_if(whose.is_some()),
            )
        };
    let others = survey
        .suspected_references
        .iter()
        .filter(|it| subject.column(&it.table, &it.name).is_none());
    others.filter(|_| !survey.keys.is_empty()).filter_map(risk).collect()
}
