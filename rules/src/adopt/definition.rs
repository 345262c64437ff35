//! Searching the definitions that PostgreSQL prints, and rewriting an index's for wide columns.
//!
//! The printed form is regular: keywords are upper case, a name is quoted unless it is lower case,
//! names outside `pg_catalog` are qualified, and an argument that is cast shows its cast.

/// Splits the text into words, quoted names, strings, runs of white space and symbols.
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

/// Replaces `from` wherever it starts outside quotes.
pub fn replace_unquoted(text: &str, from: &str, to: &str) -> String {
    let (mut result, mut offset, mut replaced_until) = (String::new(), 0, 0);
    for token in tokens(text) {
        if offset >= replaced_until && text[offset..].starts_with(from) {
            result.push_str(to);
            replaced_until = offset + from.len();
        } else if offset >= replaced_until {
            result.push_str(token);
        }
        offset += token.len();
    }
    result
}

/// The last part of a qualified name.
pub fn unqualified(name: &str) -> &str {
    tokens(name).last().copied().unwrap_or(name)
}

/// Returns an index's definition, rewritten for `bigint` columns. `new_name` returns the name to
/// use for a column that is widened, and `None` for any other.
pub fn widen_index(definition: &str, new_name: impl Fn(&str) -> Option<String>) -> String {
    let tokens = tokens(definition);
    let mut result = String::new();
    let (mut before, mut follows_column) = (["", ""], false);
    for (place, &token) in tokens.iter().enumerate() {
        if is_space(token) {
            result += token;
            continue;
        }
        // Any other lower-case word is a function, type, field, operator class, option or the like.
        let is_column = !is_name(before[1])
            && !matches!(before[1], "." | "::" | ")" | "COLLATE" | "USING" | "TABLESPACE" | "NAME")
            && before != ["EXTRACT", "("]
            && !matches!(tokens[place + 1..], ["(" | "." | "=", ..] | [_, "=>", ..]);
        let name = new_name(token).filter(|_| is_column);
        match (&name, token.split_once('_')) {
            (Some(name), _) => result += name,
            // An E'' string reads the same whatever standard_conforming_strings is.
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

/// A function argument that is a bare column.
pub struct Argument<'a> {
    pub function: String,
    /// The argument's position, counting from 0.
    pub place: usize,
    /// How many arguments the call has.
    pub arguments: usize,
    pub column: &'a str,
}

pub fn column_arguments(definition: &str) -> Vec<Argument<'_>> {
    let tokens = solid_tokens(definition);
    /// A bracket that is still open.
    #[derive(Default)]
    struct Bracket<'a> {
        function: Option<String>,
        commas: usize,
        /// The arguments that are columns, with their places.
        columns: Vec<(usize, &'a str)>,
    }

    let mut open: Vec<Bracket> = Vec::new();
    let mut found = Vec::new();
    for (place, &token) in tokens.iter().enumerate() {
        match (token, open.last_mut()) {
            ("(" | "[", _) => open.push(Bracket {
                function: function_before(&tokens[..=place]),
                ..Bracket::default()
            }),
            (")" | "]", _) => {
                if let Some(Bracket { function: Some(function), commas, columns }) = open.pop() {
                    found.extend(columns.into_iter().map(|(place, column)| Argument {
                        function: function.clone(),
                        place,
                        arguments: commas + 1,
                        column,
                    }));
                }
            }
            (",", Some(bracket)) => bracket.commas += 1,
            _ => {}
        }
        if let ("(" | ",", Some(Bracket { commas, columns, .. })) = (token, open.last_mut())
            && let rest = &tokens[place + 1..]
            && let [column, "," | ")", ..] | [_, ".", column, "," | ")", ..] =
                *rest.strip_prefix(&["coalesce", "("]).unwrap_or(rest)
        {
            columns.push((*commas, column));
        }
    }
    found
}

/// Returns a function's body in about the form that PostgreSQL would print: names in lower case, and
/// in upper case the keywords that can precede a call.
pub fn as_printed(body: &str) -> String {
    const KEYWORDS: [&str; 14] = [
        "and", "by", "call", "else", "from", "if", "not", "on", "or", "perform", "return",
        "select", "then", "where",
    ];
    // An apostrophe in a comment would start a string.
    let lines = Vec::from_iter(body.lines().map(|line| line.split("--").next().unwrap_or(line)));
    let print = |token: &str| match token.to_ascii_lowercase() {
        _ if token.starts_with(['"', '\'']) => token.to_owned(),
        word if KEYWORDS.contains(&&*word) => word.to_ascii_uppercase(),
        word => word,
    };
    tokens(&lines.join("\n")).into_iter().map(print).collect()
}

fn function_before(tokens: &[&str]) -> Option<String> {
    match *tokens {
        [.., schema, ".", name, "("] => Some(format!("{schema}.{name}")),
        // After a name or a ")", this name is an alias followed by its column list.
        [.., previous, _, "("] if is_name(previous) || previous == ")" => None,
        [.., name, "("] if is_name(name) => Some(name.to_owned()),
        _ => None,
    }
}

/// Returns the columns that are cast to a narrow integer or a float, or cut or padded to a fixed width.
pub fn narrowed_columns(definition: &str) -> Vec<&str> {
    let tokens = solid_tokens(definition);
    let is_short = |length: &str| length.parse().is_ok_and(|length: u8| length < 19);
    let is_lossy = |to: &[&str]| match *to {
        ["character", "varying", "(", length, ..]
        | ["character" | "varchar" | "char" | "numeric", "(", length, ..] => is_short(length),
        [
            "integer" | "int" | "int4" | "smallint" | "int2" | "real" | "double" | "float"
            | "float4" | "float8",
            ..,
        ] => true,
        _ => false,
    };
    let column = |place: usize| match tokens[place..] {
        ["(", column, ")", "::", ref to @ ..] | ["(", _, ".", column, ")", "::", ref to @ ..] => {
            // `count(id)::integer` casts something else.
            (is_lossy(to) && function_before(&tokens[..=place]).is_none()).then_some(column)
        }
        [column, "::" | "as", ref to @ ..] if is_name(column) => is_lossy(to).then_some(column),
        [
            function @ ("to_char" | "lpad" | "rpad" | "left" | "right" | "\"left\"" | "\"right\""
            | "substr" | "substring"),
            "(",
            ref rest @ ..,
        ] => {
            let start =
                rest.iter().position(|it| !["(", "cast", "coalesce", "COALESCE"].contains(it))?;
            let width = rest.iter().skip_while(|it| **it != ",").nth(1);
            let is_ample = function != "substr"
                && function != "substring"
                && width.is_some_and(|it| it.parse().is_ok_and(|it: u32| it >= 19));
            match rest[start..] {
                [_, ".", column, ..] | [column, ..] => (!is_ample).then_some(column),
                [] => None,
            }
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(column).collect()
}

/// Returns the columns that a definition requires to be below a number that is too small for an ID.
pub fn capped_columns(definition: &str) -> Vec<&str> {
    let tokens = solid_tokens(definition);
    let column = |place: usize| match tokens[place..] {
        [column, "<", "=", limit, ..] | [column, "<", limit, ..] => {
            limit.trim_matches('\'').parse().is_ok_and(|it: u64| it < 1 << 53).then_some(column)
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(column).collect()
}

/// Returns the tables that have a list of column aliases, which renames columns by position.
pub fn tables_with_column_aliases(definition: &str) -> Vec<String> {
    let tokens = solid_tokens(definition);
    let table = |place: usize| match tokens[place..] {
        [schema, ".", name, alias, "(", ..] if is_name(alias) => Some(format!("{schema}.{name}")),
        _ => None,
    };
    (0..tokens.len()).filter_map(table).collect()
}

/// Whether a partition with this bound accepts `id` and every higher value.
pub fn bound_takes_all_from(bound: &str, id: i64) -> bool {
    match solid_tokens(bound)[..] {
        ["DEFAULT"] => true,
        ["FOR", "VALUES", "FROM", "(", from, ")", "TO", "(", "MAXVALUE", ")"] => {
            from == "MINVALUE" || from.trim_matches('\'').parse().is_ok_and(|from: i64| from <= id)
        }
        _ => false,
    }
}
