//! Building SQL text, with users' names and strings quoted so that they cannot be read as SQL.

use std::fmt::Write;

pub const PIN_SEARCH_PATH: &str = "SET LOCAL search_path = pg_catalog, pg_temp";
pub const QUIET: &str = "SET LOCAL client_min_messages = warning";

pub fn literal(text: &str) -> String {
    let prefix = if text.contains('\\') { "E" } else { "" };
    format!("{prefix}'{}'", text.replace('\'', "''").replace('\\', r"\\"))
}

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Returns the name that a possibly quoted identifier from the survey stands for.
pub fn unquote(identifier: &str) -> String {
    match identifier.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => identifier.to_owned(),
    }
}

/// Returns an array of a `pg_catalog` type. With the exact type, no user's overload is preferred.
pub fn array(items: impl IntoIterator<Item = impl AsRef<str>>, element: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| literal(item.as_ref())).collect();
    format!("ARRAY[{}]::pg_catalog.{element}[]", items.join(", "))
}

pub fn dollar_quote(tag: &str, text: &str) -> String {
    let mut tag = format!("${tag}");
    while text.contains(&tag) {
        tag.push('_');
    }
    format!("{tag}${text}{tag}$")
}

pub fn comment_on(object: &str, comment: Option<&str>) -> String {
    format!("COMMENT ON {object} IS {}", comment.map_or_else(|| "NULL".to_owned(), literal))
}

/// Returns a `DO` block that runs all the statements or none, however the client handles errors.
pub fn block(statements: impl IntoIterator<Item = String>) -> String {
    let mut body = "\nBEGIN\n".to_owned();
    for statement in statements {
        // PL/pgSQL would end a statement at an inner semicolon, and look for variables in a query.
        let line = match statement.strip_prefix("SELECT ") {
            Some(call) => format!("PERFORM {call}"),
            None if statement.contains([';', '\n']) && !statement.starts_with("IF ") => {
                format!("EXECUTE {}", dollar_quote("sql", &statement))
            }
            None => statement,
        };
        _ = writeln!(body, "    {line};");
    }
    format!("DO {}", dollar_quote("step", &(body + "END\n")))
}
