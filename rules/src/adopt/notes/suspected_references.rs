//! Notes on narrow columns that have no foreign key, but whose names suggest they hold the IDs.

use std::collections::{HashMap, HashSet};

use super::routines;
use crate::adopt::definition::unqualified;
use crate::adopt::sql::{literal, unquote};
use crate::adopt::subject::Subject;
use crate::adopt::survey::{Key, SuspectedReference};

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

/// Names that suggest which table's IDs a column holds.
struct Clues<'a> {
    /// The keys, by the names that a referencing column would have, such as `userid`.
    references: HashMap<String, &'a Key>,
    /// The keys, by the singular forms of their tables' names.
    tables: HashMap<String, &'a Key>,
    /// The words in the bodies of functions, such as triggers, that take rows of these tables.
    written: HashSet<String>,
    schemas: HashSet<&'a String>,
}

impl<'a> Clues<'a> {
    fn new(subject: &Subject<'a>) -> Self {
        let (mut references, mut tables) = (HashMap::new(), HashMap::new());
        for key in &subject.survey.keys {
            let own = Some(words(&key.column).concat()).filter(|name| name != "id");
            references
                .extend(singulars(&key.table).map(|it| it + "id").chain(own).map(|it| (it, key)));
            tables.extend(singulars(&key.table).map(|it| (it, key)));
        }
        let triggers = subject.survey.routines.iter().filter(|routine| routine.takes_rows);
        let written = triggers
            .flat_map(|it| routines::words(&it.body))
            .map(str::to_ascii_lowercase)
            .collect();
        Self {
            references,
            tables,
            written,
            schemas: subject.survey.columns.iter().map(|it| &it.schema).collect(),
        }
    }

    /// Describes whose IDs the column seems to hold, if any. `name` has the words of its name.
    fn whose(&self, column: &SuspectedReference, name: &[String]) -> Option<String> {
        let referred =
            (0..name.len()).find_map(|start| self.references.get(&name[start..].concat()));
        // A copy of a key, such as `users_history.id` or `old_users.id`.
        let table = words(unqualified(&column.table));
        let parts = (0..table.len()).flat_map(|cut| [table[..cut].concat(), table[cut..].concat()]);
        let copied =
            parts.filter_map(|part| self.tables.get(&part)).find(|key| key.column == column.name);
        let is_written =
            self.written.contains(&unquote(unqualified(&column.table)).to_ascii_lowercase());
        match referred.or(copied) {
            Some(key) => Some(format!("IDs of {}", key.table)),
            None if name.last().is_none_or(|last| last != "id") => None,
            None if is_written => Some("IDs that a trigger writes".to_owned()),
            None => (column.is_polymorphic && self.schemas.contains(&column.schema))
                .then(|| "IDs of any table".to_owned()),
        }
    }
}

/// Returns a note for each column that likely holds the IDs, and one note for all others that may.
pub fn notes(subject: &Subject) -> (Vec<String>, Vec<String>) {
    const ALSO: &str = "in the also argument of snowflake_adopt_schema()";
    let clues = Clues::new(subject);
    let (mut likely, mut possible) = (Vec::new(), Vec::new());
    for column @ SuspectedReference { schema, table, name, is_plain, .. } in
        &subject.survey.suspected_references
    {
        if subject.survey.keys.is_empty() || subject.column(table, name).is_some() {
            continue;
        }
        let (full_name, mut words) = (format!("{table}.{name}"), words(name));
        if let Some(last) = words.last_mut().filter(|last| *last == "ids") {
            last.pop();
        }
        if let Some(whose) = clues.whose(column, &words) {
            let cure = if *is_plain {
                format!("name {} {ALSO}", literal(&full_name))
            } else {
                "widen it first".to_owned()
            };
            likely.push(format!(
                "Column {full_name} is narrow, and has no foreign key. If it holds {whose}, {cure}."
            ));
        } else if *is_plain
            && clues.schemas.contains(schema)
            && matches!(&words[..], [_, .., last] if last == "id")
        {
            possible.push(full_name);
        }
    }
    let others = format!(
        "These narrow columns have no foreign key. Name any that holds these IDs {ALSO}: {}.",
        possible.join(", ")
    );
    (likely, Vec::from_iter((!possible.is_empty()).then_some(others)))
}
