//! Reading the definitions that PostgreSQL prints.
//!
//! They are regular: keywords are in capitals, a name is quoted unless it is in small letters, what
//! is not in `pg_catalog` is qualified, and an argument that is cast shows its cast.

/// The words, names, strings, runs of spaces and symbols that make up the text.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = |is_in: fn(char) -> bool| text.find(|it| !is_in(it)).unwrap_or(text.len());
        let length = match first {
            '\'' | '"' => quoted_length(text, first),
            _ if is_in_word(first) => run(is_in_word),
            _ if first.is_ascii_whitespace() => run(|it| it.is_ascii_whitespace()),
            _ if text.starts_with("::") || text.starts_with("=>") => 2,
            _ => 1,
        };
        let (token, rest) = text.split_at(length);
        tokens.push(token);
        text = rest;
    }
    tokens
}

fn solid_tokens(text: &str) -> Vec<&str> {
    tokens(text).into_iter().filter(|token| !is_space(token)).collect()
}

pub fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_$".contains(character) || !character.is_ascii()
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut length = 0;
    // A doubled quote reads as the end of one string and the start of the next.
    while text[length..].starts_with(quote) {
        length = text[length + 1..].find(quote).map_or(text.len(), |inner| length + inner + 2);
    }
    length
}

fn is_space(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_whitespace())
}

fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_lowercase() || "_\"".contains(it))
}

/// The last part of a qualified name.
pub fn unqualified(name: &str) -> &str {
    tokens(name).last().copied().unwrap_or(name)
}

/// An index's definition for when its columns are wide. `new_name` gives those columns' names.
pub fn widen_index(definition: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let tokens = tokens(definition);
    let mut result = String::new();
    let (mut before, mut follows_column) = (["", ""], false);
    for (place, &token) in tokens.iter().enumerate() {
        if is_space(token) {
            result += token;
            continue;
        }
        // Anything else in small letters is a function, type, field, class, option or the like.
        let is_column = !is_name(before[1])
            && !matches!(before[1], "." | "::" | ")" | "COLLATE" | "USING" | "TABLESPACE" | "NAME")
            && before != ["EXTRACT", "("]
            && !matches!(tokens[place + 1..], ["(" | "." | "=", ..] | [_, "=>", ..]);
        let name = new_name(token).filter(|_| is_column);
        match (&name, token.split_once('_')) {
            (Some(name), _) => result += name,
            // This reads the same whatever standard_conforming_strings is.
            _ if token.starts_with('\'') && token.contains('\\') => {
                result += &format!("E{}", token.replace('\\', r"\\"))
            }
            (_, Some(("int2" | "int4", class))) if follows_column => {
                result += &format!("int8_{class}")
            }
            _ => result += token,
        }
        (before, follows_column) = ([before[1], token], name.is_some());
    }
    result
}

/// A column that is all of an argument.
pub struct Argument<'a> {
    pub function: String,
    /// It counts from 0.
    pub place: usize,
    pub column: &'a str,
}

pub fn column_arguments(definition: &str) -> Vec<Argument<'_>> {
    let tokens = solid_tokens(definition);
    // For each open bracket, the function that it calls, if any, and the commas so far.
    let mut open: Vec<(Option<String>, usize)> = Vec::new();
    let mut arguments = Vec::new();
    for (place, &token) in tokens.iter().enumerate() {
        match (token, open.last_mut()) {
            ("(" | "[", _) => open.push((function_before(&tokens[..=place]), 0)),
            (")" | "]", _) => _ = open.pop(),
            (",", Some((_, commas))) => *commas += 1,
            _ => {}
        }
        if let ("(" | ",", Some((Some(function), commas))) = (token, open.last())
            && let [column, "," | ")", ..] | [_, ".", column, "," | ")", ..] = tokens[place + 1..]
        {
            arguments.push(Argument { function: function.clone(), place: *commas, column });
        }
    }
    arguments
}

fn function_before(tokens: &[&str]) -> Option<String> {
    match *tokens {
        [.., schema, ".", name, "("] => Some(format!("{schema}.{name}")),
        // That would be an alias, with its list of columns.
        [.., previous, _, "("] if is_name(previous) || previous == ")" => None,
        [.., name, "("] if is_name(name) => Some(name.to_owned()),
        _ => None,
    }
}

/// The columns that are cast to a narrow integer, or written out in a fixed width.
pub fn narrowed_columns(definition: &str) -> Vec<&str> {
    let tokens = solid_tokens(definition);
    let column = |place: usize| match tokens[place..] {
        ["(", column, ")", "::", "integer" | "smallint", ..]
        | ["(", _, ".", column, ")", "::", "integer" | "smallint", ..]
        | ["to_char", "(", column, ",", ..]
        | ["to_char", "(", _, ".", column, ",", ..]
        | ["lpad", "(", "(", column, ")", ..]
        | ["lpad", "(", "(", _, ".", column, ")", ..] => Some(column),
        _ => None,
    };
    (0..tokens.len()).filter_map(column).collect()
}

/// The tables whose columns are given other names, which goes by their order.
pub fn tables_with_column_aliases(definition: &str) -> Vec<String> {
    let tokens = solid_tokens(definition);
    let table = |place: usize| match tokens[place..] {
        [schema, ".", name, alias, "(", ..] if is_name(alias) => Some(format!("{schema}.{name}")),
        _ => None,
    };
    (0..tokens.len()).filter_map(table).collect()
}

/// Whether a partition with this bound takes `id` and all above it.
pub fn bound_takes_all_from(bound: &str, id: i64) -> bool {
    match solid_tokens(bound)[..] {
        ["DEFAULT"] => true,
        ["FOR", "VALUES", "FROM", "(", from, ")", "TO", "(", "MAXVALUE", ")"] => {
            from == "MINVALUE" || from.trim_matches('\'').parse().is_ok_and(|from: i64| from <= id)
        }
        _ => false,
    }
}
