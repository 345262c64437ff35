//! A page of the manual, and the SQL examples in it.

use std::fs;
use std::path::{Path, PathBuf};

use postgres::SimpleQueryMessage;
use sequencer_tests::{SQL_EDITION, Server, Session};

/// psql's command that runs each cell of a result.
const GEXEC: &str = r"\gexec";

pub struct Page {
    /// Its path in the repository.
    pub name: String,
    pub text: String,
}

/// An `sql` block.
pub struct Example {
    /// The page and line.
    pub place: String,
    pub heading: String,
    pub sql: String,
    printed: Option<Outcome>,
}

#[derive(Debug, PartialEq)]
enum Outcome {
    /// The last result's column names and rows, as an `output` block has them but unpadded.
    Output(Vec<String>),
    /// The last statement's error, as an `error` block has it.
    Error(Vec<String>),
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self { name: name.to_owned(), text: fs::read_to_string(root().join(name)).expect(name) }
    }

    /// The README, every page in docs/, and ARCHITECTURE.md, which has the stored formats.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(root().join("docs")).unwrap();
        let mut names: Vec<_> =
            files.map(|file| format!("docs/{}", file.unwrap().file_name().display())).collect();
        names.extend(["README.md", "ARCHITECTURE.md"].map(str::to_owned));
        names.sort();
        names.iter().filter(|name| name.ends_with(".md")).map(|name| Self::read(name)).collect()
    }

    pub fn examples(&self) -> Vec<Example> {
        let mut examples: Vec<Example> = Vec::new();
        let (mut heading, mut follows_sql) = ("", false);
        let mut lines = (1..).zip(self.text.lines());
        while let Some((number, line)) = lines.next() {
            let Some(language) = line.trim().strip_prefix("```") else {
                heading = line.strip_prefix("## ").unwrap_or(heading);
                follows_sql &= line.is_empty();
                continue;
            };
            let place = format!("{}:{number}", self.name);
            let body = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            let body: Vec<_> = body.collect();
            let printed = match language {
                "output" => Some(Outcome::Output(body.iter().map(|row| unpad(row)).collect())),
                "error" => Some(Outcome::Error(body.iter().map(|&line| line.into()).collect())),
                _ => None,
            };
            if printed.is_some() {
                assert!(follows_sql, "{place}: this block is not right after an sql block");
                examples.last_mut().unwrap().printed = printed;
            }
            follows_sql = language == "sql";
            if follows_sql {
                let (heading, sql) = (heading.to_owned(), body.join("\n"));
                examples.push(Example { place, heading, sql, printed: None });
            }
        }
        examples
    }

    /// Runs the examples in one session on a fresh server, and returns that server.
    pub fn run(&self) -> Server {
        let (server, examples) = (Server::start(), self.examples());
        let mut session = server.connect();
        if self.name == "docs/sql-edition.md" {
            session.run(&format!("DROP EXTENSION sequencer; {SQL_EDITION}"));
        } else if examples.iter().any(|example| example.sql.contains("CREATE EXTENSION sequencer"))
        {
            session.run("DROP EXTENSION sequencer");
        }
        examples.iter().for_each(|example| example.check(&mut session));
        server
    }
}

impl Example {
    /// Asserts that it does what the page prints, or succeeds if the page prints nothing.
    pub fn check(&self, session: &mut Session) {
        match (&self.printed, self.run(session)) {
            (Some(printed), outcome) => assert_eq!(&outcome, printed, "{}", self.place),
            (None, Outcome::Error(lines)) => panic!("{}: {}", self.place, lines.join("\n")),
            (None, Outcome::Output(_)) => {}
        }
    }

    fn run(&self, session: &mut Session) -> Outcome {
        let mut result = Vec::new();
        let mut statements = self.statements().into_iter();
        while let Some(statement) = statements.next() {
            if let Some(query) = statement.trim_end().strip_suffix(GEXEC) {
                let rows = session.try_rows(query).expect(&self.place).concat();
                rows.iter().filter(|cell| *cell != "NULL").for_each(|cell| session.run(cell));
                continue;
            }
            match session.0.simple_query(&statement) {
                Ok(messages) => messages.iter().for_each(|message| record(message, &mut result)),
                Err(error) if statements.len() == 0 => return Outcome::Error(describe(&error)),
                Err(error) => panic!("{}: {}", self.place, describe(&error).join("\n")),
            }
        }
        Outcome::Output(result)
    }

    /// Sent one by one, as psql sends them, since some cannot share a transaction.
    fn statements(&self) -> Vec<String> {
        let mut statements = Vec::new();
        let mut pending = String::new();
        for line in self.sql.lines() {
            pending.extend([line, "\n"]);
            let code = line.split_once("--").map_or(line, |(code, _)| code);
            let is_ended = [";", GEXEC].iter().any(|end| code.trim_end().ends_with(end));
            if is_ended && pending.matches("$$").count().is_multiple_of(2) {
                statements.push(std::mem::take(&mut pending));
            }
        }
        statements.extend(Some(pending).filter(|rest| !rest.trim().is_empty()));
        statements
    }
}

fn unpad(row: &str) -> String {
    row.split('|').map(str::trim).collect::<Vec<_>>().join("|")
}

/// Keeps the latest result in `result`.
fn record(message: &SimpleQueryMessage, result: &mut Vec<String>) {
    let cells: Vec<_> = match message {
        SimpleQueryMessage::RowDescription(columns) => {
            result.clear();
            columns.iter().map(|column| column.name()).collect()
        }
        SimpleQueryMessage::Row(row) => {
            (0..row.len()).map(|index| row.get(index).unwrap_or("NULL")).collect()
        }
        _ => return,
    };
    result.push(unpad(&cells.join("|")));
}

fn describe(error: &postgres::Error) -> Vec<String> {
    let error = error.as_db_error().unwrap_or_else(|| panic!("{error:?}"));
    let lines = [
        Some(format!("ERROR:  {}: {}", error.code().code(), error.message())),
        error.detail().map(|detail| format!("DETAIL:  {detail}")),
        error.hint().map(|hint| format!("HINT:  {hint}")),
    ];
    lines.iter().flatten().flat_map(|text| text.lines()).map(str::to_owned).collect()
}
