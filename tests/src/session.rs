//! A connection whose results are text, and whose failures are the test's.

use postgres::error::DbError;
use postgres::{Client, SimpleQueryMessage};

pub struct Session(pub Client);

impl Session {
    /// The rows of all the statements in `sql`. A null is `NULL`.
    pub fn try_rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>, postgres::Error> {
        let cells = |message: SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => Some(
                (0..row.len()).map(|index| row.get(index).unwrap_or("NULL").to_owned()).collect(),
            ),
            _ => None,
        };
        Ok(self.0.simple_query(sql)?.into_iter().filter_map(cells).collect())
    }

    /// Each row as its cells with `|` between them.
    #[track_caller]
    pub fn lines(&mut self, sql: &str) -> Vec<String> {
        match self.try_rows(sql) {
            Ok(rows) => rows.iter().map(|row| row.join("|")).collect(),
            Err(error) => panic!("{sql}\n{error:?}"),
        }
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.lines(sql);
    }

    /// The lines, one under the other.
    #[track_caller]
    pub fn text(&mut self, sql: &str) -> String {
        self.lines(sql).join("\n")
    }

    #[track_caller]
    pub fn number(&mut self, sql: &str) -> i64 {
        self.text(sql).parse().expect(sql)
    }

    #[track_caller]
    pub fn numbers(&mut self, sql: &str) -> Vec<i64> {
        self.lines(sql).iter().map(|line| line.parse().expect(sql)).collect()
    }

    /// Asserts that a query gives one true value.
    #[track_caller]
    pub fn holds(&mut self, sql: &str) {
        assert_eq!(self.text(sql), "t", "{sql}");
    }

    /// Asserts that `sql` fails with this SQLSTATE, and says `words` in its message, detail or hint.
    #[track_caller]
    pub fn fails(&mut self, sql: &str, code: &str, words: &str) -> DbError {
        match self.try_rows(sql) {
            Ok(_) => panic!("{sql} succeeded"),
            Err(error) => assert_error(&error, code, words),
        }
    }

    pub fn pid(&mut self) -> i32 {
        self.number("SELECT pg_backend_pid()") as i32
    }

    /// The backend's memory map, which names the libraries that it has loaded.
    pub fn memory_map(&mut self) -> String {
        std::fs::read_to_string(format!("/proc/{}/maps", self.pid())).unwrap()
    }
}

#[track_caller]
pub fn assert_error(error: &postgres::Error, code: &str, words: &str) -> DbError {
    let error = error.as_db_error().unwrap_or_else(|| panic!("{error:?}"));
    assert!(
        error.code().code() == code && error.to_string().contains(words),
        "wanted {code} and {words:?}, got {error:?}"
    );
    error.clone()
}
